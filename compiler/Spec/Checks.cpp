// Turns constraints into checks, and enters them in the operator's table.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Message.h"
#include "dialect/IR/Marks.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

/// A position in a kernel is the tile, then this many bits of iteration.
constexpr int64_t IterationBits = 20;
constexpr StringLiteral ShapePrefix = "shape_";

bool isSameCheck(const Check &A, const Check &B) {
  auto IsSameSubject = [](const opkiln_subject &P, const opkiln_subject &Q) {
    return P.kind == Q.kind && P.format == Q.format && P.index == Q.index;
  };
  return A.Name == B.Name && A.Rule == B.Rule && A.Text == B.Text &&
         A.IsRuledOut == B.IsRuledOut &&
         llvm::equal(A.Subjects, B.Subjects, IsSameSubject);
}

} // namespace

// Inference checks such a constraint before it knows the dtypes.
void Builder::checkIgnoresDTypes(const Constraint &Required) {
  for (const Expr *Node : findMentions(*Required.Condition, true)) {
    const Binding *Named = findLocal(Node->Text);
    if (Named && std::holds_alternative<TypeValue>(Named->Content))
      Diag.error(Node->Place, "a constraint whose name starts with '" +
                                  ShapePrefix + "' cannot depend on a dtype");
  }
}

void Builder::executeRequire(const Constraint &Required) {
  SaveAndRestore Place(Ops.Place, Required.Name.Place);
  SaveAndRestore Elements(Loaded, decltype(Loaded)());
  Value Holds = evaluateCondition(*Required.Condition);
  if (Required.Name.Text.starts_with(ShapePrefix))
    checkIgnoresDTypes(Required);
  Message Text;
  Text.IsLocal = Required.IsLocal;
  if (Required.Message)
    expandMessage(*Required.Message, Text);
  else
    describeRule(Required, Text);
  emitCheck(Holds, Required.Name.Text, spellRule(Required), std::move(Text));
}

void Builder::addCheck(Value Condition, StringRef Name, const Twine &Pattern,
                       ArrayRef<Scalar> Values) {
  std::string Whole = Pattern.str();
  StringRef Rest = Whole;
  Message Text;
  for (const Scalar &Shown : Values) {
    auto [Before, After] = Rest.split("{}");
    Text.addText(Before);
    addSubject(Text, "", Shown, true);
    Rest = After;
  }
  Text.addText(Rest);
  Text.IsLimit = true;
  emitCheck(Condition, Name, "", std::move(Text));
}

void Builder::checkSameExtent(Value Same, StringRef Callee, StringRef Name,
                              const Scalar &First, const Scalar &Second) {
  Message Text;
  Text.addText(Callee + ": ");
  addSubject(Text, Name, First, false);
  Text.addText(", but ");
  addSubject(Text, Name, Second, false);
  emitCheck(Same, "sizes_match", "", std::move(Text));
}

Value Builder::getPosition() {
  if (!Here.Tile)
    return Here.Element ? Here.Element : Ops.index(0);
  // A tile's own failure ranks after those of the iterations that ran before
  // it.
  Value Iteration = Here.Element;
  if (!Iteration)
    Iteration = Ops.index(Here.FollowsParallel ? (1 << IterationBits) - 1 : 0);
  return Ops.fold<arith::AddIOp>(
      Ops.fold<arith::ShLIOp>(Here.Tile, Ops.index(IterationBits)), Iteration);
}

void Builder::emitCheck(Value Condition, StringRef Name, StringRef Rule,
                        Message Text, Value Position) {
  if (Here.Is == Level::Sealed)
    fail("a constant or the function of a draw cannot fail, so it cannot hold "
         "'require', 'while' or 'loop'");
  if (isTrue(Condition) || isFalse(State.Alive))
    return;
  Check Entry{Name.str(),
              Rule.str(),
              llvm::StringSwitch<opkiln_status>(Name)
                  .StartsWith("index_", OPKILN_ERROR_INDEX)
                  .StartsWith(ShapePrefix, OPKILN_ERROR_SHAPE)
                  .Default(OPKILN_ERROR_VALUE),
              std::move(Text.Subjects),
              std::move(Text.Text),
              Text.IsLimit,
              Text.IsRuledOut || (Text.IsLimit && Result.StaysWithinLimits),
              Text.IsLocal};
  size_t Number = llvm::find_if(Result.Checks,
                                [&](const Check &Known) {
                                  return isSameCheck(Known, Entry);
                                }) -
                  Result.Checks.begin();
  if (Number == Result.Checks.size())
    Result.Checks.push_back(std::move(Entry));
  if (!llvm::isUInt<OPKILN_KEY_CHECK_BITS>(Number))
    fail("the operator has more than " + Twine(1 << OPKILN_KEY_CHECK_BITS) +
         " different checks");

  Value Passes = Ops.either(Condition, Ops.invert(State.Alive));
  auto Made = CheckOp::create(Ops, Ops.loc(), Passes, Number, /*stage=*/0,
                              Position ? Position : getPosition(), Text.Values);
  if (Text.IsLimit)
    Made->setAttr(LimitMark, Ops.getUnitAttr());
  State.Alive = Ops.both(State.Alive, Condition);
}

SmallVector<Tensor *> Builder::findInputs(const Constraint &Required) {
  SaveAndRestore Names(Current.Names, OperatorNames);
  SmallVector<Tensor *> Inputs;
  for (const Expr *Node : findMentions(*Required.Condition, true)) {
    const Binding *Named =
        Node->Is == Expr::Kind::Name ? findLocal(Node->Text) : nullptr;
    Tensor *const *Array =
        Named ? std::get_if<Tensor *>(&Named->Content) : nullptr;
    if (!Array || llvm::is_contained(Inputs, *Array))
      continue;
    if ((*Array)->Is != Tensor::Kind::Input)
      Diag.error(Node->Place,
                 "a constraint cannot name the output '" + Node->Text + "'");
    else if (!Inputs.empty() && Result.Tensors[Inputs[0]->Index].Dimensions !=
                                    Result.Tensors[(*Array)->Index].Dimensions)
      Diag.error(Node->Place, "a constraint holds for each element, but '" +
                                  Inputs[0]->Name + "' and '" + Node->Text +
                                  "' differ in shape");
    else
      Inputs.push_back(*Array);
  }
  return Inputs;
}

} // namespace opkiln::spec
