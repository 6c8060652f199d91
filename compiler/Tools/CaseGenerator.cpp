#include "compiler/Tools/CaseGenerator.h"

#include "compiler/Spec/ShapeParams.h"
#include "llvm/ADT/Sequence.h"

#include <array>
#include <cmath>
#include <limits>

using namespace llvm;

namespace opkiln {
namespace {

/// Enough for several of the largest tiles, and so for several threads.
constexpr int64_t MostElementsIfLarge = 140000;
constexpr int MostTries = 10000;
constexpr std::array<int64_t, 10> ShortSizes = {1, 1, 2, 2, 3, 3, 4, 5, 6, 7};
/// Vectors, warps, blocks and tiles all come in powers of two.
constexpr std::array<int64_t, 13> Boundaries = {
    8, 16, 16, 32, 32, 64, 64, 128, 256, 512, 1024, 2048, 4096};
constexpr std::array<int64_t, 5> LargeBoundaries = {8192, 16384, 32768, 65536,
                                                    131072};

constexpr std::array<int64_t, 12> Integers = {-100, -3, -1, 0,  0,   1,
                                              2,    3,  7,  10, 100, 1000003};
constexpr std::array<double, 12> Reals = {-2.5, -1, 0, 0.01, 0.1, 0.3,
                                          0.5,  1,  2, 2.5,  10,  100};
constexpr std::array<int64_t, 6> ExtremeIntegers = {
    INT64_MIN, INT32_MIN, INT32_MAX, UINT32_MAX, int64_t{1} << 40, INT64_MAX};
constexpr std::array<double, 8> ExtremeReals = {
    std::numeric_limits<double>::quiet_NaN(),
    std::numeric_limits<double>::infinity(),
    -std::numeric_limits<double>::infinity(),
    -0.0,
    1e-42,
    1e-7,
    6e4,
    -1e30};

/// What the elements of one input look like.
enum class Style : uint8_t {
  Example,
  Index,
  Fraction,
  Positive,
  Signed,
  Extreme
};
constexpr std::array<Style, 8> Styles = {
    Style::Example,  Style::Index,    Style::Index,  Style::Fraction,
    Style::Positive, Style::Positive, Style::Signed, Style::Extreme};

std::vector<int64_t> joinSizes(ArrayRef<int32_t> Rule,
                               ArrayRef<std::vector<int64_t>> Dimensions) {
  std::vector<int64_t> Sizes;
  for (int32_t Index : Rule)
    append_range(Sizes, Dimensions[Index]);
  return Sizes;
}

/// Fills in the sums. False if one of them is no size.
bool addUp(ArrayRef<Dimension> Declared,
           MutableArrayRef<std::vector<int64_t>> Dimensions) {
  for (auto [Sum, Sizes] : zip_equal(Declared, Dimensions)) {
    if (!Sum.IsSum)
      continue;
    Sizes = {Sum.Constant};
    for (auto [Factor, Index, Axis] : Sum.Terms) {
      int64_t Rank = std::ssize(Dimensions[Index]);
      if (Axis == OPKILN_TERM_RANK)
        Sizes[0] += Factor * Rank;
      else
        Sizes[0] += Factor * (Axis < Rank ? Dimensions[Index][Axis] : 1);
    }
    if (Sizes[0] < 0)
      return false;
  }
  return true;
}

} // namespace

Expected<std::vector<CaseGenerator::Shape>> CaseGenerator::chooseDimensions() {
  // The interpreter sets the pace, so large calls are rare.
  bool IsLarge = oneIn(32);
  for (int Try = 0; Try < MostTries; ++Try) {
    // Sums may rule out every small call.
    IsLarge |= Try == MostTries / 2;
    std::vector<Shape> Dimensions(Operator.Dimensions.size());
    std::vector<int64_t *> Axes;
    for (auto [Declared, Sizes] : zip_equal(Operator.Dimensions, Dimensions)) {
      Sizes.resize(Declared.IsGroup ? pick(std::array{0, 0, 1, 1, 1, 2, 2, 3})
                                    : 1);
      if (Declared.IsRow)
        Sizes.clear();
      if (!Declared.IsSum)
        append_range(Axes, make_pointer_range(Sizes));
    }
    // Many axes leave room only for sizes of 1, and a long one for few others.
    bool IsLong = IsLarge || oneIn(2);
    for (int64_t *Axis : Axes)
      *Axis = below(Axes.size()) < (IsLong ? 2 : 4) ? pick(ShortSizes) : 1;
    if (!Axes.empty() && IsLong)
      *pick(Axes) =
          (IsLarge ? pick(LargeBoundaries) : pick(Boundaries)) + below(3) - 1;
    if (!Axes.empty() && oneIn(10))
      *pick(Axes) = 0;

    for (const Param &P : Operator.Params)
      if (P.keepsAxis())
        Dimensions[P.Binds] = Shape(below(2), 1);

    auto IsSmall = [&](const TensorDecl &Tensor) {
      Shape Sizes = joinSizes(Tensor.Dimensions, Dimensions);
      std::ranges::replace(Sizes, 0, 1);
      return Sizes.size() <= OPKILN_MAX_RANK &&
             product_of(Sizes, 1.0) <=
                 (IsLarge ? MostElementsIfLarge : MostElements);
    };
    if (addUp(Operator.Dimensions, Dimensions) &&
        all_of(Operator.Tensors, IsSmall))
      return Dimensions;
  }
  return createStringError(
      "found no sizes that meet the shape rules with at most " +
      Twine(MostElementsIfLarge) +
      " elements a tensor; use --cases 0 to run the examples alone");
}

Expected<HostTensor> CaseGenerator::chooseLayout(opkiln_dtype DType,
                                                 const Shape &Sizes,
                                                 bool IsInput) {
  bool IsPlain = oneIn(2);
  auto Sometimes = [&](int64_t Odds) { return !IsPlain && oneIn(Odds); };
  auto InnermostFirst = to_vector(reverse(seq(Sizes.size())));
  if (Sometimes(2))
    llvm::shuffle(InnermostFirst.begin(), InnermostFirst.end(), Bits);
  Shape Strides(Sizes.size());
  int64_t Step = 1;
  for (size_t Axis : InnermostFirst) {
    if (IsInput && Sometimes(6))
      continue;
    Step += Sometimes(3);
    Strides[Axis] = Sometimes(5) ? -Step : Step;
    Step *= std::max<int64_t>(Sizes[Axis], 1);
  }
  return HostTensor::create(DType, Sizes, Strides, oneIn(3) ? 1 + below(3) : 0);
}

CaseGenerator::Shape CaseGenerator::shrink(Shape Sizes) {
  if (oneIn(2))
    Sizes.erase(Sizes.begin(), Sizes.begin() + below(std::ssize(Sizes) + 1));
  for (int64_t &Size : Sizes)
    if (oneIn(3))
      Size = 1;
  return Sizes;
}

Error CaseGenerator::chooseStandIns(Call &Case) {
  for (auto [Index, Declared, Tensor] :
       enumerate(Operator.Tensors, Case.Tensors)) {
    if (Declared.isOptional() &&
        (std::cmp_equal(Declared.Partner, Index)
             ? oneIn(2)
             : Case.Tensors[Declared.Partner].isAbsent()))
      Tensor = HostTensor();
    if (Declared.isOnRequest()) {
      ParamValue &Wanted = Case.Params[Declared.Partner];
      if (!std::holds_alternative<int64_t>(Wanted))
        Wanted = below(2);
      if (!std::get<int64_t>(Wanted))
        Tensor = HostTensor();
    }
    if (Declared.Role == OPKILN_TENSOR_OR_COUNT &&
        Tensor.getDType() == OPKILN_INT64 && Tensor.getShape().size() == 1)
      Tensor = HostTensor::createCount(Tensor.getShape()[0]);
    // Only in a tensor form is its dtype its own.
    if (Declared.Role == OPKILN_TENSOR_OR_SCALAR && Declared.Broadcasts &&
        oneIn(3))
      if (Error E = HostTensor::create(
                        static_cast<opkiln_dtype>(Declared.Partner), {})
                        .moveInto(Tensor))
        return E;
    if (Declared.Role == OPKILN_TENSOR_IN_PLACE)
      Case.IsInPlace = !oneIn(3);
  }
  return Error::success();
}

void CaseGenerator::chooseShard(Call &Case) {
  for (int64_t Size : Case.Tensors[Operator.NumInputs].getShape()) {
    bool IsCut = oneIn(2);
    Case.Origin.push_back(IsCut ? below(9) : 0);
    Case.WholeShape.push_back(Case.Origin.back() + Size +
                              (IsCut ? below(4) : 0));
  }
}

Expected<Call> CaseGenerator::generate() {
  std::vector<opkiln_dtype> DTypes;
  for (const TypeVariable &Variable : Operator.TypeVariables) {
    SmallVector<opkiln_dtype> Allowed = getMembers(Variable.Allowed);
    DTypes.push_back(PrefersWideFloats && isFloat(Allowed.back())
                         ? Allowed.back()
                         : pick(Allowed));
  }
  std::vector<Shape> Dimensions;
  if (Error E = chooseDimensions().moveInto(Dimensions))
    return E;
  // By chance alone, few calls could take a count.
  for (const TensorDecl &Input : Operator.getInputs())
    if (Input.Role == OPKILN_TENSOR_OR_COUNT &&
        joinSizes(Input.Dimensions, Dimensions).size() == 1 && oneIn(2))
      DTypes[Input.TypeVariable] = OPKILN_INT64;

  Call Case;
  for (auto [Index, Tensor] : enumerate(Operator.Tensors)) {
    Shape Sizes = joinSizes(Tensor.Dimensions, Dimensions);
    if (Error E = chooseLayout(DTypes[Tensor.TypeVariable],
                               Tensor.Broadcasts ? shrink(Sizes) : Sizes,
                               Index < Operator.NumInputs)
                      .moveInto(Case.Tensors.emplace_back()))
      return E;
  }

  for (const Param &P : Operator.Params) {
    ParamValue &Value = Case.Params.emplace_back();
    if (P.Kind == OPKILN_PARAM_DTYPE)
      Value = int64_t{DTypes[P.Binds]};
    if (P.Kind == OPKILN_PARAM_SHAPE)
      Value = joinSizes(getGivenDimensions(Operator, P), Dimensions);
    if (P.keepsAxis())
      Value = int64_t{!Dimensions[P.Binds].empty()};
    if (P.givesSize())
      Value = Dimensions[P.Binds][0];
    if (P.Kind == OPKILN_PARAM_AXIS) {
      ArrayRef<int32_t> Rule = Operator.Tensors[P.Tensor].Dimensions;
      auto Before = Rule.take_until([&](int32_t D) { return D == P.Binds; });
      int64_t Axis = joinSizes(Before, Dimensions).size();
      int64_t Rank = joinSizes(Rule, Dimensions).size();
      Value = oneIn(2) ? Axis : Axis - Rank;
    }
  }
  if (Error E = chooseStandIns(Case))
    return E;
  if (Operator.Shardable && Operator.DrawSites && oneIn(3))
    chooseShard(Case);
  Case.Rng = {Bits(), oneIn(2) ? Bits() / 2 : 0};
  redraw(Case);
  return Case;
}

ParamValue CaseGenerator::chooseScalar(size_t Index) {
  const Param &P = Operator.Params[Index];
  if (P.Kind == OPKILN_PARAM_BOOL || P.Kind == OPKILN_PARAM_ENUM)
    return below(P.Choices.empty() ? 2 : P.Choices.size());
  if (!P.isRequired() && oneIn(4))
    return P.Default;
  if (!Examples.empty() && oneIn(5))
    return Examples[below(Examples.size())].Params[Index];
  // An extreme integer might be a count, and so take for ever.
  if (P.Kind == OPKILN_PARAM_INT)
    return pick(Integers);
  return oneIn(16) ? pick(ExtremeReals) : pick(Reals);
}

void CaseGenerator::fill(size_t Index, Call &Case, const Call *Lender) {
  HostTensor &Tensor = Case.Tensors[Index];
  // An index below the size of some axis is often in range.
  std::vector<int64_t> Bounds = {1, 2};
  for (const HostTensor &Other : Case.Tensors)
    append_range(Bounds, Other.getShape());
  int64_t Bound = std::max<int64_t>(pick(Bounds), 1);
  const HostTensor *Lent =
      Examples.empty() ? nullptr
                       : &Examples[below(Examples.size())].Tensors[Index];

  bool IsFloat = isFloat(Tensor.getDType());
  auto Draw = [&, Look = pick(Styles)]() -> Scalar {
    double Fraction = std::ldexp((Bits() >> 11) + 1, -53);
    if (Look == Style::Example && Lent && Lent->getCount() > 0)
      return Lent->load(below(Lent->getCount()));
    if (Look == Style::Fraction && IsFloat)
      return Fraction;
    if (Look == Style::Positive)
      return IsFloat ? Scalar(0.1 * std::pow(100, Fraction)) : 1 + below(9);
    if (Look == Style::Signed)
      return IsFloat ? Scalar((2 * Fraction - 1) * Bound)
                     : below(2 * Bound) - Bound;
    if (Look == Style::Extreme && oneIn(4))
      return IsFloat ? Scalar(pick(ExtremeReals)) : pick(ExtremeIntegers);
    return below(Bound);
  };
  const HostTensor *Repeated = Lender ? &Lender->Tensors[Index] : nullptr;
  for (int64_t Element = 0; Element < Tensor.getCount(); ++Element) {
    Scalar Value = Repeated && Repeated->getCount() > 0
                       ? Repeated->load(Element % Repeated->getCount())
                       : Draw();
    Tensor.store(Element, fitsIn(Value, Tensor.getDType()) ? Value : below(2));
  }
}

void CaseGenerator::redraw(Call &Case) {
  // Arguments may constrain each other, and an example's go together.
  const Call *Lender = !Examples.empty() && oneIn(6)
                           ? &Examples[below(Examples.size())]
                           : nullptr;
  auto AsksForOutput = [&](size_t Index) {
    return any_of(Operator.Tensors, [&](const TensorDecl &Output) {
      return Output.isOnRequest() && std::cmp_equal(Output.Partner, Index);
    });
  };
  for (auto [Index, P] : enumerate(Operator.Params))
    if (P.Binds < 0 && !AsksForOutput(Index))
      Case.Params[Index] = Lender ? Lender->Params[Index] : chooseScalar(Index);
  for (auto [Index, Declared, Tensor] :
       enumerate(Operator.Tensors, Case.Tensors)) {
    if (Index < Operator.NumInputs ||
        Declared.Role == OPKILN_TENSOR_ACCUMULATED)
      fill(Index, Case, Lender);
    if (Declared.Role != OPKILN_TENSOR_IN_PLACE || !Case.IsInPlace)
      continue;
    for (int64_t Element = 0; Element < Tensor.getCount(); ++Element)
      Tensor.store(Element, Case.Tensors[Declared.Partner].load(Element));
  }
}

} // namespace opkiln
