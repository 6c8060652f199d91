#include "dialect/Transforms/DrawElements.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_EXPANDDRAWS
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// Independent vectors of blocks in flight, to hide the multiplier's latency.
constexpr int64_t VectorsInFlight = 4;

/// A longer chunk changes between the two loops less often, but leaves the
/// stores to memory less time to overlap with arithmetic.
constexpr int64_t VectorsInChunk = 8;

constexpr int64_t AttemptShift = 44;

/// Takes the upper word of the counter from `Nearby`, a block that shares it.
/// Where that is the same in all lanes, the first rounds have less to do.
Values emitBlock(Emitter &E, DrawOp Draw, Value Block, Value Nearby) {
  SmallVector<Type> WordTypes(4, E.getI32Type());
  Value High = E.bitOr(E.resize(E.shr(Nearby, 32), 32),
                       E.shl(Draw.getAttempt(), AttemptShift - 32));
  auto Words = PhiloxOp::create(E, WordTypes, Draw.getSeed(), Draw.getOffset(),
                                E.resize(Block, 32), High);
  return E.inlineCopy(*Draw.getBody(), Words.getResults());
}

/// Computes a whole block, to keep one of its values.
Value emitAlone(Emitter &E, DrawOp Draw) {
  int64_t Width = Draw.getValuesPerBlock();
  Value Element = Draw.getElement();
  Value Block = E.div(Element, Width);
  Values Candidates = emitBlock(E, Draw, Block, Block);
  Value Place = E.bitAnd(E.resize(Element, 32), Width - 1);
  Value Chosen = Candidates[0];
  for (int64_t I = 1; I < Width; ++I)
    Chosen = E.select(E.eq(Place, I), Candidates[I], Chosen);
  return Chosen;
}

/// Later attempts are retries that few elements make.
bool isWorthSharing(DrawOp Draw, ParallelOp Loop) {
  for (Operation *Op = Draw; Op != Loop; Op = Op->getParentOp())
    if (isRare(*Op->getParentRegion()))
      return false;
  return matchPattern(Draw.getAttempt(), m_Zero()) &&
         isDefinedOutside(Loop, Draw.getSeed()) &&
         isDefinedOutside(Loop, Draw.getOffset());
}

/// Whether the branches that are decided before the loop lead to a draw.
Value emitIsReachable(Emitter &E, DrawOp Draw, ParallelOp Loop) {
  Value Reachable = E.boolean(true);
  for (Operation *Op = Draw; Op != Loop; Op = Op->getParentOp()) {
    auto If = dyn_cast<scf::IfOp>(Op->getParentOp());
    if (!If || !isDefinedOutside(Loop, If.getCondition()))
      continue;
    bool InThen = Op->getParentRegion() == &If.getThenRegion();
    Reachable = E.both(Reachable, InThen ? If.getCondition()
                                         : E.bitNot(If.getCondition()));
  }
  return Reachable;
}

/// Neighbouring elements whose first attempts are computed together.
struct Chunk {
  /// The first element, and its distance from the start of its widest block.
  Value First, Skew;
  Value Length;
};

class DrawSharer {
public:
  DrawSharer(ParallelOp Loop, const DrawElements &Elements)
      : E(Loop), Loop(Loop), Elements(Elements) {
    for (DrawOp Draw : collect<DrawOp>(Loop))
      if (isWorthSharing(Draw, Loop)) {
        Shared.push_back(Draw);
        Widest = std::max<int64_t>(Widest, Draw.getValuesPerBlock());
      }
  }

  /// A GPU thread's dense loop is one aligned chunk.
  void shareInOneChunk() {
    int64_t Size = *Loop.getLanes();
    Value Zero = E.i64(0);
    Chunk Only = {Elements.at(E, Zero), Zero, E.i64(Size)};
    share(Only, allocate(Size), [&](DrawOp Draw, Value Array) {
      int64_t Blocks = Size / Draw.getValuesPerBlock();
      fill(Array, Draw, Only, Zero, E.i64(Blocks), Blocks);
    });
  }

  void shareInChunks() {
    int64_t Size = *Loop.getLanes() * VectorsInChunk * Widest;
    if (!collect<scf::WhileOp>(Loop).empty())
      Size = std::max(Size, CompactedIterations);
    Values Arrays = allocate(Size);
    Value Count = Loop.getCount();
    auto HasMore = [&](ValueRange Done) { return E.lt(Done[0], Count); };
    E.whileLoop(E.i64(0), HasMore, [&](ValueRange State) -> Values {
      Value Done = State[0];
      Chunk Next;
      Next.First = Elements.at(E, Done);
      Next.Skew = E.bitAnd(Next.First, Widest - 1);
      Next.Length =
          E.min(E.min(E.sub(Count, Done), E.sub(E.i64(Size), Next.Skew)),
                Elements.countNeighbours(E, Done));
      Next.Length = E.min(Next.Length, countBeforeCarry(Next.First));
      narrowLoop(E, Loop, Done, Next.Length);
      share(Next, Arrays,
            [&](DrawOp Draw, Value Array) { fillChunk(Array, Draw, Next); });
      return {E.add(Done, Next.Length)};
    });
  }

private:
  /// The elements from `First` on whose blocks share their upper word.
  Value countBeforeCarry(Value First) {
    return E.add(E.bitAnd(E.bitNot(First), UINT32_MAX), 1);
  }

  Values allocate(int64_t Size) {
    return llvm::map_to_vector(Shared, [&](DrawOp Draw) {
      return Loop.getDense()
                 ? E.scratch(Draw.getType(), Size)
                 : E.paddedScratch(Draw.getType(), Size, *Loop.getLanes());
    });
  }

  void share(const Chunk &Part, ValueRange Arrays,
             function_ref<void(DrawOp, Value)> Fill) {
    OpBuilder::InsertionGuard Guard(E);
    E.setInsertionPointToStart(Loop.getBody());
    Value Element = E.add(Part.First, Loop.getIndex());
    Value Place = E.add(Part.Skew, Loop.getIndex());
    Loop.walk([&](DrawOp Draw) { Draw.getElementMutable().assign(Element); });
    for (PositionOp Position : collect<PositionOp>(Loop))
      replaceOp(Position, Element);

    // Read outside all branches, where the lanes are still neighbours.
    Values Drawn = llvm::map_to_vector(
        Arrays, [&](Value Array) { return E.load(Array, Place); });
    E.setInsertionPoint(Loop);
    for (auto [Draw, Array, Read] : llvm::zip_equal(Shared, Arrays, Drawn)) {
      E.ifThen(emitIsReachable(E, Draw, Loop), [&] { Fill(Draw, Array); });
      replaceOp(Draw, Read);
    }
  }

  /// The last few blocks go a vector at a time, which keeps small calls quick.
  void fillChunk(Value Array, DrawOp Draw, const Chunk &Part) {
    int64_t Lanes = *Loop.getLanes();
    Value Blocks = E.roundUp(
        E.ceilDiv(E.add(Part.Length, Part.Skew), Draw.getValuesPerBlock()),
        Lanes);
    Value Most = E.roundDown(Blocks, Lanes * VectorsInFlight);
    fill(Array, Draw, Part, E.i64(0), Most, Lanes * VectorsInFlight);
    fill(Array, Draw, Part, Most, E.sub(Blocks, Most), Lanes);
  }

  /// Computes `Count` of a chunk's blocks, from block `Skipped` on.
  void fill(Value Array, DrawOp Draw, const Chunk &Part, Value Skipped,
            Value Count, int64_t Lanes) {
    Value FirstBlock =
        E.div(E.sub(Part.First, Part.Skew), Draw.getValuesPerBlock());
    auto EmitGroup = [&](Value Step) {
      Value Group = E.add(Skipped, Step);
      Values Drawn = emitBlock(E, Draw, E.add(FirstBlock, Group), FirstBlock);
      StoreGroupOp::create(E, Drawn, Array, Group);
    };
    if (Lanes == 1)
      EmitGroup(E.i64(0));
    else
      E.parallel(Count, Lanes, EmitGroup).setDense(true);
  }

  Emitter E;
  ParallelOp Loop;
  DrawElements Elements;
  SmallVector<DrawOp> Shared;
  int64_t Widest = 1;
};

struct ExpandDraws : impl::ExpandDrawsBase<ExpandDraws> {
  void runOnOperation() override {
    for (ParallelOp Loop : collect<ParallelOp>(getOperation())) {
      if (!Loop.getLanes())
        continue;
      Emitter E(Loop);
      std::optional<DrawElements> Elements = DrawElements::find(E, Loop);
      if (Elements && Loop.getDense())
        DrawSharer(Loop, *Elements).shareInOneChunk();
      else if (Elements)
        DrawSharer(Loop, *Elements).shareInChunks();
    }
    for (DrawOp Draw : collect<DrawOp>(getOperation())) {
      Emitter E(Draw);
      replaceOp(Draw, emitAlone(E, Draw));
    }
  }
};

} // namespace
} // namespace opkiln
