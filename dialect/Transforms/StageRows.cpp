#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_STAGEROWS
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// The ops that a row runs before its elements.
struct SetUp {
  SmallVector<Operation *> Ops;
  /// Those that load or check, or use one that does. The others are index
  /// arithmetic, which is cheaper to repeat than to store.
  llvm::SetVector<Operation *> Costly;
};

SetUp findSetUp(scf::ForOp Batch) {
  auto Kernel = Batch->getParentOfType<KernelOp>();
  SetUp Found;
  llvm::SmallPtrSet<Operation *, 8> Excluded;
  for (Operation &Op : Batch.getBody()->without_terminator()) {
    llvm::SetVector<Value> Inputs = getInputs(&Op);
    auto Uses = [&](const auto &Sources) {
      return llvm::any_of(
          Inputs, [&](Value V) { return Sources.contains(V.getDefiningOp()); });
    };
    if (!onlyObserves(&Op, Kernel) || Uses(Excluded)) {
      Excluded.insert(&Op);
      continue;
    }
    Found.Ops.push_back(&Op);
    if (!isMemoryEffectFree(&Op) || Uses(Found.Costly))
      Found.Costly.insert(&Op);
  }
  return Found;
}

void stageRows(scf::ForOp Batch, unsigned Lanes) {
  SetUp Work = findSetUp(Batch);
  if (Work.Costly.empty())
    return;

  Emitter E(Batch);
  SmallVector<std::pair<Value, Value>> Arrays;
  auto IsElsewhere = [&](Operation *User) {
    return !Work.Costly.contains(Batch.getBody()->findAncestorOpInBlock(*User));
  };
  for (Operation *Op : Work.Costly)
    for (Value Result : Op->getResults())
      if (llvm::any_of(Result.getUsers(), IsElsewhere))
        Arrays.emplace_back(Result, E.scratch(Result.getType(), BatchRows));

  E.parallel(Batch.getUpperBound(), Lanes, [&](Value Row) {
    IRMapping Copies;
    Copies.map(Batch.getInductionVar(), Row);
    for (Operation *Op : Work.Ops)
      E.clone(*Op, Copies);
    for (auto [Result, Array] : Arrays)
      E.store(Copies.lookup(Result), Array, Row);
  });

  E.setInsertionPointToStart(Batch.getBody());
  for (auto [Result, Array] : Arrays)
    Result.replaceAllUsesWith(E.load(Array, Batch.getInductionVar()));
  for (Operation *Op : llvm::reverse(Work.Costly))
    Op->erase();
}

struct StageRows : impl::StageRowsBase<StageRows> {
  using Base::Base;

  void runOnOperation() override {
    for (scf::ForOp Loop : collect<scf::ForOp>(getOperation()))
      if (Loop->removeAttr(RowBatchAttr) &&
          !Loop->getParentOfType<KernelOp>().getCold())
        stageRows(Loop, Lanes);
  }
};

} // namespace
} // namespace opkiln
