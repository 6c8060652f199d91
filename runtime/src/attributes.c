/* Matches attributes to an operator's parameters. */
#include "opkiln/attributes.h"

#include "arguments.h"
#include "param_text.h"
#include "plain_numbers.h"

/* MXNet keeps a graph's own notes, such as __lr_mult__, among attributes. */
static bool is_note(const char *key) {
  size_t length = strlen(key);
  return length > 4 && strncmp(key, "__", 2) == 0 &&
         strcmp(key + length - 2, "__") == 0;
}

static opkiln_status report_unknown(const opkiln_operator *op,
                                    opkiln_context *context, const char *key) {
  opkiln_fail(op, context, OPKILN_ERROR_USAGE,
              "there is no parameter '%.64s'; %s", key,
              op->num_params ? "the key must be " : "the operator has none");
  for (int32_t i = 0; i < op->num_params; ++i)
    opkiln_append(context, "%s%s", opkiln_separator(i, op->num_params),
                  op->params[i].name);
  return OPKILN_ERROR_USAGE;
}

/* Sets the text of the parameter that the attribute names. */
static opkiln_status place(const opkiln_operator *op, opkiln_context *context,
                           opkiln_attribute attribute, const char **texts) {
  if (!attribute.key || !attribute.value)
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "the %s of an attribute is null",
                       attribute.key ? "value" : "key");
  for (int32_t i = 0; i < op->num_params; ++i) {
    if (strcmp(attribute.key, op->params[i].name) != 0)
      continue;
    if (texts[i])
      return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                         "parameter '%s' is given twice", attribute.key);
    texts[i] = attribute.value;
    return OPKILN_OK;
  }
  return is_note(attribute.key) ? OPKILN_OK
                                : report_unknown(op, context, attribute.key);
}

static opkiln_status report_value(const opkiln_operator *op,
                                  opkiln_context *context,
                                  const opkiln_param *param, const char *text) {
  /* A long value would push the rule out of the message. */
  enum { MOST_SHOWN = 128 };
  opkiln_status status = text ? OPKILN_ERROR_VALUE : OPKILN_ERROR_USAGE;
  if (text)
    opkiln_fail(op, context, status, "%s is '%.*s%s'", param->name, MOST_SHOWN,
                text, strlen(text) > MOST_SHOWN ? "..." : "");
  else
    opkiln_fail(op, context, status, "%s is not given", param->name);
  opkiln_append(context, ", but it must be ");
  opkiln_append_allowed(context, op, param);
  return status;
}

static opkiln_status fill_block(const opkiln_operator *op,
                                opkiln_context *context,
                                const char *const *texts,
                                opkiln_param_block *block) {
  int32_t sizes_used = 0;
  for (int32_t i = 0; i < op->num_params; ++i) {
    const opkiln_param *param = &op->params[i];
    opkiln_value *value = &block->values[i];
    *value = param->default_value;
    int64_t *sizes = &block->sizes[sizes_used];
    if (texts[i] && param->kind == OPKILN_PARAM_SHAPE)
      sizes_used += OPKILN_MAX_RANK;
    if (sizes_used > OPKILN_BLOCK_SIZES)
      return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                         "more shapes are given than the %d that a block holds",
                         OPKILN_BLOCK_SIZES / OPKILN_MAX_RANK);
    if (texts[i] ? !opkiln_read_param_text(op, param, texts[i], sizes, value)
                 : param->required)
      return report_value(op, context, param, texts[i]);
  }
  return OPKILN_OK;
}

opkiln_status opkiln_parse_attributes(const opkiln_operator *op,
                                      opkiln_context *context,
                                      const opkiln_attribute *attributes,
                                      size_t count, opkiln_param_block *block) {
  OPKILN_TRY(opkiln_check_entry(op, context));
  if (!block || (count && !attributes))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE, "%s is null",
                       block ? "the list of attributes" : "the block");
  if (op->num_params > OPKILN_BLOCK_VALUES)
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "the operator has %d parameters, but a block holds %d",
                       op->num_params, OPKILN_BLOCK_VALUES);
  const char *texts[OPKILN_BLOCK_VALUES] = {NULL};
  for (size_t i = 0; i < count; ++i)
    OPKILN_TRY(place(op, context, attributes[i], texts));

  /* A trial comes first, so that an error leaves the caller's block whole. */
  opkiln_param_block trial;
  opkiln_number_settings host = opkiln_enter_plain_numbers();
  opkiln_status status = fill_block(op, context, texts, &trial);
  if (status == OPKILN_OK)
    fill_block(op, context, texts, block);
  opkiln_leave_plain_numbers(host);
  return status;
}
