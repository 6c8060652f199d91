#include "compiler/Emit/Library.h"

#include "compiler/Emit/CodeCache.h"
#include "compiler/Emit/Descriptor.h"
#include "compiler/Emit/Inference.h"
#include "compiler/Emit/Link.h"
#include "compiler/Emit/Program.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;

namespace opkiln {
namespace {

/// By the name of a program for a target.
using CodeByName = std::map<std::string, TargetCode>;

Expected<CodeByName> compilePrograms(ArrayRef<Spec> Operators,
                                     ArrayRef<Program> Programs,
                                     ArrayRef<Target> Targets) {
  struct Job {
    size_t Operator;
    const Target *Machine;
    CodeByName::iterator Entry;
    std::optional<std::string> Failure;
  };
  CodeByName Code;
  std::vector<Job> Jobs;
  for (auto [Index, Source] : enumerate(Programs))
    for (const Target &Machine : Targets)
      if (auto [Entry, IsNew] = Code.try_emplace(Source.getName(Machine));
          IsNew)
        Jobs.push_back({Index, &Machine, Entry});

  parallelFor(0, Jobs.size(), [&](size_t Number) {
    auto &[Index, Machine, Entry, Failure] = Jobs[Number];
    if (Error E =
            compileOnce(Programs[Index].getModule(), *Machine, Entry->first)
                .moveInto(Entry->second))
      Failure = "cannot compile '" + Operators[Index].Name + "' for " +
                Machine->Name + ": " + toString(std::move(E));
  });
  pruneCodeCache();
  for (const Job &Done : Jobs)
    if (Done.Failure)
      return createStringError(*Done.Failure);
  return Code;
}

Error addHostObject(std::vector<Object> &Objects, const std::string &Name,
                    Module &Code, Platform Host) {
  Objects.push_back({Name + ".o", ""});
  return compileHostModule(Code, Host).moveInto(Objects.back().Contents);
}

} // namespace

Expected<std::string> buildLibrary(ArrayRef<Spec> Operators,
                                   const LibraryOptions &Options) {
  const Names &Naming = Options.Naming;
  if (Error E = Naming.check(Operators))
    return E;
  for (const Target &Machine : Options.Targets)
    if (Machine.Host != Options.Host)
      return createStringError("the target " + Machine.Name +
                               " does not run on " +
                               getPlatformName(Options.Host));
  std::vector<Program> Programs(Operators.begin(), Operators.end());
  Expected<CodeByName> AllCode =
      compilePrograms(Operators, Programs, Options.Targets);
  if (!AllCode)
    return AllCode.takeError();

  // Each operator has objects of its own, so a program that links the static
  // library gets only the operators that it names.
  LLVMContext Context;
  std::vector<Object> Objects;
  std::vector<std::string> Exports;
  for (auto &[Name, Code] : *AllCode)
    for (auto [Part, Bytes] : enumerate(std::exchange(Code.Objects, {})))
      Objects.push_back({Name + "_" + utostr(Part) + ".o", std::move(Bytes)});
  for (auto [Operator, Source] : zip_equal(Operators, Programs)) {
    auto Host = translateInference(Operator, Context);
    if (!Host)
      return Host.takeError();
    std::vector<TargetCode> Code;
    for (const Target &Machine : Options.Targets)
      Code.push_back(
          Source.adapt(AllCode->at(Source.getName(Machine)), **Host));
    addDescriptor(**Host, Operator, Naming, Options.Targets, Code);
    Exports.push_back(Naming.getDescriptor(Operator));
    if (Error E = addHostObject(Objects, Exports.back(), **Host, Options.Host))
      return E;
  }

  bool IsShared = !Options.SharedName.empty();
  std::vector<std::string> Entries = {Naming.getLibrary()};
  if (IsShared)
    Entries.emplace_back(SharedEntryName);
  Module Host(Naming.getLibrary(), Context);
  addLibrary(Host, Operators, Naming, Entries);
  if (Error E = addHostObject(Objects, Naming.getLibrary(), Host, Options.Host))
    return E;

  Expected<std::string> Archive = linkStatic(Objects, Options.Runtime);
  if (!Archive || !IsShared)
    return Archive;
  append_range(Exports, Entries);
  Exports.insert(Exports.end(), {"opkiln_bind", "opkiln_parse_attributes",
                                 "opkiln_run_binding"});
  return linkShared(*Archive, Options.Linker, Options.SharedName, Exports);
}

} // namespace opkiln
