/* What CUDA calls attach to a context. Libraries share it, so its layout is a
 * part of the ABI. */
#ifndef OPKILN_RUNTIME_CUDA_STATE_H
#define OPKILN_RUNTIME_CUDA_STATE_H

#include "cuda_driver.h"

/* What has not been waited for, from the least that a wait must cover. */
typedef enum opkiln_pending {
  OPKILN_NO_CALLS,
  OPKILN_UNCHECKED_CALLS,
  /* Some may write the record. */
  OPKILN_CHECKED_CALLS,
} opkiln_pending;

/* A context's use of one device, until that is reset. */
typedef struct opkiln_device_use {
  struct opkiln_device_use *next;
  opkiln_primary_context device_context;
  /* An opkiln_record, or 0 until a kernel needs one. */
  CUdeviceptr record;
  /* Of the last call. The thread is 0 unless the handle is one for each. */
  CUstream stream;
  int64_t thread;
  opkiln_pending on_stream;
  opkiln_pending on_other_streams;
} opkiln_device_use;

/* Notes a call on the context's stream, and gives it a number of its own. */
opkiln_status opkiln_begin_use(const opkiln_operator *op,
                               opkiln_context *context,
                               const opkiln_device *device, bool is_checked,
                               opkiln_device_use **use, uint64_t *call);

/* These need the device's context to be current. */
opkiln_status opkiln_attach_record(const opkiln_operator *op,
                                   opkiln_context *context,
                                   opkiln_device_use *use);
/* Waits for the last call and for those on its device that are checked, and
 * returns and clears their error. */
opkiln_status opkiln_finish_use(const opkiln_operator *op,
                                opkiln_context *context,
                                opkiln_device_use *use);

#endif /* OPKILN_RUNTIME_CUDA_STATE_H */
