// An operator spec after reading: its signature, and its body as IR.
#ifndef OPKILN_COMPILER_SPEC_SPEC_H
#define OPKILN_COMPILER_SPEC_SPEC_H

#include "compiler/Spec/Types.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "opkiln/plan.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace opkiln {

struct TypeVariable {
  std::string Name;
  opkiln_dtype_set Allowed = 0;
  opkiln_dtype Fallback = OPKILN_DTYPE_UNKNOWN;
};

struct Dimension {
  std::string Name;
  bool IsGroup = false;
  /// One axis whose size is `Constant` plus `Terms`, none of them a sum. Its
  /// name is the sum in a normal form, such as "2 * n + 1".
  bool IsSum = false;
  std::vector<opkiln_term> Terms;
  int64_t Constant = 0;
  /// As in opkiln_dimension.
  bool IsRow = false;

  /// Whether a term is the rank of a group, or the size of one of its axes.
  bool measuresGroup(llvm::ArrayRef<Dimension> All) const {
    return llvm::any_of(Terms, [&](const opkiln_term &Term) {
      return All[Term.dimension].IsGroup;
    });
  }
  /// Whether it is the size of one axis of a group.
  bool isAxisOf(int32_t Group) const {
    return Terms.size() == 1 && Terms[0].dimension == Group &&
           Terms[0].axis != OPKILN_TERM_RANK;
  }
};

/// A double for a float, sizes for a shape, otherwise the ABI's integer. Empty
/// leaves a shape or a dtype out.
using ParamValue =
    std::variant<std::monostate, int64_t, double, std::vector<int64_t>>;

struct TensorDecl {
  std::string Name;
  std::string Doc;
  int32_t TypeVariable = 0;
  std::vector<int32_t> Dimensions;
  /// As in opkiln_tensor.
  bool Broadcasts = false;
  opkiln_tensor_role Role = OPKILN_TENSOR_PLAIN;
  int32_t Partner = 0;
  /// For an input of a tensor form: the default of its parameter.
  ParamValue Default;

  bool isOptional() const { return Role == OPKILN_TENSOR_OPTIONAL; }
  bool isOnRequest() const { return Role == OPKILN_TENSOR_ON_REQUEST; }
  /// Whether it is an output that may hold the caller's values, which a call
  /// that fails must keep.
  bool isUpdated() const {
    return Role == OPKILN_TENSOR_ACCUMULATED || Role == OPKILN_TENSOR_IN_PLACE;
  }
};

struct Param {
  std::string Name;
  std::string Doc;
  opkiln_param_kind Kind = OPKILN_PARAM_FLOAT;
  /// A shape's default applies last, and a dtype's is its variable's fallback.
  ParamValue Default;
  std::vector<std::string> Choices;
  /// As in opkiln_param.
  int32_t Binds = -1;
  int32_t Tensor = -1;
  bool MayBeTensor = false;
  /// The body indexes it with this many indices, as it would that tensor.
  std::optional<size_t> NumIndices;

  bool givesSize() const { return Kind == OPKILN_PARAM_INT && Binds >= 0; }
  bool keepsAxis() const { return Kind == OPKILN_PARAM_BOOL && Binds >= 0; }
  bool isRequired() const {
    return Kind != OPKILN_PARAM_SHAPE && Kind != OPKILN_PARAM_DTYPE &&
           std::holds_alternative<std::monostate>(Default);
  }
};

/// An entry of the table that `opkiln.check` numbers refer to.
struct Check {
  std::string Name;
  /// The condition as the spec wrote it; empty if the compiler added the check.
  std::string Rule;
  opkiln_status Status = OPKILN_ERROR_VALUE;
  std::vector<opkiln_subject> Subjects;
  std::vector<std::string> Text;
  /// The compiler added it, here or in a called operator.
  bool IsLimit = false;
  /// It is a limit of an operator that says that it stays within them.
  bool IsRuledOut = false;
  /// Its rule is over the names of a body, so its message explains it better.
  bool IsLocal = false;
};

/// As in opkiln_gradient.
struct Gradient {
  struct Argument {
    std::string Name;
    opkiln_gradient_source Source = OPKILN_GRADIENT_CONSTANT;
    int32_t Index = 0;
    ParamValue Constant;
  };

  int32_t Input = 0;
  /// The call as the spec wrote it.
  std::string Text;
  std::string Callee;
  /// The file that yields the callee.
  std::string File;
  int32_t Output = 0;
  std::vector<Argument> Arguments;
};

/// Arguments and results by name, each as JSON text.
using Example = std::vector<std::pair<std::string, std::string>>;

/// After an accumulated output's name in an example: its earlier values.
constexpr llvm::StringLiteral BeforeSuffix = ".before";

struct Spec {
  std::string Name;
  std::string Summary;
  std::string Doc;
  std::vector<TypeVariable> TypeVariables;
  std::vector<Dimension> Dimensions;
  /// The inputs, then the outputs.
  std::vector<TensorDecl> Tensors;
  unsigned NumInputs = 0;
  std::vector<Param> Params;
  std::vector<Check> Checks;
  std::vector<Example> Examples;
  std::vector<Gradient> Gradients;
  unsigned DrawSites = 0;
  bool Shardable = false;
  /// The spec vouches that no check which the compiler adds can fail.
  bool StaysWithinLimits = false;

  /// For each variant, the dtypes that it serves for each type variable.
  std::vector<std::vector<opkiln_dtype_set>> Variants;
  /// The same with the compute types, for operators that call this one.
  std::vector<std::vector<spec::TypeValue>> VariantTypes;
  /// For each variant, a bit for each tensor that it lacks.
  std::vector<uint64_t> VariantAbsences;
  /// The body asks for the dtype of an "any" variable.
  bool ComparesAnyType = false;
  /// One `opkiln.operator` for each variant, in order.
  mlir::OwningOpRef<mlir::ModuleOp> Module;
  /// The spec and every module and operator that it uses.
  std::vector<std::string> Files;

  /// As in opkiln_operator.
  std::unique_ptr<Spec> TensorForm;
  /// Its tensor form is instead the next operator of the same library.
  bool PrecedesTensorForm = false;
  /// For a tensor form, the name of the operator that it belongs to.
  std::string FormOf;

  /// The name in messages.
  const std::string &getPublicName() const {
    return FormOf.empty() ? Name : FormOf;
  }
  llvm::ArrayRef<TensorDecl> getInputs() const {
    return llvm::ArrayRef(Tensors).take_front(NumInputs);
  }
  void addFiles(llvm::ArrayRef<std::string> Used);
  /// By position: required inputs, parameters, then optional inputs.
  llvm::SmallVector<llvm::StringRef> getArgumentNames() const;
};

/// Ends the name of a tensor form.
constexpr llvm::StringLiteral TensorFormSuffix = "_tensors";

/// Puts each tensor form after its operator, as a library needs them.
std::vector<Spec> unfoldTensorForms(std::vector<Spec> Operators);

/// Reads and checks a spec. Modules and operators are looked for beside the
/// file that names them, then in `ImportDirs`. An error's text is a whole
/// diagnostic, with its place, source line and caret. The result is each
/// operator that the file yields, or `Only` that of one name.
llvm::Expected<std::vector<Spec>>
loadSpecs(mlir::MLIRContext &Context, llvm::StringRef Path,
          llvm::ArrayRef<std::string> ImportDirs, llvm::StringRef Only = {});

struct ListedOperator {
  std::string Name, Summary;
};

/// The operators that a file yields. It checks little else.
llvm::Expected<std::vector<ListedOperator>> listOperators(llvm::StringRef Path);

} // namespace opkiln

#endif // OPKILN_COMPILER_SPEC_SPEC_H
