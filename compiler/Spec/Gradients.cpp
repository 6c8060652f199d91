#include "compiler/Spec/Gradients.h"

#include "compiler/Spec/Parser.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

template <typename Entry>
const Entry *findNamed(ArrayRef<Entry> Entries, StringRef Name) {
  const Entry *Found =
      find_if(Entries, [&](const Entry &Known) { return Known.Name == Name; });
  return Found == Entries.end() ? nullptr : Found;
}

/// Whether the value of one parameter means the same to the other.
bool canPass(const Param &From, const Param &To) {
  auto IsInteger = [](const Param &P) {
    return P.Kind == OPKILN_PARAM_INT || P.Kind == OPKILN_PARAM_AXIS;
  };
  return (From.Kind == To.Kind && From.Choices == To.Choices) ||
         (IsInteger(From) && IsInteger(To));
}

/// Empty unless the node is a constant of the parameter's kind.
ParamValue readConstant(const Expr &Node, const Param &To) {
  bool IsNegative = Node.Is == Expr::Kind::Unary && Node.Text == "-";
  const Expr &Plain = IsNegative ? Node.head() : Node;
  if (Plain.Is == Expr::Kind::Number) {
    if (To.Kind == OPKILN_PARAM_FLOAT)
      return (IsNegative ? -1 : 1) * Plain.Number.toReal();
    if (int64_t Integer = 0;
        (To.Kind == OPKILN_PARAM_INT || To.Kind == OPKILN_PARAM_AXIS) &&
        !StringRef(Plain.Number.str()).getAsInteger(10, Integer))
      return IsNegative ? -Integer : Integer;
  }
  if (Node.Is == Expr::Kind::Bool && To.Kind == OPKILN_PARAM_BOOL)
    return int64_t{Node.Text == "true"};
  if (auto Choice = find(To.Choices, Node.Text);
      Node.Is == Expr::Kind::String && Choice != To.Choices.end())
    return int64_t{Choice - To.Choices.begin()};
  if (std::optional<opkiln_dtype> DType = parseDType(Node.Text);
      DType && Node.Is == Expr::Kind::Name && To.Kind == OPKILN_PARAM_DTYPE)
    return int64_t{*DType};
  return {};
}

class GradientReader {
public:
  GradientReader(const Spec &Forward, const Spec &Callee, Diagnostics &Diag)
      : Forward(Forward), Callee(Callee), Diag(Diag) {}

  std::vector<Gradient::Argument> readArguments(const Expr &Call) {
    SmallVector<StringRef> Names = Callee.getArgumentNames();
    std::vector<Gradient::Argument> Given;
    auto IsGiven = [&](StringRef Name) {
      return findNamed(ArrayRef(Given), Name) != nullptr;
    };
    for (auto [Position, Node] : enumerate(Call.arguments())) {
      bool IsNamed = Node->Is == Expr::Kind::Keyword;
      size_t Number =
          IsNamed ? find(Names, Node->Text) - Names.begin() : Position;
      if (Number >= Names.size())
        fail(*Node, "there is no such argument; they are " + join(Names, ", "));
      else if (IsGiven(Names[Number]))
        fail(*Node, "'" + Names[Number] + "' is given twice");
      else
        Given.push_back(
            readArgument(Names[Number], IsNamed ? Node->head() : *Node));
    }
    for (const TensorDecl &Input : Callee.getInputs())
      if (!Input.isOptional() && !IsGiven(Input.Name))
        fail(Call, "'" + Input.Name + "' is missing");
    for (const Param &Declared : Callee.Params)
      if (Declared.isRequired() && !IsGiven(Declared.Name))
        fail(Call, "'" + Declared.Name + "' is missing");
    return Given;
  }

private:
  void fail(const Expr &Node, const Twine &Problem) {
    Diag.error(Node.Place, "in this call of '" + Callee.Name + "', " + Problem);
  }

  /// The tensor that the node names, or -1.
  int32_t findTensor(const Expr &Node) const {
    const TensorDecl *Found = findNamed(ArrayRef(Forward.Tensors), Node.Text);
    return Found && Node.Is == Expr::Kind::Name
               ? static_cast<int32_t>(Found - Forward.Tensors.data())
               : -1;
  }

  /// The tensor in `Function(tensor)`, or -1.
  int32_t findOperand(const Expr &Node, StringRef Function) const {
    bool Applies = Node.Is == Expr::Kind::Call &&
                   Node.head().Text == Function && Node.arguments().size() == 1;
    return Applies ? findTensor(*Node.arguments()[0]) : -1;
  }

  Gradient::Argument readArgument(StringRef Name, const Expr &Node) {
    const Param *To = findNamed(ArrayRef(Callee.Params), Name);
    if (!To) {
      if (int32_t Tensor = findTensor(Node); Tensor >= 0)
        return {Name.str(), OPKILN_GRADIENT_TENSOR, Tensor};
      int32_t Output = findOperand(Node, "grad");
      if (std::cmp_less(Output, Forward.NumInputs))
        fail(Node, "'" + Name + "' must be a tensor of '" + Forward.Name +
                       "', or grad(OUTPUT)");
      return {Name.str(), OPKILN_GRADIENT_INCOMING, Output};
    }
    if (int32_t Tensor = findOperand(Node, "shape");
        Tensor >= 0 && To->Kind == OPKILN_PARAM_SHAPE)
      return {Name.str(), OPKILN_GRADIENT_SHAPE, Tensor};
    if (int32_t Tensor = findOperand(Node, "dtype");
        Tensor >= 0 && To->Kind == OPKILN_PARAM_DTYPE)
      return {Name.str(), OPKILN_GRADIENT_DTYPE, Tensor};
    if (const Param *From = findNamed(ArrayRef(Forward.Params), Node.Text);
        From && Node.Is == Expr::Kind::Name && canPass(*From, *To))
      return {Name.str(), OPKILN_GRADIENT_PARAM,
              static_cast<int32_t>(From - Forward.Params.data())};
    ParamValue Constant = readConstant(Node, *To);
    if (std::holds_alternative<std::monostate>(Constant))
      fail(Node,
           "'" + Name + "' must be a parameter of the same kind" +
               (To->Kind == OPKILN_PARAM_SHAPE   ? ", or shape(TENSOR)"
                : To->Kind == OPKILN_PARAM_DTYPE ? ", a dtype, or dtype(TENSOR)"
                                                 : ", or such a constant"));
    return {Name.str(), OPKILN_GRADIENT_CONSTANT, 0, Constant};
  }

  const Spec &Forward;
  const Spec &Callee;
  Diagnostics &Diag;
};

/// Reads the `[1]` of `f(x)[1]`.
int32_t readOutput(const Expr &Picked, const Spec &Callee, Diagnostics &Diag) {
  size_t Count = Callee.Tensors.size() - Callee.NumInputs;
  ArrayRef<const Expr *> Indices = Picked.arguments();
  uint16_t Output = 0;
  if (Indices.size() != 1 || Indices[0]->Is != Expr::Kind::Number ||
      StringRef(Indices[0]->Number.str()).getAsInteger(10, Output) ||
      Output >= Count)
    Diag.error(Picked.Place, "'" + Callee.Name + "' has " +
                                 countOf(Count, "output") +
                                 ", which are numbered from 0");
  return Output;
}

void readGradient(const Json &Member, JsonReader &Reader,
                  const OperatorLoader &Operators, Spec &Forward) {
  Diagnostics &Diag = Reader.Diag;
  const TensorDecl *Input = findNamed(Forward.getInputs(), Member.Key);
  if (!Input ||
      none_of(getMembers(Forward.TypeVariables[Input->TypeVariable].Allowed),
              opkiln::isFloat))
    return Diag.error(Member.KeyPlace, "'" + Member.Key +
                                           "' is not an input that can hold "
                                           "floats, so it has no gradient");
  SyntaxArena Arena;
  Constraint Parsed = Parser(Reader.getLines(Member), Arena, Diag).parseRule();
  if (Diag.failed())
    return;
  const Expr &Whole = *Parsed.Condition;
  bool PicksOutput = Whole.Is == Expr::Kind::Index;
  const Expr &Call = PicksOutput ? Whole.head() : Whole;
  if (Call.Is != Expr::Kind::Call || Call.head().Is != Expr::Kind::Name)
    return Diag.error(Member.Place, "a gradient is one call of an operator");

  const std::string &Name = Call.head().Text;
  std::optional<Spec> Other;
  if (Name != Forward.Name)
    Other = Operators.findSignature({Name, Call.Place}, Forward.Files[0], Diag);
  if (Name != Forward.Name && !Other) {
    std::vector<std::string> Known = Operators.list(Forward.Files[0]);
    return Diag.error(
        Call.Place,
        "unknown operator '" + Name + "'" +
            suggest(Name, SmallVector<StringRef>(Known.begin(), Known.end())));
  }
  const Spec &Callee = Other ? *Other : Forward;
  Gradient Read{static_cast<int32_t>(Input - Forward.Tensors.data()),
                Parsed.Rule,
                Callee.Name,
                Callee.Files[0],
                PicksOutput ? readOutput(Whole, Callee, Diag) : 0,
                GradientReader(Forward, Callee, Diag).readArguments(Call)};
  Forward.addFiles(Read.File);
  Forward.Gradients.push_back(std::move(Read));
}

} // namespace

void readGradients(const Json &Root, JsonReader &Reader,
                   const OperatorLoader &Operators, Spec &Forward) {
  for (const Json &Member :
       Reader.getChildren(Root, "gradient", Json::Kind::Object))
    if (!Reader.Diag.failed())
      readGradient(Member, Reader, Operators, Forward);
}

} // namespace opkiln::spec
