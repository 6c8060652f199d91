#include "compiler/Emit/Comments.h"

#include "compiler/Emit/Signature.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace opkiln {

void writeComment(raw_ostream &Out, StringRef Text) {
  StringRef Opening = "/*";
  std::string Visible = toVisibleText(Text.rtrim());
  for (StringRef Line : split(Visible, '\n')) {
    Out << Opening << (Line.empty() ? "" : " ");
    Opening = "\n *";
    char Last = ' ';
    for (char C : Line.rtrim()) {
      // These pairs would end the comment, nest one or begin a trigraph.
      if (is_contained({"*/", "/*", "??"}, std::string{Last, C}))
        Out << ' ';
      Out << C;
      Last = C;
    }
  }
  Out << " */\n";
}

std::string describe(const Spec &Operator) {
  if (!Operator.FormOf.empty())
    return Operator.FormOf +
           " with tensors for parameters. They broadcast, and may be scalars\n"
           "from opkiln_float_scalar or opkiln_int_scalar.";
  std::string Text = formatSignature(Operator) + "\n\n" + Operator.Summary;
  if (!Operator.Doc.empty())
    Text += "\n\n" + Operator.Doc;
  Text += "\n";
  for (const TensorDecl &Tensor : Operator.Tensors)
    Text += formatv("\n{0} ({1}) {2}", Tensor.Name,
                    formatRule(Operator, Tensor), Tensor.Doc);
  for (const Param &P : Operator.Params)
    Text += formatv("\n{0} ({1}) {2}", P.Name, formatKind(Operator, P), P.Doc);
  for (const TypeVariable &Variable : Operator.TypeVariables)
    if (std::string DTypes = formatDTypes(Variable.Allowed);
        DTypes != Variable.Name)
      Text += formatv("\n{0} is one of {1}.", Variable.Name, DTypes);
  for (const Check *C : getNamedChecks(Operator))
    Text += formatv("\n{0} [{1}].",
                    C->IsLocal ? "May fail: " + formatMessage(Operator, *C)
                               : "Requires " + C->Rule,
                    C->Name);
  return Text;
}

std::string describeInference(const Spec &Operator) {
  auto GetName = [](const TensorDecl &Tensor) { return Tensor.Name; };
  return "Refines the types, which are in the order: " +
         join(map_range(Operator.Tensors, GetName), ", ") + ".";
}

} // namespace opkiln
