#include "StandInDriver.h"
#include "packed_image.h"

#include <cstring>
#include <thread>

namespace opkiln::test {
namespace {

class Launcher : public DriverTest {
protected:
  Outcome draw(const Draw &Op, int Device = 0) {
    return call(Op, {{Drawn.data(), OPKILN_INT64, {3}, {}, {kDLCUDA, Device}}},
                Plain);
  }

  /// Takes rows 1 and `Row` of ten.
  Outcome take(const Take &Op, int32_t Row, int Device = 0) {
    auto &Indices = AllIndices.emplace_back(std::vector{1, Row});
    DLDevice On = {kDLCUDA, Device};
    return call(Op, {{Table.data(), OPKILN_INT32, {10}, {}, On},
                     {Indices.data(), OPKILN_INT32, {2, 1}, {}, On},
                     {Taken.data(), OPKILN_INT32, {2, 1}, {}, On}});
  }

  static Outcome badRow(int Row) {
    return {OPKILN_ERROR_INDEX,
            "take: indices[1, 0] is " + std::to_string(Row) +
                ", but axis 0 of 'a' has size 10 [index_in_range]"};
  }

  Outcome wait() { return outcome(opkiln_context_wait(&Context)); }

  /// Captures what `Body` queues on the context's stream.
  void capture(const std::function<void()> &Body) {
    auto *Stream = static_cast<CUstream>(Context.stream);
    void *Graph = nullptr;
    ASSERT_EQ(cuStreamBeginCapture_v2(Stream, 0), CUDA_SUCCESS);
    Body();
    ASSERT_EQ(cuStreamEndCapture(Stream, &Graph), CUDA_SUCCESS);
    cuGraphInstantiateWithFlags(&Captured, Graph, 0);
    cuGraphDestroy(Graph);
  }

  Outcome replay() {
    EXPECT_EQ(cuGraphLaunch(Captured, static_cast<CUstream>(Context.stream)),
              CUDA_SUCCESS);
    return wait();
  }

  ~Launcher() override { cuGraphExecDestroy(Captured); }

  Sizes Drawn = {-1, -1, -1};
  std::vector<int32_t> Table = iota<int32_t>(10);
  std::vector<int32_t> Taken = {-1, -1};
  std::vector<std::vector<int32_t>> AllIndices;
  void *Captured = nullptr;
};

TEST_F(Launcher, ACallThatCannotFailDoesNotWait) {
  Draw Op;
  CUstream Stream = newStream();
  Context.stream = Stream;
  EXPECT_EQ(draw(Op), Succeeded);
  EXPECT_EQ(Rng.offset, 2);
  cuStreamSynchronize(nullptr);
  EXPECT_EQ(Drawn, (Sizes{-1, -1, -1}));
  cuStreamSynchronize(Stream);
  EXPECT_EQ(Drawn, (Sizes{0, 1, 2}));
}

TEST_F(Launcher, ABadIndexGivesTheCPUsMessageAndTheNextCallSucceeds) {
  Take Op;
  EXPECT_EQ(take(Op, 11), badRow(11));
  EXPECT_EQ(take(Op, 7), Succeeded);
  EXPECT_EQ(Taken, (std::vector{1, 7}));
}

TEST_F(Launcher, TheFirstDeferredErrorIsKept) {
  Take Op;
  Context.defer_errors = true;
  for (int32_t Row : {3, 12, 13, 4})
    EXPECT_EQ(take(Op, Row), Succeeded);
  EXPECT_EQ(Taken, (std::vector{-1, -1}));
  EXPECT_EQ(wait(), badRow(12));
  EXPECT_EQ(Taken, (std::vector{1, 4}));
  EXPECT_EQ(wait(), Succeeded);
}

TEST_F(Launcher, AWaitCoversEveryStreamAndDeviceUsed) {
  Take Op;
  Context.defer_errors = true;
  CUstream Destroyed = newStream();
  Context.stream = Destroyed;
  EXPECT_EQ(take(Op, 14), Succeeded);
  cuStreamDestroy_v2(Destroyed);
  Context.stream = nullptr;
  EXPECT_EQ(take(Op, 2), Succeeded);
  EXPECT_EQ(take(Op, 15, 1), Succeeded);
  EXPECT_EQ(wait(), badRow(14));
  EXPECT_EQ(wait(), Succeeded);
}

TEST_F(Launcher, AnyThreadAndDeviceWorkAndTheCurrentContextIsKept) {
  Take Op;
  std::jthread([&] {
    for (int Device : {0, 1, 0}) {
      EXPECT_EQ(take(Op, 5 + Device, Device), Succeeded);
      EXPECT_EQ(Taken[1], 5 + Device);
      EXPECT_EQ(take(Op, 10, Device), badRow(10));
    }
    CUcontext Current = nullptr;
    cuCtxGetCurrent(&Current);
    EXPECT_EQ(Current, nullptr);
  }).join();
}

TEST_F(Launcher, AReplayedGraphDrawsAfresh) {
  Draw Op;
  Context.stream = newStream(0);
  Context.rng_on_device = true;
  capture([&] { EXPECT_EQ(draw(Op), Succeeded); });
  EXPECT_EQ(Rng.offset, 0);
  for (int64_t First : {0, 2000}) {
    EXPECT_EQ(replay(), Succeeded);
    EXPECT_EQ(Drawn, (Sizes{First, First + 1, First + 2}));
  }
}

TEST_F(Launcher, AReplayedGraphReportsItsErrors) {
  Take Op;
  Context.stream = newStream(0);
  capture([&] {
    EXPECT_EQ(take(Op, 2).second,
              "take: the stream is being captured, so the call cannot wait for "
              "its checks; set defer_errors");
    Context.defer_errors = true;
    EXPECT_EQ(take(Op, 2), Succeeded);
  });
  EXPECT_EQ(replay(), Succeeded);
  AllIndices.back()[1] = 20;
  EXPECT_EQ(replay(), badRow(20));
  AllIndices.back()[1] = 3;
  EXPECT_EQ(replay(), Succeeded);
}

TEST_F(Launcher, AWaitRefusesACapturedStreamAndLeavesItWhole) {
  Take Op;
  Context.stream = newStream();
  Context.defer_errors = true;
  capture([&] {
    EXPECT_EQ(take(Op, 12), Succeeded);
    EXPECT_EQ(wait(), Outcome(OPKILN_ERROR_USAGE,
                              "the stream is being captured, so "
                              "opkiln_context_wait cannot wait for it"));
  });
  EXPECT_EQ(replay(), badRow(12));
}

TEST_F(Launcher, CallsOnOtherStreamsLeaveACaptureWhole) {
  Context.stream = newStream();
  capture([&] {
    Context.stream = newStream();
    EXPECT_EQ(
        call(Draw(), {{nullptr, OPKILN_INT64, {0}, {}, {kDLCUDA, 0}}}, Plain),
        Succeeded);
    Context.stream = newStream();
    EXPECT_EQ(take(Take(), 12), badRow(12));
    opkiln_context_release(&Context);
  });
}

TEST_F(Launcher, AWaitCoversUncheckedCallsThatACallDidNot) {
  Draw Op;
  Context.stream = newStream();
  EXPECT_EQ(draw(Op), Succeeded);
  Context.stream = newStream();
  Op.Plan.kernels_can_fail = true;
  EXPECT_EQ(call(Op, {{nullptr, OPKILN_INT64, {0}, {}, {kDLCUDA, 0}}}, Plain),
            Succeeded);
  EXPECT_EQ(Drawn, (Sizes{-1, -1, -1}));
  EXPECT_EQ(wait(), Succeeded);
  EXPECT_EQ(Drawn, (Sizes{0, 1, 2}));
}

TEST_F(Launcher, AWaitCoversThePerThreadStreamOfAnotherThread) {
  Take Op;
  Context.stream = OPKILN_CU_STREAM_PER_THREAD;
  Context.defer_errors = true;
  std::jthread([&] { EXPECT_EQ(take(Op, 12), Succeeded); }).join();
  EXPECT_EQ(wait(), badRow(12));
}

TEST_F(Launcher, CallsWorkAfterTheDeviceIsReset) {
  Take Op;
  EXPECT_EQ(take(Op, 12), badRow(12));
  cuDevicePrimaryCtxReset_v2(0);
  EXPECT_EQ(wait(), Succeeded);
  EXPECT_EQ(take(Op, 13), badRow(13));
  cuDevicePrimaryCtxReset_v2(0);
  useDevice(0);
  EXPECT_EQ(take(Op, 14), badRow(14));
  EXPECT_EQ(wait(), Succeeded);
}

TEST_F(Launcher, ManagedMemoryGoesWithAnyDevice) {
  Take Op;
  useDevice(1);
  Context.stream = newStream();
  int32_t Row = 7;
  View Managed = {Table.data(), OPKILN_INT32, {10}, {}, {kDLCUDAManaged, 0}};
  View Index = {&Row, OPKILN_INT32, {}, {}, {kDLCUDA, 1}};
  View Out = {Taken.data(), OPKILN_INT32, {}, {}, {kDLCUDAManaged, 0}};
  EXPECT_EQ(call(Op, {Managed, Index, Out}), Succeeded);
  EXPECT_EQ(Taken[0], 7);
  Out.Device = {kDLCUDA, 0};
  EXPECT_EQ(
      call(Op, {Managed, Index, Out}).second,
      "take: 'out' is on CUDA device 0, but 'indices' is on CUDA device 1");
}

TEST_F(Launcher, TheByteOffsetCountsTowardsAlignment) {
  Draw Op;
  View Shifted = {reinterpret_cast<char *>(Drawn.data()) + 1,
                  OPKILN_INT64,
                  {2},
                  {},
                  {kDLCUDA, 0}};
  DLTensor Tensor = Shifted.toDLPack();
  Tensor.byte_offset = 7;
  EXPECT_EQ(callRaw(Op, {Tensor}, Plain), Succeeded);
  EXPECT_EQ(wait(), Succeeded);
  EXPECT_EQ(Drawn, (Sizes{-1, 0, 1}));
  Tensor.data = Drawn.data();
  EXPECT_EQ(callRaw(Op, {Tensor}, Plain).first, OPKILN_ERROR_USAGE);
}

TEST_F(Launcher, ABindingFollowsTheContextThatRunsIt) {
  Draw Op;
  opkiln_binding Bound;
  ASSERT_EQ(bind(Op, {{Drawn.data(), OPKILN_INT64, {3}, {}, {kDLCUDA, 0}}},
                 Plain, Bound),
            Succeeded);
  opkiln_rng OnDevice = {1, 7};
  Context.rng_on_device = true;
  EXPECT_EQ(outcome(opkiln_run_binding(&Bound, &Context, &OnDevice)),
            Succeeded);
  EXPECT_EQ(wait(), Succeeded);
  EXPECT_EQ(Drawn, (Sizes{7000, 7001, 7002}));
  Context.rng_on_device = false;
  Context.stream = newStream();
  EXPECT_EQ(run(Bound), Succeeded);
  cuStreamSynchronize(static_cast<CUstream>(Context.stream));
  EXPECT_EQ(Drawn, (Sizes{0, 1, 2}));
  EXPECT_EQ(OnDevice.offset, 9);
}

TEST_F(Launcher, AHugeGridTakesSeveralLaunches) {
  Draw Op;
  ASSERT_EQ(draw(Op), Succeeded);
  ASSERT_EQ(wait(), Succeeded);

  // Running so many blocks would take minutes, so the launches are only noted.
  static std::vector<std::pair<uint64_t, unsigned>> Launches;
  opkiln_cuda.cuLaunchKernel =
      [](CUfunction, unsigned Blocks, unsigned, unsigned, unsigned, unsigned,
         unsigned, unsigned, CUstream, void **Parameters, void **) {
        Launches.emplace_back(
            static_cast<Frame>(Parameters[0])[OPKILN_SLOT_FIRST_TILE], Blocks);
        return CUDA_SUCCESS;
      };
  Op.Prepare = [](uint64_t *Slots) {
    Slots[Operator::TilesSlot] = uint64_t{1} << 32;
    Slots[Operator::TilesSlot + 1] = 1;
  };
  EXPECT_EQ(draw(Op), Succeeded);
  opkiln_cuda.cuLaunchKernel = cuLaunchKernel;
  const unsigned Most = INT32_MAX;
  EXPECT_EQ(Launches, (decltype(Launches){
                          {0, Most}, {Most, Most}, {2 * Most, 2}, {0, 1}}));
}

TEST_F(Launcher, ARefusedCubinGivesWayToTheImage) {
  Take Op;
  Op.Targets[1].cubin = "\177ELF of a newer assembler";
  EXPECT_EQ(take(Op, 2), Succeeded);
}

TEST_F(Launcher, TheDriverGetsImagesUnpacked) {
  // An LZ4 block of literals alone: 15 by its token, and one more.
  struct {
    opkiln_packed_image Header = {OPKILN_PACKED_MARK, sizeof(opkiln_sim_image)};
    std::array<uint8_t, 2> Length = {0xf0, sizeof(opkiln_sim_image) - 15};
    std::array<uint8_t, sizeof(opkiln_sim_image)> Literals;
  } Packed;
  Take AsImage, AsCubin;
  std::memcpy(Packed.Literals.data(), AsImage.Targets[1].image,
              Packed.Literals.size());
  AsImage.Targets[1].image = &Packed;
  EXPECT_EQ(take(AsImage, 2), Succeeded);
  AsCubin.Targets[1].image = ".version 8.0";
  AsCubin.Targets[1].cubin = &Packed;
  EXPECT_EQ(take(AsCubin, 2), Succeeded);
}

TEST_F(Launcher, DeviceErrorsAreClearAndLeaveTheGenerator) {
  Draw Op;
  EXPECT_EQ(draw(Op, 2).second, "draw: the tensors are on CUDA device 2, but "
                                "the driver has 2 devices");
  Op.Targets[1].image = ".version 8.0";
  EXPECT_EQ(
      draw(Op),
      Outcome(OPKILN_ERROR_DEVICE,
              "draw: the CUDA driver's cuModuleLoadData failed: the image "
              "is not an opkiln_sim_image (error 200)"));
  Op.Implementation.num_targets = 1;
  EXPECT_EQ(draw(Op).second,
            "draw: the library has no target that a CUDA device of capability "
            "0.0 can run; it was compiled for x86-64");
  EXPECT_EQ(Rng.offset, 0);
}

TEST_F(Launcher, ElementsMustBeAligned) {
  View Odd = {reinterpret_cast<char *>(Drawn.data()) + 4,
              OPKILN_INT64,
              {1},
              {},
              {kDLCUDA, 0}};
  Outcome Result = call(Draw(), {Odd}, Plain);
  EXPECT_EQ(Result.first, OPKILN_ERROR_USAGE);
  EXPECT_TRUE(
      Result.second.ends_with("must be aligned to its 8-byte elements"));
}

TEST_F(Launcher, AReleasedContextStaysUsable) {
  Take Op;
  EXPECT_EQ(take(Op, 10), badRow(10));
  opkiln_context_release(&Context);
  EXPECT_EQ(Context.device_state, nullptr);
  EXPECT_EQ(take(Op, 10), badRow(10));
}

} // namespace
} // namespace opkiln::test
