// Turns NAME=VALUE pairs, from a command line or an example, into a call.
#ifndef OPKILN_COMPILER_TOOLS_ARGUMENTS_H
#define OPKILN_COMPILER_TOOLS_ARGUMENTS_H

#include "compiler/Tools/HostTensor.h"
#include "compiler/Tools/Params.h"

namespace opkiln {

/// All that a call's results depend on, and the tensors that receive them.
struct Call {
  std::vector<HostTensor> Tensors;
  std::vector<ParamValue> Params;
  opkiln_rng Rng = {};
  /// Both are empty without a shard.
  std::vector<int64_t> WholeShape, Origin;
  /// Each output in place holds its input's values, and is passed as both.
  bool IsInPlace = false;
};

/// Arguments in the order of the spec.
struct Arguments {
  /// The text of each tensor that was named.
  std::vector<std::optional<std::string>> Tensors;
  std::vector<ParamValue> Params;
};

llvm::Expected<Example> splitAssignments(llvm::ArrayRef<std::string> Words);

/// Whether a parameter is given as a tensor, or as the type of one.
bool needsTensorForm(const Spec &Operator, const Example &Named);
/// Replaces the operator by its tensor form, if the arguments need that.
void chooseForm(Spec &Operator, const Example &Named);

/// An absent input or a count, if that is what `Text` gives.
std::optional<HostTensor> readStandIn(const TensorDecl &Declared,
                                      const std::optional<std::string> &Text);

/// Parameters that are not named get their defaults, if they have any.
llvm::Expected<Arguments> sortArguments(const Spec &Operator,
                                        const opkiln_operator &Descriptor,
                                        const Example &Named);

/// Starts the message of a failure with the argument that it is about.
llvm::Error blame(llvm::StringRef Name, llvm::Error Failure);

/// Refines `Types`, and says whether they are complete.
llvm::Expected<bool> inferTypes(const Spec &Operator,
                                const opkiln_operator &Descriptor,
                                llvm::MutableArrayRef<opkiln_type> Types,
                                llvm::ArrayRef<ParamValue> Params,
                                uint32_t Flags);

/// Reads or makes the inputs, and allocates the outputs.
llvm::Expected<Call> bindCall(const Spec &Operator,
                              const opkiln_operator &Descriptor,
                              const Example &Named);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_ARGUMENTS_H
