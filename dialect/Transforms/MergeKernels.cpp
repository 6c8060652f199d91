#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_MERGEKERNELS
#include "dialect/Transforms/Passes.h.inc"

namespace {

struct MergeKernels : impl::MergeKernelsBase<MergeKernels> {
  void runOnOperation() override {
    SymbolTable Symbols(getOperation());
    SmallVector<func::FuncOp> Kept;
    auto Merge = [&](FlatSymbolRefAttr Name) -> Attribute {
      auto Kernel = Symbols.lookup<func::FuncOp>(Name.getAttr());
      for (func::FuncOp Earlier : Kept) {
        if (!OperationEquivalence::isRegionEquivalentTo(
                &Earlier.getBody(), &Kernel.getBody(),
                OperationEquivalence::IgnoreLocations))
          continue;
        Symbols.erase(Kernel);
        return FlatSymbolRefAttr::get(Earlier);
      }
      Kept.push_back(Kernel);
      return Name;
    };

    SmallVector<PlanOp> Plans(getOperation().getOps<PlanOp>());
    uint32_t MostSlots = 0;
    for (PlanOp Plan : Plans)
      MostSlots = std::max(MostSlots, Plan.getNumSlots());
    for (PlanOp Plan : Plans) {
      Plan.setNumSlots(MostSlots);
      Plan.setKernelsAttr(ArrayAttr::get(
          &getContext(),
          llvm::map_to_vector(Plan.getKernels().getAsRange<FlatSymbolRefAttr>(),
                              Merge)));
    }
  }
};

} // namespace
} // namespace opkiln
