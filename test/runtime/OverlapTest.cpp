#include "Calls.h"

#include <algorithm>
#include <random>
#include <set>

namespace opkiln::test {
namespace {

class Overlap : public CallTest {
protected:
  /// No kernel runs, so the views need not lie within `Memory`.
  std::string check(int64_t InputStart, const Sizes &InputStrides,
                    int64_t OutputStart, const Sizes &OutputStrides,
                    const Sizes &Shape) {
    return call(Op,
                {{&Memory[InputStart], OPKILN_FLOAT32, Shape, InputStrides},
                 {&Memory[OutputStart], OPKILN_FLOAT32, Shape, OutputStrides}})
        .second;
  }

  Like Op;
  std::vector<float> Memory = std::vector<float>(4096);
  const std::string Refused =
      "like: 'out' overlaps 'data', but an output needs its own memory";
};

TEST_F(Overlap, SharedElementsAreRefused) {
  EXPECT_EQ(check(0, {}, 0, {}, {8}), Refused);
  EXPECT_EQ(check(0, {}, 7, {}, {8}), Refused);
  EXPECT_EQ(check(0, {1}, 7, {-1}, {8}), Refused);
  EXPECT_EQ(check(0, {4}, 2, {6}, {1000000}), Refused);
}

TEST_F(Overlap, InterleavedViewsAreNot) {
  const int64_t Many = 1000000;
  EXPECT_EQ(check(0, {}, 8, {}, {8}), "");
  EXPECT_EQ(check(0, {2}, 1, {2}, {Many}), "");
  EXPECT_EQ(check(0, {4}, 1, {6}, {Many}), "");
  EXPECT_EQ(check(3, {10}, 7, {10}, {Many}), "");
  EXPECT_EQ(check(0, {2000, 1}, 1000, {2000, 1}, {Many, 1000}), "");
  EXPECT_EQ(check(0, {2000, 1}, 1000, {1, 2000}, {1000, 1000}), "");
  EXPECT_EQ(check(0, {}, 0, {}, {0}), "");
}

TEST_F(Overlap, AnOutputMayNotMeetItself) {
  EXPECT_EQ(check(0, {0, 0}, 100, {0, 1}, {2, 3}),
            "like: 'out' overlaps itself with the strides (0, 1), but each "
            "element of an output needs its own memory");
  EXPECT_NE(check(0, {0, 0}, 100, {2, 1}, {2, 3}), "");
  EXPECT_EQ(check(0, {0, 0}, 100, {0, 1}, {1, 3}), "");
  EXPECT_EQ(check(0, {0, 0}, 100, {3, 2}, {2, 3}), "");
}

/// Every byte of a view, with repeats.
std::multiset<const char *> bytesOf(const View &Tensor) {
  std::multiset<const char *> Bytes;
  for (int Byte = 0; Byte < opkiln_dtype_to_dlpack(Tensor.DType).bits / 8;
       ++Byte)
    Bytes.insert(static_cast<const char *>(Tensor.Data) + Byte);
  auto Size = std::ssize(Bytes);
  for (size_t Axis = 0; Axis < Tensor.Shape.size(); ++Axis) {
    std::multiset<const char *> Repeated;
    for (const char *Byte : Bytes)
      for (int64_t I = 0; I < Tensor.Shape[Axis]; ++I)
        Repeated.insert(Byte + I * Tensor.Strides[Axis] * Size);
    Bytes = Repeated;
  }
  return Bytes;
}

TEST_F(Overlap, SmallViewsAreJudgedExactly) {
  Sample Mixed;
  std::mt19937 Random(2);
  auto Between = [&](int Low, int High) {
    return Low + int(Random() % (High - Low + 1));
  };
  auto RandomView = [&](opkiln_dtype DType, const Sizes &Shape) {
    View Tensor = {reinterpret_cast<char *>(&Memory[2048]) + Between(-40, 40),
                   DType, Shape, Shape};
    for (int64_t &Stride : Tensor.Strides)
      Stride = Between(-25, 25);
    return Tensor;
  };

  int Accepted = 0;
  for (int Trial = 0; Trial < 10000; ++Trial) {
    Sizes Shape = {Between(1, 4), Between(1, 3)};
    View Input = RandomView(Trial % 2 ? OPKILN_FLOAT16 : OPKILN_FLOAT64, Shape);
    Shape.push_back(Between(1, 4));
    View Output = RandomView(OPKILN_FLOAT32, Shape);

    auto Read = bytesOf(Input);
    auto Written = bytesOf(Output);
    bool IsSafe = std::ranges::all_of(Written, [&](const char *Byte) {
      return Written.count(Byte) == 1 && !Read.contains(Byte);
    });
    ASSERT_EQ(call(Mixed, {Input, Input, Output}) == Succeeded, IsSafe)
        << Trial;
    Accepted += IsSafe;
  }
  EXPECT_GT(Accepted, 1000);
  EXPECT_LT(Accepted, 9000);
}

} // namespace
} // namespace opkiln::test
