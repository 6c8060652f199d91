/* The entry points that take types instead of tensors. */
#include "dispatch.h"
#include "processor.h"
#include "shard.h"
#include "sizes.h"

#include <string.h>

/* The rules work on a copy, so that a conflict leaves `types` as it was. */
static opkiln_status copy_types(opkiln_unifier *unifier,
                                const opkiln_type *types, opkiln_type *copy) {
  if (!types)
    return opkiln_fail(unifier->op, unifier->context, OPKILN_ERROR_USAGE,
                       "the list of types is null");
  memcpy(copy, types, (size_t)opkiln_num_tensors(unifier->op) * sizeof *types);
  return opkiln_read_types(unifier, copy);
}

/* A caller will allocate what inference gives, so its size must be a number. */
static opkiln_status check_element_counts(opkiln_unifier *unifier) {
  for (int32_t i = 0; i < opkiln_num_tensors(unifier->op); ++i) {
    const opkiln_operand *operand = &unifier->operands[i];
    opkiln_shape shape = {operand->rank, operand->sizes};
    int64_t elements;
    if (opkiln_is_absent(operand) || !opkiln_has_known_shape(operand) ||
        opkiln_count_elements(shape, &elements))
      continue;
    opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
    opkiln_append_source(unifier, opkiln_source_of(OPKILN_FROM_TENSOR, i));
    opkiln_append_shape_fault(unifier->context, shape);
    return OPKILN_ERROR_SHAPE;
  }
  return OPKILN_OK;
}

/* The rules cannot pass on a tensor's whole shape while they cannot split it.
 */
static void give_whole_shape(opkiln_unifier *unifier, int32_t index) {
  const opkiln_param *param = &unifier->op->params[index];
  if (param->kind != OPKILN_PARAM_SHAPE || param->tensor < 0)
    return;
  opkiln_shape shape =
      opkiln_param_value(unifier->op, unifier->params, index)->shape;
  opkiln_operand *operand = &unifier->operands[param->tensor];
  bool lacks_rank = operand->rank == OPKILN_UNKNOWN;
  if (!lacks_rank && operand->rank != shape.rank)
    return;
  operand->rank = shape.rank;
  for (int32_t axis = 0; axis < shape.rank; ++axis)
    if (lacks_rank || operand->sizes[axis] == OPKILN_UNKNOWN)
      operand->sizes[axis] = shape.sizes[axis];
}

static opkiln_dtype pick_any_dtype(const opkiln_operator *op,
                                   const opkiln_value *params,
                                   int32_t variable) {
  for (int32_t i = 0; i < op->num_params; ++i)
    if (op->params[i].kind == OPKILN_PARAM_DTYPE &&
        op->params[i].binds == variable &&
        opkiln_param_value(op, params, i)->integer)
      return (opkiln_dtype)opkiln_param_value(op, params, i)->integer;
  return (opkiln_dtype)(31 -
                        __builtin_clz(op->type_variables[variable].allowed));
}

/* Constraints on shapes hold for every dtype, so any stands in for those that
 * are not known. Gives false if a shape is not known. */
static bool complete_dtypes(const opkiln_unifier *unifier, uint32_t flags,
                            opkiln_type *types) {
  const opkiln_operator *op = unifier->op;
  for (int32_t i = 0; i < opkiln_num_tensors(op); ++i) {
    if (opkiln_is_absent(&unifier->operands[i]))
      continue;
    if (!opkiln_has_known_shape(&unifier->operands[i]))
      return false;
    if (!(flags & OPKILN_INFER_DTYPES) || !types[i].dtype)
      types[i].dtype =
          pick_any_dtype(op, unifier->params, op->tensors[i].type_variable);
  }
  return true;
}

/* Constraints are part of a plan, which the query of the workspace runs. */
static opkiln_status check_shape_constraints(const opkiln_unifier *unifier,
                                             uint32_t flags,
                                             const opkiln_type *refined) {
  const opkiln_operator *op = unifier->op;
  const opkiln_implementation *code = op->implementation;
  bool has_any = false;
  for (int32_t i = 0; i < code->num_checks; ++i)
    has_any |= code->checks[i].status == OPKILN_ERROR_SHAPE;
  if (!has_any)
    return OPKILN_OK;
  opkiln_type types[opkiln_num_tensors(op)];
  memcpy(types, refined, sizeof types);
  if (!complete_dtypes(unifier, flags, types))
    return OPKILN_OK;
  DLDeviceType device = kDLCPU;
  for (int32_t i = 0; i < code->num_targets; ++i)
    if (code->targets[i].architecture == OPKILN_CUDA)
      device = kDLCUDA;
  opkiln_context trial = {.abi_version = unifier->context->abi_version};
  size_t bytes;
  if (opkiln_run_workspace_size(op, &trial, types, unifier->params, device,
                                &bytes) != OPKILN_ERROR_SHAPE)
    return OPKILN_OK;
  memcpy(unifier->context->error, trial.error, sizeof trial.error);
  return OPKILN_ERROR_SHAPE;
}

opkiln_status opkiln_run_infer(const opkiln_operator *op,
                               opkiln_context *context, opkiln_type *types,
                               const opkiln_value *params, uint32_t flags) {
  OPKILN_TRY(opkiln_check_entry(op, context));
  if (flags & ~(uint32_t)OPKILN_INFER_ALL ||
      !(flags & (OPKILN_INFER_SHAPES | OPKILN_INFER_DTYPES)))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "flags is %u, but it must hold OPKILN_INFER_SHAPES, "
                       "OPKILN_INFER_DTYPES or both, and no unknown bit",
                       flags);
  OPKILN_DECLARE_UNIFIER(op, context, params);
  unifier.is_inference = true;
  opkiln_type refined[opkiln_num_tensors(op)];
  OPKILN_TRY(copy_types(&unifier, types, refined));

  opkiln_status status = opkiln_solve(&unifier, flags);
  if (status != OPKILN_OK && status != OPKILN_INCOMPLETE)
    return status;
  if (flags & OPKILN_INFER_SHAPES) {
    for (int32_t i = 0; i < op->num_params; ++i)
      give_whole_shape(&unifier, i);
    OPKILN_TRY(check_element_counts(&unifier));
  }
  for (int32_t i = 0; i < opkiln_num_tensors(op); ++i) {
    refined[i].dtype = unifier.operands[i].dtype;
    refined[i].rank = unifier.operands[i].rank;
  }
  if (flags & OPKILN_INFER_SHAPES)
    OPKILN_TRY(check_shape_constraints(&unifier, flags, refined));
  memcpy(types, refined, sizeof refined);
  return status;
}

/* Raises `bytes` to what the variant needs on the target. */
static opkiln_status measure(opkiln_frame *frame, const opkiln_unifier *unifier,
                             const opkiln_plan *plan, size_t *bytes) {
  opkiln_memory nowhere[opkiln_num_tensors(unifier->op)];
  memset(nowhere, 0, sizeof nowhere);
  OPKILN_TRY(opkiln_fill_frame(frame, unifier, plan, nowhere));
  OPKILN_TRY(opkiln_fill_shard(frame));
  opkiln_float_mode host_mode = opkiln_enter_ieee_mode();
  opkiln_status status = opkiln_prepare(frame);
  opkiln_leave_ieee_mode(host_mode);
  if (status == OPKILN_OK && frame->slots[OPKILN_SLOT_WORKSPACE_SIZE] > *bytes)
    *bytes = frame->slots[OPKILN_SLOT_WORKSPACE_SIZE];
  return status;
}

opkiln_status opkiln_run_workspace_size(const opkiln_operator *op,
                                        opkiln_context *context,
                                        const opkiln_type *types,
                                        const opkiln_value *params,
                                        DLDeviceType device, size_t *bytes) {
  OPKILN_TRY(opkiln_check_entry(op, context));
  if (!bytes)
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE, "bytes is null");
  int kind = opkiln_device_kind((int)device);
  if (!kind)
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE,
                       "the DLPack device type is %d, but it must be the CPU "
                       "or CUDA",
                       device);
  OPKILN_DECLARE_UNIFIER(op, context, params);
  opkiln_type refined[opkiln_num_tensors(op)];
  opkiln_frame frame;
  int32_t variant;
  OPKILN_TRY(copy_types(&unifier, types, refined));
  OPKILN_TRY(opkiln_read_params(&unifier, &frame.slots[OPKILN_HEADER_SLOTS]));
  OPKILN_TRY(opkiln_solve_fully(&unifier));
  OPKILN_TRY(check_element_counts(&unifier));
  OPKILN_TRY(opkiln_pick_variant(&unifier, &variant));

  *bytes = 0;
  const opkiln_target *target = NULL;
  if (kind == kDLCPU) {
    OPKILN_TRY(opkiln_pick_cpu_target(op, context, &target));
    return measure(&frame, &unifier, &target->plans[variant], bytes);
  }
  /* No device is named, so the answer must serve any. */
  for (int32_t i = 0; i < op->implementation->num_targets; ++i) {
    if (!opkiln_is_cuda_candidate(context, &op->implementation->targets[i]))
      continue;
    target = &op->implementation->targets[i];
    /* Preparing a frame may overwrite its parameters. */
    opkiln_frame own = frame;
    OPKILN_TRY(measure(&own, &unifier, &target->plans[variant], bytes));
  }
  return target ? OPKILN_OK
                : opkiln_report_no_target(op, context, "a CUDA device");
}
