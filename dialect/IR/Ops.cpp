#include "dialect/IR/Ops.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "opkiln/plan.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "dialect/IR/Ops.cpp.inc"

namespace opkiln {
namespace {

void addIndexBlock(OpBuilder &Builder, OperationState &State, size_t Count) {
  Block &Body = State.addRegion()->emplaceBlock();
  for (size_t I = 0; I < Count; ++I)
    Body.addArgument(Builder.getI64Type(), State.location);
}

LogicalResult verifyIndexBlock(Operation *Op, size_t Count) {
  TypeRange Types = Op->getRegion(0).getArgumentTypes();
  if (Types.size() != Count ||
      !llvm::all_of(Types, [](Type T) { return T.isInteger(64); }))
    return Op->emitOpError()
           << "needs a block with " << Count << " i64 indices";
  return success();
}

LogicalResult verifyInsideStage(Operation *Op) {
  if (!Op->getParentOfType<MapOp>() && !Op->getParentOfType<KernelOp>() &&
      Op->getParentOfType<OperatorOp>())
    return Op->emitOpError("must be inside a map or a kernel");
  return success();
}

LogicalResult verifyInsideKernel(Operation *Op) {
  if (!Op->getParentOfType<KernelOp>())
    return Op->emitOpError("must be inside a kernel");
  return success();
}

LogicalResult verifyRank(Operation *Op, TensorType Tensor, size_t Count) {
  if (Tensor.getRank() != Count)
    return Op->emitOpError()
           << "has " << Count << " dimensions, but its tensor has "
           << Tensor.getRank();
  return success();
}

LogicalResult verifyOwnStorage(Operation *Op, TensorType Tensor, size_t Rank) {
  if (Tensor.getStorage())
    return Op->emitOpError("must store its element type");
  return verifyRank(Op, Tensor, Rank);
}

template <typename AccessOp> LogicalResult verifyAccess(AccessOp Op) {
  return success(succeeded(verifyInsideStage(Op)) &&
                 succeeded(verifyRank(Op, Op.getTensor().getType(),
                                      Op.getIndices().size())));
}

LogicalResult verifyCollective(Operation *Op, Value Scratch) {
  if (!Scratch.getDefiningOp<ScratchOp>())
    return Op->emitOpError("needs a scratch array");
  if (Op->getParentOfType<ParallelOp>())
    return Op->emitOpError("must be outside parallel loops");
  return success();
}

} // namespace

LogicalResult OperatorOp::verify() {
  for (Type T : getBody()->getArgumentTypes())
    if (!T.isInteger(64) && !T.isF64() && !isa<TensorType>(T))
      return emitOpError() << "takes i64, f64 and tensors, but not " << T;
  return success();
}

LogicalResult TemporaryOp::verify() {
  return verifyOwnStorage(*this, getType(), getExtents().size());
}

void MapOp::build(OpBuilder &Builder, OperationState &State,
                  ValueRange Extents) {
  State.addOperands(Extents);
  addIndexBlock(Builder, State, Extents.size() + 1);
}

LogicalResult MapOp::verify() {
  for (int32_t Group : getGroups())
    if (Group < 0 || static_cast<size_t>(Group) >= getExtents().size())
      return emitOpError() << "has no dimension " << Group;
  return verifyIndexBlock(*this, getExtents().size() + 1);
}

void KernelOp::build(OpBuilder &Builder, OperationState &State, Value Tiles) {
  State.addOperands(Tiles);
  addIndexBlock(Builder, State, 1);
}

LogicalResult KernelOp::verify() {
  if (getLoop() && !getLoop().getDefiningOp<LaunchLoopOp>())
    return emitOpError("can only be in a launch_loop");
  return verifyIndexBlock(*this, getLoop() ? 2 : 1);
}

LogicalResult KernelOp::canonicalize(KernelOp Op, PatternRewriter &Rewriter) {
  if (!matchPattern(Op.getTiles(), m_Zero()))
    return failure();
  Rewriter.eraseOp(Op);
  return success();
}

LogicalResult ScratchOp::verify() {
  return success(succeeded(verifyInsideKernel(*this)) &&
                 succeeded(verifyOwnStorage(*this, getType(), 1)));
}

void ParallelOp::build(OpBuilder &Builder, OperationState &State, Value Count) {
  State.addOperands(Count);
  addIndexBlock(Builder, State, 1);
}

LogicalResult ParallelOp::verify() {
  if (getLanes() && !llvm::isPowerOf2_32(*getLanes()))
    return emitOpError("needs a power of two for its lanes");
  return success(succeeded(verifyInsideKernel(*this)) &&
                 succeeded(verifyIndexBlock(*this, 1)));
}

LogicalResult ReduceOp::verify() {
  return verifyCollective(*this, getScratch());
}

LogicalResult ScanOp::verify() { return verifyCollective(*this, getScratch()); }

TypedAttr ReduceOp::getIdentity() {
  OpBuilder Builder(getContext());
  return arith::getIdentityValueAttr(getKind(), getType(), Builder, getLoc());
}

int64_t RankOp::getBins() {
  return static_cast<int64_t>(getNext().getDefiningOp<ScratchOp>().getSize());
}

LogicalResult RankOp::verify() {
  if (failed(verifyCollective(*this, getDigits())) ||
      failed(verifyCollective(*this, getNext())))
    return failure();
  if (!getNext().getType().getElementType().isInteger() ||
      !llvm::isPowerOf2_64(getBins()))
    return emitOpError("needs a power-of-two number of integer counters");
  return success();
}

LogicalResult AtomicOp::verify() {
  if (isa<BlockArgument>(getTensor()))
    return emitOpError("needs a scratch array or a temporary");
  return success(succeeded(verifyInsideKernel(*this)) &&
                 succeeded(verifyAccess(*this)));
}

LogicalResult LoadOp::verify() { return verifyAccess(*this); }

LogicalResult StoreOp::verify() { return verifyAccess(*this); }

LogicalResult CheckOp::verify() {
  if (getValues().size() > OPKILN_RECORD_VALUES)
    return emitOpError() << "records at most " << int{OPKILN_RECORD_VALUES}
                         << " values";
  if (!llvm::isUInt<OPKILN_KEY_CHECK_BITS>(getNumber()) ||
      !llvm::isUInt<OPKILN_KEY_STAGE_BITS>(getStage()))
    return emitOpError("has a number or stage too large for a failure's key");
  return success();
}

LogicalResult CheckOp::canonicalize(CheckOp Op, PatternRewriter &Rewriter) {
  if (!matchPattern(Op.getCondition(), m_One()))
    return failure();
  Rewriter.eraseOp(Op);
  return success();
}

OpFoldResult RarelyOp::fold(FoldAdaptor Adaptor) {
  return Adaptor.getCondition() ? getCondition() : OpFoldResult();
}

LogicalResult RngStateOp::verify() { return verifyInsideStage(*this); }

LogicalResult DrawOp::verifyRegions() {
  TypeRange Words = getRegion().getArgumentTypes();
  if (Words.size() != 4 ||
      !llvm::all_of(Words, [](Type T) { return T.isInteger(32); }))
    return emitOpError("needs a block with four i32 words");
  auto Yield = dyn_cast<YieldOp>(getBody()->getTerminator());
  if (!Yield || !llvm::isPowerOf2_32(Yield.getNumOperands()))
    return emitOpError("must yield a power-of-two number of values");
  if (!llvm::all_of(Yield.getOperandTypes(),
                    [&](Type T) { return T == getType(); }))
    return emitOpError() << "must yield values of type " << getType();

  llvm::SetVector<Value> Captured;
  getUsedValuesDefinedAbove(getRegion(), Captured);
  if (!llvm::all_of(Captured,
                    [](Value V) { return matchPattern(V, m_Constant()); }))
    return emitOpError("may use only its words and constants");
  return success();
}

} // namespace opkiln
