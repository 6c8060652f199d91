#include "cuda_driver.h"

#include "errors.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

opkiln_driver opkiln_cuda;

typedef struct device_entry {
  opkiln_device device;
  const struct device_entry *next;
} device_entry;

/* Entries are only ever added, under the mutex, so readers need no lock. */
static const device_entry *_Atomic open_devices;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

opkiln_status opkiln_check_driver(const opkiln_operator *op,
                                  opkiln_context *context, CUresult result,
                                  const char *function) {
  if (result == CUDA_SUCCESS)
    return OPKILN_OK;
  const char *text = NULL;
  opkiln_cuda.cuGetErrorString(result, &text);
  return opkiln_fail(op, context, OPKILN_ERROR_DEVICE,
                     "the CUDA driver's %s failed: %s (error %d)", function,
                     text ? text : "no description", (int)result);
}

/* A failure is not remembered, so a later call tries again. */
static opkiln_status load_driver(const opkiln_operator *op,
                                 opkiln_context *context) {
  static bool is_loaded;
  if (is_loaded)
    return OPKILN_OK;
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE,
                       "the tensors are on a CUDA device, but there is no CUDA "
                       "driver: %s",
                       dlerror());
#define FIND(name, parameters)                                                 \
  *(void **)&opkiln_cuda.name = dlsym(library, #name);                         \
  if (!opkiln_cuda.name)                                                       \
    missing = #name;
  const char *missing = NULL;
  OPKILN_DRIVER_FUNCTIONS(FIND)
#undef FIND
  if (missing)
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE,
                       "the CUDA driver is older than 12.0: it has no %s",
                       missing);
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuInit, 0));
  is_loaded = true;
  return OPKILN_OK;
}

static const opkiln_device *find_device(int32_t id) {
  for (const device_entry *entry = open_devices; entry; entry = entry->next)
    if (entry->device.id == id)
      return opkiln_was_reset(entry->device.context) ? NULL : &entry->device;
  return NULL;
}

static opkiln_status add_device(const opkiln_operator *op,
                                opkiln_context *context, int32_t id,
                                const opkiln_device **device) {
  OPKILN_TRY(load_driver(op, context));
  int count;
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuDeviceGetCount, &count));
  if (id < 0 || id >= count)
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE,
                       "the tensors are on CUDA device %d, but the driver has "
                       "%d device%s",
                       id, count, count == 1 ? "" : "s");
  CUdevice handle;
  int major, minor;
  opkiln_primary_context primary;
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuDeviceGet, &handle, id));
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuDeviceGetAttribute, &major,
                           OPKILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                           handle));
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuDeviceGetAttribute, &minor,
                           OPKILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                           handle));
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuDevicePrimaryCtxRetain,
                           &primary.handle, handle));
  OPKILN_TRY(
      OPKILN_DRIVER(op, context, cuCtxGetId, primary.handle, &primary.id));

  device_entry *entry = malloc(sizeof *entry);
  if (!entry)
    return opkiln_fail(op, context, OPKILN_ERROR_DEVICE, "out of host memory");
  *entry = (device_entry){{id, 10 * major + minor, primary}, open_devices};
  open_devices = entry;
  *device = &entry->device;
  return OPKILN_OK;
}

opkiln_status opkiln_open_device(const opkiln_operator *op,
                                 opkiln_context *context, int32_t id,
                                 const opkiln_device **device) {
  *device = find_device(id);
  if (*device)
    return OPKILN_OK;
  pthread_mutex_lock(&opening);
  *device = find_device(id);
  opkiln_status status =
      *device ? OPKILN_OK : add_device(op, context, id, device);
  pthread_mutex_unlock(&opening);
  return status;
}

opkiln_status opkiln_check_not_capturing(const opkiln_operator *op,
                                         opkiln_context *context,
                                         const char *consequence) {
  CUstreamCaptureStatus capture;
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuStreamIsCapturing, context->stream,
                           &capture));
  if (capture == OPKILN_CU_STREAM_CAPTURE_STATUS_NONE)
    return OPKILN_OK;
  return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                     "the stream is being captured, so %s", consequence);
}
