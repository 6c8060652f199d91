#include "Calls.h"

#include <random>
#include <sstream>

namespace opkiln::test {
namespace {

/// Reads "float32[2,?]", "?*" and the like.
opkiln_type parseType(const std::string &Text) {
  size_t End = Text.find_first_of("[*");
  opkiln_type Type = {OPKILN_DTYPE_UNKNOWN, Text[End] == '*' ? -1 : 0};
  for (int Code = 0; Code < OPKILN_NUM_DTYPES; ++Code)
    if (Text.substr(0, End) == opkiln_dtype_name(Code))
      Type.dtype = static_cast<opkiln_dtype>(Code);
  std::istringstream List(Text.substr(End + 1));
  for (std::string Size; std::getline(List, Size, ',') && Size != "]";)
    Type.sizes[Type.rank++] =
        Size[0] == '?' ? OPKILN_UNKNOWN : std::stoll(Size);
  return Type;
}

std::string printType(const opkiln_type &Type) {
  std::string Text = Type.dtype ? opkiln_dtype_name(Type.dtype) : "";
  if (Type.rank == OPKILN_UNKNOWN)
    return Text + "*";
  Text += "[";
  for (int32_t Axis = 0; Axis < Type.rank; ++Axis) {
    int64_t Size = Type.sizes[Axis];
    Text += (Axis ? "," : "") + (Size < 0 ? "?" : std::to_string(Size));
  }
  return Text + "]";
}

class Inference : public CallTest {
protected:
  /// The refined types, with " incomplete" if they are, or else the error.
  std::string infer(const Operator &Op, const std::string &Known,
                    const Params &Values, uint32_t Flags) {
    Types.clear();
    std::istringstream Words(Known);
    for (std::string Word; Words >> Word;)
      Types.push_back(parseType(Word));
    opkiln_status Status =
        Op.Descriptor.infer(&Op.Descriptor, &Context, Types.data(),
                            Values.empty() ? nullptr : Values.data(), Flags);
    if (Status > OPKILN_INCOMPLETE)
      return Context.error;
    std::string Text;
    for (const opkiln_type &Type : Types)
      Text += (Text.empty() ? "" : " ") + printType(Type);
    return Text + (Status == OPKILN_OK ? "" : " incomplete");
  }

  std::string sample(const std::string &Known, const Sizes &Shape) {
    return infer(Sample(), Known, {shape(Shape), integer(0)}, Shapes);
  }

  std::string sampleTypes(const std::string &Known, int64_t DType = 0) {
    return infer(Sample(), Known, {noShape(), integer(DType)},
                 OPKILN_INFER_DTYPES | OPKILN_INFER_DEFAULTS);
  }

  std::string take(const std::string &Known, int64_t Axis = 0) {
    return infer(Take(), Known, {integer(Axis), integer(0)}, Shapes);
  }

  static constexpr uint32_t Shapes =
      OPKILN_INFER_SHAPES | OPKILN_INFER_DEFAULTS;
  std::vector<opkiln_type> Types;
};

TEST_F(Inference, SampleShapesFlowBothWays) {
  EXPECT_EQ(sample("[2,3] [2,3] *", {4, 5}), "[2,3] [2,3] [2,3,4,5]");
  EXPECT_EQ(sample("[2,?] [?,3] *", {4}), "[2,3] [2,3] [2,3,4]");
  EXPECT_EQ(sample("* * [2,3,4]", {4}), "[2,3] [2,3] [2,3,4]");
  EXPECT_EQ(sample("[2,?] * *", {4}), "[2,?] [2,?] [2,?,4] incomplete");
  EXPECT_EQ(sample("* * [4]", {4}), "[] [] [4]");
  EXPECT_EQ(sample("[0,3] * *", {2}), "[0,3] [0,3] [0,3,2]");
}

TEST_F(Inference, SizeConflictsNameBothSources) {
  EXPECT_EQ(sample("[2,3] [2,4] *", {}),
            "sample: conflict: axis 1 of 'sigma' has size 4, but axis 1 of "
            "'mu' has size 3 and they must be equal");
  EXPECT_EQ(sample("[2,3] [1,3] *", {}),
            "sample: conflict: axis 0 of 'sigma' has size 1, but axis 0 of "
            "'mu' has size 2 and they must be equal");
  EXPECT_EQ(sample("[2] * [2,5]", {4}),
            "sample: conflict: axis 1 of 'out' has size 5, but axis 0 of "
            "parameter 'shape' has size 4 and they must be equal");
  EXPECT_EQ(sample("[2] * [3,4]", {4}),
            "sample: conflict: axis 0 of 'out' has size 3, but axis 0 of 'mu' "
            "has size 2 and they must be equal");
  EXPECT_EQ(take("[4,5] [3] [9,9]"),
            "take: conflict: axis 0 of 'out' has size 9, but axis 0 of "
            "'indices' has size 3 and they must be equal");
}

TEST_F(Inference, RankConflictsNameEachSource) {
  EXPECT_EQ(sample("[2] [2,1] *", {}),
            "sample: conflict: 'sigma' has rank 2, but [batch...] has rank 1: "
            "batch... has rank 1 from 'mu'");
  EXPECT_EQ(take("[4,5] [3] [3]"),
            "take: conflict: 'out' has rank 1, but [outer..., picks..., "
            "inner...] has rank 2: outer... has rank 0 from parameter 'axis', "
            "picks... has rank 1 from 'indices', inner... has rank 1 from 'a'");
}

TEST_F(Inference, RefusesShapesThatCannotExist) {
  EXPECT_EQ(sample("* * *", {-1}),
            "sample: conflict: parameter 'shape' has the sizes (-1), but no "
            "size may be negative");
  EXPECT_EQ(sample("[1] * *", Sizes(16, 1)),
            "sample: conflict: 'out' needs rank 17, but the most that a tensor "
            "has is 16");
  EXPECT_EQ(sample("[4294967296] * *", {4294967296}),
            "sample: conflict: 'out' has the sizes (4294967296, 4294967296), "
            "but their product must be less than 2^63");
  EXPECT_EQ(sample("[-2] * *", {}), "sample: axis 0 of 'mu' has size -2, but a "
                                    "size is unknown (-1) or at least 0");
}

TEST_F(Inference, SampleDTypes) {
  EXPECT_EQ(sampleTypes("float64* * *"), "float64* float64* float32*");
  EXPECT_EQ(sampleTypes("* * *", OPKILN_FLOAT16), "* * float16* incomplete");
  EXPECT_EQ(sampleTypes("int32* int32* float64*"), "int32* int32* float64*");
  EXPECT_EQ(sampleTypes("float32* float64* *"),
            "sample: conflict: 'sigma' is float64, but 'mu' is float32 and "
            "they must have one dtype");
  EXPECT_EQ(sampleTypes("int32* int32* float64*", OPKILN_FLOAT32),
            "sample: conflict: parameter 'dtype' is float32, but 'out' is "
            "float64 and they must have one dtype");
  EXPECT_EQ(sampleTypes("int32* int32* int32*"),
            "sample: conflict: 'out' is int32, but it must be float16, "
            "bfloat16, float32 or float64");
  EXPECT_EQ(sampleTypes("* * *", 99), "sample: conflict: parameter 'dtype' is "
                                      "99, which is not an opkiln_dtype");
}

TEST_F(Inference, TakeShapesFlowBothWays) {
  EXPECT_EQ(take("[4,5,6] [2,3] *", 1), "[4,5,6] [2,3] [4,2,3,6]");
  EXPECT_EQ(take("[4,5,6] [2,3] *", -2), "[4,5,6] [2,3] [4,2,3,6]");
  EXPECT_EQ(take("[4,5] [] *"), "[4,5] [] [5]");
  EXPECT_EQ(take("[4,5] [0] *"), "[4,5] [0] [0,5]");
  EXPECT_EQ(take("[4,5] [?,3] *"), "[4,5] [?,3] [?,3,5] incomplete");
  EXPECT_EQ(take("[4,?] [3] [3,7]"), "[4,7] [3] [3,7]");
  EXPECT_EQ(take("[4,5] * [2,3,5]"), "[4,5] [2,3] [2,3,5]");
  EXPECT_EQ(take("* [3] *"), "* [3] * incomplete");
  EXPECT_EQ(take("* [3] [8,3,7]", -2), "[8,?,7] [3] [8,3,7] incomplete");
}

TEST_F(Inference, TakeNeedsItsAxis) {
  EXPECT_EQ(take("[4,5] * *", 2), "take: conflict: axis is 2, but 'a' has rank "
                                  "2, so it must be from -2 to 1");
  EXPECT_EQ(take("[4,5] * *", -3), "take: conflict: axis is -3, but 'a' has "
                                   "rank 2, so it must be from -2 to 1");
  EXPECT_EQ(take("[] * *"),
            "take: conflict: axis is 0, but 'a' has rank 0, and so no axis");
  EXPECT_EQ(take("* * *", INT64_MIN),
            "take: conflict: axis is -9223372036854775808, but 'a' has rank 16 "
            "at most");
}

TEST_F(Inference, DTypesFlowBackwards) {
  EXPECT_EQ(infer(Take(), "* int32* float16*", {}, OPKILN_INFER_DTYPES),
            "float16* int32* float16*");
  EXPECT_EQ(infer(Draw(), "[3]", {}, OPKILN_INFER_ALL), "int64[3]");
}

TEST_F(Inference, LikeJoinsPartialShapes) {
  EXPECT_EQ(infer(Like(), "float16[2,?] [?,3]", {}, OPKILN_INFER_ALL),
            "float16[2,3] float16[2,3]");
  EXPECT_EQ(infer(Like(), "int32* *", {}, OPKILN_INFER_ALL),
            "like: conflict: 'data' is int32, but it must be float16, "
            "bfloat16, float32 or float64");
}

TEST_F(Inference, DefaultsComeLastAndOnlyOnRequest) {
  EXPECT_EQ(infer(Sample(), "int32[2] * *", {}, OPKILN_INFER_ALL),
            "int32[2] int32[2] float32[2]");
  EXPECT_EQ(infer(Sample(), "int32[2] * float64[2,7]", {}, OPKILN_INFER_ALL),
            "int32[2] int32[2] float64[2,7]");
  EXPECT_EQ(infer(Sample(), "[2] * [2,?]", {}, Shapes),
            "[2] [2] [2,?] incomplete");
  EXPECT_EQ(infer(Sample(), "int32[2] * *", {},
                  OPKILN_INFER_SHAPES | OPKILN_INFER_DTYPES),
            "int32[2] int32[2] * incomplete");
}

TEST_F(Inference, ShapesAndDTypesAreIndependent) {
  EXPECT_EQ(infer(Like(), "int32[2] *", {}, OPKILN_INFER_SHAPES),
            "int32[2] [2]");
  EXPECT_EQ(infer(Like(), "float32[2] [3]", {}, OPKILN_INFER_DTYPES),
            "float32[2] float32[3]");
  EXPECT_EQ(infer(Like(), "* *", {}, OPKILN_INFER_DEFAULTS),
            "like: flags is 4, but it must hold OPKILN_INFER_SHAPES, "
            "OPKILN_INFER_DTYPES or both, and no unknown bit");
}

TEST_F(Inference, AConflictLeavesTheTypesAlone) {
  sample("[2,?] [?,3] [2,4]", {});
  EXPECT_EQ(printType(Types[0]) + printType(Types[1]), "[2,?][?,3]");
}

TEST_F(Inference, RepeatedAndAmbiguousGroups) {
  EXPECT_EQ(infer(Square(), "[2,?,?,3] []", {}, Shapes), "[2,3,2,3] []");
  EXPECT_EQ(infer(Square(), "[2,2,2] []", {}, Shapes),
            "square: conflict: 'x' has rank 3, but [size..., size...] repeats "
            "a group, so it cannot have that rank");
  EXPECT_EQ(infer(Square(), "[] [5]", {}, Shapes), "[] [5] incomplete");
}

TEST_F(Inference, HidingPartsOfAValidSignatureNeverMisleads) {
  std::mt19937 Random(1);
  auto Below = [&](int32_t Bound) { return int32_t(Random() % Bound); };
  Take Op;
  for (int Trial = 0; Trial < 20000; ++Trial) {
    std::vector<opkiln_type> Whole = {{OPKILN_FLOAT32, 1 + Below(4)},
                                      {OPKILN_INT32, Below(3)},
                                      {OPKILN_FLOAT32, OPKILN_UNKNOWN}};
    for (opkiln_type &Type : Whole)
      for (int64_t &Size : Type.sizes)
        Size = Below(4);
    Params Values = {integer(Below(2 * Whole[0].rank) - Whole[0].rank),
                     integer(0)};
    ASSERT_EQ(Op.Descriptor.infer(&Op.Descriptor, &Context, Whole.data(),
                                  Values.data(), OPKILN_INFER_SHAPES),
              OPKILN_OK);

    std::vector<opkiln_type> Partial = Whole;
    for (opkiln_type &Type : Partial) {
      Type.rank = Below(3) ? Type.rank : OPKILN_UNKNOWN;
      for (int64_t &Size : Type.sizes)
        Size = Below(3) ? Size : OPKILN_UNKNOWN;
    }
    ASSERT_LE(Op.Descriptor.infer(&Op.Descriptor, &Context, Partial.data(),
                                  Values.data(), OPKILN_INFER_SHAPES),
              OPKILN_INCOMPLETE)
        << Context.error;
    for (size_t I = 0; I < Whole.size(); ++I) {
      const opkiln_type &Found = Partial[I];
      ASSERT_TRUE(Found.rank == OPKILN_UNKNOWN || Found.rank == Whole[I].rank);
      for (int32_t Axis = 0; Axis < Found.rank; ++Axis)
        ASSERT_TRUE(Found.sizes[Axis] == OPKILN_UNKNOWN ||
                    Found.sizes[Axis] == Whole[I].sizes[Axis]);
    }
  }
}

} // namespace
} // namespace opkiln::test
