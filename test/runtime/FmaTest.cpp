#include "opkiln/plan.h"

#include <bit>
#include <cfloat>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

namespace {

testing::AssertionResult agreesWithLibm(double A, double B, double C) {
  double Found = opkiln_fma(A, B, C);
  double Expected = std::fma(A, B, C);
  if (std::bit_cast<uint64_t>(Found) == std::bit_cast<uint64_t>(Expected) ||
      (std::isnan(Found) && std::isnan(Expected)))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << (testing::Message()
             << std::hexfloat << A << " * " << B << " + " << C << " gave "
             << Found << ", not " << Expected);
}

TEST(Fma, EveryTripleOfEdgeCases) {
  std::vector<double> Edges;
  for (double Edge : {0.0,
                      DBL_TRUE_MIN,
                      3 * DBL_TRUE_MIN,
                      DBL_MIN - DBL_TRUE_MIN,
                      DBL_MIN,
                      0x1p-537,
                      0x1p-538,
                      0x1p-106,
                      0x1p-53,
                      0.5,
                      1 - 0x1p-53,
                      1.0,
                      1 + 0x1p-52,
                      1.5,
                      2.0,
                      0x1p512,
                      0x1p970,
                      DBL_MAX,
                      HUGE_VAL,
                      double{NAN}})
    Edges.insert(Edges.end(), {Edge, -Edge});
  for (double A : Edges)
    for (double B : Edges)
      for (double C : Edges)
        ASSERT_TRUE(agreesWithLibm(A, B, C));
}

TEST(Fma, RandomBits) {
  std::mt19937_64 Random(3);
  auto Next = [&] { return std::bit_cast<double>(Random()); };
  for (int Trial = 0; Trial < 1000000; ++Trial)
    ASSERT_TRUE(agreesWithLibm(Next(), Next(), Next()));
}

// Sparse significands make ties, and close exponents make cancellation.
TEST(Fma, TiesCancellationAndSubnormals) {
  std::mt19937_64 Random(4);
  auto Near = [&](int Exponent) {
    uint64_t Bits = Random() >> 12;
    for (uint64_t Thinning = Random() % 6; Thinning > 0; --Thinning)
      Bits &= Random();
    double Value = std::ldexp(1 + 0x1p-52 * double(Bits), Exponent);
    return Random() % 2 ? Value : -Value;
  };
  for (int Trial = 0; Trial < 1000000; ++Trial) {
    int Exponent = std::array{0, -1022, -1070, 1023}[Trial % 4];
    double A = Near(Exponent / 2);
    double B = Near(Exponent - Exponent / 2);
    ASSERT_TRUE(
        agreesWithLibm(A, B, Near(Exponent + int(Random() % 240) - 120)));
    ASSERT_TRUE(agreesWithLibm(A, B, -(A * B)));
  }
}

} // namespace
