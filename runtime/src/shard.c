#include "shard.h"

#include "sizes.h"

#include <inttypes.h>

__attribute__((noinline)) static opkiln_status
check_shard(const opkiln_unifier *unifier, const opkiln_shard *shard) {
  const opkiln_operator *op = unifier->op;
  opkiln_context *context = unifier->context;
  const opkiln_operand *output = &unifier->operands[op->num_inputs];
  const char *name = op->tensors[op->num_inputs].name;
  if (!op->implementation->shardable)
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "the context has a shard, but this operator cannot make "
                       "a part of its output alone");
  if (shard->rank != output->rank)
    return opkiln_fail(op, context, OPKILN_ERROR_SHAPE,
                       "the shard has rank %d, but '%s' has rank %d",
                       shard->rank, name, output->rank);
  if (shard->rank && (!shard->whole_shape || !shard->origin))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "the shard's %s is null",
                       shard->origin ? "whole_shape" : "origin");

  opkiln_shape whole = {shard->rank, shard->whole_shape};
  int64_t elements;
  if (!opkiln_count_elements(whole, &elements)) {
    opkiln_fail(op, context, OPKILN_ERROR_SHAPE, "the shard's whole_shape");
    opkiln_append_shape_fault(context, whole);
    return OPKILN_ERROR_SHAPE;
  }
  for (int32_t axis = 0; axis < shard->rank; ++axis)
    if (shard->origin[axis] < 0 ||
        shard->origin[axis] > whole.sizes[axis] - output->sizes[axis])
      return opkiln_fail(op, context, OPKILN_ERROR_SHAPE,
                         "axis %d of '%s' has size %" PRId64
                         " and the shard starts at %" PRId64
                         ", but it must lie within the whole size of %" PRId64,
                         axis, name, output->sizes[axis], shard->origin[axis],
                         whole.sizes[axis]);
  return OPKILN_OK;
}

__attribute__((noinline)) static opkiln_status
place_shard(opkiln_frame *frame, const opkiln_shard *shard) {
  const opkiln_operand *output =
      &frame->unifier->operands[frame->unifier->op->num_inputs];
  int64_t strides[OPKILN_MAX_RANK];
  int64_t stride = 1;
  int64_t origin = 0;
  for (int32_t axis = shard->rank - 1; axis >= 0; --axis) {
    if (output->sizes[axis] == 0)
      return OPKILN_OK;
    strides[axis] = stride;
    origin += shard->origin[axis] * stride;
    stride *= shard->whole_shape[axis];
  }
  uint64_t *slots = frame->slots;
  slots[OPKILN_SLOT_SHARD_ORIGIN] = (uint64_t)origin;
  slots[OPKILN_SLOT_SHARD_WHOLE] = (uint64_t)stride;
  OPKILN_TRY(opkiln_write_axes(frame, &slots[OPKILN_SLOT_SHARD_STRIDE],
                               output->sizes, strides, shard->rank));

  uint64_t nest = slots[OPKILN_SLOT_SHARD_NEST];
  if (nest)
    slots[OPKILN_SLOT_SHARD_RUN] = slots[nest + 2] == 1 ? slots[nest + 1] : 1;
  else if (slots[OPKILN_SLOT_SHARD_STRIDE] != 1)
    slots[OPKILN_SLOT_SHARD_RUN] = 1;
  return OPKILN_OK;
}

opkiln_status opkiln_fill_shard(opkiln_frame *frame) {
  const opkiln_unifier *unifier = frame->unifier;
  const opkiln_operator *op = unifier->op;
  const opkiln_shard *shard = unifier->context->shard;
  const opkiln_operand *output = &unifier->operands[op->num_inputs];
  const int64_t *whole_shape = output->sizes;
  if (OPKILN_UNLIKELY(shard)) {
    OPKILN_TRY(check_shard(unifier, shard));
    OPKILN_TRY(place_shard(frame, shard));
    whole_shape = shard->whole_shape;
  }
  if (op->draw_sites == 0)
    return OPKILN_OK;
  int64_t elements = 1;
  for (int32_t axis = 0; axis < output->rank; ++axis)
    elements *= whole_shape[axis];
  if (OPKILN_UNLIKELY(elements > (int64_t)1 << OPKILN_KEY_POSITION_BITS))
    return opkiln_fail(op, unifier->context, OPKILN_ERROR_SHAPE,
                       "the whole of '%s' has %" PRId64
                       " elements, but one call draws at most 2^%d",
                       op->tensors[op->num_inputs].name, elements,
                       OPKILN_KEY_POSITION_BITS);
  return OPKILN_OK;
}
