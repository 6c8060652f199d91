#include "Calls.h"

#include <cmath>

namespace opkiln::test {
namespace {

class Arguments : public CallTest {
protected:
  Outcome drawInto(const DLTensor &Tensor) {
    return callRaw(Op, {Tensor}, Plain);
  }

  Draw Op;
  std::vector<int64_t> Data = std::vector<int64_t>(6, -1);
  View Out = {Data.data(), OPKILN_INT64, {2, 3}};
  DLTensor Tensor = Out.toDLPack();
};

Outcome usage(const char *Text) { return {OPKILN_ERROR_USAGE, Text}; }
Outcome badShape(const char *Text) { return {OPKILN_ERROR_SHAPE, Text}; }
Outcome badValue(const char *Text) { return {OPKILN_ERROR_VALUE, Text}; }

TEST_F(Arguments, NullPointers) {
  const opkiln_operator *Descriptor = &Op.Descriptor;
  const DLTensor *Missing = nullptr;
  EXPECT_EQ(opkiln_run_call(Descriptor, nullptr, &Missing, nullptr, &Rng),
            OPKILN_ERROR_USAGE);
  EXPECT_EQ(
      outcome(opkiln_run_call(nullptr, &Context, &Missing, nullptr, &Rng)),
      usage("the operator is null"));
  EXPECT_EQ(
      outcome(opkiln_run_call(Descriptor, &Context, nullptr, nullptr, &Rng)),
      usage("draw: the list of tensors is null"));
  EXPECT_EQ(
      outcome(opkiln_run_call(Descriptor, &Context, &Missing, nullptr, &Rng)),
      usage("draw: 'out' is null"));
  EXPECT_EQ(outcome(opkiln_run_infer(Descriptor, &Context, nullptr, nullptr,
                                     OPKILN_INFER_ALL)),
            usage("draw: the list of types is null"));
  EXPECT_EQ(
      call(Op, {Out}),
      usage("draw: parameter 'scale' has no default, but params is null"));
  EXPECT_EQ(call(Op, {{nullptr, OPKILN_INT64, {2}}}, Plain),
            usage("draw: 'out' has 2 elements, but its data is null"));
  Generator = nullptr;
  EXPECT_EQ(drawInto(Tensor),
            usage("draw: rng is null, but the operator draws random numbers"));
}

TEST_F(Arguments, Versions) {
  Context.abi_version = 0;
  EXPECT_EQ(drawInto(Tensor),
            usage("draw: the context has ABI version 0, but the library has 1; "
                  "call opkiln_context_init from the library's header"));
  Op.Descriptor.abi_version = 2;
  EXPECT_EQ(drawInto(Tensor),
            usage("the operator has ABI version 2, but its runtime has 1"));
}

TEST_F(Arguments, DTypes) {
  Tensor.dtype = {kDLInt, 64, 2};
  EXPECT_EQ(drawInto(Tensor),
            Outcome(OPKILN_ERROR_DTYPE,
                    "draw: 'out' has DLPack type code 0 with 64 bits and 2 "
                    "lanes, which is none of opkiln's dtypes"));
  Tensor.dtype = {6, 8, 1};
  EXPECT_EQ(
      drawInto(Tensor),
      Outcome(OPKILN_ERROR_DTYPE, "draw: 'out' is bool, but it must be int64"));
}

TEST_F(Arguments, Shapes) {
  const int64_t Huge = int64_t{1} << 32;
  EXPECT_EQ(
      call(Op, {{Data.data(), OPKILN_INT64, {2, -1}}}, Plain),
      badShape(
          "draw: 'out' has the sizes (2, -1), but no size may be negative"));
  EXPECT_EQ(call(Op, {{Data.data(), OPKILN_INT64, {0, Huge, Huge}}}, Plain),
            badShape("draw: 'out' has the sizes (0, 4294967296, 4294967296), "
                     "but their product must be less than 2^63"));
  EXPECT_EQ(call(Op, {{Data.data(), OPKILN_INT64, Sizes(17, 1)}}, Plain),
            badShape("draw: 'out' has rank 17, but a rank is from 0 to 16"));
  Tensor.shape = nullptr;
  EXPECT_EQ(drawInto(Tensor),
            badShape("draw: 'out' has rank 2, but its sizes are null"));
}

TEST_F(Arguments, AddressesThatWrap) {
  Outcome Refused =
      badShape("draw: the sizes, strides and byte_offset of 'out' "
               "reach beyond the address space");
  for (int64_t Stride : {INT64_MAX, INT64_MIN, -(int64_t{1} << 50)})
    EXPECT_EQ(call(Op, {{Data.data(), OPKILN_INT64, {2}, {Stride}}}, Plain),
              Refused);
  Tensor.byte_offset = UINT64_MAX - 8;
  EXPECT_EQ(drawInto(Tensor), Refused);
}

TEST_F(Arguments, Params) {
  EXPECT_EQ(call(Op, {Out}, {real(NAN), integer(0)}),
            badValue("draw: scale is nan, but it must be finite"));
  EXPECT_EQ(call(Op, {Out}, {real(-HUGE_VAL), integer(0)}),
            badValue("draw: scale is -inf, but it must be finite"));
  EXPECT_EQ(call(Op, {Out}, {real(1), integer(2)}),
            badValue("draw: flag is 2, but it must be 0 or 1"));
  EXPECT_EQ(call(Take(),
                 {{Data.data(), OPKILN_INT64, {1}},
                  {&Data[1], OPKILN_INT32, {}},
                  {&Data[2], OPKILN_INT64, {}}},
                 {integer(0), integer(-1)}),
            badValue("take: mode is -1, but it must be 0 (raise), 1 (wrap) or "
                     "2 (clip)"));
}

TEST_F(Arguments, AHostErrorChangesNothing) {
  EXPECT_EQ(call(Op, {Out}, {real(-0.1), integer(0)}),
            badValue("draw: scale is -0.1, but the rule is scale >= 0 "
                     "[scale_not_negative]"));
  EXPECT_EQ(Rng.offset, 0);
  EXPECT_EQ(Data, std::vector<int64_t>(6, -1));
  EXPECT_EQ(drawInto(Tensor), Succeeded);
  EXPECT_EQ(Data, iota<int64_t>(6));
}

TEST_F(Arguments, TheOffsetAdvancesWhateverTheShape) {
  EXPECT_EQ(call(Op, {{nullptr, OPKILN_INT64, {0, 3}}}, Plain), Succeeded);
  EXPECT_EQ(call(Op, {{Data.data(), OPKILN_INT64, {}}}, Plain), Succeeded);
  EXPECT_EQ(Data[0], 2000);
  EXPECT_EQ(Rng.offset, 4);
}

TEST_F(Arguments, TheOffsetMayNotWrap) {
  Rng.offset = UINT64_MAX - 2;
  EXPECT_EQ(drawInto(Tensor), Succeeded);
  EXPECT_EQ(drawInto(Tensor),
            badValue("draw: the offset of rng is 18446744073709551615, but it "
                     "must stay below 2^64 when the call adds 2"));
}

TEST_F(Arguments, Devices) {
  Tensor.device = {kDLCUDAHost, 0};
  EXPECT_EQ(drawInto(Tensor), Succeeded);
  Tensor.device = {kDLROCM, 0};
  EXPECT_EQ(drawInto(Tensor),
            Outcome(OPKILN_ERROR_DEVICE,
                    "draw: 'out' has DLPack device type 10, but it must be on "
                    "the CPU or a CUDA device"));
  View Second = {&Data[1], OPKILN_FLOAT64, {}, {}, {kDLCUDA, 1}};
  EXPECT_EQ(
      call(Like(), {{Data.data(), OPKILN_FLOAT64}, Second}),
      Outcome(OPKILN_ERROR_DEVICE,
              "like: 'out' is on CUDA device 1, but 'data' is on the CPU"));
  EXPECT_EQ(call(Like(),
                 {{Data.data(), OPKILN_FLOAT64, {}, {}, {kDLCUDA, 0}}, Second})
                .second,
            "like: 'out' is on CUDA device 1, but 'data' is on CUDA device 0");
}

TEST_F(Arguments, TheRulesOfInferenceCheckACall) {
  EXPECT_EQ(call(Like(), {{Data.data(), OPKILN_FLOAT64, {2}},
                          {&Data[2], OPKILN_FLOAT64, {3}}}),
            badShape("like: axis 0 of 'out' has size 3, but axis 0 of 'data' "
                     "has size 2 and they must be equal"));
  EXPECT_EQ(
      call(Square(),
           {{Data.data(), OPKILN_FLOAT32}, {&Data[1], OPKILN_FLOAT32, {2}}}),
      badShape("square: the arguments do not determine the sizes of 'first'"));
}

} // namespace
} // namespace opkiln::test
