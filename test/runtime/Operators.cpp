#include "Operators.h"

#include "opkiln/dtypes.h"
#include "opkiln/unify.h"

#include <bit>
#include <cstring>

namespace opkiln::test {
namespace {

constexpr opkiln_dtype_set Floats = 1 << OPKILN_FLOAT16 | 1 << OPKILN_BFLOAT16 |
                                    1 << OPKILN_FLOAT32 | 1 << OPKILN_FLOAT64;
constexpr opkiln_dtype_set Indices = 1 << OPKILN_INT32 | 1 << OPKILN_INT64;
constexpr opkiln_dtype_set Any = (1 << OPKILN_NUM_DTYPES) - 2;
constexpr opkiln_value NoShape = {.shape = {OPKILN_UNKNOWN, nullptr}};

template <size_t T, size_t V, size_t D>
opkiln_operator signature(const char *Name, const opkiln_tensor (&Tensors)[T],
                          const opkiln_type_variable (&Variables)[V],
                          const opkiln_dimension (&Dimensions)[D],
                          const opkiln_param *Params = nullptr,
                          int32_t NumParams = 0) {
  return {.name = Name,
          .num_inputs = T - 1,
          .num_outputs = 1,
          .tensors = Tensors,
          .num_params = NumParams,
          .params = Params,
          .num_type_variables = V,
          .type_variables = Variables,
          .num_dimensions = D,
          .dimensions = Dimensions};
}

namespace take {
enum : uint8_t { Outer, N, Inner, Picks };
constexpr opkiln_dimension Dimensions[] = {
    {"outer", true}, {"n", false}, {"inner", true}, {"picks", true}};
constexpr opkiln_type_variable Variables[] = {{"T", Any}, {"I", Indices}};
constexpr int32_t A[] = {Outer, N, Inner};
constexpr int32_t Index[] = {Picks};
constexpr int32_t Out[] = {Outer, Picks, Inner};
constexpr opkiln_tensor Tensors[] = {
    {"a", "", 0, 3, A}, {"indices", "", 1, 1, Index}, {"out", "", 0, 3, Out}};
constexpr const char *Modes[] = {"raise", "wrap", "clip"};
constexpr opkiln_param Params[] = {
    {.name = "axis", .kind = OPKILN_PARAM_AXIS, .binds = N},
    {.name = "mode",
     .kind = OPKILN_PARAM_ENUM,
     .num_choices = 3,
     .choices = Modes}};
constexpr opkiln_subject Subjects[] = {
    {OPKILN_SUBJECT_ELEMENT, OPKILN_FORMAT_SIGNED, 1},
    {OPKILN_SUBJECT_DIMENSION, OPKILN_FORMAT_SIGNED, N}};
constexpr const char *Text[] = {"", ", but ", ""};

void rules(opkiln_unifier *Unifier) {
  opkiln_unify_dtype(Unifier, 0, 0);
  opkiln_unify_dtype(Unifier, 1, 1);
  opkiln_unify_dtype(Unifier, 2, 0);
  opkiln_unify_axis(Unifier, 0, 0, A, 3, 1);
  opkiln_unify_shape(Unifier, 0, A, 3);
  opkiln_unify_shape(Unifier, 1, Index, 1);
  opkiln_unify_shape(Unifier, 2, Out, 3);
}
} // namespace take

constexpr int32_t First[] = {0};
constexpr int32_t FirstAndSecond[] = {0, 1};

namespace sample {
constexpr opkiln_dimension Dimensions[] = {{"batch", true}, {"draws", true}};
constexpr opkiln_type_variable Variables[] = {{"P", Floats | Indices},
                                              {"T", Floats, OPKILN_FLOAT32}};
constexpr opkiln_tensor Tensors[] = {{"mu", "", 0, 1, First},
                                     {"sigma", "", 0, 1, First},
                                     {"out", "", 1, 2, FirstAndSecond}};
constexpr opkiln_param Params[] = {
    {.name = "shape",
     .kind = OPKILN_PARAM_SHAPE,
     .default_value = NoShape,
     .binds = 1,
     .tensor = -1},
    {.name = "dtype", .kind = OPKILN_PARAM_DTYPE, .binds = 1}};

// The worst order: defaults first, and the output before its sources.
void rules(opkiln_unifier *Unifier) {
  opkiln_default_dtype(Unifier, 1, OPKILN_FLOAT32);
  opkiln_default_group(Unifier, 1, nullptr, 0);
  opkiln_unify_shape(Unifier, 2, FirstAndSecond, 2);
  opkiln_unify_dtype(Unifier, 2, 1);
  for (int32_t Input : {0, 1}) {
    opkiln_unify_shape(Unifier, Input, First, 1);
    opkiln_unify_dtype(Unifier, Input, 0);
  }
  opkiln_unify_shape_param(Unifier, 0, 1);
  opkiln_unify_dtype_param(Unifier, 1, 1);
}
} // namespace sample

constexpr opkiln_dimension OneGroup[] = {{"size", true}};

namespace like {
constexpr opkiln_type_variable Variables[] = {{"T", Floats}};
constexpr opkiln_tensor Tensors[] = {{"data", "", 0, 1, First},
                                     {"out", "", 0, 1, First}};

void rules(opkiln_unifier *Unifier) {
  for (int32_t Tensor : {0, 1}) {
    opkiln_unify_shape(Unifier, Tensor, First, 1);
    opkiln_unify_dtype(Unifier, Tensor, 0);
  }
}
} // namespace like

namespace draw {
constexpr opkiln_type_variable Variables[] = {{"int64", 1 << OPKILN_INT64}};
constexpr opkiln_tensor Tensors[] = {{"out", "", 0, 1, First}};
constexpr opkiln_param Params[] = {
    {.name = "scale", .kind = OPKILN_PARAM_FLOAT, .required = true},
    {.name = "flag", .kind = OPKILN_PARAM_BOOL}};
constexpr opkiln_subject Subjects[] = {
    {OPKILN_SUBJECT_PARAM, OPKILN_FORMAT_FLOAT64, 0}};
constexpr const char *Text[] = {"", ", but the rule is scale >= 0"};

void rules(opkiln_unifier *Unifier) {
  opkiln_unify_dtype(Unifier, 0, 0);
  opkiln_unify_shape(Unifier, 0, First, 1);
}
} // namespace draw

namespace square {
constexpr opkiln_dimension Dimensions[] = {
    {"first", true}, {"second", true}, {"size", true}};
constexpr opkiln_type_variable Variables[] = {{"float32", 1 << OPKILN_FLOAT32}};
constexpr int32_t Twice[] = {2, 2};
constexpr opkiln_tensor Tensors[] = {{"x", "", 0, 2, Twice},
                                     {"out", "", 0, 2, FirstAndSecond}};

void rules(opkiln_unifier *Unifier) {
  opkiln_unify_dtype(Unifier, 0, 0);
  opkiln_unify_dtype(Unifier, 1, 0);
  opkiln_unify_shape(Unifier, 0, Twice, 2);
  opkiln_unify_shape(Unifier, 1, FirstAndSecond, 2);
}
} // namespace square

} // namespace

Take::Take()
    : Operator(signature("take", take::Tensors, take::Variables,
                         take::Dimensions, take::Params, 2),
               take::rules) {
  using namespace take;
  setChecks({{"index_in_range", OPKILN_ERROR_INDEX, 2, Subjects, Text}});
  Plan.kernels_can_fail = true;
  Prepare = [this](uint64_t *Slots) {
    Slots[TilesSlot] = extent(Slots, Picks);
  };
  RunTile = [this](Frame Slots, int, int64_t Pick) {
    int32_t Row = 0;
    std::memcpy(&Row, address(Slots, 1, {Pick}), sizeof Row);
    if (Row < 0 || Row >= extent(Slots, N))
      return recordFailure(
          Slots, 0, 1, Pick,
          {uint64_t(Pick), uint64_t(int64_t{Row}), uint64_t(extent(Slots, N))});
    auto DType = static_cast<opkiln_dtype>(view(Slots, 0)[OPKILN_VIEW_DTYPE]);
    for (int64_t O = 0; O < extent(Slots, Outer); ++O)
      for (int64_t I = 0; I < extent(Slots, Inner); ++I)
        std::memcpy(address(Slots, 2, {O, Pick, I}),
                    address(Slots, 0, {O, Row, I}),
                    opkiln_dtype_to_dlpack(DType).bits / 8);
  };
}

Sample::Sample()
    : Operator(signature("sample", sample::Tensors, sample::Variables,
                         sample::Dimensions, sample::Params, 2),
               sample::rules) {}

Like::Like()
    : Operator(signature("like", like::Tensors, like::Variables, OneGroup),
               like::rules) {}

Draw::Draw()
    : Operator(signature("draw", draw::Tensors, draw::Variables, OneGroup,
                         draw::Params, 2),
               draw::rules) {
  Descriptor.draw_sites = 2;
  Implementation.shardable = true;
  setChecks({{"scale_not_negative", OPKILN_ERROR_VALUE, 1, draw::Subjects,
              draw::Text}});
  Prepare = [this](uint64_t *Slots) {
    if (std::bit_cast<double>(param(Slots, 0)) < 0)
      recordFailure(Slots, 0, 0, 0, {param(Slots, 0)});
    Slots[TilesSlot] = extent(Slots, 0);
  };
  RunTile = [this](Frame Slots, int, int64_t I) {
    auto *OnDevice = std::bit_cast<opkiln_rng *>(Slots[OPKILN_SLOT_RNG]);
    uint64_t Offset = OnDevice ? OnDevice->offset : Slots[OPKILN_SLOT_OFFSET];
    uint64_t Value = 1000 * Offset + Slots[OPKILN_SLOT_SHARD_ORIGIN] +
                     offsetOf(Slots, Slots + OPKILN_SLOT_SHARD_STRIDE, I);
    std::memcpy(address(Slots, 0, {I}), &Value, sizeof Value);
  };
}

Square::Square()
    : Operator(signature("square", square::Tensors, square::Variables,
                         square::Dimensions),
               square::rules) {}

} // namespace opkiln::test
