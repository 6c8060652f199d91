#include "compiler/Emit/Reference.h"

#include "compiler/Emit/Markdown.h"
#include "compiler/Emit/Signature.h"
#include "dialect/IR/DTypes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace opkiln {
namespace {

using Row = std::vector<std::string>;

struct Section {
  Row Headings;
  /// How many columns, from the left, hold code and not prose.
  size_t CodeColumns = 0;
  std::vector<Row> Rows;
};

std::vector<Section> getSections(const Spec &Operator) {
  Section Inputs{{"Input", "Type", "Meaning"}, 2};
  Section Outputs{{"Output", "Type", "Meaning"}, 2};
  for (auto [Index, Tensor] : enumerate(Operator.Tensors))
    (Index < Operator.NumInputs ? Inputs : Outputs)
        .Rows.push_back(
            {Tensor.Name, formatRule(Operator, Tensor), Tensor.Doc});

  Section Params{{"Parameter", "Default", "Kind", "Meaning"}, 2};
  for (const Param &P : Operator.Params)
    Params.Rows.push_back(
        {P.Name, formatDefault(Operator, P), formatKind(Operator, P), P.Doc});

  Section Types{{"Type", "Default", "Dtypes"}, 2};
  for (const TypeVariable &T : Operator.TypeVariables)
    if (formatDTypes(T.Allowed) != T.Name)
      Types.Rows.push_back({T.Name,
                            T.Fallback ? getDTypeName(T.Fallback).str() : "",
                            formatDTypes(T.Allowed)});

  Section Constraints{{"Constraint", "Rule"}, 2};
  Section Errors{{"Error", "Message"}, 1};
  for (const Check *C : getNamedChecks(Operator))
    (C->IsLocal ? Errors : Constraints)
        .Rows.push_back(
            {C->Name, C->IsLocal ? formatMessage(Operator, *C) : C->Rule});

  Section Gradients{{"Gradient of", "Call"}, 2};
  for (const Gradient &G : Operator.Gradients)
    Gradients.Rows.push_back({Operator.Tensors[G.Input].Name, G.Text});

  std::vector<Section> All = {Inputs,      Outputs, Params,   Types,
                              Constraints, Errors,  Gradients};
  erase_if(All, [](const Section &L) { return L.Rows.empty(); });
  return All;
}

std::string formatExample(const Spec &Operator, const Example &Values) {
  std::vector<std::string> Arguments, Results;
  for (const auto &[Name, Value] : Values) {
    bool IsResult =
        any_of(drop_begin(Operator.Tensors, Operator.NumInputs),
               [&](const TensorDecl &Output) { return Output.Name == Name; });
    (IsResult ? Results : Arguments).push_back(Name + "=" + Value);
  }
  return toOneLine(Operator.Name + "(" + join(Arguments, ", ") + ")" +
                   (Results.empty() ? "" : " -> " + join(Results, ", ")));
}

std::string formatExamples(const Spec &Operator) {
  std::string Lines;
  for (const Example &Values : Operator.Examples)
    Lines += formatExample(Operator, Values) + "\n";
  return Lines;
}

std::string describeDraws(const Spec &Operator) {
  return formatv(
      "A call advances the random offset by {0}.{1}", Operator.DrawSites,
      Operator.Shardable ? " It can make one shard of its output." : "");
}

void writeMarkdown(raw_ostream &Out, const Section &Table) {
  Out << "\n| " << join(Table.Headings, " | ") << " |\n|";
  for (size_t Column = 0; Column < Table.Headings.size(); ++Column)
    Out << "---|";
  for (const Row &Cells : Table.Rows) {
    Out << "\n|";
    for (auto [Column, Cell] : enumerate(Cells))
      Out << " "
          << (Column < Table.CodeColumns ? escapeCode : escapeProse)(Cell)
          << " |";
  }
  Out << "\n";
}

/// An operator, and the other forms that its file yields.
struct Family {
  const Spec *Base = nullptr;
  std::vector<const Spec *> Forms;
};

/// Of the operators of one file, only its own has no input.
std::vector<Family> listFamilies(ArrayRef<Spec> Operators) {
  MapVector<const Spec *, Family> Families;
  auto FindBase = [&](const Spec &Operator) {
    const Spec *Base = find_if(Operators, [&](const Spec &Other) {
      return Other.NumInputs == 0 && Other.Files[0] == Operator.Files[0];
    });
    return Base == Operators.end() ? &Operator : Base;
  };
  for (const Spec &Operator : Operators)
    if (FindBase(Operator) == &Operator)
      Families[&Operator].Base = &Operator;
  for (const Spec &Operator : Operators)
    if (const Spec *Base = FindBase(Operator); Base != &Operator)
      Families[Base].Forms.push_back(&Operator);
  auto Found = make_second_range(Families);
  return {Found.begin(), Found.end()};
}

Section getFormSection(const Family &All) {
  Section Table{{"Form", "Tensors", "Further types"}, 2};
  for (const Spec *Form : All.Forms) {
    std::vector<std::string> Tensors, Types;
    for (const TensorDecl &Tensor : Form->Tensors)
      Tensors.push_back(Tensor.Name + ": " + formatRule(*Form, Tensor));
    for (const TypeVariable &T : Form->TypeVariables)
      if (none_of(All.Base->TypeVariables,
                  [&](const TypeVariable &Own) { return Own.Name == T.Name; }))
        Types.push_back("`" + T.Name + "`: " + formatDTypes(T.Allowed));
    Table.Rows.push_back(
        {formatSignature(*Form), join(Tensors, "; "), join(Types, "; ")});
  }
  return Table;
}

void writeMarkdown(raw_ostream &Out, const Family &All) {
  const Spec &Operator = *All.Base;
  // No line of a fenced block can close it, since each starts with a name.
  Out << "\n## `" << Operator.Name << "`\n\n"
      << escapeProse(Operator.Summary) << "\n\n```\n"
      << toOneLine(formatSignature(Operator)) << "\n```\n";
  for (StringRef Paragraph : split(Operator.Doc, "\n\n"))
    if (!Paragraph.trim().empty())
      Out << "\n" << escapeProse(Paragraph) << "\n";
  for (const Section &Table : getSections(Operator))
    writeMarkdown(Out, Table);
  if (Operator.DrawSites)
    Out << "\n" << describeDraws(Operator) << "\n";
  if (!All.Forms.empty())
    writeMarkdown(Out, getFormSection(All));
  std::string Examples = formatExamples(Operator);
  for (const Spec *Form : All.Forms)
    Examples += formatExamples(*Form);
  if (!Examples.empty())
    Out << "\nExamples:\n\n```\n" << Examples << "```\n";
}

void writePlain(raw_ostream &Out, const Section &Table) {
  std::vector<Row> Rows = {Table.Headings};
  for (const Row &Cells : Table.Rows)
    append_range(Rows.emplace_back(), map_range(Cells, toOneLine));
  std::vector<size_t> Widths(Table.Headings.size());
  for (const Row &Cells : Rows)
    for (auto [Width, Cell] : zip_equal(Widths, Cells))
      Width = std::max(Width, Cell.size());
  Out << "\n";
  for (const Row &Cells : Rows) {
    std::string Line;
    for (auto [Width, Cell] : zip_equal(Widths, Cells))
      Line += Cell + std::string(Width + 2 - Cell.size(), ' ');
    Out << StringRef(Line).rtrim() << "\n";
  }
}

} // namespace

std::string writeReference(ArrayRef<Spec> Operators) {
  std::string Page;
  raw_string_ostream Out(Page);
  std::vector<Family> Families = listFamilies(Operators);
  Out << "# Operators\n\n";
  if (Families.size() < Operators.size())
    Out << "A form has the law, dtypes and constraints of the operator that it "
           "is listed under.\n`_like` takes the shape and dtype of `data`. "
           "`sample_` takes the parameters, in order, as\ntensors of one "
           "shape, and draws `shape` values for each of their elements.\n\n";
  Out << "| Operator | Summary |\n|---|---|\n";
  for (const auto &[Base, Forms] : Families) {
    Out << formatv("| [`{0}`](#{1})", Base->Name,
                   StringRef(Base->Name).lower());
    for (const Spec *Form : Forms)
      Out << ", `" << Form->Name << "`";
    Out << " | " << escapeProse(Base->Summary) << " |\n";
  }
  for (const Family &All : Families)
    writeMarkdown(Out, All);
  return Page;
}

std::string writePlainReference(const Spec &Operator) {
  std::string Page;
  raw_string_ostream Out(Page);
  Out << toOneLine(formatSignature(Operator)) << "\n\n"
      << toOneLine(Operator.Summary) << "\n";
  if (!Operator.Doc.empty())
    Out << "\n" << toVisibleText(Operator.Doc) << "\n";
  for (const Section &Table : getSections(Operator))
    writePlain(Out, Table);
  if (Operator.DrawSites)
    Out << "\n" << describeDraws(Operator) << "\n";
  if (!Operator.Examples.empty())
    Out << "\nExamples\n" << formatExamples(Operator);
  return Page;
}

} // namespace opkiln
