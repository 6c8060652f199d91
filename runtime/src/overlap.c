/* Two strided views meet when a sum of bounded multiples of their strides
 * reaches a given total. That is hard in general, so the search has a budget,
 * and gives up on the safe side. Slices and transposes take a few steps. */
#include "overlap.h"

enum { MAX_TERMS = 2 * OPKILN_MAX_RANK, SEARCH_BUDGET = 1 << 16 };

/* step * x, for any x from 0 to `most`. */
typedef struct term {
  int64_t step;
  int64_t most;
} term;

typedef struct sum {
  int32_t count;
  /* The largest step comes first. */
  term terms[MAX_TERMS];
} sum;

typedef enum answer { APART, MEETS, TOO_HARD } answer;

typedef struct search {
  const sum *sum;
  /* Of the terms from each position on: the largest total, and a divisor. */
  int64_t reach[MAX_TERMS + 1];
  int64_t divisor[MAX_TERMS + 1];
  int32_t budget;
} search;

static void add_term(sum *sum, term added) {
  int32_t at = sum->count++;
  for (; at > 0 && sum->terms[at - 1].step < added.step; --at)
    sum->terms[at] = sum->terms[at - 1];
  sum->terms[at] = added;
}

/* Adds the axes along which a view that is not empty moves, in bytes. */
static void add_axes(sum *sum, const opkiln_operand *operand,
                     const opkiln_memory *memory) {
  int64_t size = memory->element_size;
  if (!memory->strides) {
    add_term(sum,
             (term){size, (int64_t)(memory->end - memory->begin) / size - 1});
    return;
  }
  for (int32_t axis = 0; axis < operand->rank; ++axis) {
    int64_t stride = memory->strides[axis];
    if (operand->sizes[axis] > 1 && stride != 0)
      add_term(sum, (term){(stride < 0 ? -stride : stride) * size,
                           operand->sizes[axis] - 1});
  }
}

/* Joins each term to a finer one that has no gap within its step. */
static void merge_terms(sum *sum) {
  int32_t kept = 0;
  for (int32_t i = 0; i < sum->count; ++i) {
    term finer = sum->terms[i];
    while (kept > 0) {
      term coarser = sum->terms[kept - 1];
      int64_t ratio = coarser.step / finer.step;
      if (coarser.step % finer.step != 0 || ratio > finer.most + 1)
        break;
      finer.most += ratio * coarser.most;
      --kept;
    }
    sum->terms[kept++] = finer;
  }
  sum->count = kept;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
  while (b != 0) {
    int64_t remainder = a % b;
    a = b;
    b = remainder;
  }
  return a;
}

static answer search_from(search *search, int32_t at, int64_t total) {
  if (total < 0 || total > search->reach[at])
    return APART;
  if (total == 0)
    return MEETS;
  if (total % search->divisor[at] != 0)
    return APART;
  term next = search->sum->terms[at];
  int64_t x = total / next.step < next.most ? total / next.step : next.most;
  for (; x >= 0 && total - x * next.step <= search->reach[at + 1]; --x) {
    if (--search->budget < 0)
      return TOO_HARD;
    answer found = search_from(search, at + 1, total - x * next.step);
    if (found != APART)
      return found;
  }
  return APART;
}

/* Whether the terms can add up to a total from `least` to `most`. */
static answer can_reach(sum *sum, int64_t least, int64_t most) {
  merge_terms(sum);
  search search = {.sum = sum, .budget = SEARCH_BUDGET};
  for (int32_t at = sum->count - 1; at >= 0; --at) {
    term next = sum->terms[at];
    search.reach[at] = search.reach[at + 1] + next.step * next.most;
    search.divisor[at] =
        greatest_common_divisor(next.step, search.divisor[at + 1]);
  }
  for (int64_t total = least; total <= most; ++total) {
    answer found = search_from(&search, 0, total);
    if (found != APART)
      return found;
  }
  return APART;
}

__attribute__((noinline)) static answer
meets_itself(const opkiln_operand *operand, const opkiln_memory *memory) {
  for (int32_t axis = 0; axis < operand->rank; ++axis)
    if (operand->sizes[axis] > 1 && memory->strides[axis] == 0)
      return MEETS;
  sum axes;
  axes.count = 0;
  add_axes(&axes, operand, memory);

  /* Two elements meet when a move forward along one axis is undone by moves in
   * either direction along finer ones. */
  int64_t finer_reach = 0;
  for (int32_t at = axes.count - 1; at >= 0; --at) {
    term coarsest = axes.terms[at];
    if (coarsest.step <= finer_reach) {
      sum moves = {1, {{coarsest.step, coarsest.most - 1}}};
      for (int32_t i = at + 1; i < axes.count; ++i)
        add_term(&moves, (term){axes.terms[i].step, 2 * axes.terms[i].most});
      int64_t total = finer_reach - coarsest.step;
      answer found = can_reach(&moves, total, total);
      if (found != APART)
        return found;
    }
    finer_reach += coarsest.step * coarsest.most;
  }
  return APART;
}

static bool ranges_meet(const opkiln_memory *a, const opkiln_memory *b) {
  return a->begin < b->end && b->begin < a->end;
}

/* Counts up from the first byte of one view and down from the last byte of the
 * other, so that every term is positive. */
__attribute__((noinline)) static answer
views_meet(const opkiln_operand *a, const opkiln_memory *a_memory,
           const opkiln_operand *b, const opkiln_memory *b_memory) {
  sum axes = {0};
  add_axes(&axes, a, a_memory);
  add_axes(&axes, b, b_memory);
  int64_t distance = (int64_t)(b_memory->end - 1 - a_memory->begin);
  int64_t within_elements = a_memory->element_size + b_memory->element_size - 2;
  return can_reach(&axes, distance - within_elements, distance);
}

static const char *verb(answer found) {
  return found == MEETS ? "overlaps" : "may overlap";
}

/* For tensors of one type: whether each element has one address in both. */
static bool is_same_view(const opkiln_operand *shape, const opkiln_memory *a,
                         const opkiln_memory *b) {
  int64_t dense = 1;
  for (int32_t axis = shape->rank - 1; axis >= 0; --axis) {
    if (shape->sizes[axis] > 1 && (a->strides ? a->strides[axis] : dense) !=
                                      (b->strides ? b->strides[axis] : dense))
      return false;
    dense *= shape->sizes[axis];
  }
  return a->data == b->data;
}

opkiln_status opkiln_check_outputs(const opkiln_unifier *unifier,
                                   const opkiln_memory *memory) {
  const opkiln_operator *op = unifier->op;
  const opkiln_operand *operands = unifier->operands;
  for (int32_t out = op->num_inputs; out < opkiln_num_tensors(op); ++out) {
    answer found = memory[out].strides
                       ? meets_itself(&operands[out], &memory[out])
                       : APART;
    if (OPKILN_UNLIKELY(found != APART)) {
      opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                  "'%s' %s itself with the strides ", op->tensors[out].name,
                  verb(found));
      opkiln_append_sizes(unifier->context, memory[out].strides,
                          operands[out].rank);
      opkiln_append(unifier->context,
                    ", but each element of an output needs its own memory");
      return OPKILN_ERROR_USAGE;
    }
    for (int32_t other = 0; other < out; ++other) {
      if (!ranges_meet(&memory[out], &memory[other]))
        continue;
      bool is_partner = op->tensors[out].role == OPKILN_TENSOR_IN_PLACE &&
                        op->tensors[out].partner == other;
      if (is_partner &&
          is_same_view(&operands[out], &memory[out], &memory[other]))
        continue;
      found = views_meet(&operands[out], &memory[out], &operands[other],
                         &memory[other]);
      if (found != APART)
        return opkiln_fail(
            op, unifier->context, OPKILN_ERROR_USAGE,
            "'%s' %s '%s', but an output needs its own memory%s",
            op->tensors[out].name, verb(found), op->tensors[other].name,
            is_partner ? ", or the same address and strides" : "");
    }
  }
  return OPKILN_OK;
}

opkiln_status opkiln_check_workspace_apart(const opkiln_unifier *unifier,
                                           const opkiln_memory *memory,
                                           size_t bytes) {
  const opkiln_operator *op = unifier->op;
  uintptr_t begin = (uintptr_t)unifier->context->workspace;
  opkiln_memory workspace = {
      .data = begin, .element_size = 1, .begin = begin, .end = begin + bytes};
  for (int32_t i = 0; i < opkiln_num_tensors(op); ++i) {
    if (!ranges_meet(&workspace, &memory[i]))
      continue;
    answer found =
        views_meet(NULL, &workspace, &unifier->operands[i], &memory[i]);
    if (found != APART)
      return opkiln_fail(op, unifier->context, OPKILN_ERROR_WORKSPACE,
                         "the workspace %s '%s', but it needs its own memory",
                         verb(found), op->tensors[i].name);
  }
  return OPKILN_OK;
}
