#include "compiler/Emit/CppHeader.h"

#include "compiler/Emit/Comments.h"
#include "compiler/Emit/Signature.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace opkiln {
namespace {

std::string formatDoubleLiteral(double Value) {
  std::string Digits = formatReal(Value);
  return Digits.find_first_of(".e") == std::string::npos ? Digits + ".0"
                                                         : Digits;
}

/// Every type is named from the global scope, where no name of a spec hides it.
class OperatorWriter {
public:
  OperatorWriter(raw_ostream &Out, const Spec &Operator, const Names &Naming)
      : Out(Out), Operator(Operator), Naming(Naming),
        Scope("::" + toCppName(Naming.getPrefix()) + "::") {}

  void write() {
    for (const Param &P : Operator.Params)
      if (P.Kind == OPKILN_PARAM_ENUM && Operator.FormOf.empty())
        writeEnum(P);
    writeParams();
    writeCall();

    std::string Types = formatv("::std::array<::opkiln_type, {0}> &types",
                                Operator.Tensors.size());
    Out << "\n";
    writeComment(Out, describeInference(Operator));
    openFunction(Operator.Name + "_infer", {Types},
                 {"::std::uint32_t flags = ::OPKILN_INFER_ALL"});
    closeFunction("infer", "types.data()", "flags");

    Out << "\n";
    writeComment(Out, WorkspaceSizeComment);
    openFunction(
        Operator.Name + "_workspace_size",
        {"const " + Types, "::DLDeviceType device", "::std::size_t &bytes"},
        {});
    closeFunction("workspace_size", "types.data()", "device, &bytes");
  }

private:
  void writeEnum(const Param &P) {
    Out << "\nenum class " << Names::getCppEnum(Operator, P) << " {\n";
    for (const std::string &Choice : P.Choices)
      Out << "  " << toCppName(Choice) << ",\n";
    Out << "};\n";
  }

  std::string getType(const Param &P) const {
    switch (P.Kind) {
    case OPKILN_PARAM_FLOAT:
      return "double";
    case OPKILN_PARAM_INT:
    case OPKILN_PARAM_AXIS:
      return "::std::int64_t";
    case OPKILN_PARAM_BOOL:
      return "bool";
    case OPKILN_PARAM_ENUM:
      return Scope + Names::getCppEnum(Operator, P);
    case OPKILN_PARAM_DTYPE:
      return "::opkiln_dtype";
    case OPKILN_PARAM_SHAPE:
      return "::opkiln::shape";
    }
    llvm_unreachable("unknown parameter kind");
  }

  /// Shapes and dtypes are left out, since inference applies their defaults.
  std::string getDefault(const Param &P) const {
    if (P.Kind == OPKILN_PARAM_SHAPE)
      return "{}";
    if (P.Kind == OPKILN_PARAM_DTYPE)
      return "::OPKILN_DTYPE_UNKNOWN";
    if (P.Kind == OPKILN_PARAM_FLOAT)
      return formatDoubleLiteral(std::get<double>(P.Default));
    std::string Text = formatParam(P, P.Default);
    if (P.Kind == OPKILN_PARAM_ENUM)
      return getType(P) + "::" + toCppName(Text);
    return std::get<int64_t>(P.Default) == INT64_MIN ? "INT64_MIN" : Text;
  }

  void writeParams() {
    Out << "\nstruct " << Names::getCppParams(Operator) << " {\n";
    for (const Param &P : Operator.Params)
      if (P.isRequired())
        Out << formatv("  ::opkiln::required<{0}> {1};\n", getType(P),
                       toCppName(P.Name));
      else
        Out << formatv("  {0} {1} = {2};\n", getType(P), toCppName(P.Name),
                       getDefault(P));
    Out << "};\n";
  }

  void writeCall() {
    std::vector<std::string> Declarations, Addresses;
    for (const TensorDecl &Tensor : Operator.Tensors) {
      bool MayBeNull = Tensor.isOptional() || Tensor.isOnRequest();
      std::string Name = Names::getArgument(Tensor.Name);
      Declarations.push_back(
          formatv("const ::DLTensor {0}{1}", MayBeNull ? "*" : "&", Name));
      Addresses.push_back(MayBeNull ? Name : "&" + Name);
    }
    if (Operator.DrawSites)
      Declarations.emplace_back("::opkiln_rng &rng");

    Out << "\n";
    writeComment(Out, describe(Operator));
    openFunction(Operator.Name, Declarations, {});
    Out << "  const ::DLTensor *const tensors[] = {" << join(Addresses, ", ")
        << "};\n";
    closeFunction("call", "tensors", Operator.DrawSites ? "&rng" : "nullptr");
  }

  /// Starts a function that takes the parameters between `Before` and `After`,
  /// and gathers them.
  void openFunction(StringRef Name, ArrayRef<std::string> Before,
                    ArrayRef<std::string> After) {
    bool NeedsParams = any_of(Operator.Params, std::mem_fn(&Param::isRequired));
    std::vector<std::string> Arguments = {"::opkiln_context &context"}, Members;
    append_range(Arguments, Before);
    Arguments.push_back(formatv(
        "const {0}{1} &{2}{3}", Scope, Names::getCppParams(Operator),
        Operator.Params.empty() ? "" : "params", NeedsParams ? "" : " = {}"));
    append_range(Arguments, After);
    for (const Param &P : Operator.Params)
      Members.push_back("params." + toCppName(P.Name));
    Out << "inline ::opkiln::status " << toCppName(Name) << "(\n    "
        << join(Arguments, ",\n    ") << ") {\n"
        << "  const auto &op = ::" << Naming.getDescriptor(Operator) << ";\n"
        << "  const auto values = ::opkiln::detail::pack("
        << join(Members, ", ") << ");\n";
  }

  void closeFunction(StringRef Member, StringRef Before, StringRef After) {
    Out << "  return {op." << Member << "(&op, &context, " << Before
        << ", values.data(), " << After << "), context};\n}\n";
  }

  raw_ostream &Out;
  const Spec &Operator;
  const Names &Naming;
  std::string Scope;
};

} // namespace

Expected<std::string> writeCppHeader(ArrayRef<Spec> Operators,
                                     const Names &Naming) {
  if (Error E = Naming.check(Operators))
    return E;
  std::string Header;
  raw_string_ostream Out(Header);
  std::string Guard = ("OPKILN_GENERATED_" + Naming.getPrefix() + "_HPP").str();
  Out << HeaderBanner << "#ifndef " << Guard << "\n#define " << Guard << "\n\n"
      << "#include <opkiln/opkiln.hpp>\n\nextern \"C\" {\n"
      << "const opkiln_library *" << Naming.getLibrary() << "(void);\n";
  for (const Spec &Operator : Operators)
    Out << "extern const opkiln_operator " << Naming.getDescriptor(Operator)
        << ";\n";
  Out << "}\n\nnamespace " << toCppName(Naming.getPrefix()) << " {\n";
  for (const Spec &Operator : Operators)
    OperatorWriter(Out, Operator, Naming).write();
  Out << "\n}\n\n#endif /* " << Guard << " */\n";
  return Header;
}

} // namespace opkiln
