#include "tensors.h"

#include "opkiln/dtypes.h"
#include "sizes.h"

#include <inttypes.h>

/* Needs sizes whose product fits. */
static bool is_row_major(const DLTensor *tensor) {
  if (!tensor->strides)
    return true;
  int64_t dense = 1;
  for (int64_t axis = tensor->ndim - 1; axis >= 0; --axis) {
    if (tensor->strides[axis] != dense && tensor->shape[axis] != 1)
      return false;
    dense *= tensor->shape[axis];
  }
  return true;
}

/* Widens the bytes of the first element to those of a strided tensor. */
__attribute__((noinline)) static bool follow_strides(const DLTensor *tensor,
                                                     opkiln_memory *memory) {
  memory->strides = tensor->strides;
  for (int32_t axis = 0; axis < tensor->ndim; ++axis) {
    int64_t reach;
    if (__builtin_mul_overflow(tensor->shape[axis] - 1, tensor->strides[axis],
                               &reach) ||
        __builtin_mul_overflow(reach, memory->element_size, &reach))
      return false;
    uintptr_t *bound = reach < 0 ? &memory->begin : &memory->end;
    if (__builtin_add_overflow(*bound, reach, bound))
      return false;
  }
  return true;
}

/* False where the bytes do not all have an address. */
static bool find_bytes(const DLTensor *tensor, int64_t elements,
                       opkiln_memory *memory) {
  bool is_dense = is_row_major(tensor);
  uintptr_t bytes;
  if (__builtin_add_overflow((uintptr_t)tensor->data, tensor->byte_offset,
                             &memory->data) ||
      __builtin_mul_overflow((uintptr_t)(is_dense ? elements : 1),
                             (uintptr_t)memory->element_size, &bytes) ||
      __builtin_add_overflow(memory->data, bytes, &memory->end))
    return false;
  memory->begin = memory->data;
  /* The margin lets the overlap test add two spans. */
  return (is_dense || follow_strides(tensor, memory)) &&
         memory->end - memory->begin < (uintptr_t)1 << 60;
}

/* Gives true for a count or a scalar, which a kernel reads from no memory. */
static bool read_stand_in(const opkiln_tensor *declared, const DLTensor *tensor,
                          opkiln_dtype dtype, opkiln_memory *memory) {
  if (declared->role == OPKILN_TENSOR_OR_COUNT)
    return !tensor->data && !tensor->device.device_type &&
           dtype == OPKILN_INT64 && tensor->ndim == 1;
  if (declared->role != OPKILN_TENSOR_OR_SCALAR || !tensor->data ||
      tensor->ndim != 0 || (int32_t)dtype != declared->partner ||
      tensor->device.device_type != kDLCPU)
    return false;
  memcpy(&memory->data, (const char *)tensor->data + tensor->byte_offset,
         sizeof memory->data);
  memory->is_by_value = true;
  return true;
}

static opkiln_status read_tensor(opkiln_unifier *unifier, int32_t index,
                                 const DLTensor *tensor,
                                 opkiln_memory *memory) {
  const opkiln_operator *op = unifier->op;
  const opkiln_tensor *declared = &op->tensors[index];
  *memory = (opkiln_memory){0};
  if (OPKILN_UNLIKELY(!tensor)) {
    if (declared->role != OPKILN_TENSOR_OPTIONAL &&
        !opkiln_is_unwanted(unifier, index))
      return opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                         "'%s' is null", declared->name);
    unifier->operands[index] = (opkiln_operand){.rank = OPKILN_ABSENT};
    return OPKILN_OK;
  }
  if (OPKILN_UNLIKELY(opkiln_is_unwanted(unifier, index)))
    return opkiln_report_unwanted(unifier, index);

  opkiln_dtype dtype = opkiln_dtype_from_dlpack(tensor->dtype);
  if (OPKILN_UNLIKELY(dtype == OPKILN_DTYPE_UNKNOWN))
    return opkiln_fail(op, unifier->context, OPKILN_ERROR_DTYPE,
                       "'%s' has DLPack type code %d with %d bits and %d "
                       "lanes, which is none of opkiln's dtypes",
                       declared->name, tensor->dtype.code, tensor->dtype.bits,
                       tensor->dtype.lanes);

  opkiln_shape shape = {tensor->ndim, tensor->shape};
  int64_t elements;
  if (OPKILN_UNLIKELY(!opkiln_count_elements(shape, &elements))) {
    opkiln_fail(op, unifier->context, OPKILN_ERROR_SHAPE, "'%s'",
                declared->name);
    opkiln_append_shape_fault(unifier->context, shape);
    return OPKILN_ERROR_SHAPE;
  }
  unifier->operands[index] = (opkiln_operand){dtype, shape.rank, tensor->shape};

  if (OPKILN_UNLIKELY(declared->role != OPKILN_TENSOR_PLAIN) &&
      read_stand_in(declared, tensor, dtype, memory))
    return OPKILN_OK;
  memory->has_device = true;
  memory->element_size = tensor->dtype.bits / 8;
  if (elements == 0)
    return OPKILN_OK;
  if (OPKILN_UNLIKELY(!tensor->data))
    return opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                       "'%s' has %" PRId64 " elements, but its data is null",
                       declared->name, elements);
  if (OPKILN_UNLIKELY(!find_bytes(tensor, elements, memory)))
    return opkiln_fail(op, unifier->context, OPKILN_ERROR_SHAPE,
                       "the sizes, strides and byte_offset of '%s' reach "
                       "beyond the address space",
                       declared->name);
  return OPKILN_OK;
}

static void append_device(opkiln_context *context, const char *name,
                          DLDevice device) {
  if (device.device_type == kDLCPU)
    opkiln_append(context, "'%s' is on the CPU", name);
  else
    opkiln_append(context, "'%s' is on CUDA device %d", name, device.device_id);
}

static DLDevice simplify(DLDevice device) {
  int kind = opkiln_device_kind((int)device.device_type);
  return (DLDevice){(DLDeviceType)kind, kind == kDLCUDA ? device.device_id : 0};
}

/* Every GPU reaches managed memory, to which DLPack gives the device 0. */
static bool is_managed(const DLTensor *tensor) {
  return tensor->device.device_type == kDLCUDAManaged;
}

/* Tensor `leader` sets the device that all share. */
static opkiln_status check_device(const opkiln_unifier *unifier,
                                  const DLTensor *const *tensors, int32_t index,
                                  int32_t leader, const opkiln_memory *memory) {
  const opkiln_operator *op = unifier->op;
  opkiln_context *context = unifier->context;
  const char *name = op->tensors[index].name;
  DLDevice device = simplify(tensors[index]->device);
  DLDevice shared = simplify(tensors[leader]->device);
  if (device.device_type != shared.device_type ||
      (device.device_id != shared.device_id && !is_managed(tensors[index]))) {
    opkiln_fail(op, context, OPKILN_ERROR_DEVICE, "%s", "");
    append_device(context, name, device);
    opkiln_append(context, ", but ");
    append_device(context, op->tensors[leader].name, shared);
    return OPKILN_ERROR_DEVICE;
  }
  if (device.device_type == kDLCUDA &&
      memory->data & (uintptr_t)(memory->element_size - 1))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "'%s' starts at 0x%" PRIxPTR ", but on a CUDA device it "
                       "must be aligned to its %" PRId64 "-byte elements",
                       name, memory->data, memory->element_size);
  return OPKILN_OK;
}

__attribute__((noinline)) static opkiln_status
find_device(const opkiln_unifier *unifier, const DLTensor *const *tensors,
            const opkiln_memory *memory, DLDevice *device) {
  const opkiln_operator *op = unifier->op;
  int32_t leader = -1;
  for (int32_t i = 0; i < opkiln_num_tensors(op); ++i) {
    if (!memory[i].has_device)
      continue;
    if (!simplify(tensors[i]->device).device_type)
      return opkiln_fail(
          op, unifier->context, OPKILN_ERROR_DEVICE,
          "'%s' has DLPack device type %d, but it must be on the "
          "CPU or a CUDA device",
          op->tensors[i].name, tensors[i]->device.device_type);
    if (leader < 0 || (is_managed(tensors[leader]) && !is_managed(tensors[i])))
      leader = i;
  }
  for (int32_t i = 0; i < opkiln_num_tensors(op); ++i)
    if (memory[i].has_device)
      OPKILN_TRY(check_device(unifier, tensors, i, leader, &memory[i]));
  if (leader >= 0)
    *device = simplify(tensors[leader]->device);
  return OPKILN_OK;
}

opkiln_status opkiln_read_tensors(opkiln_unifier *unifier,
                                  const DLTensor *const *tensors,
                                  opkiln_memory *memory, DLDevice *device) {
  if (OPKILN_UNLIKELY(!tensors))
    return opkiln_fail(unifier->op, unifier->context, OPKILN_ERROR_USAGE,
                       "the list of tensors is null");
  bool is_plain = true;
  int32_t count = opkiln_num_tensors(unifier->op);
  for (int32_t i = 0; i < count; ++i) {
    OPKILN_TRY(read_tensor(unifier, i, tensors[i], &memory[i]));
    if (OPKILN_UNLIKELY(!tensors[i] ||
                        tensors[i]->device.device_type != kDLCPU))
      is_plain = false;
  }
  *device = (DLDevice){kDLCPU, 0};
  if (is_plain)
    return OPKILN_OK;
  OPKILN_TRY(find_device(unifier, tensors, memory, device));
  return opkiln_check_partners(unifier);
}
