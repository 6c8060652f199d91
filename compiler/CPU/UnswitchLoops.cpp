#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Uniformity.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_UNSWITCHLOOPS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// The code around the branch is copied.
constexpr int64_t LongestRest = 50;

scf::IfOp findSwitch(ParallelOp Loop) {
  int64_t Whole = estimateSize(*Loop.getBody());
  for (scf::IfOp If : Loop.getBody()->getOps<scf::IfOp>()) {
    if (!isDefinedOutside(Loop, If.getCondition()) ||
        llvm::none_of(If->getRegions(), isCostly) || !If.elseBlock())
      continue;
    int64_t Own = estimateSize(*If.thenBlock()) + estimateSize(*If.elseBlock());
    if (Whole - Own <= LongestRest)
      return If;
  }
  return nullptr;
}

struct UnswitchLoops : impl::UnswitchLoopsBase<UnswitchLoops> {
  void runOnOperation() override {
    for (ParallelOp Loop : collect<ParallelOp>(getOperation())) {
      scf::IfOp If = Loop.getLanes() ? findSwitch(Loop) : nullptr;
      if (!If)
        continue;
      Emitter E(Loop);
      auto CopyFor = [&](bool Outcome) {
        IRMapping Known;
        Known.map(If.getCondition(), E.boolean(Outcome));
        E.clone(*Loop, Known);
        return Values();
      };
      E.ifElse(
          If.getCondition(), [&] { return CopyFor(true); },
          [&] { return CopyFor(false); });
      Loop.erase();
    }
  }
};

} // namespace
} // namespace opkiln
