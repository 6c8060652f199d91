/* Makes libc read and print numbers alike in every host. */
#ifndef OPKILN_RUNTIME_PLAIN_NUMBERS_H
#define OPKILN_RUNTIME_PLAIN_NUMBERS_H

#include "processor.h"

#include <locale.h>

typedef struct opkiln_number_settings {
  locale_t locale;
  opkiln_float_mode mode;
  uint16_t x87_control;
} opkiln_number_settings;

/* Gives this thread the "C" locale and IEEE's default mode, and returns the
 * host's settings. It allocates nothing, since libc has that locale ready. */
opkiln_number_settings opkiln_enter_plain_numbers(void);
void opkiln_leave_plain_numbers(opkiln_number_settings host);

#endif /* OPKILN_RUNTIME_PLAIN_NUMBERS_H */
