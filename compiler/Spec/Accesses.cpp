// Loads and stores, with a check for each index that may be out of bounds.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Bounds.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace opkiln::spec {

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

  // Passes may move an access out of its branch, so it keeps the condition.
  Value Guard = Ops.flag(true);
  bool IsChecked = false;
  for (auto [Number, Index, Extent] :
       llvm::enumerate(Element.Indices, Array.Extents)) {
    if (Value Premise = proveInside(Index, Extent.IR)) {
      Guard = Guard == Premise ? Guard : Ops.both(Guard, Premise);
      continue;
    }
    Value Inside =
        Ops.apply(BinaryOp::Less, ScalarType::UInt64, Index, Extent.IR);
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
  return Element;
}

Item Builder::evaluateElement(const Expr &Node) {
  std::optional<Access> Element = evaluateAccess(Node);
  Item Read = Element ? load(*Element) : Item();
  if (const auto *Typed = std::get_if<Scalar>(&Read))
    Loaded[&Node] = *Typed;
  return Read;
}

Item Builder::load(const Access &Element) {
  Tensor &Array = *Element.Array;
  if (llvm::is_contained(Here.Targets, &Array))
    return fail("a map cannot read '" + Array.Name + "', which it writes");
  if (!Array.IsWritten)
    return fail("'" + Array.Name + "' is read before anything writes it");
  Array.IsRead = true;
  Scalar Read{Array.Element,
              LoadOp::create(Ops, Ops.loc(), Ops.getIRType(Array.Element),
                             Array.IR, Element.Indices, Element.Guard)};
  if (Array.Is == Tensor::Kind::Input)
    Read.From = {OPKILN_SUBJECT_ELEMENT, Array.Index, Element.Indices};
  return Read;
}

void Builder::store(const Access &Element, const Item &Given) {
  Tensor &Array = *Element.Array;
  if (Array.Is == Tensor::Kind::Input)
    fail("the input '" + Array.Name + "' cannot be written");
  Value Stored =
      coerce(Given, Array.Element, "the value for '" + Array.Name + "'");
  StoreOp::create(Ops, Ops.loc(), Stored, Array.IR, Element.Indices,
                  Element.Guard);
  Array.IsWritten = true;
}

} // namespace opkiln::spec
