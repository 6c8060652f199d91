#include "frame.h"

#include "failure.h"
#include "sizes.h"

#include <inttypes.h>
#include <string.h>

opkiln_status opkiln_take_slots(opkiln_frame *frame, int32_t count,
                                int32_t *first) {
  const opkiln_plan *plan = frame->plan;
  *first = frame->pool_top;
  frame->pool_top += count;
  if (frame->pool_top <= plan->num_slots)
    return OPKILN_OK;
  return opkiln_fail(
      frame->unifier->op, frame->unifier->context, OPKILN_ERROR_SHAPE,
      "the tensors' axes need more than the %d slots that a "
      "kernel has for them; use fewer axes or contiguous tensors",
      plan->num_slots - plan->pool_slot);
}

/* Writes the stride and the nest of a dimension that covers these axes. */
static opkiln_status write_axes(opkiln_frame *frame, uint64_t *stride_and_nest,
                                const int64_t *sizes, const int64_t *strides,
                                int32_t rank) {
  struct {
    int64_t size;
    int64_t stride;
  } runs[OPKILN_MAX_RANK];
  int32_t count = 0;
  for (int32_t axis = rank - 1; axis >= 0; --axis) {
    if (sizes[axis] == 1)
      continue;
    if (count &&
        strides[axis] == runs[count - 1].size * runs[count - 1].stride) {
      runs[count - 1].size *= sizes[axis];
      continue;
    }
    runs[count].size = sizes[axis];
    runs[count++].stride = strides[axis];
  }
  if (count < 2) {
    stride_and_nest[0] = count ? (uint64_t)runs[0].stride : 1;
    stride_and_nest[1] = 0;
    return OPKILN_OK;
  }
  int32_t nest;
  OPKILN_TRY(opkiln_take_slots(frame, 1 + 2 * count, &nest));
  frame->slots[nest] = (uint64_t)count;
  memcpy(&frame->slots[nest + 1], runs, (size_t)count * sizeof runs[0]);
  stride_and_nest[0] = 0;
  stride_and_nest[1] = (uint64_t)nest;
  return OPKILN_OK;
}

/* The sizes and strides of an input at the shape that it broadcasts to. Returns
 * that shape's rank, or 0 if it has no element to address. */
static int32_t stretch(const opkiln_unifier *unifier, int32_t index,
                       const int64_t *own_strides, int64_t *sizes,
                       int64_t *strides) {
  const opkiln_operand *operand = &unifier->operands[index];
  int32_t rank = opkiln_join_dimensions(unifier, index, sizes);
  int64_t dense = 1;
  for (int32_t axis = rank - 1; axis >= 0; --axis) {
    int32_t own = axis - (rank - operand->rank);
    if (sizes[axis] == 0)
      return 0;
    strides[axis] = 0;
    if (own >= 0 && operand->sizes[own] != 1) {
      strides[axis] = own_strides ? own_strides[own] : dense;
      dense *= operand->sizes[own];
    }
  }
  return rank;
}

static opkiln_status write_view(opkiln_frame *frame, uint64_t *view,
                                int32_t index, const opkiln_memory *memory) {
  const opkiln_unifier *unifier = frame->unifier;
  const opkiln_tensor *tensor = &unifier->op->tensors[index];
  const opkiln_operand *operand = &unifier->operands[index];
  const uint64_t *extents =
      &frame->slots[OPKILN_HEADER_SLOTS + unifier->op->num_params];
  const int64_t *strides = memory ? memory[index].strides : NULL;
  view[OPKILN_VIEW_DATA] = memory ? memory[index].data : 0;
  view[OPKILN_VIEW_DTYPE] = operand->dtype;
  if (memory && memory[index].is_by_value)
    view[OPKILN_VIEW_DTYPE] = OPKILN_DTYPE_UNKNOWN;

  int32_t first_axis = operand->rank;
  const int64_t *sizes = operand->sizes;
  int64_t stretched_sizes[OPKILN_MAX_RANK];
  int64_t stretched_strides[OPKILN_MAX_RANK];
  if (memory && tensor->broadcasts && !opkiln_is_absent(operand) &&
      !memory[index].is_by_value) {
    first_axis =
        stretch(unifier, index, strides, stretched_sizes, stretched_strides);
    sizes = stretched_sizes;
    strides = first_axis ? stretched_strides : NULL;
    first_axis -= unifier->row_rank;
  }
  uint64_t contiguous_stride = 1;
  for (int32_t i = tensor->num_dimensions - 1; i >= 0; --i) {
    int32_t dimension = tensor->dimensions[i];
    uint64_t *slots =
        &view[OPKILN_VIEW_DIMENSIONS + i * OPKILN_VIEW_SLOTS_PER_DIMENSION];
    if (strides) {
      int32_t rank = unifier->dimensions[dimension].rank;
      first_axis -= rank;
      OPKILN_TRY(write_axes(frame, slots, sizes + first_axis,
                            strides + first_axis, rank));
    } else {
      slots[0] = extents[dimension] < 2 ? 1 : contiguous_stride;
      slots[1] = 0;
      contiguous_stride *= extents[dimension];
    }
  }
  return OPKILN_OK;
}

opkiln_status opkiln_fill_frame(opkiln_frame *frame,
                                const opkiln_unifier *unifier,
                                const opkiln_plan *plan,
                                const opkiln_memory *memory) {
  static const uint64_t header[OPKILN_HEADER_SLOTS] = {
      [OPKILN_SLOT_CALL] = 1,
      [OPKILN_SLOT_SHARD_STRIDE] = 1,
      [OPKILN_SLOT_SHARD_RUN] = INT64_MAX};
  const opkiln_operator *op = unifier->op;
  frame->unifier = unifier;
  frame->plan = plan;
  frame->pool_top = plan->pool_slot;
  memcpy(frame->slots, header, sizeof header);

  uint64_t *params = &frame->slots[OPKILN_HEADER_SLOTS];
  for (int32_t i = 0; i < op->num_params; ++i)
    if (op->params[i].kind == OPKILN_PARAM_DTYPE)
      params[i] = unifier->variables[op->params[i].binds].dtype;

  uint64_t *next = params + op->num_params;
  for (int32_t i = 0; i < op->num_dimensions; ++i) {
    const opkiln_dimension_state *dimension = &unifier->dimensions[i];
    /* One that only absent inputs have is empty. */
    uint64_t extent = opkiln_is_complete(dimension) &&
                      !(unifier->has_empty_rows && op->dimensions[i].is_row);
    for (int32_t at = 0; extent && at < dimension->rank; ++at)
      extent *= (uint64_t)dimension->sizes[at];
    *next++ = extent;
  }
  for (int32_t i = 0, count = opkiln_num_tensors(op); i < count; ++i) {
    OPKILN_TRY(write_view(frame, next, i, memory));
    next += OPKILN_VIEW_DIMENSIONS +
            op->tensors[i].num_dimensions * OPKILN_VIEW_SLOTS_PER_DIMENSION;
  }
  return OPKILN_OK;
}

static opkiln_status check_shard(const opkiln_unifier *unifier,
                                 const opkiln_shard *shard) {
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

static opkiln_status place_shard(opkiln_frame *frame,
                                 const opkiln_shard *shard) {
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
  OPKILN_TRY(write_axes(frame, &slots[OPKILN_SLOT_SHARD_STRIDE], output->sizes,
                        strides, shard->rank));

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

opkiln_status opkiln_prepare(opkiln_frame *frame, opkiln_record *record) {
  opkiln_clear_record(record);
  frame->slots[OPKILN_SLOT_RECORD] = (uintptr_t)record;
  frame->plan->prepare(frame->slots);
  if (OPKILN_UNLIKELY(opkiln_has_failed(record)))
    return opkiln_report_host_failure(frame->unifier, record);
  return OPKILN_OK;
}
