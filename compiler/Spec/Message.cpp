// Words the message of a check.
#include "compiler/Spec/Message.h"

#include "compiler/Spec/Lexer.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

opkiln_value_format getFormat(ScalarType Type) {
  if (isFloat(Type))
    return Type == ScalarType::Float32 ? OPKILN_FORMAT_FLOAT32
                                       : OPKILN_FORMAT_FLOAT64;
  if (Type == ScalarType::Bool)
    return OPKILN_FORMAT_BOOL;
  return isSigned(Type) ? OPKILN_FORMAT_SIGNED : OPKILN_FORMAT_UNSIGNED;
}

std::optional<Literal> toLiteral(const Item &Constant) {
  if (const auto *Number = std::get_if<Literal>(&Constant))
    return *Number;
  const auto *Typed = std::get_if<Scalar>(&Constant);
  if (APFloat Real(0.0);
      Typed && matchPattern(Typed->IR, m_ConstantFloat(&Real)))
    return Literal{Real.convertToDouble()};
  if (APInt Bits; Typed && isInteger(Typed->Type) &&
                  matchPattern(Typed->IR, m_ConstantInt(&Bits)))
    return Literal{isSigned(Typed->Type) ? WideInt{Bits.getSExtValue()}
                                         : WideInt{Bits.getZExtValue()}};
  return std::nullopt;
}

} // namespace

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

// A reader of the rule cannot see the module that defines a constant.
std::string Builder::spellRule(const Constraint &Required) {
  llvm::StringMap<std::string> Values;
  for (const Expr *Node : findMentions(*Required.Condition, true)) {
    auto Found = Current.Home->Visible.find(Node->Text);
    if (findLocal(Node->Text) || Found == Current.Home->Visible.end() ||
        !Found->second.front()->Value)
      continue;
    if (std::optional<Literal> Number = toLiteral(lookUp(Node->Text)))
      Values[Node->Text] = Number->str();
  }
  return replaceNames(Required.Rule, Values);
}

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
  if (From.Kind == OPKILN_SUBJECT_ELEMENT)
    Text.Values.push_back(
        Ops.flatten(Tensors[From.Index].Extents, From.Indices));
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
               spellRule(Required));
}

} // namespace opkiln::spec
