#include "dialect/Transforms/Passes.h"

#include "mlir/Dialect/SCF/Transforms/Transforms.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_PEELFIRSTTRIPS
#include "dialect/Transforms/Passes.h.inc"

namespace {

struct PeelFirstTrips : impl::PeelFirstTripsBase<PeelFirstTrips> {
  void runOnOperation() override {
    IRRewriter Rewriter(&getContext());
    // Innermost loops alone, or each level would double the code.
    SmallVector<scf::WhileOp> Loops = collect<scf::WhileOp>(getOperation());
    llvm::erase_if(Loops, [](scf::WhileOp Loop) {
      return collect<DrawOp>(Loop).empty() ||
             collect<scf::WhileOp>(Loop).size() > 1;
    });
    for (scf::WhileOp Loop : Loops)
      if (failed(scf::wrapWhileLoopInZeroTripCheck(Loop, Rewriter,
                                                   /*forceCreateCheck=*/true)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace opkiln
