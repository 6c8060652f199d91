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

Value Builder::isAdding(const Tensor &Output) {
  Value Request =
      Operator.getBody()->getArgument(Result.Tensors[Output.Index].Partner);
  return Ops.apply(BinaryOp::Equal, ScalarType::Int64, Request,
                   Ops.index(OPKILN_REQ_ADD));
}

void Builder::buildMapIf(Value Condition, const Tensor &Output,
                         llvm::function_ref<void(ValueRange)> Build) {
  SmallVector<Scalar, 0> Extents = Output.Extents;
  if (Extents.empty())
    Extents.push_back({ScalarType::Int64, Ops.index(1)});
  Extents[0].IR = Ops.select(Condition, Extents[0].IR, Ops.index(0));
  llvm::SaveAndRestore Place(Ops.Place, Code.TensorPlaces[Output.Index]);
  buildMap(Extents, {}, [&](ValueRange Indices) {
    Build(Indices.take_front(Output.Extents.size()));
  });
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

  Value Adds = isAdding(Output);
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

  First = rewind(Stages, First);
  buildMapIf(Ops.invert(Adds), Output, [&](ValueRange Indices) {
    StoreOp::create(Ops, Ops.loc(),
                    materialize(Literal{WideInt{0}}, Output.Element), Output.IR,
                    Indices, Value());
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

// The stages write a temp, and a last map copies it to the output.
void Builder::workOnCopy(const Tensor &Output) {
  llvm::SaveAndRestore Place(Ops.Place, Code.TensorPlaces[Output.Index]);
  SmallVector<size_t> Readers = findStages<LoadOp>(Output.IR);
  size_t First = findStages<StoreOp>(Output.IR).front();
  First = rewind(Stages, Readers.empty() ? First : std::min(Readers[0], First));
  size_t End = Stages.size();
  Tensor Copy = Output;
  allocate(Copy);
  bool ReadsRounded =
      !Readers.empty() && cast<TensorType>(Output.IR.getType()).getStorage();
  for (Operation *Stage : Stages) {
    for (LoadOp Load : findAccesses<LoadOp>(Stage, Output.IR))
      Load.getTensorMutable().assign(Copy.IR);
    for (StoreOp Store : findAccesses<StoreOp>(Stage, Output.IR)) {
      Store.getTensorMutable().assign(Copy.IR);
      OpBuilder::InsertionGuard Guard(Ops);
      Ops.setInsertionPoint(Store);
      if (ReadsRounded)
        Store.getValueMutable().assign(
            Ops.convert(narrow({Output.Element, Store.getValue()}, Output),
                        Output.Element));
    }
  }

  auto CopyIf = [&](Value Condition, Value From, Value To) {
    buildMapIf(Condition, Output, [&](ValueRange Indices) {
      Value Element =
          LoadOp::create(Ops, Ops.loc(), Ops.getIRType(Output.Element), From,
                         Indices, Value());
      StoreOp::create(Ops, Ops.loc(), Element, To, Indices, Value());
    });
  };
  if (Output.Role == OPKILN_TENSOR_ACCUMULATED)
    CopyIf(isAdding(Output), Output.IR, Copy.IR);
  std::rotate(Stages.begin() + First, Stages.begin() + End, Stages.end());
  CopyIf(Ops.flag(true), Copy.IR, Output.IR);
}

void Builder::checkBeforeWriting() {
  std::map<size_t, SmallVector<const Tensor *>> ByFirstWriter;
  for (auto [Declared, Output] : llvm::zip(Result.Tensors, Tensors))
    if (SmallVector<size_t> Writers = findStages<StoreOp>(Output.IR);
        Declared.isUpdated() && !Writers.empty())
      ByFirstWriter[rewind(Stages, Writers[0])].push_back(&Output);
  if (ByFirstWriter.empty())
    return;

  auto [First, Earliest] = *ByFirstWriter.begin();
  Operation *Trial = nullptr;
  if (auto Map = dyn_cast<MapOp>(Stages[First]);
      Map && !findAll<CheckOp>(Map).empty())
    Trial = splitOffChecks(Map);
  size_t FirstSafe = 0;
  for (size_t Number : llvm::seq(First, Stages.size()))
    for (CheckOp Op : findAll<CheckOp>(Stages[Number])) {
      const Check &Late = Result.Checks[Op.getNumber()];
      if (!Late.IsLimit)
        return failAt(Stages[Number],
                      "'" + Late.Name + "' could fail here after '" +
                          Earliest[0]->Name +
                          "' has lost the caller's values; " +
                          "check it in a stage before that output is written");
      if (!Late.IsRuledOut)
        FirstSafe = Number + 1;
    }
  if (Trial)
    Stages.insert(Stages.begin() + First, Trial);
  for (const auto &[Writer, Outputs] : ByFirstWriter)
    if (Writer < FirstSafe)
      for (const Tensor *Output : Outputs)
        workOnCopy(*Output);
}

void Builder::guardUpdates() {
  for (const Tensor &Output : Tensors) {
    if (Output.Role == OPKILN_TENSOR_ACCUMULATED)
      accumulate(Output);
    else if (Output.Role == OPKILN_TENSOR_IN_PLACE)
      checkInPlace(Output);
  }
  checkBeforeWriting();
  for (auto [Declared, Output] : llvm::zip(Result.Tensors, Tensors))
    if (Declared.isUpdated())
      for (size_t Number : findStages<StoreOp>(Output.IR))
        if (auto Map = dyn_cast<MapOp>(Stages[Number]))
          Map.setCommits(true);
}

} // namespace opkiln::spec
