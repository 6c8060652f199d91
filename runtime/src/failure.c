#include "failure.h"

#include "errors.h"
#include "opkiln/dtypes.h"

#include <inttypes.h>
#include <string.h>

static int32_t count_axes(int32_t rank) {
  return rank == OPKILN_ABSENT ? 0 : rank;
}

int32_t opkiln_note_slots(const opkiln_unifier *unifier) {
  int32_t slots = 1 + unifier->op->num_dimensions;
  for (int32_t i = 0; i < opkiln_num_tensors(unifier->op); ++i)
    slots += 1 + count_axes(unifier->operands[i].rank);
  return slots;
}

void opkiln_write_note(const opkiln_unifier *unifier, uint64_t *note) {
  const opkiln_operator *op = unifier->op;
  *note++ = (uintptr_t)op;
  for (int32_t i = 0; i < op->num_dimensions; ++i)
    *note++ = (uint64_t)unifier->dimensions[i].rank;
  for (int32_t i = 0; i < opkiln_num_tensors(op); ++i) {
    const opkiln_operand *operand = &unifier->operands[i];
    *note++ = (uint64_t)operand->rank;
    /* Positions count the elements of the stretched shape, so a stretched axis
     * is noted as minus its size there. */
    int64_t joined[OPKILN_MAX_RANK];
    const int64_t *whole = operand->sizes;
    if (op->tensors[i].broadcasts && !opkiln_is_absent(operand))
      whole =
          joined + opkiln_join_dimensions(unifier, i, joined) - operand->rank;
    for (int32_t axis = 0; axis < operand->rank; ++axis)
      *note++ = (uint64_t)(operand->sizes[axis] == whole[axis] ? whole[axis]
                                                               : -whole[axis]);
  }
}

/* A note, as it is read back. */
typedef struct noted_call {
  const opkiln_operator *op;
  const uint64_t *dimension_ranks;
  const uint64_t *shapes;
} noted_call;

static opkiln_shape shape_of(const noted_call *call, int32_t tensor) {
  const uint64_t *shape = call->shapes;
  for (int32_t i = 0; i < tensor; ++i)
    shape += 1 + count_axes((int32_t)shape[0]);
  return (opkiln_shape){(int32_t)shape[0], (const int64_t *)shape + 1};
}

static void append_value(opkiln_context *context, opkiln_value_format format,
                         uint64_t bits) {
  double real;
  switch (format) {
  case OPKILN_FORMAT_SIGNED:
    opkiln_append(context, "%" PRId64, (int64_t)bits);
    break;
  case OPKILN_FORMAT_UNSIGNED:
    opkiln_append(context, "%" PRIu64, bits);
    break;
  case OPKILN_FORMAT_BOOL:
    opkiln_append(context, bits ? "true" : "false");
    break;
  case OPKILN_FORMAT_DTYPE:
    opkiln_append(context, "%s", opkiln_dtype_name((int64_t)bits));
    break;
  case OPKILN_FORMAT_FLOAT32:
  case OPKILN_FORMAT_FLOAT64:
    memcpy(&real, &bits, sizeof real);
    opkiln_append_real(context, real, format == OPKILN_FORMAT_FLOAT32);
    break;
  }
}

static void append_param(opkiln_context *context, const opkiln_param *param,
                         opkiln_value_format format, uint64_t bits) {
  opkiln_append(context, "%s is ", param->name);
  if (param->kind == OPKILN_PARAM_ENUM && bits < (uint64_t)param->num_choices)
    opkiln_append(context, "%s", param->choices[bits]);
  else
    append_value(context, format, bits);
}

static void append_dimension(opkiln_context *context, const noted_call *call,
                             int32_t dimension, int64_t extent) {
  const opkiln_operator *op = call->op;
  int32_t rank = (int32_t)call->dimension_ranks[dimension];
  for (int32_t t = 0; rank > 0 && t < opkiln_num_tensors(op); ++t) {
    const opkiln_tensor *tensor = &op->tensors[t];
    if (tensor->broadcasts || shape_of(call, t).rank == OPKILN_ABSENT)
      continue;
    int32_t axis = 0;
    for (int32_t i = 0; i < tensor->num_dimensions; ++i) {
      if (tensor->dimensions[i] != dimension) {
        axis += (int32_t)call->dimension_ranks[tensor->dimensions[i]];
        continue;
      }
      if (rank == 1)
        opkiln_append(context, "axis %d of '%s' has size %" PRId64, axis,
                      tensor->name, extent);
      else
        opkiln_append(
            context, "axes %d to %d of '%s' have %" PRId64 " element%s", axis,
            axis + rank - 1, tensor->name, extent, extent == 1 ? "" : "s");
      return;
    }
  }
  /* It covers no axis of any tensor. */
  opkiln_append(context, "%s is %" PRId64, op->dimensions[dimension].name,
                extent);
}

static void append_element(opkiln_context *context, const noted_call *call,
                           int32_t tensor, uint64_t position) {
  opkiln_shape shape = shape_of(call, tensor);
  uint64_t indices[OPKILN_MAX_RANK];
  for (int32_t axis = shape.rank - 1; axis >= 0; --axis) {
    uint64_t size =
        shape.sizes[axis] ? (uint64_t)imaxabs(shape.sizes[axis]) : 1;
    indices[axis] = shape.sizes[axis] < 0 ? 0 : position % size;
    position /= size;
  }
  opkiln_append(context, "%s", call->op->tensors[tensor].name);
  for (int32_t axis = 0; axis < shape.rank; ++axis)
    opkiln_append(context, "%s%" PRIu64, axis ? ", " : "[", indices[axis]);
  opkiln_append(context, "%s is ", shape.rank ? "]" : "");
}

/* Returns the values that are left for later subjects. */
static const uint64_t *append_subject(opkiln_context *context,
                                      const noted_call *call,
                                      opkiln_subject subject,
                                      const uint64_t *values) {
  switch (subject.kind) {
  case OPKILN_SUBJECT_VALUE:
    append_value(context, subject.format, *values);
    break;
  case OPKILN_SUBJECT_PARAM:
    append_param(context, &call->op->params[subject.index], subject.format,
                 *values);
    break;
  case OPKILN_SUBJECT_DIMENSION:
    append_dimension(context, call, subject.index, (int64_t)*values);
    break;
  case OPKILN_SUBJECT_ELEMENT:
    append_element(context, call, subject.index, *values++);
    append_value(context, subject.format, *values);
    break;
  }
  return values + 1;
}

static opkiln_status report(opkiln_context *context,
                            const opkiln_record *record, const uint64_t *note) {
  const opkiln_operator *op = (const opkiln_operator *)(uintptr_t)note[0];
  noted_call call = {op, note + 1, note + 1 + op->num_dimensions};
  uint64_t number = record->key & ((1u << OPKILN_KEY_CHECK_BITS) - 1);
  const opkiln_check *check = &op->implementation->checks[number];

  opkiln_fail(op, context, check->status, "%s", check->text[0]);
  const uint64_t *values = record->values;
  for (int32_t i = 0; i < check->num_subjects; ++i) {
    values = append_subject(context, &call, check->subjects[i], values);
    opkiln_append(context, "%s", check->text[i + 1]);
  }
  opkiln_append(context, " [%s]", check->name);
  return check->status;
}

opkiln_status opkiln_report_noted_failure(opkiln_context *context,
                                          const opkiln_record *record) {
  return report(context, record, record->note);
}

opkiln_status opkiln_report_host_failure(const opkiln_unifier *unifier,
                                         const opkiln_record *record) {
  uint64_t note[opkiln_note_slots(unifier)];
  opkiln_write_note(unifier, note);
  return report(unifier->context, record, note);
}
