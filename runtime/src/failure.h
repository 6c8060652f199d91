/* Turns the record of a failed check into a status and a message. */
#ifndef OPKILN_RUNTIME_FAILURE_H
#define OPKILN_RUNTIME_FAILURE_H

#include "solver.h"

static inline void opkiln_clear_record(opkiln_record *record) {
  record->key = UINT64_MAX;
  record->call = 0;
  record->lock = 0;
  record->latest = 0;
}

static inline bool opkiln_has_failed(const opkiln_record *record) {
  return record->key != UINT64_MAX;
}

/* A note holds what a message needs once the call has returned: the descriptor,
 * the rank of each dimension, then the rank and sizes of each tensor. */
int32_t opkiln_note_slots(const opkiln_unifier *unifier);
void opkiln_write_note(const opkiln_unifier *unifier, uint64_t *note);

/* Reads the record's own note. */
__attribute__((cold)) opkiln_status opkiln_report_noted_failure(
    opkiln_context *context, const opkiln_record *record);

/* For a call that is still at hand, and so has left no note. */
__attribute__((cold)) opkiln_status opkiln_report_host_failure(
    const opkiln_unifier *unifier, const opkiln_record *record);

#endif /* OPKILN_RUNTIME_FAILURE_H */
