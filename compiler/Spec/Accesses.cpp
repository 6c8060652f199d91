// Loads and stores, with a check for each index that may be out of bounds.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Bounds.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace opkiln::spec {

namespace {

/// Whether an index is `x & (Extent - 1)`, in 32 or 64 bits.
bool isMaskedBy(Value Index, Value Extent) {
  if (auto Widened = Index.getDefiningOp<arith::ExtUIOp>())
    Index = Widened.getIn();
  auto Masked = Index.getDefiningOp<arith::AndIOp>();
  if (!Masked)
    return false;
  Value Mask = Masked.getRhs();
  if (auto Narrowed = Mask.getDefiningOp<arith::TruncIOp>())
    Mask = Narrowed.getIn();
  auto Last = Mask.getDefiningOp<arith::SubIOp>();
  return Last && Last.getLhs() == Extent && getConstant(Last.getRhs()) == 1;
}

} // namespace

Tensor *Builder::getTensor(const Item &Given, const Twine &Role) {
  if (Tensor *const *Array = std::get_if<Tensor *>(&Given))
    return *Array;
  fail(Role + " must be a tensor, but is " + describe(Given));
  return nullptr;
}

std::optional<int64_t> Builder::getCeiling(Value Number) const {
  auto Found = Ceilings.find(Number);
  return Found == Ceilings.end() ? getConstant(Number) : Found->second;
}

bool Builder::isBelow(Value Index, Value Extent) const {
  Value End = IndexEnds.lookup(Index);
  if (!End)
    return false;
  std::optional<int64_t> Ceiling = getCeiling(End);
  return End == Extent || (Ceiling && getConstant(Extent) >= Ceiling);
}

Value Builder::proveInside(Value Index, Value Extent) {
  BoundsProver Prover(Result.Dimensions,
                      Operator.getBody()->getArguments().slice(
                          Result.Params.size(), Result.Dimensions.size()),
                      IndexEnds);
  if (isBelow(Index, Extent) || Prover.isInside(Index, Extent))
    return Ops.flag(true);
  SmallVector<std::pair<Value, bool>> Used;
  for (auto [Condition, Holds] : llvm::reverse(Branches))
    if (Used.size() < 4 && Prover.assume(Condition, Holds))
      Used.emplace_back(Condition, Holds);
  if (Used.empty() || !Prover.isInside(Index, Extent))
    return {};
  Value All = Ops.flag(true);
  for (auto [Condition, Holds] : Used)
    All = Ops.both(All, Holds ? Condition : Ops.invert(Condition));
  return All;
}

Tensor *Builder::evaluateIndexed(const Expr &Node) {
  llvm::SaveAndRestore Place(Ops.Place, Node.Place);
  Tensor *Array = getTensor(evaluate(Node.head()), "what is indexed");
  if (Array && Array->Extents.size() != Node.arguments().size())
    fail("'" + Array->Name + "' takes " +
         countOf(Array->Extents.size(), "index", "indices") + ", but got " +
         Twine(Node.arguments().size()));
  return Diag.failed() ? nullptr : Array;
}

std::optional<Builder::Access> Builder::evaluateAccess(const Expr &Node) {
  Access Element{evaluateIndexed(Node)};
  if (!Element.Array)
    return std::nullopt;
  const Tensor &Array = *Element.Array;
  if (Here.Is == Level::Host) {
    fail("elements of '" + Array.Name +
         "' can be read only in a map or a kernel");
    return std::nullopt;
  }
  for (const Expr *Index : Node.arguments())
    Element.Indices.push_back(
        evaluateAs(*Index, ScalarType::Int64, "an index"));
  checkIndices(Element);
  return Element;
}

void Builder::checkIndices(Access &Element) {
  const Tensor &Array = *Element.Array;
  // Passes may move an access out of its branch, so it keeps the condition.
  Value Guard = Ops.flag(true);
  bool IsChecked = false;
  for (auto [Number, Index, Extent] :
       llvm::enumerate(Element.Indices, Array.Extents)) {
    if (Value Premise = proveInside(Index, Extent.IR)) {
      Guard = Guard == Premise ? Guard : Ops.both(Guard, Premise);
      continue;
    }
    // Only an empty dimension fails then, which all lanes find at once.
    Value Tested = isMaskedBy(Index, Extent.IR) ? Ops.index(0) : Index;
    Value Inside =
        Ops.apply(BinaryOp::Less, ScalarType::UInt64, Tested, Extent.IR);
    if (isTrue(Inside))
      continue;
    addCheck(Inside, "index_in_bounds",
             "an index is {}, but dimension " + Twine(Number) + " of '" +
                 Array.Name + "' has extent {}",
             {Scalar{ScalarType::Int64, Index}, Extent});
    IsChecked = true;
  }
  if (IsChecked)
    Guard = Ops.both(Guard, State.Alive);
  if (!isTrue(Guard))
    Element.Guard = Guard;
}

std::optional<Item> Builder::indexScalar(const Expr &Node) {
  const Binding *Local = Node.head().Is == Expr::Kind::Name
                             ? findLocal(Node.head().Text)
                             : nullptr;
  const Scalar *Whole = Local && !Local->Variable
                            ? std::get_if<Scalar>(&Local->Content)
                            : nullptr;
  if (!Whole || Whole->From.Kind != OPKILN_SUBJECT_PARAM)
    return std::nullopt;
  const Param &Declared = Result.Params[Whole->From.Index];
  if (!Declared.NumIndices)
    return std::nullopt;
  if (Declared.NumIndices != Node.arguments().size())
    return fail("'" + Declared.Name + "' takes " +
                countOf(*Declared.NumIndices, "index", "indices") +
                ", but got " + Twine(Node.arguments().size()));
  for (const Expr *Index : Node.arguments())
    evaluateAs(*Index, ScalarType::Int64, "an index");
  Loaded[&Node] = *Whole;
  return *Whole;
}

Item Builder::buildGiven(StringRef /*Name*/, const Items &Arguments) {
  const auto *Typed = std::get_if<Scalar>(Arguments.data());
  if (Typed && Typed->From.Kind == OPKILN_SUBJECT_PARAM &&
      Result.Params[Typed->From.Index].NumIndices)
    return Scalar{ScalarType::Bool, Ops.flag(false)};
  // In a constraint, an input's name stands for one of its elements.
  if (Typed && Typed->From.Kind == OPKILN_SUBJECT_ELEMENT)
    return Scalar{ScalarType::Bool, Ops.flag(true)};
  Tensor *Array = getTensor(Arguments[0], "the argument of 'given'");
  return Scalar{ScalarType::Bool, Ops.flag(Array && !Array->IsAbsent)};
}

Item Builder::evaluateElement(const Expr &Node) {
  if (std::optional<Item> Whole = indexScalar(Node))
    return *Whole;
  std::optional<Access> Element = evaluateAccess(Node);
  Item Read = Element ? load(*Element) : Item();
  if (const auto *Typed = std::get_if<Scalar>(&Read))
    Loaded[&Node] = *Typed;
  return Read;
}

// The branch is the same for every element, so it needs no variant of its own.
Value Builder::emitLoad(const Access &Element) {
  const Tensor &Array = *Element.Array;
  Type Read = Ops.getIRType(Array.Element);
  auto Load = [&]() -> Value {
    return LoadOp::create(Ops, Ops.loc(), Read, Array.IR, Element.Indices,
                          Element.Guard);
  };
  bool MayBeCount = Array.Role == OPKILN_TENSOR_OR_COUNT &&
                    (Array.Type.DTypes & setOf(OPKILN_INT64));
  if (!MayBeCount && Array.Role != OPKILN_TENSOR_OR_SCALAR)
    return Load();

  Value Data = DataOp::create(Ops, Ops.loc(), Array.IR);
  Value Mark = MayBeCount ? Data : DTypeOp::create(Ops, Ops.loc(), Array.IR);
  Value Standing = Data;
  if (MayBeCount) {
    const TensorDecl &Declared = Result.Tensors[Array.Index];
    Standing =
        Element.Indices[llvm::find(Declared.Dimensions, Declared.Partner) -
                        Declared.Dimensions.begin()];
    if (!isOpaque(Array.Element))
      Standing = Ops.convert({ScalarType::Int64, Standing}, Array.Element);
  } else if (isFloat(Array.Element)) {
    Standing = Ops.fold<arith::BitcastOp>(Read, Data);
  }
  auto Branch = scf::IfOp::create(
      Ops, Ops.loc(), Read,
      Ops.apply(BinaryOp::NotEqual, ScalarType::Int64, Mark, Ops.index(0)),
      /*withElseRegion=*/true);
  OpBuilder::InsertionGuard Guard(Ops);
  Ops.setInsertionPointToEnd(Branch.thenBlock());
  scf::YieldOp::create(Ops, Ops.loc(), Load());
  Ops.setInsertionPointToEnd(Branch.elseBlock());
  scf::YieldOp::create(Ops, Ops.loc(), Standing);
  return Branch.getResult(0);
}

Item Builder::load(const Access &Element) {
  Tensor &Array = *Element.Array;
  if (llvm::is_contained(Here.Targets, &Array))
    return fail("a map cannot read '" + Array.Name + "', which it writes");
  if (Array.IsAbsent)
    return fail("'" + Array.Name +
                "' is optional, so read it under 'if given(" + Array.Name +
                ")'");
  bool HasEarlierValues =
      Array.Role == OPKILN_TENSOR_ACCUMULATED && Here.Is != Level::Map;
  if (!Array.IsWritten && !HasEarlierValues)
    return fail("'" + Array.Name + "' is read before anything writes it");
  Array.IsRead = true;
  Scalar Read{Array.Element, emitLoad(Element)};
  if (Array.Is == Tensor::Kind::Input)
    Read.From = {OPKILN_SUBJECT_ELEMENT, Array.Index, Element.Indices};
  return Read;
}

void Builder::store(const Access &Element, const Item &Given) {
  Tensor &Array = *Element.Array;
  if (Array.Is == Tensor::Kind::Input)
    fail("the input '" + Array.Name + "' cannot be written");
  if (Array.IsAbsent)
    fail("'" + Array.Name + "' is optional, so write it under 'if given(" +
         Array.Name + ")'");
  Value Stored =
      coerce(Given, Array.Element, "the value for '" + Array.Name + "'");
  StoreOp::create(Ops, Ops.loc(), Stored, Array.IR, Element.Indices,
                  Element.Guard);
  Array.IsWritten = true;
  Array.IsWrittenByKernel |= Here.Tile != nullptr;
}

} // namespace opkiln::spec
