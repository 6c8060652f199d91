#include "Calls.h"

#include <array>
#include <dlfcn.h>

extern "C" {
#include "dispatch.h"
}

namespace opkiln::test {
namespace {

class Dispatch : public CallTest {
protected:
  std::string pickCPU() {
    const opkiln_target *Target = nullptr;
    return opkiln_pick_cpu_target(&Op.Descriptor, &Context, &Target)
               ? Context.error
               : Target->name;
  }

  std::string pickCUDA(int32_t Capability) {
    const opkiln_target *Target = nullptr;
    return opkiln_pick_cuda_target(&Op.Descriptor, &Context, Capability,
                                   &Target)
               ? Context.error
               : Target->name;
  }

  Like Op;
};

TEST_F(Dispatch, TheBestCPUTargetAgreesWithTheCompilersOwnDetection) {
  Op.setTargets({{"x86-64-v3-wide", OPKILN_X86_64_V3},
                 {"x86-64-v3", OPKILN_X86_64_V3},
                 {"x86-64", OPKILN_BASELINE},
                 {"x86-64-v4", OPKILN_X86_64_V4}});
  std::string UpToV3 =
      __builtin_cpu_supports("x86-64-v3") ? "x86-64-v3" : "x86-64";
  EXPECT_EQ(pickCPU(),
            __builtin_cpu_supports("x86-64-v4") ? "x86-64-v4" : UpToV3);
  --Op.Implementation.num_targets;
  EXPECT_EQ(pickCPU(), UpToV3);
  Context.target = "x86-64";
  EXPECT_EQ(pickCPU(), "x86-64");
}

TEST_F(Dispatch, AForcedTargetMustExistAndFit) {
  for (std::string Name : {"x86-64-v3", "cuda-sim"}) {
    Context.target = Name.c_str();
    EXPECT_EQ(pickCPU(), "like: the library has no target '" + Name +
                             "' that this processor can run; it was compiled "
                             "for x86-64, cuda-sim");
  }
}

TEST_F(Dispatch, ADeviceGetsTheHighestCapabilityThatItHas) {
  Op.setTargets({{"cuda:sm_90", OPKILN_CUDA, 90},
                 {"cuda-sim", OPKILN_CUDA, 0},
                 {"cuda:sm_80", OPKILN_CUDA, 80}});
  EXPECT_EQ(pickCUDA(0), "cuda-sim");
  EXPECT_EQ(pickCUDA(89), "cuda:sm_80");
  EXPECT_EQ(pickCUDA(120), "cuda:sm_90");
  EXPECT_EQ(
      pickCUDA(75),
      "like: the library has no target that a CUDA device of capability "
      "7.5 can run; it was compiled for cuda:sm_90, cuda-sim, cuda:sm_80");
  Context.target = "cuda:sm_80";
  EXPECT_EQ(pickCUDA(90), "cuda:sm_80");
}

TEST_F(Dispatch, TheDTypesPickThePlan) {
  std::array<opkiln_dtype_set, 2> Served = {
      1 << OPKILN_FLOAT16 | 1 << OPKILN_FLOAT32, 1 << OPKILN_FLOAT64};
  std::array Plans = {Op.Plan, Op.Plan};
  Plans[0].num_steps = 1;
  Op.Implementation.num_variants = 2;
  Op.Implementation.variant_dtypes = Served.data();
  Op.Targets[0].plans = Plans.data();

  int StepsRun = 0;
  Op.Prepare = [](uint64_t *Slots) {
    Slots[Operator::TilesSlot] = Slots[Operator::TilesSlot + 1] = 1;
  };
  Op.RunTile = [&](Frame, int, int64_t) { ++StepsRun; };
  std::array<double, 2> Data{};
  auto Run = [&](opkiln_dtype DType) {
    StepsRun = 0;
    return call(Op, {{Data.data(), DType}, {&Data[1], DType}});
  };
  EXPECT_EQ(Run(OPKILN_FLOAT32), Succeeded);
  EXPECT_EQ(StepsRun, 1);
  EXPECT_EQ(Run(OPKILN_FLOAT64), Succeeded);
  EXPECT_EQ(StepsRun, 2);
  EXPECT_EQ(Run(OPKILN_BFLOAT16),
            Outcome(OPKILN_ERROR_DTYPE,
                    "like: the library has no kernel for T = bfloat16"));
}

TEST_F(Dispatch, ACUDACallWithoutADriverSaysSo) {
  if (dlopen("libcuda.so.1", RTLD_NOW))
    GTEST_SKIP() << "this machine has a CUDA driver";
  DLDevice Device = {kDLCUDA, 0};
  Outcome Result = call(Op, {{nullptr, OPKILN_FLOAT32, {0}, {}, Device},
                             {nullptr, OPKILN_FLOAT32, {0}, {}, Device}});
  EXPECT_EQ(Result.first, OPKILN_ERROR_DEVICE);
  EXPECT_TRUE(Result.second.starts_with(
      "like: the tensors are on a CUDA device, but there is no CUDA driver: "
      "libcuda.so.1"))
      << Result.second;
}

} // namespace
} // namespace opkiln::test
