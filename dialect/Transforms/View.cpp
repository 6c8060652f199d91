#include "dialect/Transforms/View.h"

#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/SharedFunctions.h"

using namespace mlir;

namespace opkiln {
namespace {

/// Truncates and saturates, as the spec language does; NaN gives 0.
Value emitFloatToInteger(Emitter &E, Value Number, Type To, bool IsUnsigned) {
  // LLVM's saturating conversions go lane by lane on x86.
  unsigned Bits = getElementTypeOrSelf(To).getIntOrFloatBitWidth();
  auto Largest = static_cast<int64_t>(llvm::maxUIntN(Bits - !IsUnsigned));
  int64_t Least = IsUnsigned ? 0 : -Largest - 1;
  auto Is = [&](arith::CmpFPredicate Predicate, double Bound) {
    return arith::CmpFOp::create(E, Predicate, Number,
                                 E.real(Number.getType(), Bound));
  };
  using enum arith::CmpFPredicate;
  Value Whole = IsUnsigned ? Value(arith::FPToUIOp::create(E, To, Number))
                           : Value(arith::FPToSIOp::create(E, To, Number));
  Whole = E.select(Is(OGE, static_cast<double>(Least)), Whole, Least);
  Whole = E.select(Is(OLT, std::ldexp(1, static_cast<int>(Bits - !IsUnsigned))),
                   Whole, Largest);
  return E.select(Is(ORD, 0), Whole, 0);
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

View::View(Emitter &E, Value Tensor, Value Scratch, bool GPU)
    : E(E), Shape(cast<TensorType>(Tensor.getType())),
      Slice(Tensor.getDefiningOp<SliceOp>()), Scratch(Scratch), GPU(GPU) {
  if (auto Argument = dyn_cast<BlockArgument>(Tensor))
    FirstSlot =
        E.i64(getArgumentSlot(*Argument.getOwner(), Argument.getArgNumber()));
}

void View::assumeFactsOf(Operation *Access) {
  KnownDense = Access->hasAttr(KnownDenseAttr);
  if (auto Known = Access->getAttrOfType<IntegerAttr>(KnownDTypeAttr))
    Shape =
        TensorType::get(E.getContext(), Shape.getElementType(), Shape.getRank(),
                        setOf(static_cast<opkiln_dtype>(Known.getInt())));
}

Value View::field(int64_t Number) { return E.slot(E.add(FirstSlot, Number)); }

Value View::base() {
  if (Scratch)
    return Scratch;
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
  for (unsigned D = 0; D < Shape.getRank(); ++D) {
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
  auto Nested = [&] {
    return outOfLine("offset", Indices, [&](View &Any, ValueRange Own) {
      Value Sum = E.i64(0);
      for (auto [D, Index] : llvm::enumerate(Own))
        Sum = E.add(emitDimensionOffset(E, Index, Any.stride(D), Any.nest(D)),
                    Sum);
      return Values{Sum};
    });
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
  auto Plain = [&]() -> Values {
    return {stride(Along), E.i64(Length), E.i64(Length), E.i64(0),
            E.boolean(false)};
  };
  auto InnermostAxes = [&]() -> Values {
    Value Size = E.slot(E.add(Nest, 1)), Step = E.slot(E.add(Nest, 2));
    Value Room = E.sub(Size, E.rem(Indices[Along], Size));
    Value Jump = E.sub(E.slot(E.add(Nest, 4)), E.mul(E.sub(Size, 1), Step));
    // Idle lanes may start before the first element, which has no row.
    Value IsInside = E.gt(Indices[Along], -1);
    return {Step, E.select(IsInside, Room, 1), E.select(IsInside, Size, 1),
            Jump, E.both(IsInside, E.eq(E.slot(Nest), 2))};
  };
  Values Found = E.ifElse(likely(E, E.eq(Nest, 0)), Plain, InnermostAxes);
  return {.First = offset(Indices),
          .Step = Found[0],
          .IsEven = E.gt(Found[1], Length - 1),
          .Room = Found[1],
          .RowSize = Found[2],
          .Jump = Found[3],
          .Jumps = Found[4]};
}

Value View::load(const Storage &Stored, Value Offset) {
  return Stored.decode(E, LLVM::LoadOp::create(E, Stored.getType(),
                                               address(Stored, Offset),
                                               getAlignment(Stored)));
}

void View::store(const Storage &Stored, Value Element, Value Offset) {
  Value Raw = Stored.encode(E, Element);
  LLVM::StoreOp::create(E, Raw, address(Stored, Offset), getAlignment(Stored));
}

Value View::load(Value Offset) {
  return forEachStorage([&](const Storage &Stored) -> Values {
    return {load(Stored, Offset)};
  })[0];
}

void View::store(Value Element, Value Offset) {
  forEachStorage([&](const Storage &Stored) {
    store(Stored, Element, Offset);
    return Values();
  });
}

Value View::loadAt(ValueRange Indices) {
  auto Plain = [&](const Storage &Stored) -> Values {
    return {load(Stored, denseOffset(Indices, std::nullopt))};
  };
  return forInlineStorage(Inline::Usual, hasStrides(), Plain, [&] {
    return outOfLine("load", Indices, [](View &Any, ValueRange Own) {
      return Values{Any.load(Any.offset(Own))};
    });
  })[0];
}

void View::storeAt(Value Element, ValueRange Indices) {
  auto Plain = [&](const Storage &Stored) {
    store(Stored, Element, denseOffset(Indices, std::nullopt));
    return Values();
  };
  forInlineStorage(Inline::Usual, hasStrides(), Plain, [&] {
    Values Operands = Indices;
    Operands.push_back(Element);
    return outOfLine("store", Operands, [](View &Any, ValueRange Own) {
      Any.store(Own.back(), Any.offset(Own.drop_back()));
      return Values();
    });
  });
}

SmallVector<opkiln_dtype> View::getDTypes() const {
  if (!Shape.getStorage())
    return {OPKILN_DTYPE_UNKNOWN};
  return getMembers(Shape.getStorage());
}

/// Without `Otherwise`, the dtype is one of `Cases`.
Values View::branchOnDType(Value DType, ArrayRef<opkiln_dtype> Cases,
                           StorageAccess Access, Emitter::Body Otherwise) {
  if (Cases.empty())
    return Otherwise();
  auto Last = [&] {
    return Access(Storage(Shape.getElementType(), Cases.back()));
  };
  if (Cases.size() == 1 && !Otherwise)
    return Last();
  Value IsLast = E.eq(DType, Cases.back());
  return E.ifElse(Cases.size() == 1 ? likely(E, IsLast) : IsLast, Last, [&] {
    return branchOnDType(DType, Cases.drop_back(), Access, Otherwise);
  });
}

Values View::forEachStorage(StorageAccess Access) {
  SmallVector<opkiln_dtype> DTypes = getDTypes();
  return branchOnDType(DTypes.size() > 1 ? dtype() : Value(), DTypes, Access,
                       nullptr);
}

Values View::forInlineStorage(Inline Chosen, Value Applies,
                              StorageAccess Access, Emitter::Body Otherwise) {
  constexpr size_t Few = 3;
  SmallVector<opkiln_dtype> DTypes = getDTypes();
  bool TakesAll = Chosen == Inline::All ||
                  DTypes.size() <= (Chosen == Inline::Usual ? Few : 1);
  auto Each = [&] { return forEachStorage(Access); };
  if (TakesAll && matchPattern(Applies, m_One()))
    return Each();
  if (TakesAll)
    return E.ifElse(likely(E, Applies), Each, Otherwise);
  llvm::erase_if(DTypes, [](opkiln_dtype D) { return getByteSize(D) < 4; });
  return branchOnDType(E.select(Applies, dtype(), OPKILN_DTYPE_UNKNOWN), DTypes,
                       Access, Otherwise);
}

Values View::outOfLine(const Twine &Name, ValueRange Operands,
                       function_ref<Values(View &, ValueRange)> Body) {
  if (!isArgument())
    return Body(*this, Operands);
  Values Arguments = {FrameOp::create(E, getPointerType(E)), FirstSlot};
  llvm::append_range(Arguments, Operands);
  return callShared(E, Name, Shape, Arguments, [&](ValueRange Own) {
    View Any = *this;
    Any.FirstSlot = Own[1];
    return Body(Any, Own.drop_front(2));
  });
}

Value emitDimensionOffset(Emitter &E, Value Index, Value Stride, Value Nest) {
  Value IsPlain = E.eq(Nest, 0);
  Value Inner = E.select(IsPlain, E.i64(0), E.sub(E.slot(Nest), 1));
  auto GetField = [&](Value Axis, int64_t Field) {
    return E.slot(E.add(E.add(Nest, E.mul(Axis, 2)), Field));
  };
  auto AddAxis = [&](Value Axis, ValueRange State) -> Values {
    Value Size = GetField(Axis, 1);
    Value Step = E.mul(E.rem(State[0], Size), GetField(Axis, 2));
    return {E.div(State[0], Size), E.add(State[1], Step)};
  };
  Values Left = E.forLoop(E.i64(0), Inner, 1, {Index, E.i64(0)}, AddAxis);
  // What is left is the index on the outermost axis, which needs no division.
  return E.add(Left[1],
               E.mul(Left[0], E.select(IsPlain, Stride, GetField(Inner, 2))));
}

} // namespace opkiln
