#include "Calls.h"

#include <array>

namespace opkiln::test {
namespace {

class Workspace : public CallTest {
protected:
  Workspace() {
    Op.Prepare = [this, Base = Op.Prepare](uint64_t *Slots) {
      Base(Slots);
      Slots[OPKILN_SLOT_WORKSPACE_SIZE] = 64 * Op.extent(Slots, 0);
    };
  }

  Draw Op;
  alignas(64) std::array<int64_t, 64> Memory{};
  View Out = {&Memory[32], OPKILN_INT64, {2}};
};

TEST_F(Workspace, ItsSizeIsKnownWithoutData) {
  opkiln_type Type = {OPKILN_INT64, 2, {3, 5}};
  auto Measure = [&](DLDeviceType Device, size_t &Bytes) {
    return outcome(Op.Descriptor.workspace_size(&Op.Descriptor, &Context, &Type,
                                                Plain.data(), Device, &Bytes));
  };
  for (DLDeviceType Device : {kDLCPU, kDLCUDA}) {
    size_t Bytes = 0;
    EXPECT_EQ(Measure(Device, Bytes), Succeeded);
    EXPECT_EQ(Bytes, 960);
  }
  size_t Bytes = 0;
  Type.sizes[1] = OPKILN_UNKNOWN;
  EXPECT_EQ(Measure(kDLCPU, Bytes).second,
            "draw: the arguments do not determine the sizes of 'size'");
}

TEST_F(Workspace, EachGPUTargetIsMeasuredWithTheCallersParameters) {
  opkiln_target OnGPU = Op.Implementation.targets[1];
  Op.setTargets({OnGPU, OnGPU});
  std::vector<uint64_t> Seen;
  // Generated code packs the frame in place.
  Op.Prepare = [&, Base = Op.Prepare](uint64_t *Slots) {
    Base(Slots);
    Seen.push_back(Slots[OPKILN_HEADER_SLOTS]++);
  };
  opkiln_type Type = {OPKILN_INT64, 2, {3, 5}};
  size_t Bytes = 0;
  EXPECT_EQ(
      outcome(Op.Descriptor.workspace_size(&Op.Descriptor, &Context, &Type,
                                           Plain.data(), kDLCUDA, &Bytes)),
      Succeeded);
  ASSERT_EQ(Seen.size(), 2);
  EXPECT_EQ(Seen[0], Seen[1]);
}

TEST_F(Workspace, AShortOneStatesTheSizeNeeded) {
  Context.workspace = Memory.data();
  Context.workspace_size = 127;
  EXPECT_EQ(
      call(Op, {Out}, Plain),
      Outcome(OPKILN_ERROR_WORKSPACE,
              "draw: the workspace has 127 bytes, but the call needs 128"));
  EXPECT_EQ(Context.workspace_needed, 128);
  EXPECT_EQ(Rng.offset, 0);

  uint64_t Seen = 0;
  Op.RunTile = [&](Frame Slots, int, int64_t) {
    Seen = Slots[OPKILN_SLOT_WORKSPACE];
  };
  Context.workspace_size = 128;
  EXPECT_EQ(call(Op, {Out}, Plain), Succeeded);
  EXPECT_EQ(Seen, reinterpret_cast<uintptr_t>(Memory.data()));
}

TEST_F(Workspace, ItMustBeAlignedAndApart) {
  Context.workspace_size = 128;
  Context.workspace = &Memory[1];
  EXPECT_TRUE(call(Op, {Out}, Plain)
                  .second.ends_with("the call needs 128 bytes aligned to 64"));
  Context.workspace = &Memory[24];
  EXPECT_EQ(call(Op, {Out}, Plain).second,
            "draw: the workspace overlaps 'out', but it needs its own memory");
}

} // namespace
} // namespace opkiln::test
