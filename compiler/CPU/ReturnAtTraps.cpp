#include "compiler/CPU/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_RETURNATTRAPS
#include "compiler/CPU/Passes.h.inc"

namespace {

struct ReturnAtTraps : impl::ReturnAtTrapsBase<ReturnAtTraps> {
  void runOnOperation() override {
    IRRewriter Rewriter(&getContext());
    for (LLVM::Trap Stop : collect<LLVM::Trap>(getOperation())) {
      Block *Before = Stop->getBlock();
      Before->splitBlock(Stop);
      Rewriter.setInsertionPointToEnd(Before);
      func::ReturnOp::create(Rewriter, Stop.getLoc());
    }
    for (func::FuncOp Function : getOperation().getOps<func::FuncOp>())
      std::ignore = eraseUnreachableBlocks(Rewriter, Function.getBody());
  }
};

} // namespace
} // namespace opkiln
