/* Checks of a caller's tensors that need no rule of the operator. */
#ifndef OPKILN_RUNTIME_TENSORS_H
#define OPKILN_RUNTIME_TENSORS_H

#include "arguments.h"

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
  /* False for such a scalar, a count and an absent tensor. */
  bool has_device;
} opkiln_memory;

/* Fills the unifier's operands, `memory`, and the one device that all share,
 * whose type is kDLCPU or kDLCUDA. */
opkiln_status opkiln_read_tensors(opkiln_unifier *unifier,
                                  const DLTensor *const *tensors,
                                  opkiln_memory *memory, DLDevice *device);

/* kDLCPU or kDLCUDA, whichever can run on such memory; otherwise 0. */
static inline int opkiln_device_kind(int device_type) {
  if (device_type == kDLCPU || device_type == kDLCUDAHost)
    return kDLCPU;
  return device_type == kDLCUDA || device_type == kDLCUDAManaged ? kDLCUDA : 0;
}

#endif /* OPKILN_RUNTIME_TENSORS_H */
