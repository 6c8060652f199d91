#include "Calls.h"

#include <utility>

namespace opkiln::test {
namespace {

class Binding : public CallTest {
protected:
  opkiln_binding Bound = {};
  Sizes Data = {-1, -1};
  View Out = {Data.data(), OPKILN_INT64, {2}};
};

TEST_F(Binding, EachRunDrawsAfreshAndACopyWorks) {
  Draw Op;
  ASSERT_EQ(bind(Op, {Out}, Plain, Bound), Succeeded);
  EXPECT_EQ(Data, (Sizes{-1, -1}));
  EXPECT_EQ(run(Bound), Succeeded);
  EXPECT_EQ(Data, (Sizes{0, 1}));
  opkiln_binding Copy = std::exchange(Bound, {});
  EXPECT_EQ(run(Copy), Succeeded);
  EXPECT_EQ(Data, (Sizes{2000, 2001}));
  Generator = nullptr;
  EXPECT_EQ(run(Copy).second,
            "draw: rng is null, but the operator draws random numbers");
}

TEST_F(Binding, EachRunChecksThePresentValues) {
  Take Op;
  Sizes Table = {5, 6, 7};
  std::vector<int32_t> Rows = {0, 3};
  ASSERT_EQ(bind(Op,
                 {{Table.data(), OPKILN_INT64, {3}},
                  {Rows.data(), OPKILN_INT32, {2}},
                  Out},
                 {}, Bound),
            Succeeded);
  EXPECT_EQ(run(Bound),
            Outcome(OPKILN_ERROR_INDEX, "take: indices[1] is 3, but axis 0 of "
                                        "'a' has size 3 [index_in_range]"));
  Rows[1] = 2;
  EXPECT_EQ(run(Bound), Succeeded);
  EXPECT_EQ(Data, (Sizes{5, 7}));
}

TEST_F(Binding, EachRunStartsItsLoopsAnew) {
  Draw Op;
  const int32_t Trip = Op.Plan.pool_slot;
  opkiln_step Loop = Op.Plan.steps[0];
  Loop.loop_steps = 1;
  Loop.loop_slot = Trip;
  Op.Plan.steps = &Loop;
  Op.Plan.num_steps = 1;
  Op.Plan.pool_slot += 2;
  Op.Prepare = [&](uint64_t *Slots) {
    Slots[Operator::TilesSlot] = 1;
    Slots[Trip] = 0;
    Slots[Trip + 1] = 3;
  };
  Sizes Trips;
  Op.RunTile = [&](Frame Slots, int, int64_t) { Trips.push_back(Slots[Trip]); };
  ASSERT_EQ(bind(Op, {Out}, Plain, Bound), Succeeded);
  EXPECT_EQ(run(Bound), Succeeded);
  EXPECT_EQ(run(Bound), Succeeded);
  EXPECT_EQ(Trips, (Sizes{0, 1, 2, 0, 1, 2}));
}

TEST_F(Binding, ARefusedCallLeavesNoneToRun) {
  Draw Op;
  Outcome Empty = {OPKILN_ERROR_USAGE, "the binding holds no call"};
  EXPECT_EQ(run(Bound), Empty);
  ASSERT_EQ(bind(Op, {Out}, Plain, Bound), Succeeded);
  Params Negative = {real(-1), integer(0)};
  Outcome Refused = call(Op, {Out}, Negative);
  EXPECT_EQ(bind(Op, {Out}, Negative, Bound), Refused);
  EXPECT_EQ(run(Bound), Empty);
  EXPECT_EQ(outcome(opkiln_run_binding(nullptr, &Context, &Rng)), Empty);
  EXPECT_EQ(
      outcome(opkiln_bind(&Op.Descriptor, &Context, nullptr, nullptr, nullptr))
          .second,
      "draw: the binding is null");
}

} // namespace
} // namespace opkiln::test
