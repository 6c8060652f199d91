/* The part of the CUDA driver's API that the runtime uses, found at first use.
 * The types have the layout of cuda.h's, which a test checks. */
#ifndef OPKILN_RUNTIME_CUDA_DRIVER_H
#define OPKILN_RUNTIME_CUDA_DRIVER_H

#include "opkiln/opkiln.h"

/* The names are the driver's, and the macros take declarators.
 * NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses) */
#ifndef CUDA_VERSION
typedef enum { CUDA_SUCCESS = 0 } CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef int CUdevice_attribute;
typedef int CUstreamCaptureMode;
typedef int CUstreamCaptureStatus;
#endif

enum {
  OPKILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  OPKILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  OPKILN_CU_STREAM_NON_BLOCKING = 1,
  OPKILN_CU_STREAM_CAPTURE_MODE_RELAXED = 2,
  OPKILN_CU_STREAM_CAPTURE_STATUS_NONE = 0,
};

#define OPKILN_CU_STREAM_PER_THREAD ((CUstream)2)

/* Each exported symbol, with its parameters. All return a CUresult. */
#define OPKILN_DRIVER_FUNCTIONS(X)                                             \
  X(cuInit, (unsigned))                                                        \
  X(cuGetErrorString, (CUresult, const char **))                               \
  X(cuDeviceGetCount, (int *))                                                 \
  X(cuDeviceGet, (CUdevice *, int))                                            \
  X(cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice))               \
  X(cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))                         \
  X(cuCtxGetId, (CUcontext, unsigned long long *))                             \
  X(cuCtxPushCurrent_v2, (CUcontext))                                          \
  X(cuCtxPopCurrent_v2, (CUcontext *))                                         \
  X(cuCtxSynchronize, (void))                                                  \
  X(cuModuleLoadData, (CUmodule *, const void *))                              \
  X(cuModuleUnload, (CUmodule))                                                \
  X(cuModuleGetFunction, (CUfunction *, CUmodule, const char *))               \
  X(cuLaunchKernel,                                                            \
    (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,   \
     unsigned, CUstream, void **, void **))                                    \
  X(cuMemAlloc_v2, (CUdeviceptr *, size_t))                                    \
  X(cuMemFree_v2, (CUdeviceptr))                                               \
  X(cuMemcpyHtoDAsync_v2, (CUdeviceptr, const void *, size_t, CUstream))       \
  X(cuMemcpyDtoHAsync_v2, (void *, CUdeviceptr, size_t, CUstream))             \
  X(cuStreamCreate, (CUstream *, unsigned))                                    \
  X(cuStreamDestroy_v2, (CUstream))                                            \
  X(cuStreamSynchronize, (CUstream))                                           \
  X(cuStreamIsCapturing, (CUstream, CUstreamCaptureStatus *))                  \
  X(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *))

typedef struct opkiln_driver {
#define OPKILN_DECLARE(name, parameters) CUresult(*name) parameters;
  OPKILN_DRIVER_FUNCTIONS(OPKILN_DECLARE)
#undef OPKILN_DECLARE
} opkiln_driver;
/* NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses) */

/* Filled by the first opkiln_open_device that succeeds. */
extern opkiln_driver opkiln_cuda;

/* The primary context, which PyTorch, CuPy and the CUDA runtime share. */
typedef struct opkiln_primary_context {
  CUcontext handle;
  unsigned long long id;
} opkiln_primary_context;

/* A reset of the device frees all that the context held, and keeps its handle.
 */
static inline bool opkiln_was_reset(opkiln_primary_context context) {
  unsigned long long id;
  return opkiln_cuda.cuCtxGetId(context.handle, &id) != CUDA_SUCCESS ||
         id != context.id;
}

typedef struct opkiln_device {
  int32_t id;
  /* 90 for 9.0. */
  int32_t capability;
  opkiln_primary_context context;
} opkiln_device;

/* The result lives as long as the process, but a reset of the device gives a
 * new one. `op` names the caller in messages. */
opkiln_status opkiln_open_device(const opkiln_operator *op,
                                 opkiln_context *context, int32_t id,
                                 const opkiln_device **device);

opkiln_status opkiln_check_driver(const opkiln_operator *op,
                                  opkiln_context *context, CUresult result,
                                  const char *function);

/* Calls the driver, and gives a status with a message. */
#define OPKILN_DRIVER(op, context, function, ...)                              \
  opkiln_check_driver(op, context, opkiln_cuda.function(__VA_ARGS__), #function)

/* Undoes cuCtxPushCurrent_v2. */
static inline void opkiln_pop_context(void) {
  CUcontext popped;
  opkiln_cuda.cuCtxPopCurrent_v2(&popped);
}

/* A wait would end the capture of the context's stream, with an error that says
 * far less than `consequence`. */
opkiln_status opkiln_check_not_capturing(const opkiln_operator *op,
                                         opkiln_context *context,
                                         const char *consequence);

/* While any stream is being captured, the driver refuses to allocate or wait
 * unless the thread says that this is no part of the graph. */
static inline CUstreamCaptureMode opkiln_leave_capture(void) {
  CUstreamCaptureMode mode =
      (CUstreamCaptureMode)OPKILN_CU_STREAM_CAPTURE_MODE_RELAXED;
  opkiln_cuda.cuThreadExchangeStreamCaptureMode(&mode);
  return mode;
}

static inline void opkiln_resume_capture(CUstreamCaptureMode mode) {
  opkiln_cuda.cuThreadExchangeStreamCaptureMode(&mode);
}

#endif /* OPKILN_RUNTIME_CUDA_DRIVER_H */
