#include "compiler/Emit/Header.h"

#include "compiler/Emit/Comments.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace opkiln {
namespace {

/// Writes the declarations of one operator.
class OperatorWriter {
public:
  OperatorWriter(raw_ostream &Out, const Spec &Operator, const Names &Naming)
      : Out(Out), Operator(Operator), Naming(Naming),
        Descriptor(Naming.getDescriptor(Operator)) {}

  void write() {
    Out << "\nextern const opkiln_operator " << Descriptor << ";\n\n";
    for (const Param &P : Operator.Params)
      if (P.Kind == OPKILN_PARAM_ENUM && Operator.FormOf.empty())
        writeEnum(P);
    writeCall();

    Out << "\n";
    writeComment(Out, describeInference(Operator));
    openFunction(Naming.getInfer(Operator), {"opkiln_type *types"},
                 {"uint32_t flags"});
    closeFunction("infer", "types", "flags");

    Out << "\n";
    writeComment(Out, WorkspaceSizeComment);
    openFunction(Naming.getWorkspaceSize(Operator),
                 {"const opkiln_type *types"},
                 {"DLDeviceType device", "size_t *bytes"});
    closeFunction("workspace_size", "types", "device, bytes");
  }

private:
  void writeEnum(const Param &P) {
    Out << "enum " << Naming.getEnum(Operator, P) << " {\n";
    for (auto [Index, Choice] : enumerate(P.Choices))
      Out << formatv("  {0} = {1},\n", Naming.getChoice(Operator, P, Choice),
                     Index);
    Out << "};\n\n";
  }

  void writeCall() {
    std::vector<std::string> Declarations, Tensors;
    for (const TensorDecl &Tensor : Operator.Tensors) {
      Tensors.push_back(Names::getArgument(Tensor.Name));
      Declarations.push_back("const DLTensor *" + Tensors.back());
    }
    std::vector<std::string> State;
    if (Operator.DrawSites)
      State.emplace_back("opkiln_rng *rng");

    writeComment(Out, describe(Operator));
    openFunction(Naming.getCall(Operator), Declarations, State);
    Out << "  const DLTensor *const tensors[] = {" << join(Tensors, ", ")
        << "};\n";
    closeFunction("call", "tensors", Operator.DrawSites ? "rng" : "NULL");
  }

  /// A parameter's C type, and its member of opkiln_value.
  std::pair<std::string, StringRef> getPassing(const Param &P) const {
    switch (P.Kind) {
    case OPKILN_PARAM_FLOAT:
      return {"double", "real"};
    case OPKILN_PARAM_INT:
    case OPKILN_PARAM_AXIS:
      return {"int64_t", "integer"};
    case OPKILN_PARAM_BOOL:
      return {"bool", "integer"};
    case OPKILN_PARAM_ENUM:
      return {"enum " + Naming.getEnum(Operator, P), "integer"};
    case OPKILN_PARAM_DTYPE:
      return {"opkiln_dtype", "integer"};
    case OPKILN_PARAM_SHAPE:
      return {"opkiln_shape", "shape"};
    }
    llvm_unreachable("unknown parameter kind");
  }

  /// Starts a function that takes the parameters between `Before` and `After`,
  /// and gathers them.
  void openFunction(StringRef Name, ArrayRef<std::string> Before,
                    ArrayRef<std::string> After) {
    std::vector<std::string> Arguments = {"opkiln_context *context"};
    append_range(Arguments, Before);
    for (const Param &P : Operator.Params)
      Arguments.push_back(getPassing(P).first + " " +
                          Names::getArgument(P.Name));
    append_range(Arguments, After);
    Out << "static inline opkiln_status " << Name << "(\n    "
        << join(Arguments, ",\n    ") << ") {\n";
    if (!Operator.Params.empty())
      Out << "  opkiln_value params[" << Operator.Params.size() << "];\n";
    for (auto [Index, P] : enumerate(Operator.Params))
      Out << formatv("  params[{0}].{1} = {2};\n", Index, getPassing(P).second,
                     Names::getArgument(P.Name));
  }

  void closeFunction(StringRef Member, StringRef Before, StringRef After) {
    Out << formatv("  return {0}.{1}(\n      &{0}, context, {2}, {3}, {4});\n",
                   Descriptor, Member, Before,
                   Operator.Params.empty() ? "NULL" : "params", After)
        << "}\n";
  }

  raw_ostream &Out;
  const Spec &Operator;
  const Names &Naming;
  std::string Descriptor;
};

} // namespace

Expected<std::string> writeHeader(ArrayRef<Spec> Operators,
                                  const Names &Naming) {
  if (Error E = Naming.check(Operators))
    return E;
  std::string Header;
  raw_string_ostream Out(Header);
  std::string Guard = ("OPKILN_GENERATED_" + Naming.getPrefix() + "_H").str();
  Out << HeaderBanner << "#ifndef " << Guard << "\n#define " << Guard << "\n\n"
      << "#include <opkiln/opkiln.h>\n\n"
      << "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
      << "const opkiln_library *" << Naming.getLibrary() << "(void);\n";
  for (const Spec &Operator : Operators)
    OperatorWriter(Out, Operator, Naming).write();
  Out << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif /* " << Guard << " */\n";
  return Header;
}

} // namespace opkiln
