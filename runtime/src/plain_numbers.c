#include "plain_numbers.h"

/* No kernel uses the x87 unit, but glibc takes its rounding mode from there. */
static uint16_t exchange_x87_control(uint16_t control) {
  uint16_t earlier = control;
#ifdef __x86_64__
  __asm__ volatile("fnstcw %0; fldcw %1" : "=m"(earlier) : "m"(control));
#endif
  return earlier;
}

opkiln_number_settings opkiln_enter_plain_numbers(void) {
  enum { X87_DEFAULT = 0x37f };
  return (opkiln_number_settings){
      uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)),
      opkiln_enter_ieee_mode(), exchange_x87_control(X87_DEFAULT)};
}

void opkiln_leave_plain_numbers(opkiln_number_settings host) {
  exchange_x87_control(host.x87_control);
  opkiln_leave_ieee_mode(host.mode);
  freelocale(uselocale(host.locale));
}
