/* All that the runtime knows of the host's instruction set. */
#ifndef OPKILN_RUNTIME_PROCESSOR_H
#define OPKILN_RUNTIME_PROCESSOR_H

#include "opkiln/plan.h"

#include <xmmintrin.h>

/* The highest level that both the processor and the system support. */
opkiln_architecture opkiln_host_architecture(void);

typedef unsigned opkiln_float_mode;

enum { OPKILN_IEEE_MODE = 0x1f80, OPKILN_STICKY_FLAGS = 0x3f };

static inline bool opkiln_is_ieee_mode(opkiln_float_mode mode) {
  return (mode & ~(unsigned)OPKILN_STICKY_FLAGS) == OPKILN_IEEE_MODE;
}

/* Rounds to nearest, keeps subnormals and traps nothing. Returns the host's
 * mode. Writing the register is slow, so it happens only where needed. */
static inline opkiln_float_mode opkiln_enter_ieee_mode(void) {
  opkiln_float_mode host_mode = _mm_getcsr();
  if (!opkiln_is_ieee_mode(host_mode))
    _mm_setcsr(OPKILN_IEEE_MODE);
  return host_mode;
}

static inline void opkiln_leave_ieee_mode(opkiln_float_mode host_mode) {
  if (!opkiln_is_ieee_mode(host_mode))
    _mm_setcsr(host_mode);
}

static inline void opkiln_pause(void) { _mm_pause(); }

#endif /* OPKILN_RUNTIME_PROCESSOR_H */
