#include "compiler/GPU/BlockCollectives.h"
#include "compiler/GPU/Passes.h"
#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_DISTRIBUTETHREADS
#include "compiler/GPU/Passes.h.inc"

namespace {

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

    BlockCollectives Collectives(E, Kernel, Thread);
    for (Operation *Op : TileOps) {
      E.setInsertionPoint(Op);
      E.setLoc(Op->getLoc());
      llvm::TypeSwitch<Operation *>(Op)
          .Case([&](ParallelOp Loop) { replaceOp(Op, distribute(Loop)); })
          .Case<ReduceOp, ScanOp, RankOp>([&](auto Collective) {
            replaceOp(Op, Collectives.expand(Collective));
          })
          .Case<StoreOp, AtomicOp, CheckOp>([&](Operation *) {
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
    return isa<ParallelOp, StoreOp, AtomicOp>(Op);
  }

  Values distribute(ParallelOp Loop) {
    return E.forLoop(Thread, Loop.getCount(), BlockThreads, {},
                     [&](Value Index, ValueRange) {
                       return E.inlineCopy(*Loop.getBody(), Index);
                     });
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
