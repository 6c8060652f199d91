// Outputs that may hold the caller's values: accumulated ones, and those in
// place. No stage writes one until every check on values has passed.
#include "compiler/Spec/Builder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

template <typename OpT> SmallVector<OpT> findAll(Operation *Stage) {
  SmallVector<OpT> Found;
  Stage->walk([&](OpT Op) { Found.push_back(Op); });
  return Found;
}

template <typename AccessOp>
SmallVector<AccessOp> findAccesses(Operation *Stage, Value Array) {
  return llvm::filter_to_vector(findAll<AccessOp>(Stage), [&](AccessOp Access) {
    return Access.getTensor() == Array;
  });
}

/// The earliest stage that can run after the start of stage `Number`: itself,
/// or the first kernel of the loop that it is in.
size_t rewind(ArrayRef<Operation *> Stages, size_t Number) {
  auto Kernel = dyn_cast<KernelOp>(Stages[Number]);
  Value Loop = Kernel ? Kernel.getLoop() : Value();
  while (Loop && Number > 0 &&
         llvm::is_contained(Loop.getUsers(), Stages[Number - 1]))
    --Number;
  return Number;
}

/// Moves a map's checks to a copy of it that stores nothing.
Operation *splitOffChecks(MapOp Map) {
  Operation *Trial = OpBuilder(Map).clone(*Map);
  for (StoreOp Store : findAll<StoreOp>(Trial))
    Store.erase();
  for (CheckOp Check : findAll<CheckOp>(Map))
    Check.erase();
  return Trial;
}

} // namespace

template <typename AccessOp>
SmallVector<size_t> Builder::findStages(Value Array) {
  return llvm::filter_to_vector(llvm::seq(Stages.size()), [&](size_t Number) {
    return !findAccesses<AccessOp>(Stages[Number], Array).empty();
  });
}

void Builder::failAt(Operation *Op, const Twine &Message) {
  Diag.error(Ops.getPlace(Op->getLoc()), Message);
}

void Builder::accumulate(const Tensor &Output) {
  SmallVector<size_t> Writers = findStages<StoreOp>(Output.IR);
  SmallVector<size_t> Readers = findStages<LoadOp>(Output.IR);
  if (Writers.empty() || llvm::is_contained(Accumulated, &Output))
    return;
  size_t First =
      Readers.empty() ? Writers[0] : std::min(Readers[0], Writers[0]);
  for (size_t Number : Writers)
    if (Number != First && isa<MapOp>(Stages[Number]))
      return failAt(Stages[Number],
                    "'" + Output.Name +
                        "' accumulates, so only its first stage can be a map "
                        "that writes it");

  Value Request =
      Operator.getBody()->getArgument(Result.Tensors[Output.Index].Partner);
  Value Adds = Ops.apply(BinaryOp::Equal, ScalarType::Int64, Request,
                         Ops.index(OPKILN_REQ_ADD));
  if (isa<MapOp>(Stages[First])) {
    StoreOp Store = findAccesses<StoreOp>(Stages[First], Output.IR).front();
    Value Fresh = Store.getValue();
    OpBuilder::InsertionGuard Guard(Ops);
    Ops.setInsertionPoint(Store);
    auto Branch = scf::IfOp::create(Ops, Store.getLoc(), Fresh.getType(), Adds,
                                    /*withElseRegion=*/true);
    Ops.setInsertionPointToEnd(Branch.thenBlock());
    Value Earlier = LoadOp::create(Ops, Store.getLoc(), Fresh.getType(),
                                   Output.IR, Store.getIndices(), Value());
    scf::YieldOp::create(
        Ops, Store.getLoc(),
        Ops.apply(BinaryOp::Add, Output.Element, Earlier, Fresh));
    Ops.setInsertionPointToEnd(Branch.elseBlock());
    scf::YieldOp::create(Ops, Store.getLoc(), Fresh);
    Store.getValueMutable().assign(Branch.getResult(0));
    return;
  }

  // A map of zeros, which has no elements in a call that adds.
  First = rewind(Stages, First);
  SmallVector<Scalar, 0> Extents = Output.Extents;
  if (Extents.empty())
    Extents.push_back({ScalarType::Int64, Ops.index(1)});
  Extents[0].IR = Ops.select(Adds, Ops.index(0), Extents[0].IR);
  llvm::SaveAndRestore Place(Ops.Place, Code.TensorPlaces[Output.Index]);
  buildMap(Extents, {}, [&](ValueRange Indices) {
    StoreOp::create(Ops, Ops.loc(),
                    materialize(Literal{WideInt{0}}, Output.Element), Output.IR,
                    Indices.take_front(Output.Extents.size()), Value());
  });
  std::rotate(Stages.begin() + First, Stages.end() - 1, Stages.end());
}

void Builder::checkInPlace(const Tensor &Output) {
  const Tensor &Input = Tensors[Result.Tensors[Output.Index].Partner];
  SmallVector<size_t> Writers = findStages<StoreOp>(Output.IR);
  for (size_t Number : findStages<LoadOp>(Input.IR)) {
    if (Writers.empty() || Number < rewind(Stages, Writers[0]))
      continue;
    auto Map = dyn_cast<MapOp>(Stages[Number]);
    auto ReadsOwnElement = [&](LoadOp Load) {
      return llvm::equal(Load.getIndices(), Map.getIndices());
    };
    if (Number > Writers[0] || !Map ||
        !llvm::all_of(findAccesses<LoadOp>(Map, Input.IR), ReadsOwnElement))
      failAt(Stages[Number],
             "'" + Output.Name + "' may overwrite '" + Input.Name +
                 "', which can therefore be read only in earlier stages, and "
                 "at its own element by the map that writes it");
  }
  SmallVector<int32_t> Overwritten(Operator.getOverwritten());
  Overwritten.push_back(
      static_cast<int32_t>(cast<BlockArgument>(Input.IR).getArgNumber()));
  Operator.setOverwritten(Overwritten);
}

void Builder::guardUpdates() {
  std::map<size_t, const Tensor *> Writers;
  for (const Tensor &Output : Tensors) {
    if (Output.Role == OPKILN_TENSOR_ACCUMULATED)
      accumulate(Output);
    else if (Output.Role == OPKILN_TENSOR_IN_PLACE)
      checkInPlace(Output);
  }
  for (auto [Declared, Output] : llvm::zip(Result.Tensors, Tensors))
    if (Declared.isUpdated())
      for (size_t Number : findStages<StoreOp>(Output.IR))
        Writers.emplace(Number, &Output);
  if (Writers.empty())
    return;

  auto [First, Output] = *Writers.begin();
  Operation *Trial = nullptr;
  if (auto Map = dyn_cast<MapOp>(Stages[First]);
      Map && !findAll<CheckOp>(Map).empty())
    Trial = splitOffChecks(Map);
  for (Operation *Stage : ArrayRef(Stages).drop_front(rewind(Stages, First)))
    for (CheckOp Op : findAll<CheckOp>(Stage))
      if (const Check &Late = Result.Checks[Op.getNumber()]; !Late.IsLimit)
        failAt(Stage, "'" + Late.Name + "' could fail here after '" +
                          Output->Name + "' has lost the caller's values; " +
                          "check it in a stage before that output is written");
  for (size_t Number : llvm::make_first_range(Writers))
    if (auto Map = dyn_cast<MapOp>(Stages[Number]))
      Map.setCommits(true);
  if (Trial)
    Stages.insert(Stages.begin() + First, Trial);
}

} // namespace opkiln::spec
