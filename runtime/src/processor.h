/* All that the runtime knows of the host's instruction set. */
#ifndef OPKILN_RUNTIME_PROCESSOR_H
#define OPKILN_RUNTIME_PROCESSOR_H

#include "opkiln/plan.h"

/* The highest level that both the processor and the system support. */
opkiln_architecture opkiln_host_architecture(void);

typedef unsigned long opkiln_float_mode;

#ifdef __aarch64__

enum { OPKILN_IEEE_MODE = 0, OPKILN_STICKY_FLAGS = 0 };

static inline opkiln_float_mode opkiln_get_float_mode(void) {
  opkiln_float_mode mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static inline void opkiln_set_float_mode(opkiln_float_mode mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

static inline void opkiln_pause(void) { __asm__ volatile("yield"); }

#else

#include <xmmintrin.h>

enum { OPKILN_IEEE_MODE = 0x1f80, OPKILN_STICKY_FLAGS = 0x3f };

static inline opkiln_float_mode opkiln_get_float_mode(void) {
  return _mm_getcsr();
}

static inline void opkiln_set_float_mode(opkiln_float_mode mode) {
  _mm_setcsr((unsigned)mode);
}

static inline void opkiln_pause(void) { _mm_pause(); }

#endif

static inline bool opkiln_is_ieee_mode(opkiln_float_mode mode) {
  return (mode & ~(opkiln_float_mode)OPKILN_STICKY_FLAGS) == OPKILN_IEEE_MODE;
}

/* Rounds to nearest, keeps subnormals and traps nothing. Returns the host's
 * mode. Writing the register is slow, so it happens only where needed. */
static inline opkiln_float_mode opkiln_enter_ieee_mode(void) {
  opkiln_float_mode host_mode = opkiln_get_float_mode();
  if (!opkiln_is_ieee_mode(host_mode))
    opkiln_set_float_mode(OPKILN_IEEE_MODE);
  return host_mode;
}

static inline void opkiln_leave_ieee_mode(opkiln_float_mode host_mode) {
  if (!opkiln_is_ieee_mode(host_mode))
    opkiln_set_float_mode(host_mode);
}

#endif /* OPKILN_RUNTIME_PROCESSOR_H */
