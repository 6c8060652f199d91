/* A call that is checked once and run often. See docs/c-api.md. Every generated
 * library has these functions. */
#ifndef OPKILN_BINDING_H
#define OPKILN_BINDING_H

#include "opkiln/opkiln.h"

#ifdef __cplusplus
extern "C" {
#endif

/* It may be copied, and needs no release. One thread runs it at a time. */
typedef struct opkiln_binding {
  uint64_t private_words[528];
} opkiln_binding;

/* Checks a call, and keeps the parameters, the tensors' addresses and layouts,
 * and the context's workspace, shard and target. It runs no kernel. After an
 * error the binding holds no call. */
__attribute__((visibility("default"))) opkiln_status
opkiln_bind(const opkiln_operator *op, opkiln_context *context,
            const DLTensor *const *tensors, const opkiln_value *params,
            opkiln_binding *binding);

/* Does what the call would do with the tensors' present values. */
__attribute__((visibility("default"))) opkiln_status opkiln_run_binding(
    opkiln_binding *binding, opkiln_context *context, opkiln_rng *rng);

#ifdef __cplusplus
}
#endif

#endif /* OPKILN_BINDING_H */
