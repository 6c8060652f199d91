#include "frame.h"

#include "failure.h"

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

opkiln_status opkiln_write_axes(opkiln_frame *frame, uint64_t *stride_and_nest,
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

static void write_dense_strides(uint64_t *restrict view,
                                const opkiln_tensor *tensor,
                                const uint64_t *extents) {
  uint64_t stride = 1;
  for (int64_t i = tensor->num_dimensions - 1; i >= 0; --i) {
    uint64_t extent = extents[tensor->dimensions[i]];
    uint64_t *slots =
        &view[OPKILN_VIEW_DIMENSIONS + i * OPKILN_VIEW_SLOTS_PER_DIMENSION];
    slots[0] = extent < 2 ? 1 : stride;
    slots[1] = 0;
    stride *= extent;
  }
}

/* Replaces the dense strides of a tensor that has others, or may broadcast. */
__attribute__((noinline)) static opkiln_status
write_strides(opkiln_frame *frame, uint64_t *view, int32_t index,
              const opkiln_memory *memory) {
  const opkiln_unifier *unifier = frame->unifier;
  const opkiln_tensor *tensor = &unifier->op->tensors[index];
  const opkiln_operand *operand = &unifier->operands[index];
  if (!memory->has_device)
    return OPKILN_OK;
  int32_t first_axis = operand->rank;
  const int64_t *sizes = operand->sizes;
  const int64_t *strides = memory->strides;
  int64_t stretched_sizes[OPKILN_MAX_RANK];
  int64_t stretched_strides[OPKILN_MAX_RANK];
  if (tensor->broadcasts) {
    int32_t rank =
        stretch(unifier, index, strides, stretched_sizes, stretched_strides);
    if (rank == 0)
      return OPKILN_OK;
    sizes = stretched_sizes;
    strides = stretched_strides;
    first_axis = rank - unifier->row_rank;
  }
  for (int32_t i = tensor->num_dimensions - 1; i >= 0; --i) {
    int32_t rank = unifier->dimensions[tensor->dimensions[i]].rank;
    first_axis -= rank;
    OPKILN_TRY(opkiln_write_axes(
        frame,
        &view[OPKILN_VIEW_DIMENSIONS + i * OPKILN_VIEW_SLOTS_PER_DIMENSION],
        sizes + first_axis, strides + first_axis, rank));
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
  const uint64_t *extents = params + op->num_params;
  for (int32_t i = 0, count = opkiln_num_tensors(op); i < count; ++i) {
    const opkiln_tensor *tensor = &op->tensors[i];
    uint64_t *view = next;
    next += OPKILN_VIEW_DIMENSIONS +
            tensor->num_dimensions * OPKILN_VIEW_SLOTS_PER_DIMENSION;
    view[OPKILN_VIEW_DATA] = memory[i].data;
    view[OPKILN_VIEW_DTYPE] = memory[i].is_by_value
                                  ? OPKILN_DTYPE_UNKNOWN
                                  : unifier->operands[i].dtype;
    write_dense_strides(view, tensor, extents);
    if (OPKILN_UNLIKELY(memory[i].strides || tensor->broadcasts))
      OPKILN_TRY(write_strides(frame, view, i, &memory[i]));
  }
  return OPKILN_OK;
}

opkiln_status opkiln_prepare(opkiln_frame *frame) {
  opkiln_record record;
  opkiln_clear_record(&record);
  frame->slots[OPKILN_SLOT_RECORD] = (uintptr_t)&record;
  frame->plan->prepare(frame->slots);
  if (OPKILN_UNLIKELY(opkiln_has_failed(&record)))
    return opkiln_report_host_failure(frame->unifier, &record);
  return OPKILN_OK;
}
