/* Checks of a caller's arguments that need no rule of the operator. */
#ifndef OPKILN_RUNTIME_ARGUMENTS_H
#define OPKILN_RUNTIME_ARGUMENTS_H

#include "errors.h"
#include "solver.h"

/* Where a tensor's elements are. */
typedef struct opkiln_memory {
  /* The address of the element whose indices are all 0. */
  uintptr_t data;
  /* Null when the tensor is contiguous or empty. */
  const int64_t *strides;
  int64_t element_size;
  /* Every byte lies in [begin, end), which is empty for an empty tensor. */
  uintptr_t begin;
  uintptr_t end;
  /* A scalar whose bits are in `data`. */
  bool is_by_value;
} opkiln_memory;

__attribute__((cold)) opkiln_status
opkiln_report_version(const opkiln_operator *op, opkiln_context *context);

/* What every entry point does first. */
static inline opkiln_status opkiln_check_entry(const opkiln_operator *op,
                                               opkiln_context *context) {
  if (OPKILN_UNLIKELY(!context))
    return OPKILN_ERROR_USAGE;
  if (OPKILN_UNLIKELY(!op || op->abi_version != OPKILN_ABI_VERSION ||
                      context->abi_version != OPKILN_ABI_VERSION))
    return opkiln_report_version(op, context);
  return OPKILN_OK;
}

/* Fills the unifier's operands, `memory`, and the one device that all share,
 * whose type is kDLCPU or kDLCUDA. */
opkiln_status opkiln_read_tensors(opkiln_unifier *unifier,
                                  const DLTensor *const *tensors,
                                  opkiln_memory *memory, DLDevice *device);

/* Makes `types` the unifier's operands, which it then refines in place. */
opkiln_status opkiln_read_types(opkiln_unifier *unifier, opkiln_type *types);

/* kDLCPU or kDLCUDA, whichever can run on such memory; otherwise 0. */
static inline int opkiln_device_kind(int device_type) {
  if (device_type == kDLCPU || device_type == kDLCUDAHost)
    return kDLCPU;
  return device_type == kDLCUDA || device_type == kDLCUDAManaged ? kDLCUDA : 0;
}

/* Refuses a null `params` where a parameter has no default. */
opkiln_status opkiln_check_given(const opkiln_unifier *unifier, int32_t param);

/* Checks each parameter that the rules do not, and writes one slot for each. */
opkiln_status opkiln_read_params(const opkiln_unifier *unifier,
                                 uint64_t *slots);

#endif /* OPKILN_RUNTIME_ARGUMENTS_H */
