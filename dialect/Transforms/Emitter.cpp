#include "dialect/Transforms/Emitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {
namespace {

Value constantOf(Emitter &E, Type T, TypedAttr Element) {
  if (auto Vector = dyn_cast<VectorType>(T))
    return arith::ConstantOp::create(E,
                                     DenseElementsAttr::get(Vector, Element));
  return arith::ConstantOp::create(E, Element);
}

Value laneNumbers(Emitter &E, Type Element, unsigned Lanes) {
  SmallVector<Attribute> Numbers;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane)
    Numbers.push_back(E.getIntegerAttr(Element, Lane));
  return arith::ConstantOp::create(
      E, DenseElementsAttr::get(VectorType::get(Lanes, Element), Numbers));
}

} // namespace

Type shapedLike(Type Shape, Type Element) {
  if (auto Vector = dyn_cast<VectorType>(Shape))
    return Vector.clone(Element);
  return Element;
}

Value Emitter::integer(Type T, int64_t Number) {
  Type Element = getElementTypeOrSelf(T);
  APInt Bits(Element.getIntOrFloatBitWidth(), Number, /*isSigned=*/true,
             /*implicitTrunc=*/true);
  return constantOf(*this, T, getIntegerAttr(Element, Bits));
}

Value Emitter::real(Type T, double Number) {
  return constantOf(*this, T, getFloatAttr(getElementTypeOrSelf(T), Number));
}

Value Emitter::zero(Type T) {
  return arith::ConstantOp::create(*this, getZeroAttr(T));
}

Value Emitter::slot(Operand Index) {
  return SlotOp::create(*this, resolve(Index, getI64Type()));
}

Value Emitter::scratch(Type Element, int64_t Size) {
  return ScratchOp::create(*this, TensorType::get(getContext(), Element, 1, 0),
                           Size,
                           /*per_thread=*/true);
}

Value Emitter::paddedScratch(Type Element, int64_t Size, unsigned Lanes) {
  Value Array = scratch(Element, Size + (InterleavedVectors * Lanes));
  Array.getDefiningOp()->setAttr(PaddedAttr, getUnitAttr());
  return Array;
}

Value Emitter::load(Value Array, Value Index, Value Guard) {
  Type Element = cast<TensorType>(Array.getType()).getElementType();
  return LoadOp::create(*this, Element, Array, Index, Guard);
}

void Emitter::store(Value Element, Value Array, Value Index, Value Guard) {
  StoreOp::create(*this, Element, Array, Index, Guard);
}

Value Emitter::loadLanes(Value Array, Value First, int64_t Lanes, Value Mask) {
  Type Element = cast<TensorType>(Array.getType()).getElementType();
  return LoadLanesOp::create(*this, VectorType::get(Lanes, Element), Array,
                             First, Mask, getI32IntegerAttr(0), /*dense=*/true,
                             /*aligned=*/false);
}

void Emitter::storeLanes(Value Elements, Value Array, Value First) {
  StoreLanesOp::create(*this, Elements, Array, First, Value(),
                       getI32IntegerAttr(0), /*dense=*/true, /*aligned=*/false);
}

void Emitter::prefetch(Value Pointer) {
  LLVM::Prefetch::create(*this, Pointer, /*rw=*/0U, /*hint=*/3U, /*cache=*/1U);
}

Value Emitter::product(ValueRange Factors) {
  Value Product = i64(1);
  for (Value Factor : Factors)
    Product = mul(Factor, Product);
  return Product;
}

Value Emitter::compare(arith::CmpIPredicate Predicate, Value A, Operand B) {
  return createOrFold<arith::CmpIOp>(Predicate, A, resolve(B, A.getType()));
}

Value Emitter::select(Value Condition, Value Then, Operand Else) {
  return createOrFold<arith::SelectOp>(Condition, Then,
                                       resolve(Else, Then.getType()));
}

Value Emitter::both(Value A, Value B) {
  if (A && B)
    return bitAnd(A, B);
  return A ? A : B;
}

Value Emitter::resize(Value A, unsigned Bits) {
  unsigned From = getElementTypeOrSelf(A).getIntOrFloatBitWidth();
  Type To = shapedLike(A.getType(), getIntegerType(Bits));
  if (From < Bits)
    return createOrFold<arith::ExtUIOp>(To, A);
  return From == Bits ? A : createOrFold<arith::TruncIOp>(To, A);
}

Value Emitter::bitcast(Value A, Type Element) {
  return createOrFold<arith::BitcastOp>(shapedLike(A.getType(), Element), A);
}

Value Emitter::splat(Value A, unsigned Lanes) {
  if (isa<VectorType>(A.getType()))
    return A;
  return createOrFold<vector::BroadcastOp>(VectorType::get(Lanes, A.getType()),
                                           A);
}

Value Emitter::ramp(Value First, unsigned Lanes) {
  return add(splat(First, Lanes), laneNumbers(*this, First.getType(), Lanes));
}

Value Emitter::firstLanes(Value Count, unsigned Lanes) {
  // Narrow lanes, since SSE2 cannot compare 64-bit ones.
  Value Limit = splat(resize(min(Count, Lanes), 32), Lanes);
  return lt(laneNumbers(*this, getI32Type(), Lanes), Limit);
}

Value Emitter::slice(Value Vector, int64_t First, int64_t Count) {
  return createOrFold<vector::ShuffleOp>(
      Vector, Vector, llvm::to_vector(llvm::seq(First, First + Count)));
}

Value Emitter::join(Value Lower, Value Upper) {
  int64_t Lanes = 2 * cast<VectorType>(Lower.getType()).getNumElements();
  return createOrFold<vector::ShuffleOp>(Lower, Upper,
                                         llvm::to_vector(llvm::seq(Lanes)));
}

Value Emitter::keepApart(Value Shuffled) {
  Type Element = getElementTypeOrSelf(Shuffled);
  unsigned Bits = Element.getIntOrFloatBitWidth();
  if (Bits < 32)
    return Shuffled;
  Value Floats =
      bitcast(Shuffled, Bits == 32 ? getF32Type() : Type(getF64Type()));
  auto Fence = LLVM::CallIntrinsicOp::create(
      *this, Floats.getType(), getStringAttr("llvm.arithmetic.fence"), Floats);
  return bitcast(Fence.getResult(0), Element);
}

Value Emitter::maskBits(Value Mask) {
  auto Lanes = cast<VectorType>(Mask.getType()).getNumElements();
  Value Packed = vector::BitCastOp::create(
      *this, VectorType::get(1, getIntegerType(Lanes)), Mask);
  return vector::ExtractOp::create(*this, Packed, 0);
}

Value Emitter::countLanes(Value Mask) {
  return LLVM::CtPopOp::create(*this, resize(maskBits(Mask), 64));
}

void Emitter::ifThen(Value Condition, function_ref<void()> Then) {
  auto If = scf::IfOp::create(*this, Condition, /*withElseRegion=*/false);
  InsertionGuard Guard(*this);
  setInsertionPoint(If.thenYield());
  Then();
}

Values Emitter::ifElse(Value Condition, Body Then, Body Else) {
  auto Branch = [this](Body Fill) {
    return [this, Fill](OpBuilder &, Location) {
      scf::YieldOp::create(*this, Fill());
    };
  };
  return scf::IfOp::create(*this, Condition, Branch(Then), Branch(Else))
      .getResults();
}

Values Emitter::forLoop(Value Begin, Value End, Operand Step, ValueRange Inits,
                        function_ref<Values(Value, ValueRange)> Trip) {
  auto Fill = [&](OpBuilder &, Location, Value Index, ValueRange Carried) {
    scf::YieldOp::create(*this, Trip(Index, Carried));
  };
  return scf::ForOp::create(*this, Begin, End, resolve(Step, Begin.getType()),
                            Inits, Fill)
      .getResults();
}

Values Emitter::whileLoop(ValueRange Inits,
                          function_ref<Value(ValueRange)> Condition,
                          function_ref<Values(ValueRange)> Trip) {
  auto Loop = scf::WhileOp::create(*this, Inits.getTypes(), Inits,
                                   ArrayRef<NamedAttribute>());
  InsertionGuard Guard(*this);
  ValueRange Tested = enterNewBlock(Loop.getBefore(), Inits.getTypes());
  scf::ConditionOp::create(*this, Condition(Tested), Tested);
  ValueRange Carried = enterNewBlock(Loop.getAfter(), Inits.getTypes());
  scf::YieldOp::create(*this, Trip(Carried));
  return Loop.getResults();
}

ParallelOp Emitter::parallel(Value Count, unsigned Lanes,
                             function_ref<void(Value)> Iteration) {
  auto Loop = ParallelOp::create(*this, Count);
  if (Lanes)
    Loop.setLanes(Lanes);
  InsertionGuard Guard(*this);
  setInsertionPointToStart(Loop.getBody());
  Iteration(Loop.getIndex());
  return Loop;
}

ValueRange Emitter::enterNewBlock(Region &Parent, TypeRange Types) {
  SmallVector<Location> Places(Types.size(), getLoc());
  return createBlock(&Parent, {}, Types, Places)->getArguments();
}

Values Emitter::inlineCopy(Block &Source, ValueRange Arguments) {
  IRMapping Map;
  Map.map(Source.getArguments(), Arguments);
  for (Operation &Op : Source) {
    if (Op.hasTrait<OpTrait::IsTerminator>())
      return llvm::map_to_vector(Op.getOperands(), [&](Value Result) {
        return Map.lookupOrDefault(Result);
      });
    clone(Op, Map);
  }
  return {};
}

void narrowLoop(Emitter &E, ParallelOp Loop, Value Done, Value Length) {
  Loop->moveBefore(E.getInsertionBlock(), E.getInsertionPoint());
  Loop.getCountMutable().assign(Length);
  OpBuilder::InsertionGuard Guard(E);
  E.setInsertionPointToStart(Loop.getBody());
  auto Shifted = arith::AddIOp::create(E, Done, Loop.getIndex());
  Loop.getIndex().replaceAllUsesExcept(Shifted, Shifted);
}

} // namespace opkiln
