#include "Calls.h"

#include <array>
#include <cstring>

namespace opkiln::test {
namespace {

class Frames : public CallTest {
protected:
  /// The stride and the nest list of Draw's view of such an output.
  Sizes layoutOf(const Sizes &Shape, const Sizes &Strides) {
    Draw Op;
    Sizes Layout;
    Op.Prepare = [&](uint64_t *Slots) {
      Frame Dimension = Op.view(Slots, 0) + OPKILN_VIEW_DIMENSIONS;
      Layout = {static_cast<int64_t>(Dimension[0])};
      if (Frame Nest = Slots + Dimension[1]; Nest != Slots)
        Layout.insert(Layout.end(), Nest, Nest + 1 + 2 * Nest[0]);
    };
    EXPECT_EQ(call(Op, {{&Data[100], OPKILN_INT64, Shape, Strides}}, Plain),
              Succeeded);
    return Layout;
  }

  /// What Draw writes for a block of the whole, then the length of a run.
  Sizes shard(const Sizes &Whole, const Sizes &Origin, const Sizes &Shape) {
    Draw Op;
    int64_t Elements = 0;
    int64_t Run = 0;
    Op.Prepare = [&, Base = Op.Prepare](uint64_t *Slots) {
      Base(Slots);
      Elements = Op.extent(Slots, 0);
      Run = static_cast<int64_t>(Slots[OPKILN_SLOT_SHARD_RUN]);
    };
    opkiln_shard Shard = {static_cast<int32_t>(Whole.size()), Whole.data(),
                          Origin.data()};
    Context.shard = &Shard;
    Rng.offset = 0;
    Last = call(Op, {{Data.data(), OPKILN_INT64, Shape}}, Plain);
    Context.shard = nullptr;
    Sizes Written(Data.begin(), Data.begin() + Elements);
    Written.push_back(Run);
    return Written;
  }

  Sizes Data = Sizes(200);
  Outcome Last;
};

TEST_F(Frames, EvenAxesNeedNoNest) {
  EXPECT_EQ(layoutOf({2, 3}, {}), Sizes{1});
  EXPECT_EQ(layoutOf({2, 1, 3}, {3, 77, 1}), Sizes{1});
  EXPECT_EQ(layoutOf({2, 3}, {-6, -2}), Sizes{-2});
  EXPECT_EQ(layoutOf({1}, {9}), Sizes{1});
  EXPECT_EQ(layoutOf({4, 0}, {INT64_MAX, 5}), Sizes{1});
}

TEST_F(Frames, UnevenAxesAreListedInnermostFirst) {
  EXPECT_EQ(layoutOf({2, 3}, {1, 2}), (Sizes{0, 2, 3, 2, 2, 1}));
  EXPECT_EQ(layoutOf({2, 3, 4}, {20, 4, 1}), (Sizes{0, 2, 12, 1, 2, 20}));
}

TEST_F(Frames, AFullPoolIsAnError) {
  Draw Op;
  Op.Plan.num_slots = Op.Plan.pool_slot + 4;
  EXPECT_EQ(
      call(Op, {{Data.data(), OPKILN_INT64, {2, 3}, {1, 2}}}, Plain),
      Outcome(OPKILN_ERROR_SHAPE,
              "draw: the tensors' axes need more than the 4 slots that a "
              "kernel has for them; use fewer axes or contiguous tensors"));
}

TEST_F(Frames, ViewsReachTheKernel) {
  auto Table = iota<int32_t>(24);
  std::array<int32_t, 1> Index = {2};
  std::vector<int32_t> Out(8);
  // A reversed, transposed table, and one index broadcast to two.
  EXPECT_EQ(call(Take(),
                 {{&Table[23], OPKILN_INT32, {2, 3, 2}, {-1, -2, -12}},
                  {Index.data(), OPKILN_INT32, {2}, {0}},
                  {Out.data(), OPKILN_INT32, {2, 2, 2}}},
                 {integer(1), integer(0)}),
            Succeeded);
  EXPECT_EQ(Out, (std::vector{19, 7, 19, 7, 18, 6, 18, 6}));
}

TEST_F(Frames, AnyByteOffsetWorksOnTheCPU) {
  View Out = {Data.data(), OPKILN_INT64, {2}};
  DLTensor Tensor = Out.toDLPack();
  Tensor.byte_offset = 3;
  Rng.offset = 1;
  EXPECT_EQ(callRaw(Draw(), {Tensor}, Plain), Succeeded);
  Sizes Written(2);
  std::memcpy(Written.data(), reinterpret_cast<char *>(Data.data()) + 3, 16);
  EXPECT_EQ(Written, (Sizes{1000, 1001}));
}

TEST_F(Frames, ADTypeParamHoldsTheDTypeThatWasFound) {
  Sample Op;
  uint64_t Found = 0;
  Op.Prepare = [&](uint64_t *Slots) { Found = Op.param(Slots, 1); };
  View Input = {Data.data(), OPKILN_INT32};
  EXPECT_EQ(call(Op, {Input, Input, {&Data[1], OPKILN_FLOAT64, {3}}}),
            Succeeded);
  EXPECT_EQ(Found, OPKILN_FLOAT64);
}

TEST_F(Frames, AShardGetsItsLogicalIndices) {
  EXPECT_EQ(shard({4, 3}, {1, 0}, {2, 3}),
            (Sizes{3, 4, 5, 6, 7, 8, INT64_MAX}));
  EXPECT_EQ(shard({4, 5}, {1, 2}, {2, 3}), (Sizes{7, 8, 9, 12, 13, 14, 3}));
  EXPECT_EQ(shard({4, 5}, {1, 2}, {3, 1}), (Sizes{7, 12, 17, 1}));
  EXPECT_EQ(shard({3, 3, 2}, {0, 1, 1}, {2, 2, 1}), (Sizes{3, 5, 9, 11, 1}));
  EXPECT_EQ(shard({4, 5}, {4, 0}, {0, 5}), Sizes{INT64_MAX});
  EXPECT_EQ(Last, Succeeded);
}

TEST_F(Frames, AShardMustFit) {
  shard({4, 5}, {3, 0}, {2, 5});
  EXPECT_EQ(Last.second,
            "draw: axis 0 of 'out' has size 2 and the shard starts "
            "at 3, but it must lie within the whole size of 4");
  shard({4}, {-1}, {2});
  EXPECT_EQ(Last.first, OPKILN_ERROR_SHAPE);
  shard({4}, {0}, {2, 2});
  EXPECT_EQ(Last.second, "draw: the shard has rank 1, but 'out' has rank 2");
  shard({4}, {}, {2});
  EXPECT_EQ(Last.second, "draw: the shard's origin is null");
  EXPECT_EQ(Rng.offset, 0);
}

TEST_F(Frames, TheWholeHasAtMost2To44Elements) {
  const int64_t Most = int64_t{1} << 44;
  EXPECT_EQ(shard({Most}, {Most - 1}, {1}), (Sizes{Most - 1, INT64_MAX}));
  shard({Most + 1}, {0}, {1});
  EXPECT_EQ(Last.second,
            "draw: the whole of 'out' has 17592186044417 elements, "
            "but one call draws at most 2^44");
}

TEST_F(Frames, NotEveryOperatorTakesAShard) {
  opkiln_shard Shard = {};
  Context.shard = &Shard;
  EXPECT_EQ(
      call(Like(), {{Data.data(), OPKILN_FLOAT64}, {&Data[1], OPKILN_FLOAT64}}),
      Outcome(OPKILN_ERROR_USAGE, "like: the context has a shard, but this "
                                  "operator cannot make a part of its output "
                                  "alone"));
}

} // namespace
} // namespace opkiln::test
