#include "compiler/Emit/Files.h"
#include "compiler/Tools/CallOptions.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/Invocation.h"
#include "compiler/Tools/Literal.h"
#include "compiler/Tools/Npy.h"
#include "compiler/Tools/TypeText.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace opkiln {
namespace {

Error runOnce();

Command Run("run", "Compile an operator and call it once", runOnce);
CallOptions Options(Run);
cl::list<std::string>
    Paths("o", cl::value_desc("file.npy"), cl::sub(Run),
          cl::desc("Save the outputs, with one -o each, and print none"));
cl::opt<bool> Verbose("verbose", cl::sub(Run),
                      cl::desc("Say which target ran, on standard error"));

Error checkPaths(const Spec &Operator, size_t NumOutputs) {
  if (!Paths.empty() && Paths.size() != NumOutputs)
    return createStringError(
        formatv("-o is given {0} times, but {1} needs {2}: one for each output",
                Paths.size(), Operator.Name, NumOutputs));
  for (StringRef Path : Paths)
    if (Path != "-" && !Path.ends_with(".npy"))
      return createStringError("-o is '" + Path + "', but it must end in .npy");
  return Error::success();
}

Error runOnce() {
  ReadyCall Ready;
  if (Error E = Options.prepare(Ready))
    return E;
  const Spec &Operator = Ready.Operator;
  std::vector<std::pair<std::string, const HostTensor *>> Outputs;
  for (auto [Declared, Tensor] :
       drop_begin(zip_equal(Operator.Tensors, Ready.Arguments.Tensors),
                  Operator.NumInputs))
    if (!Tensor.isAbsent())
      Outputs.emplace_back(Declared.Name, &Tensor);
  if (Error E = checkPaths(Operator, Outputs.size()))
    return E;

  Invocation Once(Operator, Ready.Runner, Ready.Arguments, Ready.Threads);
  if (Error E = Once.run())
    return E;
  if (Error E = Once.takeFailure())
    return E;
  if (Verbose) {
    WithColor::note() << formatv("{0} ran on {1} with {2} bytes of workspace",
                                 Operator.Name, Ready.Runner.Name,
                                 Once.getWorkspaceSize());
    if (Operator.DrawSites)
      errs() << "; the next offset is " << Once.getRng().offset;
    errs() << "\n";
  }

  if (Paths.empty()) {
    for (const auto &[Name, Tensor] : Outputs) {
      outs() << Name << ": " << formatType(Tensor->getType()) << " = ";
      printElements(outs(), *Tensor);
      outs() << "\n";
    }
    return Error::success();
  }
  std::vector<OutputFile> Files;
  for (auto [Output, Path] : zip_equal(Outputs, Paths)) {
    Files.push_back({Path});
    if (Error E = formatNpy(*Output.second).moveInto(Files.back().Contents))
      return blame(Output.first, std::move(E));
  }
  return writeFiles(Files);
}

} // namespace
} // namespace opkiln
