// Callers that share one operator, under ThreadSanitizer.
#include "Calls.h"
#include "opkiln/attributes.h"

#include <latch>
#include <thread>

namespace opkiln::test {
namespace {

constexpr int Rounds = 40;
constexpr int64_t Length = 500;

/// A thread's own context and generator.
struct Caller : CallTest {
  using CallTest::call, CallTest::Context, CallTest::Plain, CallTest::Rng;
  void TestBody() override {}
};

/// The threads start together, so that they also meet in what runs only once.
void race(const std::function<void(Caller &, int Thread)> &Round) {
  constexpr int Threads = 4;
  std::vector<Caller> Callers(Threads);
  std::latch Start(Threads);
  std::vector<std::jthread> Running(Threads);
  for (int Thread = 0; Thread < Threads; ++Thread)
    Running[Thread] = std::jthread([&, Thread] {
      Start.arrive_and_wait();
      for (int I = 0; I < Rounds; ++I)
        Round(Callers[Thread], Thread);
    });
}

TEST(Race, CallersShareThePool) {
  Draw Op;
  race([&](Caller &Self, int) {
    Sizes Data(Length), Expected(Length);
    std::iota(Expected.begin(), Expected.end(), 1000 * Self.Rng.offset);
    EXPECT_EQ(
        Self.call(Op, {{Data.data(), OPKILN_INT64, {Length}}}, Self.Plain),
        Succeeded);
    EXPECT_EQ(Data, Expected);
  });
}

TEST(Race, EachCallerGetsItsOwnErrorOnAnyDevice) {
  Take Op;
  for (DLDeviceType Kind : {kDLCPU, kDLCUDA})
    race([&](Caller &Self, int Thread) {
      DLDevice On = {Kind, Thread % 2};
      std::vector<int32_t> Table(1), Rows(Length), Taken(Length);
      Rows[7] = Rows.back() = 1 + Thread;
      EXPECT_EQ(Self.call(Op, {{Table.data(), OPKILN_INT32, {1}, {}, On},
                               {Rows.data(), OPKILN_INT32, {Length}, {}, On},
                               {Taken.data(), OPKILN_INT32, {Length}, {}, On}})
                    .second,
                "take: indices[7] is " + std::to_string(1 + Thread) +
                    ", but axis 0 of 'a' has size 1 [index_in_range]");
    });
}

TEST(Race, CallersParseAndInfer) {
  Sample Op;
  race([&](Caller &Self, int Thread) {
    std::string Size = std::to_string(Thread);
    opkiln_attribute Shape = {"shape", Size.c_str()};
    opkiln_param_block Block;
    opkiln_type Types[] = {
        {OPKILN_FLOAT32}, {OPKILN_FLOAT32}, {OPKILN_FLOAT32, OPKILN_UNKNOWN}};
    ASSERT_EQ(opkiln_parse_attributes(&Op.Descriptor, &Self.Context, &Shape, 1,
                                      &Block),
              OPKILN_OK);
    EXPECT_EQ(opkiln_run_infer(&Op.Descriptor, &Self.Context, Types,
                               Block.values, OPKILN_INFER_ALL),
              OPKILN_OK);
    EXPECT_EQ(Types[2].sizes[0], Thread);
  });
}

} // namespace
} // namespace opkiln::test
