#include "compiler/Emit/CppHeader.h"
#include "compiler/Emit/Depfile.h"
#include "compiler/Emit/Files.h"
#include "compiler/Emit/Header.h"
#include "compiler/Emit/Inference.h"
#include "compiler/Emit/Reference.h"
#include "compiler/Emit/Trim.h"
#include "compiler/Target/Compile.h"
#include "compiler/Target/Explain.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/DeviceMemory.h"
#include "compiler/Tools/Installation.h"
#include "compiler/Tools/LibraryFiles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace opkiln {
namespace {

enum class Product : uint8_t {
  Library,
  IR,
  Inference,
  MLIR,
  LLVM,
  Assembly,
  PTX,
  Docs,
  Header,
  CppHeader,
  Explanation
};

Error runCompile();

Command Compile("compile", "Compile specs to a library and its headers",
                runCompile);
SpecLoader Loader(Compile);
LibraryFiles Library(Compile);
cl::list<std::string> SpecNames(cl::Positional, cl::desc("SPEC..."),
                                cl::sub(Compile));
cl::opt<std::string>
    Output("o", cl::value_desc("file"), cl::sub(Compile),
           cl::desc("A shared (.so) or static (.a) library; with --emit, a "
                    "file in place of standard output"));
cl::opt<std::string>
    Prefix("prefix", cl::value_desc("name"), cl::sub(Compile),
           cl::desc("What C names start with (default: 'ops' for libops.so)"));
cl::opt<std::string>
    Depfile("depfile", cl::value_desc("file"), cl::sub(Compile),
            cl::desc("Write the files that were read, as a Make rule"));
cl::list<std::string>
    TargetNames("target", cl::CommaSeparated, cl::value_desc("name,..."),
                cl::sub(Compile),
                cl::desc("Default: x86-64,x86-64-v3,x86-64-v4,cuda:sm_80"));
cl::list<std::string>
    DTypeNames("dtypes", cl::CommaSeparated, cl::value_desc("name,..."),
               cl::sub(Compile),
               cl::desc("Leave out the code for other dtypes"));
cl::opt<Product> Emit(
    "emit", cl::desc("Write text in place of a library"), cl::sub(Compile),
    cl::values(
        clEnumValN(Product::IR, "ir", "The front end's IR, before any pass"),
        clEnumValN(Product::Inference, "inference", "The shape and type rules"),
        clEnumValN(Product::MLIR, "mlir", "Vector or GPU kernels, as MLIR"),
        clEnumValN(Product::LLVM, "llvm", "Their optimised LLVM IR"),
        clEnumValN(Product::Assembly, "asm", "Their assembly"),
        clEnumValN(Product::PTX, "ptx", "Their PTX"),
        clEnumValN(Product::Docs, "docs", "The reference, as Markdown"),
        clEnumValN(Product::Header, "header", "The C header"),
        clEnumValN(Product::CppHeader, "cpp-header", "The C++ header")));

cl::opt<bool> Explain(
    "explain", cl::sub(Compile),
    cl::callback([](const bool &) { Emit = Product::Explanation; }),
    cl::desc("List the kernels, the workspace and why stages stayed apart"));

Names getNaming() {
  if (Prefix.getNumOccurrences())
    return Names(Prefix);
  StringRef Stem = sys::path::stem(Output);
  if (Emit == Product::Library)
    Stem.consume_front("lib");
  return Names(Output.empty() || Output == "-" ? "ops" : toIdentifier(Stem));
}

/// A listing is for one target, so that it is a file that other tools can read.
Expected<Target> getListedTarget() {
  if (TargetNames.size() > 1)
    return createStringError("--emit lists one target, but --target names " +
                             Twine(TargetNames.size()));
  bool IsPTX = Emit == Product::PTX;
  StringRef Default = IsPTX ? DefaultGPUTarget : "x86-64-v3";
  Expected<Target> Machine =
      parseTarget(TargetNames.empty() ? Default : TargetNames.front());
  if (Machine && IsPTX && (!Machine->isGPU() || Machine->isSimulated()))
    return createStringError("--emit ptx needs a target such as " + Default +
                             ", but --target is " + Machine->Name);
  return Machine;
}

Expected<std::string> listCode(const Spec &Operator) {
  if (Emit == Product::Explanation)
    return explain(Operator);
  std::string Text;
  raw_string_ostream Out(Text);
  if (Emit == Product::IR || Emit == Product::Inference) {
    if (Emit == Product::IR)
      Operator.Module.get().print(Out);
    else
      buildInference(Operator)->print(Out);
    return StringRef(Text).rtrim().str() + "\n";
  }
  Expected<Target> Machine = getListedTarget();
  if (!Machine)
    return Machine.takeError();
  return list(Operator.Module.get(), *Machine,
              Emit == Product::MLIR   ? Listing::MLIR
              : Emit == Product::LLVM ? Listing::LLVM
                                      : Listing::Assembly);
}

Expected<std::string> emitText(ArrayRef<Spec> Specs) {
  if (Emit == Product::Docs)
    return writeReference(Specs);
  if (Emit == Product::Header)
    return writeHeader(Specs, getNaming());
  if (Emit == Product::CppHeader)
    return writeCppHeader(Specs, getNaming());
  std::string Text;
  for (const Spec &Operator : Specs) {
    Expected<std::string> Part = listCode(Operator);
    if (!Part)
      return Part.takeError();
    Text += *Part;
  }
  return Text;
}

Error trim(MutableArrayRef<Spec> Specs) {
  if (DTypeNames.empty())
    return Error::success();
  opkiln_dtype_set Wanted = 0;
  for (const std::string &Name : DTypeNames) {
    std::optional<opkiln_dtype> DType = parseDType(Name);
    if (!DType)
      return createStringError(
          "--dtypes names '" + Name + "', but the dtypes are " +
          join(map_range(getMembers(AllDTypes), getDTypeName), ", "));
    Wanted |= setOf(*DType);
  }
  for (Spec &Operator : Specs)
    trimDTypes(Operator, Wanted);
  return Error::success();
}

Error runCompile() {
  if (!Depfile.empty() && Output.empty())
    return createStringError("--depfile needs -o, the target of its rule");
  if (StringRef Given = Library.getGivenOption();
      !Given.empty() && Emit != Product::Library)
    return createStringError("--" + Given +
                             " goes with a library, not with --emit");
  Expected<std::vector<Spec>> Specs = Loader.loadAll(SpecNames);
  if (!Specs)
    return Specs.takeError();

  if (is_contained({Product::Library, Product::Header, Product::CppHeader},
                   Emit.getValue()))
    *Specs = unfoldTensorForms(std::move(*Specs));
  if (Error E = trim(*Specs))
    return E;

  std::vector<OutputFile> Files = {{Output.empty() ? "-" : Output.getValue()}};
  if (Error E = Emit == Product::Library
                    ? Library.emit(*Specs, Output, getNaming(), TargetNames)
                          .moveInto(Files)
                    : emitText(*Specs).moveInto(Files.front().Contents))
    return E;

  std::set<std::string> Sources;
  for (const Spec &Operator : *Specs)
    Sources.insert(Operator.Files.begin(), Operator.Files.end());
  if (!Depfile.empty())
    if (Error E = writeDepfile(Output, Sources)
                      .moveInto(Files.emplace_back(Depfile).Contents))
      return E;
  for (const OutputFile &File : Files)
    for (const std::string &Source : Sources)
      if (sys::fs::equivalent(File.Path, Source))
        return createStringError("the output '" + File.Path +
                                 "' would replace a file that was compiled");
  // The library goes last, so that a build that is killed between files reruns.
  std::ranges::reverse(Files);
  return writeFiles(Files);
}

} // namespace
} // namespace opkiln
