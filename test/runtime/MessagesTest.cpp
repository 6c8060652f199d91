#include "Calls.h"

#include <array>
#include <bit>
#include <cmath>

namespace opkiln::test {
namespace {

class Messages : public CallTest {
protected:
  /// The text of one subject, in a take from (2, 3, 4, 5) along axis 2.
  std::string describe(opkiln_subject Subject,
                       std::initializer_list<uint64_t> Values) {
    Take Op;
    std::array Text = {"<", ">"};
    Op.setChecks({{}, {"rule", OPKILN_ERROR_VALUE, 1, &Subject, Text.data()}});
    Op.RunTile = [&](Frame Slots, int, int64_t) {
      recordFailure(Slots, 1, 1, 0, Values);
    };
    std::string Message = call(Op,
                               {{Data.data(), OPKILN_INT32, {2, 3, 4, 5}},
                                {&Data[150], OPKILN_INT32, {}},
                                {&Data[160], OPKILN_INT32, {2, 3, 5}}},
                               {integer(2), integer(0)})
                              .second;
    EXPECT_TRUE(Message.starts_with("take: <") &&
                Message.ends_with("> [rule]"));
    return Message.substr(7, Message.size() - 15);
  }

  std::string value(opkiln_value_format Format, uint64_t Bits) {
    return describe({OPKILN_SUBJECT_VALUE, Format}, {Bits});
  }
  std::string float32(float Value) {
    return value(OPKILN_FORMAT_FLOAT32, std::bit_cast<uint64_t>(double{Value}));
  }
  std::string float64(double Value) {
    return value(OPKILN_FORMAT_FLOAT64, std::bit_cast<uint64_t>(Value));
  }

  std::vector<int32_t> Data = std::vector<int32_t>(200);
};

TEST_F(Messages, Values) {
  EXPECT_EQ(value(OPKILN_FORMAT_SIGNED, -3), "-3");
  EXPECT_EQ(value(OPKILN_FORMAT_UNSIGNED, -1), "18446744073709551615");
  EXPECT_EQ(value(OPKILN_FORMAT_BOOL, 1), "true");
  EXPECT_EQ(value(OPKILN_FORMAT_DTYPE, OPKILN_BFLOAT16), "bfloat16");
}

TEST_F(Messages, FloatsHaveTheDigitsThatTheyNeed) {
  EXPECT_EQ(float32(0.1F), "0.1");
  EXPECT_EQ(float64(0.1F), "0.10000000149011612");
  EXPECT_EQ(float64(-100), "-100");
  EXPECT_EQ(float64(-0.0), "-0");
  EXPECT_EQ(float64(1234.5), "1234.5");
  EXPECT_EQ(float64(1e300), "1e+300");
  EXPECT_EQ(float64(5e-324), "5e-324");
  EXPECT_EQ(float32(-NAN), "nan");
  EXPECT_EQ(float32(INFINITY), "inf");
}

TEST_F(Messages, AnEnumIsNamed) {
  EXPECT_EQ(describe({OPKILN_SUBJECT_PARAM, OPKILN_FORMAT_SIGNED, 1}, {2}),
            "mode is clip");
}

TEST_F(Messages, Dimensions) {
  auto Dimension = [&](int32_t Index, uint64_t Extent) {
    return describe({OPKILN_SUBJECT_DIMENSION, OPKILN_FORMAT_SIGNED, Index},
                    {Extent});
  };
  EXPECT_EQ(Dimension(0, 6), "axes 0 to 1 of 'a' have 6 elements");
  EXPECT_EQ(Dimension(1, 4), "axis 2 of 'a' has size 4");
  EXPECT_EQ(Dimension(2, 5), "axis 3 of 'a' has size 5");
  EXPECT_EQ(Dimension(3, 1), "picks is 1");
}

TEST_F(Messages, Elements) {
  EXPECT_EQ(
      describe({OPKILN_SUBJECT_ELEMENT, OPKILN_FORMAT_SIGNED, 0}, {113, 7}),
      "a[1, 2, 2, 3] is 7");
  EXPECT_EQ(describe({OPKILN_SUBJECT_ELEMENT, OPKILN_FORMAT_SIGNED, 1}, {0, 7}),
            "indices is 7");
}

TEST_F(Messages, TheLowestPositionWinsAndTheNextCallSucceeds) {
  Take Op;
  std::vector<int32_t> Indices = {0, 1, 2, 3, 11, 12};
  std::vector<View> Views = {{Data.data(), OPKILN_INT32, {10}},
                             {Indices.data(), OPKILN_INT32, {3, 2}},
                             {&Data[10], OPKILN_INT32, {3, 2}}};
  EXPECT_EQ(call(Op, Views),
            Outcome(OPKILN_ERROR_INDEX,
                    "take: indices[2, 0] is 11, but axis 0 of 'a' has size 10 "
                    "[index_in_range]"));
  Indices[4] = Indices[5] = 9;
  EXPECT_EQ(call(Op, Views), Succeeded);
}

TEST_F(Messages, AFailedStepEndsThePlanButAdvancesTheOffset) {
  Draw Op;
  Op.Prepare = [](uint64_t *Slots) {
    Slots[Operator::TilesSlot] = Slots[Operator::TilesSlot + 1] = 1;
  };
  std::vector<int> StepsRun;
  Op.RunTile = [&](Frame Slots, int Step, int64_t) {
    StepsRun.push_back(Step);
    recordFailure(Slots, 0, 1, 0, {0});
  };
  EXPECT_EQ(call(Op, {{Data.data(), OPKILN_INT64}}, Plain).first,
            OPKILN_ERROR_VALUE);
  EXPECT_EQ(StepsRun, std::vector{0});
  EXPECT_EQ(Rng.offset, 2);
}

TEST_F(Messages, SpecTextIsNoFormatAndIsCutToFit) {
  Draw Op;
  std::string Long = "%s%n" + std::string(1000, 'x');
  const char *Text = Long.c_str();
  Op.setChecks({{"rule", OPKILN_ERROR_VALUE, 0, nullptr, &Text}});
  EXPECT_EQ(
      call(Op, {{Data.data(), OPKILN_INT64}}, {real(-1), integer(0)}).second,
      ("draw: " + Long).substr(0, OPKILN_ERROR_CAPACITY - 1));
}

} // namespace
} // namespace opkiln::test
