// Builds maps, and finds a map for each constraint on elements.
#include "compiler/Spec/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

/// The map's indices that together visit every element of `Array`.
std::optional<SmallVector<Value>> findIndices(MapOp Map, const Tensor &Array) {
  SmallVector<Value> Unused = Map.getExtents();
  SmallVector<Value> Indices;
  for (const Scalar &Extent : Array.Extents) {
    auto *Found = llvm::find(Unused, Extent.IR);
    if (Found == Unused.end())
      return std::nullopt;
    *Found = {};
    Indices.push_back(Map.getIndices()[Found - Unused.begin()]);
  }
  return Indices;
}

} // namespace

bool Builder::checkAtTop(StringRef What) {
  if (Here.Is != Level::Host)
    fail(What + " belongs at the top level of a body, or of a function that "
                "the top level calls");
  else if (Ops.getInsertionBlock() != Operator.getBody())
    fail(What + " cannot be in a loop, or depend on a condition that is known "
                "only at run time");
  return !Diag.failed();
}

bool Builder::isGroup(const Scalar &Extent) const {
  return Extent.From.Kind == OPKILN_SUBJECT_DIMENSION &&
         Result.Dimensions[Extent.From.Index].IsGroup;
}

void Builder::buildInside(const Stage &Inner, Action Build) {
  OpBuilder::InsertionGuard Guard(Ops);
  Ops.setInsertionPointToEnd(Inner.Body);
  SaveAndRestore Where(Here, Inner);
  SaveAndRestore Visible(Current, Scope{Current.Home, Current.Names,
                                        State.Local.Variables.size()});
  SaveAndRestore Changing(
      State, Flow{startLocalFlow(State.Local.Variables), Ops.flag(true)});
  Build();
}

void Builder::buildMap(ArrayRef<Scalar> Extents, SmallVector<Tensor *> Targets,
                       llvm::function_ref<void(ValueRange)> Build) {
  auto Map = MapOp::create(
      Ops, Ops.loc(), llvm::map_to_vector(Extents, std::mem_fn(&Scalar::IR)));
  Stages.push_back(Map);
  SmallVector<int32_t> Groups;
  for (auto [Number, Extent] : llvm::enumerate(Extents)) {
    IndexEnds[Map.getIndices()[Number]] = Extent.IR;
    if (isGroup(Extent))
      Groups.push_back(static_cast<int32_t>(Number));
  }
  if (!Groups.empty())
    Map.setGroups(Groups);
  buildInside({Level::Map, Map.getBody(), Map.getFlatIndex()}, [&] {
    auto IsUpdated = [](const auto &Both) {
      return std::get<0>(Both).isUpdated() && std::get<1>(Both).IsWritten;
    };
    // A failure must come before any of the caller's values is lost.
    if (!Targets.empty() &&
        llvm::none_of(llvm::zip(Result.Tensors, Tensors), IsUpdated))
      placeRequires(Map);
    Here.Targets = std::move(Targets);
    Build(Map.getIndices());
  });
}

bool Builder::checkMapTargets(const Stmt &Node, ArrayRef<Tensor *> Targets) {
  ArrayRef<const Expr *> Indices = Node.Targets[0]->arguments();
  for (auto [Number, Index] : llvm::enumerate(Indices)) {
    if (Index->Is != Expr::Kind::Name)
      Diag.error(Index->Place, "the left side of a map names one new index for "
                               "each dimension");
    checkNewName({Index->Text, Index->Place}, Diag);
    if (findLocal(Index->Text) ||
        llvm::any_of(Indices.take_front(Number),
                     [Index = Index](const Expr *E) {
                       return E->Text == Index->Text && E->Text != "_";
                     }))
      Diag.error(Index->Place,
                 "the name '" + Index->Text +
                     "' is taken; an index of a map needs a new one");
  }
  auto IsSameName = [](const Expr *A, const Expr *B) {
    return A->Is == B->Is && A->Text == B->Text;
  };
  auto IsSameExtent = [](const Scalar &A, const Scalar &B) {
    return A.IR == B.IR;
  };
  for (auto [Number, Target, Array] : llvm::enumerate(Node.Targets, Targets)) {
    if (!llvm::equal(Array->Extents, Targets[0]->Extents, IsSameExtent) ||
        !llvm::equal(Target->arguments(), Indices, IsSameName))
      Diag.error(Target->Place, "the tensors that one map writes need the same "
                                "dimensions and indices");
    if (llvm::is_contained(Targets.take_front(Number), Array))
      Diag.error(Target->Place, "this map writes '" + Array->Name + "' twice");
  }
  if (Node.Combine)
    fail("a map cannot read '" + Targets[0]->Name + "', which it writes");
  return !Diag.failed();
}

void Builder::executeMap(const Stmt &Node) {
  SmallVector<Tensor *> Targets;
  for (const Expr *Target : Node.Targets) {
    if (Target->Is != Expr::Kind::Index)
      return Diag.error(Target->Place, "a map writes tensors only");
    Targets.push_back(evaluateIndexed(*Target));
  }
  if (!checkAtTop("a map") || !checkMapTargets(Node, Targets))
    return;
  buildMap(Targets[0]->Extents, Targets, [&](ValueRange Indices) {
    for (auto [Name, Index] : llvm::zip(Node.Targets[0]->arguments(), Indices))
      bind(Name->Text, Scalar{ScalarType::Int64, Index});
    Items Values = Node.Values.empty() ? runUntilReturn(Node.Body)
                                       : evaluateAll(Node.Values);
    if (!checkCount(Values, Targets.size()))
      return;
    for (auto [Target, Array, Given] :
         llvm::zip(Node.Targets, Targets, Values)) {
      SaveAndRestore Place(Ops.Place, Target->Place);
      store({Array, {Indices.begin(), Indices.end()}}, Given);
    }
  });
}

void Builder::checkElements(const Constraint &Required, ValueRange Indices) {
  SaveAndRestore Visible(Current, Scope{&Code.Home, OperatorNames});
  SaveAndRestore Place(Ops.Place, Required.Name.Place);
  // The rule is the spec's own, even if the map is in a module.
  SaveAndRestore CallSites(Diag.CallSites, {});
  SaveAndRestore Calls(Inlining, {});
  for (Tensor *Input : findInputs(Required)) {
    SaveAndRestore NotByTheBody(Input->IsRead);
    bind(Input->Name, load({Input, {Indices.begin(), Indices.end()}}));
  }
  executeRequire(Required);
}

void Builder::placeRequires(MapOp Map) {
  llvm::erase_if(PendingRequires, [&](const Constraint *Required) {
    SmallVector<Tensor *> Inputs = findInputs(*Required);
    std::optional<SmallVector<Value>> Indices = findIndices(Map, *Inputs[0]);
    // An earlier stage would use values that nothing has checked.
    if (!Indices || llvm::any_of(Inputs, std::mem_fn(&Tensor::IsRead)))
      return false;
    checkElements(*Required, *Indices);
    return true;
  });
}

void Builder::placeRemainingRequires() {
  SmallVector<Operation *> Later = std::exchange(Stages, {});
  for (Tensor &Array : Tensors)
    Array.IsRead = false;
  while (!PendingRequires.empty()) {
    const Constraint &First = *PendingRequires.front();
    SaveAndRestore Place(Ops.Place, First.Name.Place);
    buildMap(findInputs(First)[0]->Extents, {}, [&](ValueRange /*Indices*/) {
      placeRequires(cast<MapOp>(Stages.back()));
    });
  }
  Stages.append(Later);
}

} // namespace opkiln::spec
