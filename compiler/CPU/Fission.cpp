#include "compiler/CPU/Fission.h"

#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {
namespace {

/// Lanes are packed as whole words.
bool isNarrow(Type Element) { return Element.getIntOrFloatBitWidth() < 32; }

bool isQuickArithmetic(Operation *Op) {
  return isMemoryEffectFree(Op) && !Op->getNumRegions() &&
         !isa<PhiloxOp, arith::DivFOp, arith::DivSIOp, arith::DivUIOp,
              arith::RemSIOp, arith::RemUIOp, math::SqrtOp>(Op);
}

/// While the later loops of a chunk run, nothing else would keep the memory
/// busy.
void hintNextChunk(ParallelOp Loop) {
  // One hint covers this many of the widest elements.
  constexpr int64_t Piece = 128;
  Emitter E(Loop);
  E.ifThen(E.eq(Loop.getCount(), CompactedIterations), [&] {
    for (LoadOp Load : collect<LoadOp>(Loop)) {
      Values Indices = Load.getIndices();
      auto IsSteady = [&](Value V) { return isDefinedOutside(Loop, V); };
      if (!isa<BlockArgument>(Load.getTensor()) || Indices.empty() ||
          !stepsWith(Loop, Indices.back()) ||
          !llvm::all_of(llvm::drop_end(Indices), IsSteady))
        continue;
      Value Next =
          E.add(emitFirstStep(E, Loop, Indices.back()), CompactedIterations);
      E.forLoop(Next, E.add(Next, CompactedIterations), Piece, {},
                [&](Value First, ValueRange) {
                  Indices.back() = First;
                  PrefetchOp::create(E, Load.getTensor(), Indices,
                                     E.i64(Piece));
                  return Values();
                });
    }
  });
}

} // namespace

// An iteration's own array could not follow it to another loop.
bool canSplit(ParallelOp Loop) {
  return Loop.getLanes() && !Loop.getDense() &&
         collect<ScratchOp>(Loop).empty();
}

Value addQueue(ParallelOp Loop) {
  Emitter E(Loop);
  Value Length = E.scratch(E.getI64Type(), 1);
  E.store(E.i64(0), Length, E.i64(0));
  return Length;
}

void cutIntoChunks(ParallelOp Loop) {
  constexpr int64_t Size = CompactedIterations;
  Emitter E(Loop);
  E.setInsertionPointAfter(Loop);
  Value Count = Loop.getCount();
  E.forLoop(E.i64(0), Count, Size, {}, [&](Value Done, ValueRange) {
    narrowLoop(E, Loop, Done, E.min(E.sub(Count, Done), Size));
    return Values();
  });
  hintNextChunk(Loop);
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
  auto BringIfUsed = [&](Value Wanted) {
    auto IsInTarget = [&](OpOperand &Use) {
      return Target->isProperAncestor(Use.getOwner());
    };
    if (llvm::any_of(Wanted.getUses(), IsInTarget))
      Wanted.replaceUsesWithIf(bring(Wanted), IsInTarget);
  };
  // In the source's order, so that later values may be made of earlier ones.
  Values Candidates = {Source.getIndex()};
  for (Operation &Op : *Source.getBody())
    llvm::append_range(Candidates, Op.getResults());
  llvm::for_each(Candidates, BringIfUsed);
}

bool Carrier::isAtHand(Value Wanted) {
  return isDefinedOutside(Source, Wanted) || Brought.contains(Wanted);
}

/// Whether a few quick ops make a value of those at hand.
bool Carrier::isCheapToRepeat(Value Wanted, int &Budget) {
  if (isAtHand(Wanted))
    return true;
  Operation *Op = Wanted.getDefiningOp();
  if (!Op || --Budget < 0)
    return false;
  auto Load = dyn_cast<LoadOp>(Op);
  bool IsQuick = Load ? !From.Guard && isPadded(Load.getTensor()) &&
                            !Load.getGuard() &&
                            !isWrittenIn(Source, Load.getTensor())
                      : isQuickArithmetic(Op);
  return IsQuick && llvm::all_of(Op->getOperands(), [&](Value Operand) {
           return isCheapToRepeat(Operand, Budget);
         });
}

/// Whether an op's one missing operand serves as well as its result.
bool Carrier::operandServes(Operation *Op) {
  if (isa<arith::AddIOp>(Op))
    return llvm::any_of(Op->getOperands(),
                        [&](Value V) { return isDefinedOutside(Source, V); });
  return isa<arith::ExtUIOp, arith::ExtSIOp, arith::ExtFOp>(Op);
}

Value Carrier::passThroughColumn(Value Wanted) {
  Column Passage(Source, Wanted.getType());
  Passage.write(Writer, Wanted, From);
  return Passage.read(Reader, {Target.getIndex()});
}

Value Carrier::bring(Value Wanted) {
  if (isAtHand(Wanted))
    return Brought.lookupOrDefault(Wanted);
  // Packing costs every iteration, and repeating only those of the queue.
  int Budget = From.Guard ? 12 : 4;
  Operation *Op = Wanted.getDefiningOp();
  if (!Op) {
    Value Narrow = passThroughColumn(Writer.resize(Wanted, 32));
    Brought.map(Wanted, Reader.resize(Narrow, 64));
  } else if (isCheapToRepeat(Wanted, Budget) || operandServes(Op)) {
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
