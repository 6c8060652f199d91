// Compiles only if the runtime's view of the driver agrees with the toolkit's.
#include <cuda.h>

#include "cuda_driver.h"

#include <string_view>
#include <type_traits>

#define SPELLING(Name) #Name
#define EXPANDED(Name) std::string_view(SPELLING(Name))

// cuda.h renames a function that has a newer version, so a name that it leaves
// alone is the current one.
#define CHECK(Name, Parameters)                                                \
  static_assert(std::is_same_v<decltype(Name), CUresult Parameters>);          \
  static_assert(EXPANDED(Name) == #Name);
OPKILN_DRIVER_FUNCTIONS(CHECK)

#define CHECK_VALUE(Name) static_assert(int{OPKILN_##Name} == int{Name})
CHECK_VALUE(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
CHECK_VALUE(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
CHECK_VALUE(CU_STREAM_NON_BLOCKING);
CHECK_VALUE(CU_STREAM_CAPTURE_MODE_RELAXED);
CHECK_VALUE(CU_STREAM_CAPTURE_STATUS_NONE);

// What the runtime declares when it has no cuda.h.
static_assert(CUDA_SUCCESS == 0 && sizeof(CUresult) == sizeof(int));
static_assert(std::is_same_v<CUdevice, int>);
static_assert(std::is_same_v<CUdeviceptr, unsigned long long>);
static_assert(sizeof(CUdevice_attribute) == sizeof(int) &&
              sizeof(CUstreamCaptureMode) == sizeof(int) &&
              sizeof(CUstreamCaptureStatus) == sizeof(int));
