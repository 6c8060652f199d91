#include "compiler/CPU/Fission.h"

#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {
namespace {

/// Lanes are packed as whole words.
bool isNarrow(Type Element) { return Element.getIntOrFloatBitWidth() < 32; }

} // namespace

void cutIntoChunks(ParallelOp Loop, int64_t Size) {
  Emitter E(Loop);
  E.setInsertionPointAfter(Loop);
  Value Count = Loop.getCount();
  E.forLoop(E.i64(0), Count, Size, {}, [&](Value Done, ValueRange) {
    narrowLoop(E, Loop, Done, E.min(E.sub(Count, Done), Size));
    return Values();
  });
}

Column::Column(ParallelOp Loop, Type Element) : Element(Element) {
  Emitter E(Loop);
  Array = E.paddedScratch(isNarrow(Element) ? E.getI32Type() : Element,
                          CompactedIterations, *Loop.getLanes());
}

void Column::write(Emitter &E, Value Given, Place At) const {
  if (isNarrow(Element)) {
    Type Bits = E.getIntegerType(Element.getIntOrFloatBitWidth());
    Given = E.resize(E.bitcast(Given, Bits), 32);
  }
  E.store(Given, Array, At.Index, At.Guard);
}

Value Column::read(Emitter &E, Place At) const {
  Value Stored = E.load(Array, At.Index, At.Guard);
  if (!isNarrow(Element))
    return Stored;
  return E.bitcast(E.resize(Stored, Element.getIntOrFloatBitWidth()), Element);
}

Carrier::Carrier(Operation *Cut, Place From, ParallelOp Target)
    : Source(cast<ParallelOp>(Cut->getParentOp())), Target(Target), From(From),
      Writer(Cut), Reader(Cut) {
  Reader.setInsertionPointToStart(Target.getBody());
  if (!From.Guard)
    Brought.map(Source.getIndex(), Target.getIndex());
}

void Carrier::serveTarget() {
  for (Operation *Op : collect<Operation *>(Target))
    for (OpOperand &Use : Op->getOpOperands())
      Use.set(bring(Use.get()));
}

// Each of these has one operand to bring, which is no wider than its result.
bool Carrier::isCheapToRepeat(Operation *Op) {
  if (auto Load = dyn_cast<LoadOp>(Op))
    return !From.Guard && !Load.getGuard() && isPadded(Load.getTensor()) &&
           !isWrittenIn(Source, Load.getTensor());
  if (isa<arith::AddIOp>(Op))
    return llvm::any_of(Op->getOperands(),
                        [&](Value V) { return isDefinedOutside(Source, V); });
  return isa<arith::ExtUIOp, arith::ExtSIOp, arith::ExtFOp>(Op) ||
         Op->hasTrait<OpTrait::ConstantLike>();
}

Value Carrier::passThroughColumn(Value Wanted) {
  Column Passage(Source, Wanted.getType());
  Passage.write(Writer, Wanted, From);
  return Passage.read(Reader, {Target.getIndex()});
}

Value Carrier::bring(Value Wanted) {
  if (isDefinedOutside(Source, Wanted) || Brought.contains(Wanted))
    return Brought.lookupOrDefault(Wanted);
  Operation *Op = Wanted.getDefiningOp();
  if (!Op) {
    Value Narrow = passThroughColumn(Writer.resize(Wanted, 32));
    Brought.map(Wanted, Reader.resize(Narrow, 64));
  } else if (isCheapToRepeat(Op)) {
    for (Value Operand : Op->getOperands())
      bring(Operand);
    Reader.clone(*Op, Brought);
  } else {
    Brought.map(Wanted, passThroughColumn(Wanted));
  }
  return Brought.lookup(Wanted);
}

ParallelOp splitBefore(Operation *First) {
  auto Loop = cast<ParallelOp>(First->getParentOp());
  Emitter E(First);
  // It holds the place of the writes while the loop has no last op.
  Operation *Cut = E.boolean(true).getDefiningOp();
  E.setInsertionPointAfter(Loop);
  ParallelOp Rest = E.parallel(Loop.getCount(), *Loop.getLanes(), [](Value) {});
  Rest.getBody()->getOperations().splice(
      Rest.getBody()->end(), Loop.getBody()->getOperations(),
      First->getIterator(), Loop.getBody()->end());
  Carrier(Cut, {Loop.getIndex()}, Rest).serveTarget();
  Cut->erase();
  return Rest;
}

} // namespace opkiln
