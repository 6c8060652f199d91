/* What CUDA calls attach to a context. Libraries share it, so its layout is a
 * part of the ABI. */
#ifndef OPKILN_RUNTIME_CUDA_STATE_H
#define OPKILN_RUNTIME_CUDA_STATE_H

#include "cuda_driver.h"

/* A context's use of one device. */
typedef struct opkiln_device_use {
  struct opkiln_device_use *next;
  CUcontext device_context;
  /* An opkiln_record, or 0 until a kernel needs one. */
  CUdeviceptr record;
  /* Of the last call. */
  CUstream stream;
  /* Some call has not been waited for; one of those was on another stream. */
  bool is_pending;
  bool has_other_streams;
} opkiln_device_use;

/* Notes a call on the context's stream, and gives it a number of its own. */
opkiln_status opkiln_begin_use(const opkiln_operator *op,
                               opkiln_context *context,
                               const opkiln_device *device,
                               opkiln_device_use **use, uint64_t *call);

/* These need the device's context to be current. */
opkiln_status opkiln_attach_record(const opkiln_operator *op,
                                   opkiln_context *context,
                                   opkiln_device_use *use);
/* Waits for the calls on this device, and returns and clears their error. */
opkiln_status opkiln_finish_use(const opkiln_operator *op,
                                opkiln_context *context,
                                opkiln_device_use *use);

#endif /* OPKILN_RUNTIME_CUDA_STATE_H */
