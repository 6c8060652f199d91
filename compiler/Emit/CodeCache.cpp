#include "compiler/Emit/CodeCache.h"

#include "compiler/Emit/Files.h"
#include "compiler/Emit/Images.h"
#include "llvm-c/Core.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace opkiln {
namespace {

constexpr size_t DigestBytes = 16;

/// The SHA-256 of each source file that shapes generated code.
constexpr StringLiteral SourceDigests =
#include "compiler/Emit/SourceDigests.inc"
    ;

/// Passes each number and string of some code to `Archive`, in a fixed order.
/// The bindings stop the build when a struct gains a field that is not listed.
template <typename ArchiveT> void visit(ArchiveT &Archive, TargetCode &Code) {
  auto &[Objects, Plans, Image, Cubin, PTX] = Code;
  Archive(Image, Cubin, PTX);
  for (std::string &Object : Archive.sized(Objects))
    Archive(Object);
  for (auto &[Prepare, PoolSlot, NumSlots, KernelsCanFail, Steps] :
       Archive.sized(Plans)) {
    Archive(Prepare, PoolSlot, NumSlots, KernelsCanFail);
    for (auto &[Kernel, TilesSlot, Threads, LoopSteps, LoopSlot] :
         Archive.sized(Steps))
      Archive(Kernel, TilesSlot, Threads, LoopSteps, LoopSlot);
  }
}

struct Writer {
  void put(int64_t Number) { Bytes += itostr(Number) + " "; }
  void put(const std::string &Text) {
    put(std::ssize(Text));
    Bytes += Text;
  }
  void operator()(auto &...Fields) { (put(Fields), ...); }
  auto &sized(auto &List) {
    put(std::ssize(List));
    return List;
  }

  std::string Bytes;
};

/// For bytes that have passed their checksum.
struct Reader {
  int64_t takeNumber() {
    int64_t Number = 0;
    Bytes.consumeInteger(10, Number);
    Bytes = Bytes.drop_front();
    return Number;
  }
  template <std::integral T> void take(T &Number) {
    Number = static_cast<T>(takeNumber());
  }
  void take(std::string &Text) {
    size_t Size = takeNumber();
    Text = Bytes.take_front(Size);
    Bytes = Bytes.drop_front(Size);
  }
  void operator()(auto &...Fields) { (take(Fields), ...); }
  auto &sized(auto &List) {
    List.resize(takeNumber());
    return List;
  }

  StringRef Bytes;
};

std::string getDirectory() {
  return sys::Process::GetEnv("OPKILN_KERNEL_CACHE").value_or("");
}

Expected<TargetCode> compileAnew(mlir::ModuleOp Variants, const Target &Machine,
                                 StringRef Name) {
  Expected<TargetCode> Code = compile(Variants, Machine, Name);
  if (Code)
    if (Error E = embedImages(*Code, Machine))
      return E;
  return Code;
}

/// A missing or damaged file is no error, since it is then written anew.
std::optional<TargetCode> load(StringRef Path) {
  std::optional<std::string> Entry = expectedToOptional(readFile(Path));
  if (!Entry)
    return std::nullopt;
  auto [Checksum, Bytes] = StringRef(*Entry).split('\n');
  if (Checksum != digest(Bytes))
    return std::nullopt;
  TargetCode Code;
  Reader Archive{Bytes};
  visit(Archive, Code);
  return Code;
}

Error store(StringRef Path, TargetCode &Code) {
  Writer Archive;
  visit(Archive, Code);
  return writeToOutput(Path, [&](raw_ostream &Out) {
    Out << digest(Archive.Bytes) << '\n' << Archive.Bytes;
    return Error::success();
  });
}

} // namespace

std::string digest(StringRef Bytes) {
  return toHex(BLAKE3::hash<DigestBytes>(arrayRefFromStringRef(Bytes)),
               /*LowerCase=*/true);
}

std::string getCompilerDigest() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  LLVMGetVersion(&Major, &Minor, &Patch);
  return digest(
      formatv("{0}.{1}.{2} {3}", Major, Minor, Patch, SourceDigests).str());
}

Expected<TargetCode> compileOnce(mlir::ModuleOp Variants, const Target &Machine,
                                 StringRef Name) {
  std::string Directory = getDirectory();
  if (Directory.empty())
    return compileAnew(Variants, Machine, Name);
  // LLVM prunes only files with this prefix.
  std::string Path =
      Directory + "/llvmcache-" +
      digest(Name.str() + (Machine.ComputeCapability ? describePtxas() : ""));
  if (std::optional<TargetCode> Kept = load(Path))
    return std::move(*Kept);

  Expected<TargetCode> Code = compileAnew(Variants, Machine, Name);
  if (!Code)
    return Code;
  Error Failure = errorCodeToError(sys::fs::create_directories(Directory));
  if (!Failure)
    Failure = store(Path, *Code);
  if (Failure)
    return createStringError(
        "cannot write to '" + Directory +
        "', which OPKILN_KERNEL_CACHE names: " + toString(std::move(Failure)));
  return Code;
}

void pruneCodeCache() { pruneCache(getDirectory(), CachePruningPolicy()); }

} // namespace opkiln
