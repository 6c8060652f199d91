#include "dialect/IR/Marks.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_FUSEMAPS
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// A longer map is not repeated for each of several reads.
constexpr int64_t LongestRepeatedBody = 32;

template <typename OpT> bool contains(Operation *Op) {
  return !collect<OpT>(Op).empty();
}

/// The store by which a map gives each element of a tensor its value, if that
/// is the map's only use of the tensor.
StoreOp findDefinition(MapOp Map, Value Tensor) {
  auto IsInMap = [&](Operation *User) {
    return Map->isAncestor(User) && !isa<DTypeOp>(User);
  };
  auto Uses = llvm::filter_to_vector(Tensor.getUsers(), IsInMap);
  auto Store = Uses.size() == 1 ? dyn_cast<StoreOp>(Uses[0]) : nullptr;
  bool IsPlain = Store && Store->getParentOp() == Map && !Store.getGuard() &&
                 llvm::equal(Store.getIndices(), Map.getIndices());
  return IsPlain ? Store : nullptr;
}

/// Whether the caller may pass the tensor as an output too.
bool mayBeOverwritten(Value Tensor) {
  auto Argument = dyn_cast<BlockArgument>(Tensor);
  return Argument &&
         llvm::is_contained(cast<OperatorOp>(Argument.getOwner()->getParentOp())
                                .getOverwritten(),
                            Argument.getArgNumber());
}

/// Erases a temporary that nothing reads, with its stores.
void eraseIfUnread(Value Tensor) {
  auto Temporary = Tensor.getDefiningOp<TemporaryOp>();
  if (!Temporary || !llvm::all_of(Tensor.getUsers(), llvm::IsaPred<StoreOp>))
    return;
  for (Operation *Store : llvm::to_vector(Tensor.getUsers()))
    Store->erase();
  Temporary.erase();
}

//===--- Neighbouring maps over the same elements -------------------------===//

/// Why two stages cannot run as one loop; empty if they can.
StringRef findObstacle(Operation *Earlier, Operation *Later) {
  auto First = dyn_cast<MapOp>(Earlier);
  auto Second = dyn_cast<MapOp>(Later);
  if (!First || !Second)
    return "a kernel over tiles is not fused";
  if (!llvm::equal(First.getExtents(), Second.getExtents()))
    return "their dimensions differ";
  if (Second.getCommits()) {
    if (contains<CheckOp>(First))
      return "it overwrites the caller's values, so that stage's checks must "
             "pass first";
    for (LoadOp Load : collect<LoadOp>(First))
      if (mayBeOverwritten(Load.getTensor()) &&
          !llvm::equal(Load.getIndices(), First.getIndices()))
        return "it may overwrite an input that that stage reads";
  }
  for (LoadOp Load : collect<LoadOp>(Second)) {
    if (!isWrittenIn(First, Load.getTensor()))
      continue;
    if (!findDefinition(First, Load.getTensor()) ||
        !llvm::equal(Load.getIndices(), Second.getIndices()))
      return "it reads other elements than its own from that stage";
    if (Load.getTensor().getType().getStorage())
      return "it reads that stage's output after conversion to its dtype";
  }
  for (StoreOp Store : collect<StoreOp>(Second))
    for (Operation *User : Store.getTensor().getUsers())
      if (First->isAncestor(User) && !isa<DTypeOp>(User))
        return "it overwrites a tensor that that stage uses";
  // A failed check does not stop its element, so the loop could take its every
  // last trip on a value that was refused.
  if (contains<CheckOp>(First) && contains<scf::WhileOp>(Second) &&
      contains<LoadOp>(Second))
    return "its loop needs values that that stage has checked";
  return "";
}

/// Of two checks that an element fails together, the earlier is reported.
void eraseRepeatedChecks(MapOp Map) {
  DenseMap<std::pair<Value, Value>, CheckOp> Earliest;
  for (CheckOp Check : llvm::to_vector(Map.getBody()->getOps<CheckOp>())) {
    auto Entry =
        Earliest.try_emplace({Check.getCondition(), Check.getPosition()}, Check)
            .first;
    if (Entry->second.getStage() < Check.getStage())
      Check.erase();
  }
}

void merge(MapOp First, MapOp Second) {
  llvm::SetVector<Value> Passed;
  for (LoadOp Load : collect<LoadOp>(Second))
    if (StoreOp Store = findDefinition(First, Load.getTensor())) {
      Passed.insert(Load.getTensor());
      Emitter E(Load);
      Value Element = Store.getValue();
      replaceOp(Load, Load.getGuard() ? E.select(Load.getGuard(), Element,
                                                 E.zero(Element.getType()))
                                      : Element);
    }
  IRRewriter(First.getContext())
      .inlineBlockBefore(First.getBody(), Second.getBody(),
                         Second.getBody()->begin(),
                         Second.getBody()->getArguments());
  Second.setCommits(First.getCommits() || Second.getCommits());
  Second->setAttr(ApartAttr, First->getAttr(ApartAttr));
  Second->setLoc(
      FusedLoc::get(First.getContext(), {First.getLoc(), Second.getLoc()}));
  First.erase();
  llvm::for_each(Passed, eraseIfUnread);
}

/// Stages keep their order, so the earliest failure stays the earliest. A cold
/// map runs only when the map after it is empty, and so is no obstacle.
void mergeNeighbours(OperatorOp Operator) {
  SmallVector<Operation *> Stages;
  for (Operation &Op : *Operator.getBody())
    if (isa<MapOp, KernelOp>(Op) && !Op.hasAttr("cold"))
      Stages.push_back(&Op);
  for (auto [Number, Stage] : llvm::enumerate(Stages)) {
    StringRef Obstacle = Number ? findObstacle(Stages[Number - 1], Stage) : "";
    Stage->setAttr(ApartAttr, StringAttr::get(Operator.getContext(), Obstacle));
    if (Number && Obstacle.empty())
      merge(cast<MapOp>(Stages[Number - 1]), cast<MapOp>(Stage));
  }
}

//===--- Maps that are computed where they are read -----------------------===//

/// Whether a map may run later, for any elements, any number of times.
bool isRepeatable(MapOp Map) {
  auto ReadsFinalValues = [&](LoadOp Load) {
    if (mayBeOverwritten(Load.getTensor()))
      return false;
    return llvm::none_of(Load.getTensor().getUsers(), [&](Operation *User) {
      Operation *Stage = Map->getBlock()->findAncestorOpInBlock(*User);
      return isa<StoreOp, AtomicOp>(User) && !Stage->isBeforeInBlock(Map);
    });
  };
  // Neighbours could not share the blocks of a draw at scattered indices.
  return !contains<CheckOp>(Map) && !contains<DrawOp>(Map) &&
         collect<StoreOp>(Map).size() == 1 &&
         llvm::all_of(collect<LoadOp>(Map), ReadsFinalValues);
}

void computeAt(LoadOp Load, MapOp Producer) {
  Emitter E(Load);
  auto Compute = [&]() -> Values {
    Values Arguments = Load.getIndices();
    Value Flat = E.i64(0);
    for (auto [Index, Extent] :
         llvm::zip_equal(Load.getIndices(), Producer.getExtents()))
      Flat = E.add(E.mul(Flat, Extent), Index);
    Arguments.push_back(Flat);
    IRMapping Copies;
    Copies.map(Producer.getBody()->getArguments(), Arguments);
    for (Operation &Op : *Producer.getBody()) {
      if (auto Store = dyn_cast<StoreOp>(Op))
        return {Copies.lookupOrDefault(Store.getValue())};
      E.clone(Op, Copies);
    }
    llvm_unreachable("the map defines the temporary");
  };
  auto Skip = [&] { return E.zeros(Load.getType()); };
  replaceOp(Load, Load.getGuard() ? E.ifElse(Load.getGuard(), Compute, Skip)
                                  : Compute());
}

void inlineProducer(TemporaryOp Temporary) {
  SmallVector<LoadOp> Loads;
  SmallVector<Operation *> Others;
  for (Operation *User : Temporary->getUsers()) {
    if (auto Load = dyn_cast<LoadOp>(User))
      Loads.push_back(Load);
    else
      Others.push_back(User);
  }
  MapOp Producer =
      Others.size() == 1 ? Others[0]->getParentOfType<MapOp>() : nullptr;
  if (!Producer || !findDefinition(Producer, Temporary) ||
      !isRepeatable(Producer) ||
      (Loads.size() > 1 &&
       estimateSize(*Producer.getBody()) > LongestRepeatedBody))
    return;
  for (LoadOp Load : Loads)
    computeAt(Load, Producer);
  Producer.erase();
  Temporary.erase();
}

struct FuseMaps : impl::FuseMapsBase<FuseMaps> {
  void runOnOperation() override {
    for (OperatorOp Operator : getOperation().getOps<OperatorOp>()) {
      if (Operator->hasAttr(UnfusedMark))
        continue;
      // First, since it may clear the way between two maps that can merge.
      llvm::for_each(collect<TemporaryOp>(Operator), inlineProducer);
      mergeNeighbours(Operator);
      IRRewriter Rewriter(&getContext());
      DominanceInfo Dominance;
      eliminateCommonSubExpressions(Rewriter, Dominance, Operator);
      llvm::for_each(collect<MapOp>(Operator), eraseRepeatedChecks);
    }
  }
};

} // namespace
} // namespace opkiln
