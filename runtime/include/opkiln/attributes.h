/* Reads an operator's parameters from text. See docs/c-api.md. */
#ifndef OPKILN_ATTRIBUTES_H
#define OPKILN_ATTRIBUTES_H

#include "opkiln/opkiln.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { OPKILN_BLOCK_VALUES = 64, OPKILN_BLOCK_SIZES = 8 * OPKILN_MAX_RANK };

typedef struct opkiln_attribute {
  const char *key;
  const char *value;
} opkiln_attribute;

/* `values` serves as the `params` of any number of calls. Its shapes point into
 * `sizes`, so the block must stay where it was filled. */
typedef struct opkiln_param_block {
  opkiln_value values[OPKILN_BLOCK_VALUES];
  int64_t sizes[OPKILN_BLOCK_SIZES];
} opkiln_param_block;

/* Fills `block`, with defaults for the parameters that no attribute names. An
 * error leaves it unchanged. Every generated library has this function. */
__attribute__((visibility("default"))) opkiln_status
opkiln_parse_attributes(const opkiln_operator *op, opkiln_context *context,
                        const opkiln_attribute *attributes, size_t count,
                        opkiln_param_block *block);

#ifdef __cplusplus
}
#endif

#endif /* OPKILN_ATTRIBUTES_H */
