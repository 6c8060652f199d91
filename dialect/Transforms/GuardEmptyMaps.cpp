#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_GUARDEMPTYMAPS
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// Bit d stands for a map's index d, and the top bit for any loaded value.
using Sources = uint64_t;
constexpr Sources Loaded = Sources{1} << 63;

/// Finds what each op of a map depends on, by data or by control.
class SourceAnalysis {
public:
  explicit SourceAnalysis(MapOp Map) {
    for (auto [Dimension, Index] : llvm::enumerate(Map.getIndices())) {
      OfValue[Index] = Sources{1} << Dimension;
      AllIndices |= OfValue[Index];
    }
    OfValue[Map.getFlatIndex()] = AllIndices;
    visit(*Map.getBody(), 0);
  }

  Sources of(Operation *Op) const { return OfOp.lookup(Op); }
  Sources getAllIndices() const { return AllIndices; }

private:
  Sources join(ValueRange Range) const {
    Sources Joined = 0;
    for (Value V : Range)
      Joined |= OfValue.lookup(V);
    return Joined;
  }

  Sources readBy(Operation *Op) const {
    // A position only ranks a failure.
    if (auto Check = dyn_cast<CheckOp>(Op))
      return join(Check.getCondition()) | join(Check.getValues());
    return join(Op->getOperands()) | (isa<LoadOp>(Op) ? Loaded : 0);
  }

  void visitBranches(scf::IfOp If, Sources Control) {
    for (Region &Branch : If->getRegions()) {
      if (Branch.empty())
        continue;
      visit(Branch.front(), Control);
      for (auto [Result, Yielded] : llvm::zip_equal(
               If.getResults(), Branch.front().getTerminator()->getOperands()))
        OfValue[Result] |= Control | join(Yielded);
    }
  }

  void visit(Block &Body, Sources Control) {
    for (Operation &Op : Body) {
      if (auto If = dyn_cast<scf::IfOp>(Op)) {
        visitBranches(If, Control | readBy(If));
        continue;
      }
      // All that is in a loop may depend on all else in it.
      Sources Found = Control;
      Op.walk([&](Operation *Inner) { Found |= readBy(Inner); });
      Op.walk([&](Operation *Inner) { OfOp[Inner] = Found; });
      for (Value Result : Op.getResults())
        OfValue[Result] = Found;
    }
  }

  DenseMap<Value, Sources> OfValue;
  DenseMap<Operation *, Sources> OfOp;
  Sources AllIndices = 0;
};

/// Adds a copy of the map that visits only the indices in `Kept`.
void addGuard(MapOp Map, const SourceAnalysis &Analysis, Sources Kept) {
  Emitter E(Map);
  Value OneIfEmpty = E.resize(E.eq(E.product(Map.getExtents()), 0), 64);
  IRMapping Copies;
  auto Guard = cast<MapOp>(E.clone(*Map, Copies));
  Guard.setCold(true);
  Guard.removeGroupsAttr();
  for (OpOperand &Extent : Guard.getExtentsMutable())
    if (!(Kept >> Extent.getOperandNumber() & 1))
      Extent.set(OneIfEmpty);

  // Innermost first, so that no copy is erased twice.
  Map.getBody()->walk([&](Operation *Op) {
    bool NeedsOthers = Analysis.of(Op) & ~(Kept | Loaded);
    bool IsPartial = isa<LoadOp, CheckOp, LoopLikeOpInterface>(Op);
    if (!isa<StoreOp>(Op) && !(NeedsOthers && IsPartial))
      return;
    Operation *Copy = Copies.lookup(Op);
    E.setInsertionPoint(Copy);
    replaceOp(Copy, E.zeros(Copy->getResultTypes()));
  });
}

struct GuardEmptyMaps : impl::GuardEmptyMapsBase<GuardEmptyMaps> {
  void runOnOperation() override {
    for (MapOp Map : collect<MapOp>(getOperation())) {
      SourceAnalysis Analysis(Map);
      llvm::SmallSetVector<Sources, 2> Subsets;
      Map.walk([&](CheckOp Check) {
        Sources Indices = Analysis.of(Check) & ~Loaded;
        if ((Analysis.of(Check) & Loaded) &&
            Indices != Analysis.getAllIndices())
          Subsets.insert(Indices);
      });
      for (Sources Kept : Subsets)
        addGuard(Map, Analysis, Kept);
    }
  }
};

} // namespace
} // namespace opkiln
