// The stand-in driver is of use only if it refuses what hardware would.
#include "StandInDriver.h"

#include <array>

namespace opkiln::test {
namespace {

using Kernel = void (*)(Frame, opkiln_sim_thread *);

std::array<uint32_t, 128> Results;

class StandIn : public DriverTest {
protected:
  enum : int16_t {
    InvalidValue = 1,
    InvalidContext = 201,
    InvalidHandle = 400,
    LaunchFailed = 719,
    CaptureUnsupported = 900,
  };

  void load(Kernel Body, bool Synchronizes = true) {
    Entry = {"kernel", Body, 8, 256, Synchronizes};
    CUmodule Module = nullptr;
    ASSERT_EQ(cuModuleLoadData(&Module, &Image), CUDA_SUCCESS);
    ASSERT_EQ(cuModuleGetFunction(&Function, Module, "kernel"), CUDA_SUCCESS);
  }

  int run(unsigned Blocks, unsigned Threads) {
    uint64_t Slot = 0;
    void *Parameter = &Slot;
    CUresult Launched = cuLaunchKernel(Function, Blocks, 1, 1, Threads, 1, 1, 0,
                                       nullptr, &Parameter, nullptr);
    return Launched ? Launched : cuCtxSynchronize();
  }

  opkiln_sim_kernel Entry{};
  opkiln_sim_image Image = {1, &Entry};
  CUfunction Function = nullptr;
};

TEST_F(StandIn, BarriersAndShufflesMoveData) {
  load([](Frame, opkiln_sim_thread *Self) {
    auto *Shared = static_cast<uint32_t *>(Self->shared);
    Shared[Self->thread] = 64 * Self->block + Self->thread;
    Self->barrier(Self);
    Results.at(64 * Self->block + Self->thread) = Self->shuffle(
        Self, Shared[63 - Self->thread], int32_t(Self->thread % 32) ^ 1);
  });
  ASSERT_EQ(run(2, 64), CUDA_SUCCESS);
  for (uint32_t I = 0; I < Results.size(); ++I)
    EXPECT_EQ(Results[I], I ^ 63 ^ 1);
}

TEST_F(StandIn, SharedMemoryIsPoisonedForEachBlock) {
  load(
      [](Frame, opkiln_sim_thread *Self) {
        Results.at(Self->block) =
            std::exchange(static_cast<uint32_t *>(Self->shared)[63], 0);
      },
      false);
  ASSERT_EQ(run(2, 1), CUDA_SUCCESS);
  EXPECT_EQ(Results[0], 0xa5a5a5a5);
  EXPECT_EQ(Results[1], 0xa5a5a5a5);
}

TEST_F(StandIn, DivergenceIsAnError) {
  Kernel FirstWarpWaits = [](Frame, opkiln_sim_thread *Self) {
    if (Self->thread < 32)
      Self->barrier(Self);
  };
  load(FirstWarpWaits);
  EXPECT_EQ(run(1, 32), CUDA_SUCCESS);
  EXPECT_EQ(run(1, 64), LaunchFailed);
  load(FirstWarpWaits, false);
  EXPECT_EQ(run(1, 32), LaunchFailed);
  load([](Frame, opkiln_sim_thread *Self) {
    if (Self->thread != 5)
      Self->shuffle(Self, 0, 0);
  });
  EXPECT_EQ(run(1, 32), LaunchFailed);
}

TEST_F(StandIn, ALaunchNeedsItsContextAndALegalSize) {
  load([](Frame, opkiln_sim_thread *) {});
  EXPECT_EQ(run(1, 1024), CUDA_SUCCESS);
  EXPECT_EQ(run(1, 1025), InvalidValue);
  EXPECT_EQ(run(0, 1), InvalidValue);
  EXPECT_EQ(run(1U << 31, 1), InvalidValue);
  useDevice(1);
  EXPECT_EQ(run(1, 1), InvalidHandle);
  cuCtxSetCurrent(nullptr);
  EXPECT_EQ(run(1, 1), InvalidContext);
}

TEST_F(StandIn, CopiesStayInBoundsAndInOrder) {
  CUdeviceptr Memory = 0;
  ASSERT_EQ(cuMemAlloc_v2(&Memory, 8), CUDA_SUCCESS);
  int64_t Sent = 7;
  int64_t Received = 0;
  EXPECT_EQ(cuMemcpyHtoDAsync_v2(Memory + 1, &Sent, 8, nullptr), InvalidValue);
  // The default stream takes turns with a blocking one.
  cuMemcpyHtoDAsync_v2(Memory, &Sent, 8, newStream(0));
  cuMemcpyDtoHAsync_v2(&Received, Memory, 8, nullptr);
  EXPECT_EQ(Received, 0);
  cuStreamSynchronize(nullptr);
  EXPECT_EQ(Received, 7);
  EXPECT_EQ(cuMemFree_v2(Memory), CUDA_SUCCESS);
}

TEST_F(StandIn, AnAllocationSpoilsACapture) {
  CUstream Stream = newStream();
  cuStreamBeginCapture_v2(Stream, 0);
  CUdeviceptr Memory = 0;
  EXPECT_EQ(cuMemAlloc_v2(&Memory, 8), CaptureUnsupported);
  void *Graph = nullptr;
  EXPECT_NE(cuStreamEndCapture(Stream, &Graph), CUDA_SUCCESS);
}

} // namespace
} // namespace opkiln::test
