#include "dispatch.h"

#include "errors.h"
#include "opkiln/dtypes.h"
#include "processor.h"

#include <stdio.h>
#include <string.h>

opkiln_status opkiln_pick_variant(const opkiln_unifier *unifier,
                                  int32_t *variant) {
  const opkiln_operator *op = unifier->op;
  const opkiln_dtype_set *served = op->implementation->variant_dtypes;
  int32_t count = op->num_type_variables;
  const uint64_t *absences = op->implementation->variant_absences;
  uint64_t absent = 0;
  for (int32_t i = 0; absences && i < opkiln_num_tensors(op); ++i)
    if (opkiln_is_absent(&unifier->operands[i]))
      absent |= (uint64_t)1 << i;
  for (int32_t v = 0; v < op->implementation->num_variants; ++v) {
    if (absences && absences[v] != absent)
      continue;
    int32_t i = 0;
    while (i < count &&
           served[v * count + i] >> unifier->variables[i].dtype & 1)
      ++i;
    if (i == count) {
      *variant = v;
      return OPKILN_OK;
    }
  }
  opkiln_fail(op, unifier->context, OPKILN_ERROR_DTYPE,
              "the library has no kernel for");
  for (int32_t i = 0; i < count; ++i)
    opkiln_append(unifier->context, "%s %s = %s", i ? "," : "",
                  op->type_variables[i].name,
                  opkiln_dtype_name(unifier->variables[i].dtype));
  return OPKILN_ERROR_DTYPE;
}

opkiln_status opkiln_report_no_target(const opkiln_operator *op,
                                      opkiln_context *context,
                                      const char *machine) {
  const opkiln_implementation *implementation = op->implementation;
  opkiln_fail(op, context, OPKILN_ERROR_DEVICE, "the library has no target ");
  if (context->target)
    opkiln_append(context, "'%s' ", context->target);
  opkiln_append(context, "that %s can run; it was compiled for", machine);
  for (int32_t i = 0; i < implementation->num_targets; ++i)
    opkiln_append(context, "%s %s", i ? "," : "",
                  implementation->targets[i].name);
  return OPKILN_ERROR_DEVICE;
}

static bool is_cpu_candidate(const opkiln_context *context,
                             const opkiln_target *target) {
  if (context->target)
    return strcmp(target->name, context->target) == 0;
  /* This one exists to test wide vectors where there are none. */
  return target->architecture != OPKILN_X86_64_V3 ||
         strcmp(target->name, "x86-64-v3-wide") != 0;
}

opkiln_status opkiln_pick_cpu_target(const opkiln_operator *op,
                                     opkiln_context *context,
                                     const opkiln_target **picked) {
  opkiln_architecture host = opkiln_host_architecture();
  const opkiln_target *best = NULL;
  /* Lists tend to end with the best, and then few names are compared. */
  for (int32_t i = op->implementation->num_targets - 1; i >= 0; --i) {
    const opkiln_target *target = &op->implementation->targets[i];
    if (target->architecture <= host &&
        (!best || target->architecture > best->architecture) &&
        is_cpu_candidate(context, target))
      best = target;
  }
  *picked = best;
  return best ? OPKILN_OK
              : opkiln_report_no_target(op, context, "this processor");
}

bool opkiln_is_cuda_candidate(const opkiln_context *context,
                              const opkiln_target *target) {
  return target->architecture == OPKILN_CUDA &&
         (!context->target || strcmp(target->name, context->target) == 0);
}

opkiln_status opkiln_pick_cuda_target(const opkiln_operator *op,
                                      opkiln_context *context,
                                      int32_t capability,
                                      const opkiln_target **picked) {
  const opkiln_target *best = NULL;
  for (int32_t i = 0; i < op->implementation->num_targets; ++i) {
    const opkiln_target *target = &op->implementation->targets[i];
    int32_t needed = target->compute_capability;
    /* Capability 0 is host code, which only the stand-in driver takes. */
    if (opkiln_is_cuda_candidate(context, target) && needed <= capability &&
        (needed == 0) == (capability == 0) &&
        (!best || needed > best->compute_capability))
      best = target;
  }
  *picked = best;
  if (best)
    return OPKILN_OK;
  char machine[64];
  snprintf(machine, sizeof machine, "a CUDA device of capability %d.%d",
           capability / 10, capability % 10);
  return opkiln_report_no_target(op, context, machine);
}
