#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_SPECIALIZEKERNELS
#include "dialect/Transforms/Passes.h.inc"

namespace {

void makeScalar(ParallelOp Loop) {
  Emitter E(Loop);
  E.forLoop(E.i64(0), Loop.getCount(), 1, {}, [&](Value Index, ValueRange) {
    return E.inlineCopy(*Loop.getBody(), Index);
  });
  Loop.erase();
}

struct SpecializeKernels : impl::SpecializeKernelsBase<SpecializeKernels> {
  using Base::Base;

  void runOnOperation() override {
    for (OnGPUOp Query : collect<OnGPUOp>(getOperation()))
      replaceOp(Query, Emitter(Query).boolean(GPU));
    if (GPU)
      getOperation().walk([](PrefetchOp Hint) { Hint.erase(); });
    for (ParallelOp Loop : collect<ParallelOp>(getOperation())) {
      SmallVector<ScratchOp> Arrays = collect<ScratchOp>(Loop);
      for (ScratchOp Array : Arrays)
        Array.setPerThread(true);
      if (!GPU && !(Arrays.empty() && collect<AtomicOp>(Loop).empty()))
        makeScalar(Loop);
    }
  }
};

} // namespace
} // namespace opkiln
