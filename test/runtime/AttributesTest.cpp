#include "opkiln/attributes.h"
#include "Calls.h"

#include <cfenv>
#include <cfloat>
#include <cmath>

namespace opkiln::test {
namespace {

class Attributes : public CallTest {
protected:
  Outcome parse(const Operator &Op, std::vector<opkiln_attribute> Given) {
    return outcome(opkiln_parse_attributes(&Op.Descriptor, &Context,
                                           Given.data(), Given.size(), &Block));
  }

  double scale(const char *Text) {
    EXPECT_EQ(parse(Draw(), {{"scale", Text}}), Succeeded);
    return Block.values[0].real;
  }

  Sizes sizes(const char *Text) {
    EXPECT_EQ(parse(Sample(), {{"shape", Text}}), Succeeded);
    auto [Rank, First] = Block.values[0].shape;
    return Rank == OPKILN_UNKNOWN ? Sizes{-1} : Sizes(First, First + Rank);
  }

  /// What the message says that the parameter must be.
  std::string refusal(const Operator &Op, const char *Key, const char *Text) {
    auto [Status, Message] = parse(Op, {{Key, Text}});
    std::string Start = std::string(Op.Descriptor.name) + ": " + Key + " is '" +
                        Text + "', but it must be ";
    EXPECT_EQ(Status, OPKILN_ERROR_VALUE) << Text;
    return Message.starts_with(Start) ? Message.substr(Start.size()) : Message;
  }

  opkiln_param_block Block{};
};

TEST_F(Attributes, Floats) {
  EXPECT_EQ(scale("1e-3"), 1e-3);
  EXPECT_EQ(scale(" -2.5\r\n"), -2.5);
  EXPECT_EQ(scale("'7'"), 7);
  EXPECT_EQ(scale("5e-324"), DBL_TRUE_MIN);
  EXPECT_EQ(scale("inf"), HUGE_VAL);
  EXPECT_EQ(scale("-Infinity"), -HUGE_VAL);
  for (const char *Text : {"", "''", "1,5", "1 2", "None", "1e999", "1e-999"})
    EXPECT_EQ(refusal(Draw(), "scale", Text), "a number that float64 can hold");
}

TEST_F(Attributes, TheHostsRoundingModeDoesNotMatter) {
  for (int Mode : {FE_UPWARD, FE_DOWNWARD}) {
    std::fesetround(Mode);
    std::pair Read = {scale("0.1"), scale("0.3")};
    Outcome Printed =
        call(Draw(), {{nullptr, OPKILN_INT64, {0}}}, {real(-0.1), integer(0)});
    EXPECT_EQ(std::fegetround(), Mode);
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(Read, std::pair(0.1, 0.3));
    EXPECT_TRUE(Printed.second.starts_with("draw: scale is -0.1, "));
  }
}

TEST_F(Attributes, Shapes) {
  for (const char *Text : {"(2,3)", "(2L,3L)", "[2, 3]", "( 2 , 3 , )", "2,3"})
    EXPECT_EQ(sizes(Text), (Sizes{2, 3}));
  for (const char *Text : {"(2,)", "(2L,)", "[2]", "2", "\"(2)\""})
    EXPECT_EQ(sizes(Text), Sizes{2});
  EXPECT_EQ(sizes("()"), Sizes{});
  EXPECT_EQ(sizes("None"), Sizes{-1});
  EXPECT_EQ(sizes("1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1"), Sizes(16, 1));
  for (const char *Text : {"", "(", "(2,3]", "(,)", "(2,,3)", "(2 3)", "(2.0,)",
                           "(-1,)", "(L,)", "((2,3))", "(9223372036854775808,)",
                           "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1"})
    EXPECT_EQ(refusal(Sample(), "shape", Text),
              "None or up to 16 sizes that are not negative, as in (2, 3)");
}

TEST_F(Attributes, Bools) {
  for (const char *Text : {"True", "true", "1", "False", "false", "0"}) {
    EXPECT_EQ(parse(Draw(), {{"flag", Text}, {"scale", "1"}}), Succeeded);
    EXPECT_EQ(Block.values[1].integer, strchr("Tt1", *Text) != nullptr);
  }
  EXPECT_EQ(parse(Draw(), {{"flag", "2"}, {"scale", "1"}}).second,
            "draw: flag is '2', but it must be true or false");
}

TEST_F(Attributes, IntegersAndChoices) {
  EXPECT_EQ(parse(Take(), {{"mode", "clip"}, {"axis", "-010"}}), Succeeded);
  EXPECT_EQ(Block.values[0].integer, -10);
  EXPECT_EQ(Block.values[1].integer, 2);
  for (const char *Text : {"", "-", "1.0", "0x1", "9223372036854775808"})
    EXPECT_EQ(refusal(Take(), "axis", Text), "an integer that int64 can hold");
  for (const char *Text : {"", "cli", "clips", "Clip", "2"})
    EXPECT_EQ(refusal(Take(), "mode", Text), "raise, wrap or clip");
}

TEST_F(Attributes, DTypes) {
  EXPECT_EQ(parse(Sample(), {{"dtype", "bfloat16"}}), Succeeded);
  EXPECT_EQ(Block.values[1].integer, OPKILN_BFLOAT16);
  EXPECT_EQ(parse(Sample(), {{"dtype", "None"}}), Succeeded);
  EXPECT_EQ(Block.values[1].integer, OPKILN_DTYPE_UNKNOWN);
  for (const char *Text : {"float", "int32", "?"})
    EXPECT_EQ(refusal(Sample(), "dtype", Text),
              "float16, bfloat16, float32 or float64, or None");
}

TEST_F(Attributes, DefaultsReplaceWhatTheBlockHeld) {
  sizes("(4,)");
  EXPECT_EQ(parse(Sample(), {{"__lr_mult__", "0.1"}}), Succeeded);
  EXPECT_EQ(Block.values[0].shape.rank, OPKILN_UNKNOWN);
}

TEST_F(Attributes, KeysAreChecked) {
  EXPECT_EQ(parse(Take(), {{"axes", "1"}}),
            Outcome(OPKILN_ERROR_USAGE, "take: there is no parameter 'axes'; "
                                        "the key must be axis or mode"));
  EXPECT_EQ(parse(Like(), {{"ctx", "cpu(0)"}}).second,
            "like: there is no parameter 'ctx'; the operator has none");
  EXPECT_EQ(parse(Take(), {{"axis", "1"}, {"axis", "1"}}).second,
            "take: parameter 'axis' is given twice");
  EXPECT_EQ(parse(Draw(), {}),
            Outcome(OPKILN_ERROR_USAGE, "draw: scale is not given, but it must "
                                        "be a number that float64 can hold"));
}

TEST_F(Attributes, AnErrorLeavesTheBlock) {
  sizes("(4,)");
  std::string Long(1000, 'x');
  EXPECT_TRUE(parse(Sample(), {{"shape", "(5,6)"}, {"dtype", Long.c_str()}})
                  .second.ends_with("x...', but it must be float16, bfloat16, "
                                    "float32 or float64, or None"));
  EXPECT_EQ(Block.values[0].shape.rank, 1);
  EXPECT_EQ(Block.values[0].shape.sizes[0], 4);
}

TEST_F(Attributes, NullPointersAndFullBlocks) {
  Sample Op;
  EXPECT_EQ(parse(Op, {{"shape", nullptr}}).second,
            "sample: the value of an attribute is null");
  EXPECT_EQ(outcome(opkiln_parse_attributes(&Op.Descriptor, &Context, nullptr,
                                            1, &Block))
                .second,
            "sample: the list of attributes is null");
  EXPECT_EQ(outcome(opkiln_parse_attributes(&Op.Descriptor, &Context, nullptr,
                                            0, nullptr))
                .second,
            "sample: the block is null");

  std::vector<opkiln_param> Many(65, Op.Descriptor.params[0]);
  std::vector<opkiln_attribute> Given;
  for (const char *Name : {"a", "b", "c", "d", "e", "f", "g", "h", "i"}) {
    Many[Given.size()].name = Name;
    Given.push_back({Name, "1"});
  }
  Op.Descriptor.params = Many.data();
  Op.Descriptor.num_params = 65;
  EXPECT_EQ(parse(Op, {}).second,
            "sample: the operator has 65 parameters, but a block holds 64");
  Op.Descriptor.num_params = 64;
  EXPECT_EQ(parse(Op, Given).second,
            "sample: more shapes are given than the 8 that a block holds");
  Given.pop_back();
  EXPECT_EQ(parse(Op, Given), Succeeded);
}

} // namespace
} // namespace opkiln::test
