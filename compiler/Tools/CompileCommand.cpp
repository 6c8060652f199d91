#include "compiler/Emit/CppHeader.h"
#include "compiler/Emit/Depfile.h"
#include "compiler/Emit/Files.h"
#include "compiler/Emit/Header.h"
#include "compiler/Emit/Inference.h"
#include "compiler/Emit/Library.h"
#include "compiler/Emit/Reference.h"
#include "compiler/Emit/Trim.h"
#include "compiler/Target/Compile.h"
#include "compiler/Target/Explain.h"
#include "compiler/Tools/Backend.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/DeviceMemory.h"
#include "compiler/Tools/Installation.h"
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
cl::list<std::string> SpecNames(cl::Positional, cl::desc("SPEC..."),
                                cl::sub(Compile));
cl::opt<std::string>
    Output("o", cl::value_desc("file"), cl::sub(Compile),
           cl::desc("A shared (.so) or static (.a) library; with --emit, a "
                    "file in place of standard output"));
cl::opt<std::string>
    HeaderPath("header", cl::value_desc("file"), cl::sub(Compile),
               cl::desc("The header (default: PREFIX.h beside the library)"));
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
cl::opt<Platform> Host(
    "platform", cl::sub(Compile),
    cl::desc("The library's processors; targets for others are left out"),
    cl::values(clEnumValN(Platform::X86_64, "x86-64", "Linux on x86-64"),
               clEnumValN(Platform::AArch64, "aarch64", "Linux on AArch64")));
cl::opt<std::string>
    Runtime("runtime", cl::value_desc("file"), cl::sub(Compile),
            cl::desc("The runtime's static library, built for the platform"));
cl::list<std::string>
    Linker("linker", cl::value_desc("word"), cl::sub(Compile),
           cl::desc("The C compiler that links a shared library (default: "
                    "cc); again for each of its options"));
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

/// For a path that the user did not name.
Expected<std::string> claimHeaderPath(StringRef Path) {
  std::optional<std::string> Earlier = expectedToOptional(readFile(Path));
  if (Earlier && !StringRef(*Earlier).starts_with(HeaderBanner))
    return createStringError("the header would replace '" + Path +
                             "', which opkiln did not write; name the header "
                             "with --header");
  return Path.str();
}

Expected<std::string> chooseHeaderPath(const Names &Naming) {
  if (!HeaderPath.empty())
    return HeaderPath;
  SmallString<128> Path = sys::path::parent_path(Output);
  sys::path::append(Path, Naming.getPrefix() + ".h");
  return claimHeaderPath(Path);
}

/// It lies beside the C header, and is written alike.
Expected<OutputFile> emitCppHeader(ArrayRef<Spec> Specs, const Names &Naming,
                                   OutputFile Header) {
  SmallString<128> Path(Header.Path);
  sys::path::replace_extension(Path, "hpp");
  if (Error E = claimHeaderPath(Path).moveInto(Header.Path))
    return E;
  if (Error E = writeCppHeader(Specs, Naming).moveInto(Header.Contents))
    return E;
  return Header;
}

/// Without --platform, the first target for a processor decides.
Error chooseTargets(LibraryOptions &Options) {
  std::vector<std::string> Wanted = TargetNames;
  if (Wanted.empty())
    Wanted = {"x86-64", "x86-64-v3", "x86-64-v4", "aarch64",
              DefaultGPUTarget.str()};
  std::vector<Target> &Targets = Options.Targets;
  if (Error E = parseTargets(Wanted).moveInto(Targets))
    return E;
  auto FirstCPU = find_if_not(Targets, std::mem_fn(&Target::isGPU));
  bool IsNamed = Host.getNumOccurrences();
  Options.Host = IsNamed || FirstCPU == Targets.end() ? Host : FirstCPU->Host;
  for (Target &Machine : Targets)
    if (Machine.isGPU())
      Machine.Host = Options.Host;

  auto IsForeign = [&](const Target &T) { return T.Host != Options.Host; };
  if (none_of(Targets, IsForeign))
    return Error::success();
  if (!IsNamed && !TargetNames.empty())
    return createStringError("--target names processors of two platforms, but "
                             "a library is for one; choose with --platform");
  erase_if(Targets, IsForeign);
  if (all_of(Targets, std::mem_fn(&Target::isGPU)))
    return createStringError("the platform is " +
                             getPlatformName(Options.Host) +
                             ", but none of its processors is among the "
                             "targets " +
                             join(Wanted, ", "));
  return Error::success();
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

Expected<std::vector<OutputFile>> emitLibrary(ArrayRef<Spec> Specs) {
  StringRef Extension = sys::path::extension(Output);
  if (Output.empty())
    return createStringError("name the library with -o, or choose --emit");
  if (Extension != ".so" && Extension != ".a")
    return createStringError("-o is '" + Output +
                             "', but a library's name must end in .so or .a");
  bool IsShared = Extension == ".so";
  LibraryOptions Options{getNaming(), {}, Runtime};
  if (Runtime.empty())
    Options.Runtime = getRuntimePath();
  if (!Linker.empty())
    Options.Linker = Linker;
  if (IsShared)
    Options.SharedName = sys::path::filename(Output);

  OutputFile Library{Output, "", IsShared}, Header{.OnlyIfChanged = true};
  if (Error E = chooseTargets(Options))
    return E;
  if (Error E = writeHeader(Specs, Options.Naming).moveInto(Header.Contents))
    return E;
  if (Error E = chooseHeaderPath(Options.Naming).moveInto(Header.Path))
    return E;
  Expected<OutputFile> CppHeader = emitCppHeader(Specs, Options.Naming, Header);
  if (!CppHeader)
    return CppHeader.takeError();
  if (Error E = buildLibrary(Specs, Options).moveInto(Library.Contents))
    return E;
  return std::vector{Library, Header, *CppHeader};
}

Error runCompile() {
  if (!Depfile.empty() && Output.empty())
    return createStringError("--depfile needs -o, the target of its rule");
  if (!HeaderPath.empty() && Emit != Product::Library)
    return createStringError("--header goes with a library, not with --emit");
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
                    ? emitLibrary(*Specs).moveInto(Files)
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
