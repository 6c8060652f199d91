// The stand-in driver, called directly. The runtime then finds it loaded.
#ifndef OPKILN_TEST_RUNTIME_STANDINDRIVER_H
#define OPKILN_TEST_RUNTIME_STANDINDRIVER_H

#include "Calls.h"

extern "C" {
#include "cuda_driver.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are declarators.
#define DECLARE(Name, Parameters) CUresult Name Parameters;
OPKILN_DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
CUresult cuDevicePrimaryCtxReset_v2(CUdevice);
CUresult cuCtxGetCurrent(CUcontext *);
CUresult cuCtxSetCurrent(CUcontext);
CUresult cuStreamBeginCapture_v2(CUstream, int Mode);
CUresult cuStreamEndCapture(CUstream, void **Graph);
CUresult cuGraphInstantiateWithFlags(void **Executable, void *Graph,
                                     unsigned long long Flags);
CUresult cuGraphLaunch(void *Executable, CUstream);
CUresult cuGraphDestroy(void *Graph);
CUresult cuGraphExecDestroy(void *Executable);
}

namespace opkiln::test {

/// Starts with device 0 current. Its kernels can reach host memory too, which
/// lets a test see whether one has run yet.
class DriverTest : public CallTest {
protected:
  DriverTest() {
    cuInit(0);
    useDevice(0);
  }

  static void useDevice(CUdevice Device) {
    CUcontext Primary = nullptr;
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&Primary, Device), CUDA_SUCCESS);
    cuCtxSetCurrent(Primary);
  }

  static CUstream newStream(unsigned Flags = OPKILN_CU_STREAM_NON_BLOCKING) {
    CUstream Stream = nullptr;
    EXPECT_EQ(cuStreamCreate(&Stream, Flags), CUDA_SUCCESS);
    return Stream;
  }
};

} // namespace opkiln::test

#endif // OPKILN_TEST_RUNTIME_STANDINDRIVER_H
