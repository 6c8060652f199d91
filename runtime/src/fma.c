#include "opkiln/plan.h"

#include <string.h>

__extension__ typedef unsigned __int128 uint128;

enum {
  FRACTION_BITS = 52,
  SPECIAL_EXPONENT = 0x7ff,
  /* The weight of the last bit of a subnormal. */
  LEAST_EXPONENT = -1074,
};

/* significand * 2^exponent */
typedef struct number {
  bool is_negative;
  int exponent;
  uint128 significand;
} number;

static uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static int biased_exponent(double value) {
  return (int)(bits_of(value) >> FRACTION_BITS) & SPECIAL_EXPONENT;
}

static bool is_ordinary(double value) {
  return bits_of(value) << 1 != 0 && biased_exponent(value) != SPECIAL_EXPONENT;
}

static int highest_bit(uint128 value) {
  uint64_t high = (uint64_t)(value >> 64);
  return high ? 127 - __builtin_clzll(high)
              : 63 - __builtin_clzll((uint64_t)value);
}

static number unpack(double value) {
  const uint64_t hidden_bit = (uint64_t)1 << FRACTION_BITS;
  uint64_t fraction = bits_of(value) & (hidden_bit - 1);
  int biased = biased_exponent(value);
  return (number){bits_of(value) >> 63,
                  LEAST_EXPONENT + (biased ? biased - 1 : 0),
                  biased ? fraction | hidden_bit : fraction};
}

/* Leaves room for a carry above, and at least 20 zero bits below. So a sum that
 * loses bits in alignment cancels too few for the loss to reach the result. */
static number move_to_top(number value) {
  int shift = 125 - highest_bit(value.significand);
  value.significand <<= shift;
  value.exponent -= shift;
  return value;
}

/* The lowest bit of the result remembers whether any set bit was lost. */
static uint128 shift_right_sticky(uint128 value, int shift) {
  if (shift > 127)
    return value != 0;
  uint128 kept = value >> shift;
  return kept | (kept << shift != value);
}

static number add(number x, number y) {
  if (x.exponent < y.exponent ||
      (x.exponent == y.exponent && x.significand < y.significand)) {
    number larger = y;
    y = x;
    x = larger;
  }
  uint128 aligned = shift_right_sticky(y.significand, x.exponent - y.exponent);
  if (x.is_negative == y.is_negative)
    x.significand += aligned;
  else
    x.significand -= aligned;
  return x;
}

static double round_to_double(number value) {
  int exponent =
      value.exponent + highest_bit(value.significand) - FRACTION_BITS;
  if (exponent < LEAST_EXPONENT)
    exponent = LEAST_EXPONENT;
  /* Two bits beyond the result's last: a half, and whether more follows. */
  int shift = exponent - 2 - value.exponent;
  uint64_t extended =
      (uint64_t)(shift < 0 ? value.significand << -shift
                           : shift_right_sticky(value.significand, shift));
  uint64_t is_odd = extended >> 2 & 1;
  uint64_t significand = (extended + 1 + is_odd) >> 2;

  /* The hidden bit and any carry of rounding add themselves to the exponent. */
  uint64_t bits =
      ((uint64_t)(exponent - LEAST_EXPONENT) << FRACTION_BITS) + significand;
  const uint64_t infinity = (uint64_t)SPECIAL_EXPONENT << FRACTION_BITS;
  if (bits > infinity)
    bits = infinity;
  bits |= (uint64_t)value.is_negative << 63;
  double result;
  memcpy(&result, &bits, sizeof result);
  return result;
}

double opkiln_fma(double a, double b, double c) {
  /* The product is then exact. */
  if (!is_ordinary(a) || !is_ordinary(b))
    return a * b + c;
  if (!is_ordinary(c))
    return biased_exponent(c) ? c + c : a * b;

  number x = unpack(a);
  number y = unpack(b);
  number product = {x.is_negative != y.is_negative, x.exponent + y.exponent,
                    x.significand * y.significand};
  number sum = add(move_to_top(product), move_to_top(unpack(c)));
  return sum.significand ? round_to_double(sum) : 0.0;
}
