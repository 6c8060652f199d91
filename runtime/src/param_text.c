#include "param_text.h"

#include "errors.h"
#include "opkiln/dtypes.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

/* A part of a string. What follows it never continues a number. */
typedef struct span {
  const char *begin;
  const char *end;
} span;

static size_t length_of(span text) { return (size_t)(text.end - text.begin); }

static span trim(span text) {
  while (length_of(text) && isspace((unsigned char)text.begin[0]))
    ++text.begin;
  while (length_of(text) && isspace((unsigned char)text.end[-1]))
    --text.end;
  return text;
}

/* Removes one of `pairs` from around the text, if there is one. */
static span unwrap(span text, const char *pairs) {
  for (; *pairs && length_of(text) >= 2; pairs += 2)
    if (text.begin[0] == pairs[0] && text.end[-1] == pairs[1])
      return trim((span){text.begin + 1, text.end - 1});
  return text;
}

static bool is(span text, const char *word) {
  return strlen(word) == length_of(text) &&
         strncmp(text.begin, word, length_of(text)) == 0;
}

static bool is_in_any_case(span text, const char *word) {
  return strlen(word) == length_of(text) &&
         strncasecmp(text.begin, word, length_of(text)) == 0;
}

static bool is_none(span text) { return is(text, "None") || is(text, "null"); }

static bool read_integer(span text, int64_t *value) {
  /* Python 2 prints 2L, and saved models still hold that. */
  if (length_of(text) && text.end[-1] == 'L')
    --text.end;
  char *end;
  errno = 0;
  *value = strtoll(text.begin, &end, 10);
  return length_of(text) && end == text.end && errno == 0;
}

static bool read_real(span text, double *value) {
  char *end;
  errno = 0;
  *value = strtod(text.begin, &end);
  /* A subnormal sets errno too, but it is no loss. */
  bool is_lost = errno != 0 && (*value == 0 || __builtin_isinf(*value));
  return length_of(text) && end == text.end && !is_lost;
}

static bool read_bool(span text, int64_t *value) {
  *value = is_in_any_case(text, "true") || is(text, "1");
  return *value || is_in_any_case(text, "false") || is(text, "0");
}

static bool read_choice(span text, const opkiln_param *param, int64_t *value) {
  for (*value = 0; *value < param->num_choices; ++*value)
    if (is(text, param->choices[*value]))
      return true;
  return false;
}

static bool read_dtype(span text, opkiln_dtype_set allowed, int64_t *value) {
  for (*value = OPKILN_NUM_DTYPES - 1; opkiln_is_dtype(*value); --*value)
    if (allowed >> *value & 1 && is(text, opkiln_dtype_name(*value)))
      return true;
  return is_none(text);
}

static bool read_shape(span text, int64_t *sizes, opkiln_shape *shape) {
  *shape = (opkiln_shape){OPKILN_UNKNOWN, NULL};
  if (is_none(text) || !length_of(text))
    return is_none(text);
  *shape = (opkiln_shape){0, sizes};
  for (span rest = unwrap(text, "()[]"); length_of(rest); ++shape->rank) {
    const char *comma = memchr(rest.begin, ',', length_of(rest));
    span size = trim((span){rest.begin, comma ? comma : rest.end});
    if (shape->rank == OPKILN_MAX_RANK ||
        !read_integer(size, &sizes[shape->rank]) || sizes[shape->rank] < 0)
      return false;
    rest.begin = comma ? comma + 1 : rest.end;
  }
  return true;
}

bool opkiln_read_param_text(const opkiln_operator *op,
                            const opkiln_param *param, const char *text,
                            int64_t sizes[OPKILN_MAX_RANK],
                            opkiln_value *value) {
  span bare = unwrap(trim((span){text, text + strlen(text)}), "\"\"''");
  switch (param->kind) {
  case OPKILN_PARAM_FLOAT:
    return read_real(bare, &value->real);
  case OPKILN_PARAM_INT:
  case OPKILN_PARAM_AXIS:
    return read_integer(bare, &value->integer);
  case OPKILN_PARAM_BOOL:
    return read_bool(bare, &value->integer);
  case OPKILN_PARAM_ENUM:
    return read_choice(bare, param, &value->integer);
  case OPKILN_PARAM_DTYPE:
    return read_dtype(bare, op->type_variables[param->binds].allowed,
                      &value->integer);
  case OPKILN_PARAM_SHAPE:
    return read_shape(bare, sizes, &value->shape);
  }
  return false;
}

void opkiln_append_allowed(opkiln_context *context, const opkiln_operator *op,
                           const opkiln_param *param) {
  switch (param->kind) {
  case OPKILN_PARAM_FLOAT:
    opkiln_append(context, "a number that float64 can hold");
    break;
  case OPKILN_PARAM_INT:
  case OPKILN_PARAM_AXIS:
    opkiln_append(context, "an integer that int64 can hold");
    break;
  case OPKILN_PARAM_BOOL:
    opkiln_append(context, "true or false");
    break;
  case OPKILN_PARAM_ENUM:
    for (int32_t i = 0; i < param->num_choices; ++i)
      opkiln_append(context, "%s%s", opkiln_separator(i, param->num_choices),
                    param->choices[i]);
    break;
  case OPKILN_PARAM_DTYPE:
    opkiln_append_dtypes(context, op->type_variables[param->binds].allowed);
    opkiln_append(context, ", or None");
    break;
  case OPKILN_PARAM_SHAPE:
    opkiln_append(context,
                  "None or up to %d sizes that are not negative, as in (2, 3)",
                  OPKILN_MAX_RANK);
    break;
  }
}
