#include "dialect/Transforms/View.h"

#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {
namespace {

/// Truncates and saturates, as the spec language does; NaN gives 0.
Value emitFloatToInteger(Emitter &E, Value Number, Type To, bool IsUnsigned) {
  StringAttr Name =
      E.getStringAttr(IsUnsigned ? "llvm.fptoui.sat" : "llvm.fptosi.sat");
  return LLVM::CallIntrinsicOp::create(E, To, Name, Number).getResult(0);
}

Value emitConversion(Emitter &E, Value From, Type ToElement, bool IsUnsigned) {
  Type FromElement = getElementTypeOrSelf(From);
  Type To = shapedLike(From.getType(), ToElement);
  bool Widens =
      FromElement.getIntOrFloatBitWidth() < ToElement.getIntOrFloatBitWidth();
  if (FromElement == ToElement)
    return From;
  if (FromElement.isInteger() && ToElement.isInteger()) {
    if (Widens && !IsUnsigned)
      return arith::ExtSIOp::create(E, To, From);
    return E.resize(From, ToElement.getIntOrFloatBitWidth());
  }
  if (FromElement.isInteger() && IsUnsigned)
    return arith::UIToFPOp::create(E, To, From);
  if (FromElement.isInteger())
    return arith::SIToFPOp::create(E, To, From);
  if (ToElement.isInteger())
    return emitFloatToInteger(E, From, To, IsUnsigned);
  if (Widens)
    return arith::ExtFOp::create(E, To, From);
  return arith::TruncFOp::create(E, To, From);
}

Value emitIsNonzero(Emitter &E, Value Number) {
  if (getElementTypeOrSelf(Number).isInteger())
    return E.ne(Number, 0);
  return arith::CmpFOp::create(E, arith::CmpFPredicate::UNE, Number,
                               E.zero(Number.getType()));
}

} // namespace

Storage::Storage(Type Element, opkiln_dtype DType)
    : Element(Element), IsBool(DType == OPKILN_BOOL || Element.isInteger(1)),
      IsUnsigned(IsBool || DType == OPKILN_UINT8) {
  MLIRContext *Context = Element.getContext();
  if (IsBool)
    DType = OPKILN_BOOL;
  Logical =
      DType == OPKILN_DTYPE_UNKNOWN ? Element : getStoredType(Context, DType);
  InMemory = Logical.isF16() || Logical.isBF16() ? IntegerType::get(Context, 16)
                                                 : Logical;
}

Value Storage::decode(Emitter &E, Value Stored) const {
  Value Number = IsBool ? emitIsNonzero(E, Stored) : E.bitcast(Stored, Logical);
  return emitConversion(E, Number, Element, IsUnsigned);
}

Value Storage::encode(Emitter &E, Value Computed) const {
  Value Number = IsBool ? emitIsNonzero(E, Computed) : Computed;
  return E.bitcast(emitConversion(E, Number, Logical, IsUnsigned), InMemory);
}

Value View::field(int64_t Number) {
  auto Argument = cast<BlockArgument>(Tensor);
  return E.slot(getArgumentSlot(*Argument.getOwner(), Argument.getArgNumber()) +
                Number);
}

Value View::base() {
  if (Scratch)
    return Scratch;
  auto Slice = Tensor.getDefiningOp<SliceOp>();
  Value Address = Slice
                      ? E.add(E.slot(OPKILN_SLOT_WORKSPACE), Slice.getOffset())
                      : field(OPKILN_VIEW_DATA);
  return LLVM::IntToPtrOp::create(E, getPointerType(E, GPU ? GlobalSpace : 0),
                                  Address);
}

Value View::stride(unsigned Dimension) {
  if (isArgument())
    return field(OPKILN_VIEW_DIMENSIONS +
                 (OPKILN_VIEW_SLOTS_PER_DIMENSION * Dimension));
  auto Slice = Tensor.getDefiningOp<SliceOp>();
  return Slice ? E.product(Slice.getExtents().drop_front(Dimension + 1))
               : E.i64(1);
}

Value View::nest(unsigned Dimension) {
  if (!isArgument())
    return E.i64(0);
  return field(OPKILN_VIEW_DIMENSIONS +
               (OPKILN_VIEW_SLOTS_PER_DIMENSION * Dimension) + 1);
}

Value View::isDense(std::optional<unsigned> Along,
                    std::optional<unsigned> Multiple) {
  // Every bit of this is a reason to say no.
  Value Flaws = Along ? E.bitXor(stride(*Along), 1) : E.i64(0);
  for (unsigned D = 0; D < Tensor.getType().getRank(); ++D) {
    Flaws = E.bitOr(nest(D), Flaws);
    if (!Multiple || D == Along)
      continue;
    Flaws = E.bitOr(E.bitAnd(stride(D), *Multiple - 1), Flaws);
  }
  if (Multiple) {
    Value Mask = forEachStorage([&](const Storage &Stored) -> Values {
      return {E.i64((int64_t{*Multiple} * Stored.getBytes()) - 1)};
    })[0];
    Value Address = LLVM::PtrToIntOp::create(E, E.getI64Type(), base());
    Flaws = E.bitOr(E.bitAnd(Address, Mask), Flaws);
  }
  return E.eq(Flaws, 0);
}

Value View::denseOffset(ValueRange Indices, std::optional<unsigned> Along) {
  Value Shared = E.i64(0);
  Value PerLane;
  for (auto [D, Index] : llvm::enumerate(Indices)) {
    Value Stride = D == Along ? E.i64(1) : stride(D);
    auto Vector = dyn_cast<VectorType>(Index.getType());
    if (!Vector) {
      Shared = E.add(E.mul(Index, Stride), Shared);
      continue;
    }
    Value Term = E.mul(Index, E.splat(Stride, Vector.getNumElements()));
    PerLane = PerLane ? E.add(PerLane, Term) : Term;
  }
  if (!PerLane)
    return Shared;
  return E.add(
      PerLane,
      E.splat(Shared, cast<VectorType>(PerLane.getType()).getNumElements()));
}

Value View::offset(ValueRange Indices) {
  if (!isArgument() || Indices.empty())
    return denseOffset(Indices, std::nullopt);
  auto Plain = [&]() -> Values { return {denseOffset(Indices, std::nullopt)}; };
  auto Nested = [&]() -> Values {
    Value Sum = E.i64(0);
    for (auto [D, Index] : llvm::enumerate(Indices))
      Sum = E.add(emitDimensionOffset(E, Index, stride(D), nest(D)), Sum);
    return {Sum};
  };
  return E.ifElse(likely(E, isDense(std::nullopt)), Plain, Nested)[0];
}

Value View::isContiguous(ValueRange Extents) {
  Value Contiguous = isDense(Extents.size() - 1);
  for (auto [D, Extent] : llvm::enumerate(Extents.drop_back())) {
    Value Packed = E.eq(stride(D), E.product(Extents.drop_front(D + 1)));
    Contiguous = E.both(E.bitOr(Packed, E.lt(Extent, 2)), Contiguous);
  }
  return Contiguous;
}

View::Run View::findRun(ValueRange Indices, unsigned Along, int64_t Length) {
  Value Nest = nest(Along);
  auto Plain = [&]() -> Values { return {stride(Along), E.boolean(true)}; };
  auto InnermostAxis = [&]() -> Values {
    Value Size = E.slot(E.add(Nest, 1));
    Value Room = E.sub(Size, E.rem(Indices[Along], Size));
    return {E.slot(E.add(Nest, 2)),
            E.both(E.gt(Indices[Along], -1), E.gt(Room, Length - 1))};
  };
  Values Steps = E.ifElse(likely(E, E.eq(Nest, 0)), Plain, InnermostAxis);
  return {offset(Indices), Steps[0], Steps[1]};
}

Value View::load(Value Offset) {
  return forEachStorage([&](const Storage &Stored) -> Values {
    return {Stored.decode(E, LLVM::LoadOp::create(E, Stored.getType(),
                                                  address(Stored, Offset),
                                                  getAlignment(Stored)))};
  })[0];
}

void View::store(Value Element, Value Offset) {
  forEachStorage([&](const Storage &Stored) {
    Value Raw = Stored.encode(E, Element);
    LLVM::StoreOp::create(E, Raw, address(Stored, Offset),
                          getAlignment(Stored));
    return Values();
  });
}

Values View::branchOnDType(ArrayRef<opkiln_dtype> DTypes,
                           function_ref<Values(const Storage &)> Access) {
  auto Last = [&] {
    return Access(Storage(Tensor.getType().getElementType(), DTypes.back()));
  };
  if (DTypes.size() == 1)
    return Last();
  return E.ifElse(E.eq(dtype(), DTypes.back()), Last,
                  [&] { return branchOnDType(DTypes.drop_back(), Access); });
}

Values View::forEachStorage(function_ref<Values(const Storage &)> Access) {
  SmallVector<opkiln_dtype> DTypes = getMembers(Tensor.getType().getStorage());
  if (DTypes.empty())
    DTypes.push_back(OPKILN_DTYPE_UNKNOWN);
  return branchOnDType(DTypes, Access);
}

Value emitDimensionOffset(Emitter &E, Value Index, Value Stride, Value Nest) {
  Value Axes = E.select(E.eq(Nest, 0), E.i64(0), E.slot(Nest));
  auto AddAxis = [&](Value Axis, ValueRange State) -> Values {
    Value Entry = E.add(E.add(Nest, E.mul(Axis, 2)), 1);
    Value Size = E.slot(Entry);
    Value Step = E.mul(E.rem(State[0], Size), E.slot(E.add(Entry, 1)));
    return {E.div(State[0], Size), E.add(State[1], Step)};
  };
  return E.forLoop(E.i64(0), Axes, 1, {Index, E.mul(Index, Stride)},
                   AddAxis)[1];
}

} // namespace opkiln
