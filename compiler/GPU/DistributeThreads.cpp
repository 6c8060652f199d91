#include "compiler/GPU/Passes.h"
#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_DISTRIBUTETHREADS
#include "compiler/GPU/Passes.h.inc"

namespace {

constexpr int64_t WarpSize = 32;
constexpr int64_t Warps = BlockThreads / WarpSize;

class Distributor {
public:
  explicit Distributor(KernelOp Kernel) : E(Kernel), Kernel(Kernel) {
    E.setInsertionPointToStart(Kernel.getBody());
    Value Index = gpu::ThreadIdOp::create(E, gpu::Dimension::x);
    Thread = arith::IndexCastUIOp::create(E, E.getI64Type(), Index);
  }

  void run() {
    SmallVector<Operation *> TileOps;
    Kernel.getBody()->walk<WalkOrder::PreOrder>([&](Operation *Op) {
      TileOps.push_back(Op);
      return isa<ParallelOp>(Op) ? WalkResult::skip() : WalkResult::advance();
    });
    // Found first, while the stores are still those of the tile level.
    for (Operation *Op : TileOps)
      if (needsBarrierAfter(Op)) {
        E.setInsertionPointAfter(Op);
        gpu::BarrierOp::create(E);
      }

    for (Operation *Op : TileOps) {
      E.setInsertionPoint(Op);
      E.setLoc(Op->getLoc());
      llvm::TypeSwitch<Operation *>(Op)
          .Case([&](ParallelOp Loop) { replaceOp(Op, distribute(Loop)); })
          .Case<ReduceOp, ScanOp>([&](auto Collective) {
            replaceOp(Op, sum(Collective.getScratch(), Collective.getCount(),
                              /*KeepRunningSums=*/isa<ScanOp>(Op)));
          })
          .Case<StoreOp, CheckOp>([&](Operation *) {
            E.ifThen(E.eq(Thread, 0), [&] { E.clone(*Op); });
            Op->erase();
          });
    }
  }

private:
  /// No thread may write what another has yet to read, or the reverse.
  bool needsBarrierAfter(Operation *Op) {
    if (Op == &Kernel.getBody()->back())
      return false;
    if (auto Load = dyn_cast<LoadOp>(Op))
      return isWrittenIn(Kernel, Load.getTensor());
    return isa<ParallelOp, StoreOp>(Op);
  }

  Values distribute(ParallelOp Loop) {
    return E.forLoop(Thread, Loop.getCount(), BlockThreads, {},
                     [&](Value Index, ValueRange) {
                       return E.inlineCopy(*Loop.getBody(), Index);
                     });
  }

  Value shuffle(Value Number, Value FromLane) {
    auto ShuffleWord = [&](Value Wide) {
      Value Word =
          gpu::ShuffleOp::create(E, E.resize(Wide, 32), E.resize(FromLane, 32),
                                 E.integer(E.getI32Type(), WarpSize),
                                 gpu::ShuffleMode::IDX)
              .getShuffleResult();
      return E.resize(Word, Wide.getType().getIntOrFloatBitWidth());
    };
    Value Low = ShuffleWord(Number);
    if (Number.getType().isInteger(32))
      return Low;
    return E.bitOr(Low, E.shl(ShuffleWord(E.shr(Number, 32)), 32));
  }

  Value scanWarp(Value Number) {
    Value Lane = E.rem(Thread, WarpSize);
    for (int64_t Distance = 1; Distance < WarpSize; Distance *= 2) {
      Value Earlier = shuffle(Number, E.rem(E.sub(Lane, Distance), WarpSize));
      Number = E.select(E.lt(Lane, Distance), Number, E.add(Number, Earlier));
    }
    return Number;
  }

  /// Sums an array in rounds of one element a thread, and returns the total.
  Value sum(TypedValue<TensorType> Array, Value Count, bool KeepRunningSums) {
    Type Element = Array.getType().getElementType();
    Value WarpTotals = ScratchOp::create(E, Array.getType(), Warps);
    Value Warp = E.div(Thread, WarpSize);
    auto Round = [&](Value First, ValueRange Carry) -> Values {
      Value Index = E.add(First, Thread);
      Value InRange = E.lt(Index, Count);
      Value InWarp =
          scanWarp(LoadOp::create(E, Element, Array, Index, InRange));
      StoreOp::create(E, InWarp, WarpTotals, Warp,
                      E.isMultiple(E.add(Thread, 1), WarpSize));
      gpu::BarrierOp::create(E);

      Value Total = Carry[0];
      Value Before = Total;
      for (int64_t Other = 0; Other < Warps; ++Other) {
        Before = E.select(E.eq(Warp, Other), Total, Before);
        Total = E.add(Total, LoadOp::create(E, Element, WarpTotals,
                                            E.i64(Other), Value()));
      }
      if (KeepRunningSums)
        StoreOp::create(E, E.add(Before, InWarp), Array, Index, InRange);
      gpu::BarrierOp::create(E);
      return {Total};
    };
    return E.forLoop(E.i64(0), Count, BlockThreads, E.zero(Element), Round)[0];
  }

  Emitter E;
  KernelOp Kernel;
  Value Thread;
};

struct DistributeThreads : impl::DistributeThreadsBase<DistributeThreads> {
  void runOnOperation() override {
    for (KernelOp Kernel : collect<KernelOp>(getOperation()))
      Distributor(Kernel).run();
  }
};

} // namespace
} // namespace opkiln
