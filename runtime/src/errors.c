#include "errors.h"

#include "opkiln/dtypes.h"
#include "plain_numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void append_list(opkiln_context *context, const char *format,
                        va_list arguments) {
  size_t used = strlen(context->error);
  vsnprintf(context->error + used, sizeof context->error - used, format,
            arguments);
}

void opkiln_append(opkiln_context *context, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_list(context, format, arguments);
  va_end(arguments);
}

opkiln_status opkiln_fail(const opkiln_operator *op, opkiln_context *context,
                          opkiln_status status, const char *format, ...) {
  context->error[0] = '\0';
  if (op)
    opkiln_append(context, "%s: ", op->name);
  va_list arguments;
  va_start(arguments, format);
  append_list(context, format, arguments);
  va_end(arguments);
  return status;
}

static void append_finite(opkiln_context *context, double value,
                          bool is_float32) {
  enum { MOST_DECIMALS = 16 };
  char text[32];
  int decimals = 0;
  for (;; ++decimals) {
    snprintf(text, sizeof text, "%.*e", decimals, value);
    bool reads_back = is_float32 ? strtof(text, NULL) == (float)value
                                 : strtod(text, NULL) == value;
    if (reads_back || decimals == MOST_DECIMALS)
      break;
  }
  int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
  if (exponent < -4 || exponent >= 16)
    opkiln_append(context, "%s", text);
  else
    opkiln_append(context, "%.*f",
                  decimals > exponent ? decimals - exponent : 0,
                  strtod(text, NULL));
}

void opkiln_append_real(opkiln_context *context, double value,
                        bool is_float32) {
  if (__builtin_isnan(value)) {
    opkiln_append(context, "nan");
    return;
  }
  if (__builtin_isinf(value)) {
    opkiln_append(context, value < 0 ? "-inf" : "inf");
    return;
  }
  opkiln_number_settings host = opkiln_enter_plain_numbers();
  append_finite(context, value, is_float32);
  opkiln_leave_plain_numbers(host);
}

void opkiln_append_sizes(opkiln_context *context, const int64_t *sizes,
                         int32_t rank) {
  opkiln_append(context, "(");
  for (int32_t axis = 0; axis < rank; ++axis)
    opkiln_append(context, "%s%" PRId64, axis ? ", " : "", sizes[axis]);
  opkiln_append(context, ")");
}

void opkiln_append_dtypes(opkiln_context *context, opkiln_dtype_set dtypes) {
  for (const char *separator = ""; dtypes;) {
    opkiln_append(context, "%s%s", separator,
                  opkiln_dtype_name(__builtin_ctz(dtypes)));
    dtypes &= dtypes - 1;
    separator = dtypes & (dtypes - 1) ? ", " : " or ";
  }
}
