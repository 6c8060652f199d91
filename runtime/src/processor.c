#include "processor.h"

#ifdef __aarch64__

/* Levels count within a platform, and this one has only the first. */
opkiln_architecture opkiln_host_architecture(void) { return OPKILN_BASELINE; }

#else

#include <cpuid.h>
#include <stdatomic.h>

static bool has_all(unsigned bits, unsigned needed) {
  return (bits & needed) == needed;
}

/* The registers that the system saves when it switches threads. */
static unsigned saved_registers(void) {
  unsigned low;
  __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
}

/* __builtin_cpu_supports would need a library besides libc. */
static opkiln_architecture detect(void) {
  enum { AVX_REGISTERS = 0x06, AVX512_REGISTERS = 0xe6 };
  unsigned eax, ebx, ecx, edx;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
      !has_all(ecx, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 |
                        bit_CMPXCHG16B | bit_POPCNT | bit_FMA | bit_MOVBE |
                        bit_F16C | bit_AVX | bit_OSXSAVE) ||
      !has_all(saved_registers(), AVX_REGISTERS))
    return OPKILN_BASELINE;
  if (!__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) ||
      !has_all(ecx, bit_LAHF_LM | bit_LZCNT))
    return OPKILN_BASELINE;
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
      !has_all(ebx, bit_AVX2 | bit_BMI | bit_BMI2))
    return OPKILN_BASELINE;
  if (!has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ |
                        bit_AVX512VL) ||
      !has_all(saved_registers(), AVX512_REGISTERS))
    return OPKILN_X86_64_V3;
  return OPKILN_X86_64_V4;
}

opkiln_architecture opkiln_host_architecture(void) {
  /* Threads that race here store the same value. */
  static atomic_int known = -1;
  int level = atomic_load_explicit(&known, memory_order_relaxed);
  if (level < 0) {
    level = (int)detect();
    atomic_store_explicit(&known, level, memory_order_relaxed);
  }
  return (opkiln_architecture)level;
}

#endif
