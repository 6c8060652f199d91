#include "compiler/Emit/Library.h"

#include "compiler/Emit/Descriptor.h"
#include "compiler/Emit/Inference.h"
#include "compiler/Emit/Link.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;

namespace opkiln {
namespace {

/// Gives the code of each operator for each target, operator by operator.
Expected<std::vector<TargetCode>>
compileKernels(ArrayRef<Spec> Operators, const LibraryOptions &Options) {
  size_t NumTargets = Options.Targets.size();
  std::vector<TargetCode> Code(Operators.size() * NumTargets);
  std::vector<std::optional<std::string>> Failures(Code.size());
  parallelFor(0, Code.size(), [&](size_t Pair) {
    const Spec &Operator = Operators[Pair / NumTargets];
    const Target &Machine = Options.Targets[Pair % NumTargets];
    if (Error E = compile(Operator.Module.get(), Machine,
                          Options.Naming.getCodePrefix(Operator, Machine.Name))
                      .moveInto(Code[Pair]))
      Failures[Pair] = "cannot compile '" + Operator.Name + "' for " +
                       Machine.Name + ": " + toString(std::move(E));
  });
  for (const std::optional<std::string> &Failure : Failures)
    if (Failure)
      return createStringError(*Failure);
  return Code;
}

Error addHostObject(std::vector<Object> &Objects, const std::string &Name,
                    Module &Host) {
  Objects.push_back({Name + ".o", ""});
  return compileHostModule(Host).moveInto(Objects.back().Contents);
}

} // namespace

Expected<std::string> buildLibrary(ArrayRef<Spec> Operators,
                                   const LibraryOptions &Options) {
  const Names &Naming = Options.Naming;
  if (Error E = Naming.check(Operators))
    return E;
  Expected<std::vector<TargetCode>> AllCode =
      compileKernels(Operators, Options);
  if (!AllCode)
    return AllCode.takeError();

  // Each operator has objects of its own, so a program that links the static
  // library gets only the operators that it names.
  LLVMContext Context;
  std::vector<Object> Objects;
  std::vector<std::string> Exports;
  for (auto [Index, Operator] : enumerate(Operators)) {
    size_t NumTargets = Options.Targets.size();
    auto Code = ArrayRef(*AllCode).slice(Index * NumTargets, NumTargets);
    for (auto [Machine, Kernels] : zip_equal(Options.Targets, Code))
      Objects.push_back(
          {Naming.getCall(Operator) + "." + toIdentifier(Machine.Name) + ".o",
           Kernels.Object});
    auto Host = translateInference(Operator, Context);
    if (!Host)
      return Host.takeError();
    addDescriptor(**Host, Operator, Naming, Options.Targets, Code);
    Exports.push_back(Naming.getDescriptor(Operator));
    if (Error E = addHostObject(Objects, Exports.back(), **Host))
      return E;
  }

  bool IsShared = !Options.SharedName.empty();
  std::vector<std::string> Entries = {Naming.getLibrary()};
  if (IsShared)
    Entries.emplace_back(SharedEntryName);
  Module Host(Naming.getLibrary(), Context);
  addLibrary(Host, Operators, Naming, Entries);
  if (Error E = addHostObject(Objects, Naming.getLibrary(), Host))
    return E;

  if (!IsShared)
    return linkStatic(Objects, Options.Runtime);
  append_range(Exports, Entries);
  return linkShared(Objects, Options.Runtime, Options.SharedName, Exports);
}

} // namespace opkiln
