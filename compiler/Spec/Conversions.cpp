// Types as values, and the ways from one type to another.
#include "compiler/Spec/Builder.h"

using namespace mlir;

namespace opkiln::spec {

TypeValue Builder::getType(const Item &Given, const Twine &Role) {
  if (const auto *Type = std::get_if<TypeValue>(&Given))
    return *Type;
  fail(Role + " must be a type, but is " + describe(Given));
  return TypeValue::of(ScalarType::Int64);
}

ScalarType Builder::getValueType(const Item &Given, const Twine &Role) {
  TypeValue Type = getType(Given, Role);
  if (Type.Variable < 0 && Type.DTypes != getOwnDType(Type.Compute))
    fail(getDTypeName(getMembers(Type.DTypes).front()) +
         " is a dtype of tensors only; its values are " +
         getName(Type.Compute));
  return Type.Compute;
}

Item Builder::convert(const Item &Type, const Item &Given) {
  ScalarType To = getValueType(Type, "the target of a conversion");
  if (const auto *Number = std::get_if<Literal>(&Given);
      Number && To != ScalarType::Bool && (Number->isInteger() || isFloat(To)))
    return Scalar{To, materialize(*Number, To)};
  Scalar From = toScalar(Given, "what is converted");
  if (From.Type != To && (isOpaque(From.Type) || isOpaque(To)))
    return fail("elements of an \"any\" type can be moved but not converted");
  return Scalar{To, Ops.convert(From, To)};
}

Item Builder::buildRoundTo(StringRef Name, const Items &Arguments) {
  TypeValue Type = getType(Arguments[0], "the first argument of 'round_to'");
  Item Given = Arguments[1];
  if (const auto *Number = std::get_if<Literal>(&Given))
    Given = Literal{Number->toReal()};
  Value Exact = getOperands(Name, Given, isFloat, "a float")[0].IR;
  SmallVector<opkiln_dtype> DTypes = getMembers(Type.DTypes);
  if (!isFloat(Type.Compute) || !llvm::all_of(DTypes, opkiln::isFloat))
    fail("'round_to' rounds to float dtypes only");
  if (Diag.failed())
    return {};

  auto RoundTo = [&](opkiln_dtype DType) {
    Value Stored =
        Ops.resizeFloat(Exact, getStoredType(Ops.getContext(), DType));
    return Items{Scalar{Type.Compute,
                        Ops.resizeFloat(Stored, Ops.getIRType(Type.Compute))}};
  };
  auto RoundToOneOf = [&](auto &Self, ArrayRef<opkiln_dtype> Left) -> Items {
    if (Left.size() == 1)
      return RoundTo(Left.back());
    return choose(
        areEqual(Type, {Type.Compute, setOf(Left.back())}),
        [&] { return RoundTo(Left.back()); },
        [&] { return Self(Self, Left.drop_back()); }, /*MaySpeculate=*/false);
  };
  return RoundToOneOf(RoundToOneOf, DTypes).front();
}

Scalar Builder::wrap(const Scalar &Integer, const TypeValue &Type) {
  Value Whole = Ops.convert(Integer, ScalarType::Int64);
  Value Wrapped;
  for (opkiln_dtype DType : getMembers(Type.DTypes)) {
    ScalarType Sign =
        DType == OPKILN_UINT8 ? ScalarType::UInt64 : ScalarType::Int64;
    Scalar Spare{Sign, Ops.index(64 - (8 * int64_t{getByteSize(DType)}))};
    Value Raised = Ops.shift(BinaryOp::ShiftLeft, {Sign, Whole}, Spare);
    Value Stored = Ops.shift(BinaryOp::ShiftRight, {Sign, Raised}, Spare);
    Value IsChosen = areEqual(Type, {Type.Compute, setOf(DType)});
    Wrapped = Wrapped ? Ops.select(IsChosen, Stored, Wrapped) : Stored;
  }
  return {ScalarType::Int64, Wrapped};
}

Scalar Builder::narrow(const Scalar &Computed, const Tensor &Array) {
  if (!isFloat(Computed.Type))
    return wrap(Computed, Array.Type);
  if (!llvm::all_of(getMembers(Array.Type.DTypes), opkiln::isFloat))
    fail("'" + Array.Name +
         "' is computed in floats, so it cannot be a temp of integers");
  return toScalar(buildRoundTo("round_to", {Array.Type, Computed}), "a result");
}

Item Builder::buildBitcast(StringRef Name, const Items &Arguments) {
  ScalarType To = getValueType(Arguments[0], "the first argument of 'bitcast'");
  Item Given = Arguments[1];
  // Bits written as an integer have the width of the result.
  if (const auto *Number = std::get_if<Literal>(&Given);
      Number && Number->isInteger())
    Given = convert(TypeValue::of(getWidth(To) == 32 ? ScalarType::UInt32
                                                     : ScalarType::UInt64),
                    Given);
  Scalar From = getOperands(Name, Given, isNumber, "a number")[0];
  if (!isNumber(To) || getWidth(To) != getWidth(From.Type))
    fail("'bitcast' needs numbers of one width, but got " + getName(From.Type) +
         " and " + getName(To));
  if (Diag.failed())
    return {};
  if (isFloat(To) == isFloat(From.Type))
    return Scalar{To, From.IR};
  return Scalar{To, Ops.fold<arith::BitcastOp>(Ops.getIRType(To), From.IR)};
}

Item Builder::buildTypeof(StringRef /*Name*/, const Items &Arguments) {
  ScalarType Type = toScalar(Arguments[0], "the argument of 'typeof'").Type;
  return TypeValue::of(Type);
}

} // namespace opkiln::spec
