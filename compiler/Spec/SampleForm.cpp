// The code of `sample_X` and of tensor forms, in which parameters have become
// inputs.
#include "compiler/Spec/Forms.h"

#include "compiler/Spec/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

constexpr StringLiteral RowIndex = "batch_index";

/// Writes a rule with the names of the inputs. False if it names none.
bool renameParams(std::string &Rule, ArrayRef<Form::Lifted> Inputs) {
  StringMap<std::string> Renamed, Erased;
  for (const Form::Lifted &Each : Inputs) {
    Renamed[Each.Param] = Each.Input.Text;
    Erased[Each.Param] = "";
  }
  bool NamesAny = replaceNames(Rule, Erased) != Rule;
  Rule = replaceNames(Rule, Renamed);
  return NamesAny;
}

Statements parseAt(SMLoc Place, const std::string &Code, SyntaxArena &Arena,
                   Diagnostics &Diag) {
  SourceText Source{Code, std::vector(Code.size() + 1, Place)};
  return Parser(Source, Arena, Diag).parseBody();
}

const Stmt *makeRequire(Constraint Required, SyntaxArena &Arena) {
  SMLoc Place = Required.Name.Place;
  return &Arena.Stmts.emplace_back(Stmt{.Is = Stmt::Kind::Require,
                                        .Place = Place,
                                        .Required = std::move(Required)});
}

/// A scalar would have to be finite too.
Constraint requireFinite(const Form::Lifted &Float, SyntaxArena &Arena,
                         Diagnostics &Diag) {
  const auto &[Param, Input, IsFloat] = Float;
  Statements Parsed =
      parseAt(Input.Place,
              formatv("require finite_{0}: {1} * 0 == 0", Input.Text, Param),
              Arena, Diag);
  if (Diag.failed())
    return {};
  Constraint Finite = Parsed.front()->Required;
  Finite.Rule = Input.Text + " is finite";
  Finite.Message = {"{" + Param + "}, but it must be finite", Input.Place};
  return Finite;
}

/// Gives each parameter its row's element.
Statements loadParams(ArrayRef<Form::Lifted> Inputs, SyntaxArena &Arena,
                      Diagnostics &Diag) {
  // One `let`, since a parameter may have the name of another's input.
  SmallVector<std::string> Names, Elements;
  for (const Form::Lifted &Each : Inputs) {
    Names.push_back(Each.Param);
    Elements.push_back(formatv("{0}[{1}]", Each.Input.Text, RowIndex));
  }
  Statements Code = parseAt(
      Inputs.front().Input.Place,
      "let " + join(Names, ", ") + " = " + join(Elements, ", "), Arena, Diag);
  for (const Form::Lifted &Each : Inputs)
    if (Each.IsFloat)
      Code.push_back(makeRequire(requireFinite(Each, Arena, Diag), Arena));
  return Code;
}

void moveSetUpIntoMap(const Form &Derived, std::vector<Constraint> &Requires,
                      Statements &Body, SyntaxArena &Arena, Diagnostics &Diag) {
  if (Body.empty() || Body.back()->Is != Stmt::Kind::Assign ||
      Body.back()->Targets[0]->Is != Expr::Kind::Index)
    return Diag.error(Derived.Root.find("body")->KeyPlace,
                      "for the form \"sample\", the last statement must be the "
                      "map that writes the output");
  const Stmt &Last = *Body.back();
  Stmt &Map = Arena.Stmts.emplace_back(Last);
  Expr &Target = Arena.Exprs.emplace_back(*Last.Targets[0]);
  Target.Operands.insert(Target.Operands.begin() + 1,
                         &Arena.Exprs.emplace_back(Expr{
                             Expr::Kind::Name, Last.Place, RowIndex.str()}));
  Map.Targets[0] = &Target;
  Map.Values.clear();

  Map.Body = loadParams(Derived.Inputs, Arena, Diag);
  for (Constraint &Required : std::exchange(Requires, {})) {
    if (renameParams(Required.Rule, Derived.Inputs))
      Map.Body.push_back(makeRequire(std::move(Required), Arena));
    else
      Requires.push_back(std::move(Required));
  }
  append_range(Map.Body, drop_end(Body));
  append_range(Map.Body, Last.Body);
  if (!Last.Values.empty())
    Map.Body.push_back(&Arena.Stmts.emplace_back(Stmt{
        .Is = Stmt::Kind::Return, .Place = Last.Place, .Values = Last.Values}));
  Body = {&Map};
}

} // namespace

void liftParams(const Form &Derived, std::vector<Constraint> &Requires,
                Statements &Body, SyntaxArena &Arena, Diagnostics &Diag) {
  if (Diag.failed())
    return;
  if (Derived.RunsByRows)
    return moveSetUpIntoMap(Derived, Requires, Body, Arena, Diag);
  for (const Form::Lifted &Each : reverse(Derived.Inputs))
    if (Each.IsFloat)
      Requires.insert(Requires.begin(), requireFinite(Each, Arena, Diag));
}

} // namespace opkiln::spec
