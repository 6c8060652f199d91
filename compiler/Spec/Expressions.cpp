// Evaluates expressions, and gives literals their types.
#include "compiler/Spec/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

bool fits(const Literal &Number, ScalarType Type) {
  if (Type == ScalarType::Float32) {
    double Exact = Number.toReal();
    auto Rounded = static_cast<float>(Exact);
    return std::isinf(Rounded) == std::isinf(Exact) &&
           (Rounded == 0) == (Exact == 0);
  }
  if (isFloat(Type))
    return true;
  if (!Number.isInteger() || Type == ScalarType::Bool)
    return false;
  // Zero has the same bits in every dtype.
  if (isOpaque(Type))
    return Number.getInteger() == 0;
  WideInt End = WideInt{1} << (getWidth(Type) - isSigned(Type));
  return Number.getInteger() >= (isSigned(Type) ? -End : 0) &&
         Number.getInteger() < End;
}

bool accepts(BinaryOp Op, ScalarType Type) {
  if (Type == ScalarType::Bool)
    return Op >= BinaryOp::BitAnd && Op <= BinaryOp::NotEqual;
  return isInteger(Type) || (isFloat(Type) && takesFloats(Op));
}

Scalar asBool(Value Flag) { return {ScalarType::Bool, Flag}; }

} // namespace

Value Builder::materialize(const Literal &Number, ScalarType Type) {
  mlir::Type IRType = Ops.getIRType(Type);
  if (!fits(Number, Type)) {
    fail(describe(Number) + " does not fit " + describe(Scalar{Type}));
    return Ops.integer(IRType, 0);
  }
  return Number.isInteger() ? Ops.integer(IRType, Number.getInteger())
                            : Ops.real(IRType, Number.toReal());
}

Value Builder::coerce(const Item &Given, ScalarType Type, const Twine &Role) {
  if (const auto *Number = std::get_if<Literal>(&Given);
      Number && Type != ScalarType::Bool)
    return materialize(*Number, Type);
  if (const auto *Typed = std::get_if<Scalar>(&Given);
      Typed && Typed->Type == Type)
    return Typed->IR;
  fail(Role + " must be " + describe(Scalar{Type}) + ", but is " +
       describe(Given));
  return Ops.integer(Ops.getIRType(Type), 0);
}

SmallVector<Scalar, 3> Builder::unify(ArrayRef<Item> Numbers,
                                      const Twine &Role) {
  const Scalar *First = nullptr;
  ScalarType Type = ScalarType::Int64;
  for (const Item &Given : Numbers) {
    const auto *Typed = std::get_if<Scalar>(&Given);
    const auto *Number = std::get_if<Literal>(&Given);
    if (!Typed && !Number)
      fail(Role + " cannot be " + describe(Given));
    else if (Typed && !First)
      First = Typed;
    else if (Typed && Typed->Type != First->Type)
      fail(Role + " are " + describe(*First) + " and " + describe(Given) +
           "; nothing converts by itself");
    else if (Number && !Number->isInteger())
      Type = ScalarType::Float64;
  }
  if (First)
    Type = First->Type;
  return llvm::map_to_vector<3>(Numbers, [&](const Item &Given) {
    return Scalar{Type, coerce(Given, Type, "each of " + Role)};
  });
}

Scalar Builder::toScalar(const Item &Given, const Twine &Role) {
  const auto *Typed = std::get_if<Scalar>(&Given);
  return Typed ? *Typed : unify(Given, Role).front();
}

bool Builder::checkCount(const Items &Given, size_t Count) {
  if (Given.size() != Count)
    fail("expected " + countOf(Count, "value") + ", but got " +
         Twine(Given.size()));
  return !Diag.failed();
}

Items Builder::evaluateAll(const Expr &Node) {
  SaveAndRestore Place(Ops.Place, Node.Place);
  SaveAndRestore Nested(Nesting, Nesting + 1);
  if (!admitNode())
    return {Item()};
  switch (Node.Is) {
  case Expr::Kind::Number:
    return {Node.Number};
  case Expr::Kind::Bool:
    return {asBool(Ops.flag(Node.Text == "true"))};
  case Expr::Kind::String:
    return {Node.Text};
  case Expr::Kind::Name:
    return {lookUp(Node.Text)};
  case Expr::Kind::Unary:
    return {evaluateUnary(Node)};
  case Expr::Kind::Call:
    return evaluateCall(Node);
  case Expr::Kind::Index:
    return {evaluateElement(Node)};
  case Expr::Kind::Shape:
    return {evaluateShape(Node)};
  case Expr::Kind::Closure:
    return {makeClosure(*Node.Function)};
  case Expr::Kind::Keyword:
    return {fail("only an operator takes arguments by name")};
  default:
    break;
  }
  if (Node.Is == Expr::Kind::Conditional || Node.Op >= BinaryOp::And)
    return evaluateLazily(Node);
  Item Left = evaluate(*Node.Operands[0]);
  return {combine(Node.Op, Left, evaluate(*Node.Operands[1]))};
}

Items Builder::evaluateAll(ArrayRef<const Expr *> Nodes) {
  Items Values;
  for (const Expr *Node : Nodes)
    Values.append(evaluateAll(*Node));
  return Values;
}

Item Builder::evaluate(const Expr &Node) {
  SaveAndRestore Place(Ops.Place, Node.Place);
  Items Values = evaluateAll(Node);
  return checkCount(Values, 1) ? Values.front() : Item();
}

Value Builder::evaluateAs(const Expr &Node, ScalarType Type,
                          const Twine &Role) {
  SaveAndRestore Place(Ops.Place, Node.Place);
  return coerce(evaluate(Node), Type, Role);
}

Value Builder::evaluateCondition(const Expr &Node) {
  return evaluateAs(Node, ScalarType::Bool, "a condition");
}

Item Builder::evaluateUnary(const Expr &Node) {
  if (Node.Text == "!")
    return asBool(Ops.invert(evaluateCondition(Node.head())));
  Item Operand = evaluate(Node.head());
  bool Negates = Node.Text == "-";
  if (const auto *Number = std::get_if<Literal>(&Operand);
      Number && (Negates || Number->isInteger())) {
    if (!Number->isInteger())
      return Literal{-Number->toReal()};
    return combine(BinaryOp::Subtract, Literal{WideInt{Negates ? 0 : -1}},
                   Operand);
  }
  Scalar Typed = toScalar(Operand, "the operand of '" + Node.Text + "'");
  if (Negates ? !isNumber(Typed.Type) : !isInteger(Typed.Type))
    return fail("'" + Node.Text + "' cannot take " + describe(Typed));
  return Scalar{Typed.Type, Negates ? Ops.negate(Typed.Type, Typed.IR)
                                    : Ops.invert(Typed.IR)};
}

Items Builder::evaluateLazily(const Expr &Node) {
  Value Condition = evaluateCondition(Node.head());
  if (Node.Is == Expr::Kind::Conditional)
    return choose(
        Condition, [&] { return evaluateAll(*Node.Operands[1]); },
        [&] { return evaluateAll(*Node.Operands[2]); });
  auto Right = [&] {
    return Items{asBool(evaluateCondition(*Node.Operands[1]))};
  };
  auto Decided = [&] {
    return Items{asBool(Ops.flag(Node.Op == BinaryOp::Or))};
  };
  return Node.Op == BinaryOp::And ? choose(Condition, Right, Decided)
                                  : choose(Condition, Decided, Right);
}

Value Builder::getDTypeCode(const TypeValue &Type) {
  if (llvm::has_single_bit(Type.DTypes))
    return Ops.index(getMembers(Type.DTypes).front());
  // Outputs first, so that an input which only gives a shape stays unused.
  for (size_t Turn = 0, Count = Result.Tensors.size(); Turn < Count; ++Turn) {
    size_t Number = (Result.NumInputs + Turn) % Count;
    const TensorDecl &Declared = Result.Tensors[Number];
    const Tensor &Array = Tensors[Number];
    if (Declared.TypeVariable != Type.Variable || Array.IsAbsent)
      continue;
    Value Code = DTypeOp::create(Ops, Ops.loc(), Array.IR);
    if (Declared.Role != OPKILN_TENSOR_OR_SCALAR)
      return Code;
    Value IsScalar = Ops.apply(BinaryOp::Equal, ScalarType::Int64, Code,
                               Ops.index(OPKILN_DTYPE_UNKNOWN));
    return Ops.select(IsScalar, Ops.index(Declared.Partner), Code);
  }
  return Ops.index(OPKILN_DTYPE_UNKNOWN);
}

Value Builder::areEqual(const TypeValue &Left, const TypeValue &Right) {
  if (isIdentical(Left, Right))
    return Ops.flag(true);
  Result.ComparesAnyType |= isOpaque(Left.Compute) || isOpaque(Right.Compute);
  if (!(Left.DTypes & Right.DTypes))
    return Ops.flag(false);
  Value Code = getDTypeCode(Left);
  return Ops.apply(BinaryOp::Equal, ScalarType::Int64, Code,
                   getDTypeCode(Right));
}

Value Builder::isChoice(const EnumValue &Enum, StringRef Choice) {
  const Param &Declared = Result.Params[Enum.Param];
  auto Found = llvm::find(Declared.Choices, Choice);
  if (Found == Declared.Choices.end())
    fail("'" + Declared.Name + "' has no choice \"" + Choice +
         "\"; its choices are " + llvm::join(Declared.Choices, ", "));
  return Ops.apply(BinaryOp::Equal, ScalarType::Int64, Enum.IR,
                   Ops.index(Found - Declared.Choices.begin()));
}

Item Builder::combine(BinaryOp Op, const Item &Left, const Item &Right) {
  if (Op != BinaryOp::Equal && Op != BinaryOp::NotEqual)
    return combineNumbers(Op, Left, Right);
  Value Equal;
  const auto *Text = std::get_if<std::string>(&Right);
  if (const auto *Type = std::get_if<TypeValue>(&Left))
    Equal = areEqual(*Type, getType(Right, "what a type is compared with"));
  else if (const auto *Enum = std::get_if<EnumValue>(&Left); Enum && Text)
    Equal = isChoice(*Enum, *Text);
  else if (Enum)
    return fail("an enum is compared with a string, not with " +
                describe(Right));
  else if (!std::holds_alternative<std::string>(Left))
    return combineNumbers(Op, Left, Right);
  else if (Text)
    Equal = Ops.flag(isIdentical(Left, Right));
  else
    return combine(Op, Right, Left);
  return asBool(Op == BinaryOp::Equal ? Equal : Ops.invert(Equal));
}

Item Builder::combineNumbers(BinaryOp Op, const Item &Left, const Item &Right) {
  const auto *A = std::get_if<Literal>(&Left);
  const auto *B = std::get_if<Literal>(&Right);
  if (A && B) {
    if (isComparison(Op))
      return asBool(Ops.flag(compare(Op, *A, *B)));
    llvm::Expected<Literal> Folded = compute(Op, *A, *B);
    return Folded ? *Folded : fail(toString(Folded.takeError()));
  }

  std::string Role = ("the operands of '" + getSpelling(Op) + "'").str();
  bool IsShift = Op == BinaryOp::ShiftLeft || Op == BinaryOp::ShiftRight;
  // The amount of a shift may have any integer type.
  SmallVector<Scalar, 3> Operands =
      IsShift && !A
          ? SmallVector<Scalar, 3>{toScalar(Left, Role), toScalar(Right, Role)}
          : unify({Left, Right}, Role);
  for (const Scalar &Operand : Operands)
    if (!accepts(Op, Operand.Type))
      return fail("'" + getSpelling(Op) + "' cannot take " + describe(Operand));
  ScalarType Type = Operands[0].Type;
  if (IsShift)
    return Scalar{Type, Ops.shift(Op, Operands[0], Operands[1])};
  Value Combined = Ops.apply(Op, Type, Operands[0].IR, Operands[1].IR);
  noteTileIndex(Combined);
  return Scalar{isComparison(Op) ? ScalarType::Bool : Type, Combined};
}

} // namespace opkiln::spec
