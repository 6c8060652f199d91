#include "cuda_state.h"

#include "errors.h"
#include "failure.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct cuda_state {
  opkiln_device_state functions;
  uint64_t num_calls;
  opkiln_device_use *uses;
} cuda_state;

static opkiln_status clear_record(const opkiln_operator *op,
                                  opkiln_context *context, CUdeviceptr record,
                                  CUstream stream) {
  static const uint64_t key_to_latest[] = {UINT64_MAX, 0, 0, 0};
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuMemcpyHtoDAsync_v2, record,
                           key_to_latest, sizeof key_to_latest, stream));
  return OPKILN_DRIVER(op, context, cuStreamSynchronize, stream);
}

/* The caller's stream may be under capture, and a replay must not clear the
 * record; the default stream would wait for that stream. */
static opkiln_status clear_new_record(const opkiln_operator *op,
                                      opkiln_context *context,
                                      CUdeviceptr record) {
  CUstream stream;
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuStreamCreate, &stream,
                           OPKILN_CU_STREAM_NON_BLOCKING));
  opkiln_status status = clear_record(op, context, record, stream);
  opkiln_cuda.cuStreamDestroy_v2(stream);
  return status;
}

opkiln_status opkiln_attach_record(const opkiln_operator *op,
                                   opkiln_context *context,
                                   opkiln_device_use *use) {
  if (use->record)
    return OPKILN_OK;
  CUstreamCaptureMode mode = opkiln_leave_capture();
  CUdeviceptr record;
  opkiln_status status =
      OPKILN_DRIVER(op, context, cuMemAlloc_v2, &record, sizeof(opkiln_record));
  if (status == OPKILN_OK) {
    status = clear_new_record(op, context, record);
    if (status == OPKILN_OK)
      use->record = record;
    else
      opkiln_cuda.cuMemFree_v2(record);
  }
  opkiln_resume_capture(mode);
  return status;
}

static int64_t thread_of(CUstream stream) {
  return stream == OPKILN_CU_STREAM_PER_THREAD ? gettid() : 0;
}

static bool is_last_stream(const opkiln_device_use *use, CUstream stream) {
  return use->stream == stream && use->thread == thread_of(stream);
}

static opkiln_pending most_of(opkiln_pending a, opkiln_pending b) {
  return a > b ? a : b;
}

static opkiln_status wait_and_copy(const opkiln_operator *op,
                                   opkiln_context *context,
                                   opkiln_device_use *use, bool whole_device,
                                   opkiln_record *record) {
  CUstream stream = whole_device ? NULL : use->stream;
  if (whole_device) {
    OPKILN_TRY(opkiln_check_driver(op, context, opkiln_cuda.cuCtxSynchronize(),
                                   "cuCtxSynchronize"));
    use->on_other_streams = OPKILN_NO_CALLS;
  }
  if (use->record)
    OPKILN_TRY(OPKILN_DRIVER(op, context, cuMemcpyDtoHAsync_v2, record,
                             use->record, sizeof *record, stream));
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuStreamSynchronize, stream));
  use->on_stream = OPKILN_NO_CALLS;
  return opkiln_has_failed(record)
             ? clear_record(op, context, use->record, stream)
             : OPKILN_OK;
}

/* Waits, then moves the device's record to `record`. A stream that is no longer
 * the context's may have been destroyed, so only the whole device covers it. */
static opkiln_status take_record(const opkiln_operator *op,
                                 opkiln_context *context,
                                 opkiln_device_use *use, bool whole_device,
                                 opkiln_record *record) {
  opkiln_clear_record(record);
  CUstreamCaptureMode mode = opkiln_leave_capture();
  opkiln_status status = wait_and_copy(op, context, use, whole_device, record);
  opkiln_resume_capture(mode);
  return status;
}

opkiln_status opkiln_finish_use(const opkiln_operator *op,
                                opkiln_context *context,
                                opkiln_device_use *use) {
  opkiln_record record;
  OPKILN_TRY(take_record(op, context, use,
                         use->on_other_streams == OPKILN_CHECKED_CALLS,
                         &record));
  return opkiln_has_failed(&record)
             ? opkiln_report_noted_failure(context, &record)
             : OPKILN_OK;
}

/* It reads even a record with no call pending, which a graph may have written.
 */
static opkiln_status wait_for_device(opkiln_context *context,
                                     opkiln_device_use *use,
                                     opkiln_record *record) {
  bool is_last = is_last_stream(use, context->stream);
  if (is_last)
    OPKILN_TRY(opkiln_check_not_capturing(
        NULL, context, "opkiln_context_wait cannot wait for it"));
  return take_record(NULL, context, use,
                     !is_last || use->on_other_streams != OPKILN_NO_CALLS,
                     record);
}

static opkiln_status wait_for_devices(opkiln_context *context) {
  cuda_state *state = (cuda_state *)context->device_state;
  opkiln_status earliest = OPKILN_OK;
  uint64_t earliest_call = UINT64_MAX;
  for (opkiln_device_use *use = state->uses; use; use = use->next) {
    if (opkiln_was_reset(use->device_context))
      continue;
    OPKILN_TRY(OPKILN_DRIVER(NULL, context, cuCtxPushCurrent_v2,
                             use->device_context.handle));
    opkiln_record record;
    opkiln_status status = wait_for_device(context, use, &record);
    opkiln_pop_context();
    OPKILN_TRY(status);
    if (opkiln_has_failed(&record) && record.call < earliest_call) {
      earliest_call = record.call;
      earliest = opkiln_report_noted_failure(context, &record);
    }
  }
  return earliest;
}

static void free_record(const opkiln_device_use *use) {
  /* After a reset, the address may be someone else's. */
  if (!use->record || opkiln_was_reset(use->device_context) ||
      opkiln_cuda.cuCtxPushCurrent_v2(use->device_context.handle) !=
          CUDA_SUCCESS)
    return;
  CUstreamCaptureMode mode = opkiln_leave_capture();
  if (most_of(use->on_stream, use->on_other_streams) == OPKILN_CHECKED_CALLS)
    opkiln_cuda.cuCtxSynchronize();
  opkiln_cuda.cuMemFree_v2(use->record);
  opkiln_resume_capture(mode);
  opkiln_pop_context();
}

static void release_devices(opkiln_context *context) {
  cuda_state *state = (cuda_state *)context->device_state;
  while (state->uses) {
    opkiln_device_use *use = state->uses;
    state->uses = use->next;
    free_record(use);
    free(use);
  }
  free(state);
  context->device_state = NULL;
}

static opkiln_device_use *find_or_add_use(opkiln_context *context,
                                          const opkiln_device *device) {
  cuda_state *state = (cuda_state *)context->device_state;
  if (!state) {
    state = malloc(sizeof *state);
    if (!state)
      return NULL;
    *state = (cuda_state){.functions = {wait_for_devices, release_devices}};
    context->device_state = &state->functions;
  }
  for (opkiln_device_use *use = state->uses; use; use = use->next)
    if (use->device_context.id == device->context.id)
      return use;
  opkiln_device_use *use = malloc(sizeof *use);
  if (!use)
    return NULL;
  *use = (opkiln_device_use){.next = state->uses,
                             .device_context = device->context};
  state->uses = use;
  return use;
}

opkiln_status opkiln_begin_use(const opkiln_operator *op,
                               opkiln_context *context,
                               const opkiln_device *device, bool is_checked,
                               opkiln_device_use **use, uint64_t *call) {
  opkiln_device_use *found = find_or_add_use(context, device);
  if (!found)
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE, "out of host memory");
  if (!is_last_stream(found, context->stream)) {
    found->on_other_streams =
        most_of(found->on_other_streams, found->on_stream);
    found->on_stream = OPKILN_NO_CALLS;
    found->stream = context->stream;
    found->thread = thread_of(found->stream);
  }
  found->on_stream =
      most_of(found->on_stream,
              is_checked ? OPKILN_CHECKED_CALLS : OPKILN_UNCHECKED_CALLS);
  *use = found;
  *call = ++((cuda_state *)context->device_state)->num_calls;
  return OPKILN_OK;
}
