/* Builds the message in a context's `error`. */
#ifndef OPKILN_RUNTIME_ERRORS_H
#define OPKILN_RUNTIME_ERRORS_H

#include "opkiln/opkiln.h"

#define OPKILN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define OPKILN_INLINE static inline __attribute__((always_inline))
#define OPKILN_PRINTF(format_position)                                         \
  __attribute__((cold, format(printf, format_position, (format_position) + 1)))

/* Returns from the caller unless `step` gives OPKILN_OK. */
#define OPKILN_TRY(step)                                                       \
  do {                                                                         \
    opkiln_status step_status = (step);                                        \
    if (OPKILN_UNLIKELY(step_status != OPKILN_OK))                             \
      return step_status;                                                      \
  } while (0)

/* Starts a message with the operator's name, if any, and returns `status`. */
OPKILN_PRINTF(4)
opkiln_status opkiln_fail(const opkiln_operator *op, opkiln_context *context,
                          opkiln_status status, const char *format, ...);

/* These continue the message, and drop what does not fit. */
OPKILN_PRINTF(2)
void opkiln_append(opkiln_context *context, const char *format, ...);
/* The fewest digits that read back as `value`, at the given precision. */
void opkiln_append_real(opkiln_context *context, double value, bool is_float32);
/* "(2, 3)" */
void opkiln_append_sizes(opkiln_context *context, const int64_t *sizes,
                         int32_t rank);
/* "int32, int64 or float32" */
void opkiln_append_dtypes(opkiln_context *context, opkiln_dtype_set dtypes);

/* What stands before item `index` in "a, b or c". */
static inline const char *opkiln_separator(int32_t index, int32_t count) {
  if (index == 0)
    return "";
  return index + 1 < count ? ", " : " or ";
}

#endif /* OPKILN_RUNTIME_ERRORS_H */
