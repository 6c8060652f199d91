/* The spellings of one parameter's value: JSON's, Python's and MXNet's. */
#ifndef OPKILN_RUNTIME_PARAM_TEXT_H
#define OPKILN_RUNTIME_PARAM_TEXT_H

#include "opkiln/opkiln.h"

/* False if `text` is no value of the parameter. A shape points into `sizes`.
 * Needs opkiln_enter_plain_numbers. */
bool opkiln_read_param_text(const opkiln_operator *op,
                            const opkiln_param *param, const char *text,
                            int64_t sizes[OPKILN_MAX_RANK],
                            opkiln_value *value);

/* Continues a message with what the parameter takes: "true or false". */
void opkiln_append_allowed(opkiln_context *context, const opkiln_operator *op,
                           const opkiln_param *param);

#endif /* OPKILN_RUNTIME_PARAM_TEXT_H */
