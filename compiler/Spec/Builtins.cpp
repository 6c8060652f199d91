// The table of built-in functions, and those that compute on numbers.
#include "compiler/Spec/Builder.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

bool areLiterals(const Items &Arguments) {
  return llvm::all_of(Arguments, [](const Item &Given) {
    return std::holds_alternative<Literal>(Given);
  });
}

} // namespace

struct Builder::Builtin {
  StringLiteral Name;
  unsigned Arity;
  Item (Builder::*Build)(StringRef Name, const Items &Arguments);
  /// In place of `Build`, for any number of results.
  Items (Builder::*BuildAll)(StringRef Name, const Items &Arguments) = nullptr;
  /// `Arity` is only the least number of arguments.
  bool TakesMore = false;
};

ArrayRef<Builder::Builtin> Builder::getBuiltins() {
  static constexpr auto Table = std::to_array<Builtin>({
      {"abs", 1, &Builder::buildAbs},
      {"atomic_add", 2, nullptr, &Builder::buildAtomic, true},
      {"atomic_max", 2, nullptr, &Builder::buildAtomic, true},
      {"atomic_min", 2, nullptr, &Builder::buildAtomic, true},
      {"axis_size", 2, &Builder::buildAxisSize},
      {"bitcast", 2, &Builder::buildBitcast},
      {"draw", 1, &Builder::buildDraw},
      {"draw_at", 3, nullptr, &Builder::buildDrawAt},
      {"draw_from", 3, nullptr, &Builder::buildDrawFrom},
      {"extent", 2, &Builder::buildExtent},
      {"floor", 1, &Builder::buildFloatFunction},
      {"fma", 3, &Builder::buildFloatFunction},
      {"given", 1, &Builder::buildGiven},
      {"leading_zeros", 1, &Builder::buildBitFunction},
      {"max", 2, &Builder::buildMinMax},
      {"min", 2, &Builder::buildMinMax},
      {"mul_high", 2, &Builder::buildBitFunction},
      {"new_stream", 0, &Builder::buildNewStream},
      {"on_gpu", 0, &Builder::buildOnGPU},
      {"prefetch", 2, nullptr, &Builder::buildPrefetch, true},
      {"rank_digits", 3, nullptr, &Builder::buildRank},
      {"rarely", 1, &Builder::buildRarely},
      {"reduce", 2, &Builder::buildReduce, nullptr, true},
      {"round_to", 2, &Builder::buildRoundTo},
      {"scan", 2, &Builder::buildScan},
      {"shape", 1, &Builder::buildShape},
      {"sharers", 1, &Builder::buildSharers},
      {"span", 3, nullptr, &Builder::buildTileSpan},
      {"sqrt", 1, &Builder::buildFloatFunction},
      {"tile_count", 2, &Builder::buildTileCount},
      {"tile_span", 1, nullptr, &Builder::buildTileSpan},
      {"typeof", 1, &Builder::buildTypeof},
  });
  return Table;
}

SmallVector<StringRef> Builder::getBuiltinNames() {
  SmallVector<StringRef> Names = {"once"};
  for (const Builtin &Entry : getBuiltins())
    Names.push_back(Entry.Name);
  return Names;
}

SmallVector<StringRef> getBuiltinNames() { return Builder::getBuiltinNames(); }

Items Builder::callBuiltin(StringRef Name, const Items &Arguments) {
  const Builtin &Entry = *llvm::find_if(
      getBuiltins(), [&](const Builtin &Known) { return Known.Name == Name; });
  if (Arguments.size() < Entry.Arity ||
      (Arguments.size() > Entry.Arity && !Entry.TakesMore))
    return {fail("'" + Name + "' takes " +
                 (Entry.TakesMore ? "at least " : "") +
                 countOf(Entry.Arity, "argument") + ", but got " +
                 Twine(Arguments.size()))};
  if (Entry.BuildAll)
    return (this->*Entry.BuildAll)(Name, Arguments);
  return {(this->*Entry.Build)(Name, Arguments)};
}

SmallVector<Scalar, 3> Builder::getOperands(StringRef Name,
                                            ArrayRef<Item> Arguments,
                                            bool (*Accepts)(ScalarType),
                                            StringRef Accepted) {
  SmallVector<Scalar, 3> Operands =
      unify(Arguments, "the arguments of '" + Name + "'");
  if (!Accepts(Operands[0].Type))
    fail("'" + Name + "' takes " + Accepted + ", but got " +
         describe(Operands[0]));
  return Operands;
}

Item Builder::buildFloatFunction(StringRef Name, const Items &Arguments) {
  if (areLiterals(Arguments)) {
    auto Real = [&](size_t I) {
      return std::get_if<Literal>(&Arguments[I])->toReal();
    };
    if (Name == "fma")
      return Literal{std::fma(Real(0), Real(1), Real(2))};
    return Literal{Name == "sqrt" ? std::sqrt(Real(0)) : std::floor(Real(0))};
  }
  SmallVector<Scalar, 3> X = getOperands(Name, Arguments, isFloat, "floats");
  if (Diag.failed())
    return {};
  if (Name == "fma")
    return Scalar{X[0].Type, Ops.fold<math::FmaOp>(X[0].IR, X[1].IR, X[2].IR)};
  return Scalar{X[0].Type, Name == "sqrt" ? Ops.fold<math::SqrtOp>(X[0].IR)
                                          : Ops.fold<math::FloorOp>(X[0].IR)};
}

Item Builder::buildAxisSize(StringRef /*Name*/, const Items &Arguments) {
  Origin From =
      toScalar(Arguments[0], "the first argument of 'axis_size'").From;
  Value Axis = coerce(Arguments[1], ScalarType::Int64, "an axis");
  bool IsGroup = From.Kind == OPKILN_SUBJECT_DIMENSION &&
                 Result.Dimensions[From.Index].IsGroup;
  Value Found;
  for (auto [Number, Known] : llvm::enumerate(Result.Dimensions))
    if (IsGroup && Known.isAxisOf(From.Index))
      Found = Ops.select(
          Ops.apply(BinaryOp::Equal, ScalarType::Int64, Axis,
                    Ops.index(Known.Terms[0].axis)),
          Operator.getBody()->getArgument(Result.Params.size() + Number),
          Found ? Found : Ops.index(1));
  if (!Found)
    return fail("'axis_size' takes a group whose rank is in a shape rule, as "
                "in T[rank(group)]");
  return Scalar{ScalarType::Int64, Found};
}

Item Builder::buildAbs(StringRef Name, const Items &Arguments) {
  if (const auto *Number = std::get_if<Literal>(Arguments.data())) {
    if (!Number->isInteger())
      return Literal{std::fabs(Number->toReal())};
    return Literal{std::max(Number->getInteger(), -Number->getInteger())};
  }
  Scalar X = getOperands(Name, Arguments, isNumber, "a number")[0];
  if (isFloat(X.Type))
    return Scalar{X.Type, Ops.fold<math::AbsFOp>(X.IR)};
  if (!isSigned(X.Type))
    return X;
  Value IsNegative =
      Ops.apply(BinaryOp::Less, X.Type, X.IR, Ops.integer(X.IR.getType(), 0));
  return Scalar{X.Type, Ops.select(IsNegative, Ops.negate(X.Type, X.IR), X.IR)};
}

Item Builder::buildMinMax(StringRef Name, const Items &Arguments) {
  BinaryOp Prefers = Name == "min" ? BinaryOp::Less : BinaryOp::Greater;
  if (areLiterals(Arguments))
    return Arguments[compare(Prefers, *std::get_if<Literal>(&Arguments[1]),
                             *std::get_if<Literal>(Arguments.data()))];
  SmallVector<Scalar, 3> X = getOperands(Name, Arguments, isNumber, "numbers");
  Value Picked = Ops.select(Ops.apply(Prefers, X[0].Type, X[1].IR, X[0].IR),
                            X[1].IR, X[0].IR);
  if (Prefers == BinaryOp::Less && X[0].Type == ScalarType::Int64)
    for (const Scalar &Operand : X)
      if (std::optional<int64_t> Ceiling = getCeiling(Operand.IR))
        Ceilings[Picked] =
            std::min(*Ceiling, getCeiling(Picked).value_or(*Ceiling));
  return Scalar{X[0].Type, Picked};
}

Item Builder::buildBitFunction(StringRef Name, const Items &Arguments) {
  SmallVector<Scalar, 3> X =
      getOperands(Name, Arguments, isUnsigned, "unsigned integers");
  if (Diag.failed())
    return {};
  if (Name == "leading_zeros")
    return Scalar{X[0].Type, Ops.fold<math::CountLeadingZerosOp>(X[0].IR)};
  return Scalar{X[0].Type,
                arith::MulUIExtendedOp::create(Ops, Ops.loc(), X[0].IR, X[1].IR)
                    .getHigh()};
}

Item Builder::buildRarely(StringRef /*Name*/, const Items &Arguments) {
  Value Condition =
      coerce(Arguments[0], ScalarType::Bool, "the argument of 'rarely'");
  return Scalar{ScalarType::Bool, Ops.fold<RarelyOp>(Condition)};
}

Item Builder::buildExtent(StringRef /*Name*/, const Items &Arguments) {
  Tensor *Array = getTensor(Arguments[0], "the first argument of 'extent'");
  std::optional<int64_t> Dimension =
      getConstant(coerce(Arguments[1], ScalarType::Int64, "a dimension"));
  if (!Array)
    return {};
  if (!Dimension)
    return fail("the dimension must be known at compile time");
  if (static_cast<uint64_t>(*Dimension) >= Array->Extents.size())
    return fail("'" + Array->Name + "' has " +
                countOf(Array->Extents.size(), "dimension") +
                ", so none is number " + Twine(*Dimension));
  return Array->Extents[*Dimension];
}

} // namespace opkiln::spec
