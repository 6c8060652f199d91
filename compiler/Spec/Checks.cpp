// Turns constraints into checks, and their messages into the operator's table.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Lexer.h"
#include "compiler/Spec/Message.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

/// A position in a kernel is the tile, then this many bits of iteration.
constexpr int64_t IterationBits = 20;

/// The names and elements in a condition, in source order. What is called or
/// indexed is left out, and so are indices.
SmallVector<const Expr *> findMentions(const Expr &Condition,
                                       bool EntersIndices) {
  SmallVector<const Expr *> Found;
  SmallVector<const Expr *> Pending = {&Condition};
  while (!Pending.empty()) {
    const Expr *Node = Pending.pop_back_val();
    bool IsElement = Node->Is == Expr::Kind::Index;
    if (IsElement || Node->Is == Expr::Kind::Name)
      Found.push_back(Node);
    ArrayRef<const Expr *> Inner = Node->Operands;
    if (Node->Is == Expr::Kind::Call && Node->head().Text == "given")
      continue;
    if (Node->Is == Expr::Kind::Call)
      Inner = Inner.drop_front(
          Node->head().Text == "extent" && Inner.size() > 1 ? 2 : 1);
    if (!IsElement || EntersIndices)
      Pending.append(Inner.rbegin(), Inner.rend());
  }
  return Found;
}

opkiln_value_format getFormat(ScalarType Type) {
  if (isFloat(Type))
    return Type == ScalarType::Float32 ? OPKILN_FORMAT_FLOAT32
                                       : OPKILN_FORMAT_FLOAT64;
  if (Type == ScalarType::Bool)
    return OPKILN_FORMAT_BOOL;
  return isSigned(Type) ? OPKILN_FORMAT_SIGNED : OPKILN_FORMAT_UNSIGNED;
}

bool isSameCheck(const Check &A, const Check &B) {
  auto IsSameSubject = [](const opkiln_subject &P, const opkiln_subject &Q) {
    return P.kind == Q.kind && P.format == Q.format && P.index == Q.index;
  };
  return A.Name == B.Name && A.Rule == B.Rule && A.Text == B.Text &&
         llvm::equal(A.Subjects, B.Subjects, IsSameSubject);
}

} // namespace

void Builder::addSubject(Message &Text, StringRef Name, const Item &Subject,
                         bool ValueAlone) {
  if (const auto *Enum = std::get_if<EnumValue>(&Subject))
    return addSubject(Text, Name,
                      Scalar{ScalarType::Int64,
                             Enum->IR,
                             {OPKILN_SUBJECT_PARAM, Enum->Param}},
                      ValueAlone);
  const auto *Typed = std::get_if<Scalar>(&Subject);
  Origin From = Typed && !ValueAlone ? Typed->From : Origin();
  if (From.Kind == OPKILN_SUBJECT_VALUE && !ValueAlone)
    Text.addText(Name + " is ");

  if (const auto *Number = std::get_if<Literal>(&Subject))
    return Text.addText(Number->str());
  if (const auto *Word = std::get_if<std::string>(&Subject))
    return Text.addText(*Word);
  if (const auto *Type = std::get_if<TypeValue>(&Subject)) {
    if (!Type->DTypes)
      return Text.addText(getName(Type->Compute));
    Text.Values.push_back(getDTypeCode(*Type));
    return Text.addSubject({From.Kind, OPKILN_FORMAT_DTYPE, From.Index});
  }
  if (!Typed || isOpaque(Typed->Type)) {
    fail("a message cannot show " + describe(Subject));
    return;
  }
  if (From.Kind == OPKILN_SUBJECT_ELEMENT) {
    Value Flat = Ops.index(0);
    for (auto [Index, Extent] :
         llvm::zip(From.Indices, Tensors[From.Index].Extents))
      Flat = Ops.fold<arith::AddIOp>(Ops.fold<arith::MulIOp>(Flat, Extent.IR),
                                     Index);
    Text.Values.push_back(Flat);
  }
  Text.Values.push_back(Ops.convert(
      *Typed, isFloat(Typed->Type) ? ScalarType::Float64 : ScalarType::Int64));
  Text.addSubject({From.Kind, getFormat(Typed->Type), From.Index});
}

void Builder::expandMessage(const Identifier &Pattern, Message &Text) {
  SaveAndRestore Place(Ops.Place, Pattern.Place);
  for (StringRef Rest = Pattern.Text; !Rest.empty() && !Diag.failed();) {
    if (Rest.starts_with("{{") || Rest.starts_with("}}")) {
      Text.addText(Rest.take_front());
      Rest = Rest.drop_front(2);
    } else if (Rest.consume_front("{")) {
      bool ValueAlone = Rest.consume_front("=");
      auto [Name, After] = Rest.split('}');
      if (!isIdentifier(Name) || !Rest.contains('}'))
        fail(
            "in a message, '{' starts {name} or {=name}; write {{ for a brace");
      addSubject(Text, Name, lookUp(Name), ValueAlone);
      Rest = After;
    } else {
      Text.addText(Rest.take_front());
      Rest = Rest.drop_front();
    }
  }
  if (Text.Values.size() > OPKILN_RECORD_VALUES)
    fail("this message takes " + Twine(Text.Values.size()) +
         " values (an element takes two), but the limit is " +
         Twine(int{OPKILN_RECORD_VALUES}));
}

void Builder::describeRule(const Constraint &Required, Message &Text) {
  SmallVector<std::pair<StringRef, Item>, 0> Subjects;
  size_t Room = OPKILN_RECORD_VALUES;
  auto Add = [&](StringRef Name, const Item &Subject) {
    const auto *Typed = std::get_if<Scalar>(&Subject);
    const auto *Type = std::get_if<TypeValue>(&Subject);
    size_t Needs = Typed && Typed->From.Kind == OPKILN_SUBJECT_ELEMENT ? 2 : 1;
    bool Varies = (Typed && !isOpaque(Typed->Type)) ||
                  (Type && Type->Variable >= 0) ||
                  std::holds_alternative<EnumValue>(Subject);
    if (!Varies || Needs > Room ||
        llvm::any_of(Subjects, [&](const auto &Seen) {
          return Seen.first == Name && isIdentical(Seen.second, Subject);
        }))
      return;
    Subjects.emplace_back(Name, Subject);
    Room -= Needs;
  };
  for (const Expr *Node : findMentions(*Required.Condition, false)) {
    // An element that only one side of a branch reads is not at hand.
    if (auto Found = Loaded.find(Node);
        Found != Loaded.end() &&
        Found->second.IR.getParentBlock() == Ops.getInsertionBlock())
      Add("an element", Found->second);
    else if (Node->Is == Expr::Kind::Name && findLocal(Node->Text))
      Add(Node->Text, lookUp(Node->Text));
  }
  for (auto [Index, Subject] : llvm::enumerate(Subjects)) {
    if (Index > 0)
      Text.addText(Index + 1 == Subjects.size() ? " and " : ", ");
    addSubject(Text, Subject.first, Subject.second, false);
  }
  Text.addText(Twine(Subjects.empty() ? "the call breaks the rule "
                                      : ", but the rule is ") +
               Required.Rule);
}

void Builder::executeRequire(const Constraint &Required) {
  SaveAndRestore Place(Ops.Place, Required.Name.Place);
  SaveAndRestore Elements(Loaded, decltype(Loaded)());
  Value Holds = evaluateCondition(*Required.Condition);
  Message Text;
  if (Required.Message)
    expandMessage(*Required.Message, Text);
  else
    describeRule(Required, Text);
  emitCheck(Holds, Required.Name.Text, Required.Rule, std::move(Text));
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
                  .StartsWith("shape_", OPKILN_ERROR_SHAPE)
                  .Default(OPKILN_ERROR_VALUE),
              std::move(Text.Subjects),
              std::move(Text.Text),
              Text.IsLimit};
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
  CheckOp::create(Ops, Ops.loc(), Passes, Number, /*stage=*/0,
                  Position ? Position : getPosition(), Text.Values);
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
