#include "arguments.h"

#include "opkiln/dtypes.h"
#include "sizes.h"

#include <inttypes.h>

opkiln_status opkiln_report_version(const opkiln_operator *op,
                                    opkiln_context *context) {
  if (!op)
    return opkiln_fail(NULL, context, OPKILN_ERROR_USAGE,
                       "the operator is null");
  if (op->abi_version != OPKILN_ABI_VERSION)
    return opkiln_fail(
        NULL, context, OPKILN_ERROR_USAGE,
        "the operator has ABI version %u, but its runtime has %d",
        op->abi_version, OPKILN_ABI_VERSION);
  return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                     "the context has ABI version %u, but the library has %d; "
                     "call opkiln_context_init from the library's header",
                     context->abi_version, OPKILN_ABI_VERSION);
}

/* False where the bytes do not all have an address. */
static bool find_bytes(const DLTensor *tensor, int64_t elements,
                       opkiln_memory *memory) {
  int64_t below = 0;
  int64_t above = tensor->strides ? 1 : elements;
  bool overflows = false;
  for (int32_t axis = 0; tensor->strides && axis < tensor->ndim; ++axis) {
    int64_t reach;
    overflows |= __builtin_mul_overflow(tensor->shape[axis] - 1,
                                        tensor->strides[axis], &reach);
    overflows |= reach < 0 ? __builtin_sub_overflow(below, reach, &below)
                           : __builtin_add_overflow(above, reach, &above);
  }
  overflows |= __builtin_mul_overflow(below, memory->element_size, &below);
  overflows |= __builtin_mul_overflow(above, memory->element_size, &above);
  overflows |= __builtin_add_overflow((uintptr_t)tensor->data,
                                      tensor->byte_offset, &memory->data);
  overflows |=
      __builtin_sub_overflow(memory->data, (uintptr_t)below, &memory->begin);
  overflows |=
      __builtin_add_overflow(memory->data, (uintptr_t)above, &memory->end);
  memory->strides = tensor->strides;
  /* The margin lets the overlap test add two spans. */
  return !overflows && memory->end - memory->begin < (uintptr_t)1 << 60;
}

static bool is_unwanted(const opkiln_unifier *unifier, int32_t index) {
  const opkiln_tensor *declared = &unifier->op->tensors[index];
  return declared->role == OPKILN_TENSOR_ON_REQUEST &&
         !opkiln_param_value(unifier->op, unifier->params, declared->partner)
              ->integer;
}

__attribute__((cold)) static opkiln_status
report_unwanted(const opkiln_unifier *unifier, int32_t index) {
  const opkiln_operator *op = unifier->op;
  return opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                     "'%s' is given, but it is written only if %s is true",
                     op->tensors[index].name,
                     op->params[op->tensors[index].partner].name);
}

/* Clears `has_device` for what a kernel reads from no memory. */
static opkiln_status read_tensor(opkiln_unifier *unifier, int32_t index,
                                 const DLTensor *tensor, opkiln_memory *memory,
                                 bool *has_device) {
  const opkiln_operator *op = unifier->op;
  opkiln_context *context = unifier->context;
  const opkiln_tensor *declared = &op->tensors[index];
  if (OPKILN_UNLIKELY(!tensor)) {
    if (declared->role != OPKILN_TENSOR_OPTIONAL &&
        !is_unwanted(unifier, index))
      return opkiln_fail(op, context, OPKILN_ERROR_USAGE, "'%s' is null",
                         declared->name);
    unifier->operands[index] = (opkiln_operand){.rank = OPKILN_ABSENT};
    *memory = (opkiln_memory){0};
    *has_device = false;
    return OPKILN_OK;
  }

  if (OPKILN_UNLIKELY(is_unwanted(unifier, index)))
    return report_unwanted(unifier, index);

  opkiln_dtype dtype = opkiln_dtype_from_dlpack(tensor->dtype);
  if (OPKILN_UNLIKELY(dtype == OPKILN_DTYPE_UNKNOWN))
    return opkiln_fail(op, context, OPKILN_ERROR_DTYPE,
                       "'%s' has DLPack type code %d with %d bits and %d "
                       "lanes, which is none of opkiln's dtypes",
                       declared->name, tensor->dtype.code, tensor->dtype.bits,
                       tensor->dtype.lanes);

  opkiln_shape shape = {tensor->ndim, tensor->shape};
  int64_t elements;
  if (OPKILN_UNLIKELY(!opkiln_count_elements(shape, &elements))) {
    opkiln_fail(op, context, OPKILN_ERROR_SHAPE, "'%s'", declared->name);
    opkiln_append_shape_fault(context, shape);
    return OPKILN_ERROR_SHAPE;
  }
  unifier->operands[index] = (opkiln_operand){dtype, shape.rank, tensor->shape};

  *memory = (opkiln_memory){.element_size = tensor->dtype.bits / 8};
  if (declared->role == OPKILN_TENSOR_OR_COUNT && !tensor->data &&
      !tensor->device.device_type && dtype == OPKILN_INT64 && shape.rank == 1)
    *has_device = false;
  if (elements == 0 || !*has_device)
    return OPKILN_OK;
  if (OPKILN_UNLIKELY(!tensor->data))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "'%s' has %" PRId64 " elements, but its data is null",
                       declared->name, elements);
  if (declared->role == OPKILN_TENSOR_OR_SCALAR && shape.rank == 0 &&
      (int32_t)dtype == declared->partner &&
      tensor->device.device_type == kDLCPU) {
    memcpy(&memory->data, (const char *)tensor->data + tensor->byte_offset,
           sizeof memory->data);
    memory->is_by_value = true;
    *has_device = false;
    return OPKILN_OK;
  }
  if (OPKILN_UNLIKELY(!find_bytes(tensor, elements, memory)))
    return opkiln_fail(op, context, OPKILN_ERROR_SHAPE,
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

/* Tensor `first` sets the device that all share. */
static opkiln_status read_device(const opkiln_unifier *unifier, int32_t index,
                                 int32_t first, const DLTensor *tensor,
                                 const opkiln_memory *memory,
                                 DLDevice *shared) {
  const opkiln_operator *op = unifier->op;
  opkiln_context *context = unifier->context;
  int kind = opkiln_device_kind((int)tensor->device.device_type);
  if (OPKILN_UNLIKELY(!kind))
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE,
                       "'%s' has DLPack device type %d, but it must be on the "
                       "CPU or a CUDA device",
                       op->tensors[index].name, tensor->device.device_type);
  DLDevice device = {(DLDeviceType)kind,
                     kind == kDLCUDA ? tensor->device.device_id : 0};
  if (index == first) {
    *shared = device;
  } else if (OPKILN_UNLIKELY(device.device_type != shared->device_type ||
                             device.device_id != shared->device_id)) {
    opkiln_fail(op, context, OPKILN_ERROR_DEVICE, "%s", "");
    append_device(context, op->tensors[index].name, device);
    opkiln_append(context, ", but ");
    append_device(context, op->tensors[first].name, *shared);
    return OPKILN_ERROR_DEVICE;
  }
  if (kind == kDLCUDA && memory->data & (uintptr_t)(memory->element_size - 1))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "'%s' starts at 0x%" PRIxPTR ", but on a CUDA device it "
                       "must be aligned to its %" PRId64 "-byte elements",
                       op->tensors[index].name, memory->data,
                       memory->element_size);
  return OPKILN_OK;
}

static opkiln_status check_partners(const opkiln_unifier *unifier) {
  const opkiln_operator *op = unifier->op;
  for (int32_t i = 0; i < op->num_inputs; ++i) {
    if (op->tensors[i].role != OPKILN_TENSOR_OPTIONAL)
      continue;
    int32_t partner = op->tensors[i].partner;
    bool is_absent = opkiln_is_absent(&unifier->operands[i]);
    if (is_absent != opkiln_is_absent(&unifier->operands[partner]))
      return opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                         "'%s' is given without '%s'; give both or neither",
                         op->tensors[is_absent ? partner : i].name,
                         op->tensors[is_absent ? i : partner].name);
  }
  return OPKILN_OK;
}

opkiln_status opkiln_read_tensors(opkiln_unifier *unifier,
                                  const DLTensor *const *tensors,
                                  opkiln_memory *memory, DLDevice *device) {
  if (OPKILN_UNLIKELY(!tensors))
    return opkiln_fail(unifier->op, unifier->context, OPKILN_ERROR_USAGE,
                       "the list of tensors is null");
  int32_t first = 0;
  for (int32_t i = 0, count = opkiln_num_tensors(unifier->op); i < count; ++i) {
    bool has_device = true;
    OPKILN_TRY(read_tensor(unifier, i, tensors[i], &memory[i], &has_device));
    if (has_device)
      OPKILN_TRY(
          read_device(unifier, i, first, tensors[i], &memory[i], device));
    else if (i == first)
      ++first;
  }
  return check_partners(unifier);
}

opkiln_status opkiln_read_types(opkiln_unifier *unifier, opkiln_type *types) {
  const opkiln_operator *op = unifier->op;
  opkiln_context *context = unifier->context;
  for (int32_t i = 0; i < opkiln_num_tensors(op); ++i) {
    opkiln_type *type = &types[i];
    const char *name = op->tensors[i].name;
    if (is_unwanted(unifier, i) && type->rank >= 0)
      return report_unwanted(unifier, i);
    if (is_unwanted(unifier, i) ||
        (type->rank == OPKILN_ABSENT &&
         op->tensors[i].role == OPKILN_TENSOR_OPTIONAL)) {
      unifier->operands[i] = (opkiln_operand){.rank = OPKILN_ABSENT};
      continue;
    }
    if (type->dtype != OPKILN_DTYPE_UNKNOWN && !opkiln_is_dtype(type->dtype))
      return opkiln_fail(op, context, OPKILN_ERROR_DTYPE,
                         "'%s' has dtype %d, which is not an opkiln_dtype",
                         name, type->dtype);
    if (type->rank < OPKILN_UNKNOWN || type->rank > OPKILN_MAX_RANK)
      return opkiln_fail(op, context, OPKILN_ERROR_SHAPE,
                         "'%s' has rank %d, but a rank is unknown (-1) or from "
                         "0 to %d",
                         name, type->rank, OPKILN_MAX_RANK);
    for (int32_t axis = 0; axis < type->rank; ++axis)
      if (type->sizes[axis] < OPKILN_UNKNOWN)
        return opkiln_fail(op, context, OPKILN_ERROR_SHAPE,
                           "axis %d of '%s' has size %" PRId64
                           ", but a size is unknown (-1) or at least 0",
                           axis, name, type->sizes[axis]);
    unifier->operands[i] =
        (opkiln_operand){type->dtype, type->rank, type->sizes};
  }
  return check_partners(unifier);
}

opkiln_status opkiln_check_given(const opkiln_unifier *unifier, int32_t param) {
  const opkiln_operator *op = unifier->op;
  if (unifier->params || !op->params[param].required)
    return OPKILN_OK;
  return opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                     "parameter '%s' has no default, but params is null",
                     op->params[param].name);
}

__attribute__((cold)) static opkiln_status
report_param(const opkiln_unifier *unifier, const opkiln_param *param,
             const opkiln_value *value) {
  opkiln_context *context = unifier->context;
  opkiln_fail(unifier->op, context, OPKILN_ERROR_VALUE, "%s is ", param->name);
  if (param->kind == OPKILN_PARAM_FLOAT) {
    opkiln_append_real(context, value->real, false);
    opkiln_append(context, ", but it must be finite");
    return OPKILN_ERROR_VALUE;
  }
  opkiln_append(context, "%" PRId64 ", but it must be ", value->integer);
  if (param->kind == OPKILN_PARAM_BOOL)
    opkiln_append(context, "0 or 1");
  for (int32_t i = 0; i < param->num_choices; ++i)
    opkiln_append(context, "%s%d (%s)", opkiln_separator(i, param->num_choices),
                  i, param->choices[i]);
  return OPKILN_ERROR_VALUE;
}

opkiln_status opkiln_read_params(const opkiln_unifier *unifier,
                                 uint64_t *slots) {
  const uint64_t exponent_bits = (uint64_t)0x7ff << 52;
  const opkiln_operator *op = unifier->op;
  for (int32_t i = 0; i < op->num_params; ++i) {
    const opkiln_param *param = &op->params[i];
    OPKILN_TRY(opkiln_check_given(unifier, i));
    const opkiln_value *value = opkiln_param_value(op, unifier->params, i);
    uint64_t bits =
        param->kind == OPKILN_PARAM_SHAPE ? 0 : (uint64_t)value->integer;
    bool is_bad = false;
    if (param->kind == OPKILN_PARAM_FLOAT)
      is_bad = (bits & exponent_bits) == exponent_bits;
    else if (param->kind == OPKILN_PARAM_BOOL)
      is_bad = bits > 1;
    else if (param->kind == OPKILN_PARAM_ENUM)
      is_bad = bits >= (uint64_t)param->num_choices;
    if (OPKILN_UNLIKELY(is_bad))
      return report_param(unifier, param, value);
    slots[i] = bits;
  }
  return OPKILN_OK;
}
