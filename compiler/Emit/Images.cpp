#include "compiler/Emit/Images.h"

#include "compiler/Emit/Constants.h"
#include "compiler/Emit/Files.h"
#include "runtime/src/packed_image.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <lz4hc.h>

using namespace llvm;

namespace opkiln {
namespace {

/// Empty without ptxas.
Expected<std::string> assemble(StringRef PTX, StringRef Chip) {
  ErrorOr<std::string> Ptxas = sys::findProgramByName("ptxas");
  if (!Ptxas)
    return "";
  ScratchFile Source, Cubin;
  if (Error E = Source.create(PTX, "ptx"))
    return E;
  if (Error E = Cubin.create("", "cubin"))
    return E;
  if (sys::ExecuteAndWait(*Ptxas, {*Ptxas, "-arch", Chip, Source.getPath(),
                                   "-o", Cubin.getPath()}) != 0)
    return createStringError("'" + *Ptxas + "' failed for " + Chip);
  return readFile(Cubin.getPath());
}

/// An opkiln_packed_image, which takes a quarter of the bytes.
std::string pack(const std::string &Image) {
  auto Size = static_cast<int>(Image.size());
  int Room = LZ4_compressBound(Size);
  std::string Block(Room, '\0');
  Block.resize(LZ4_compress_HC(Image.data(), Block.data(), Size, Room,
                               LZ4HC_CLEVEL_DEFAULT));
  opkiln_packed_image Header = {OPKILN_PACKED_MARK,
                                static_cast<uint32_t>(Size)};
  return std::string(reinterpret_cast<const char *>(&Header), sizeof Header) +
         Block;
}

void embed(Module &Data, StringRef Symbol, const std::string &Image) {
  GlobalVariable *Global =
      ConstantPool(Data).addBytes(pack(Image), alignof(opkiln_packed_image));
  Global->setName(Symbol);
  Global->setLinkage(GlobalValue::WeakODRLinkage);
  Global->setVisibility(GlobalValue::HiddenVisibility);
}

} // namespace

Error embedImages(TargetCode &Code, const Target &Machine) {
  std::string PTX = std::exchange(Code.PTX, {});
  if (PTX.empty())
    return Error::success();
  // Neither LLVM nor ptxas minds a call that nothing will ever define.
  if (size_t Place = PTX.find(".extern"); Place != std::string::npos)
    return createStringError("internal error: the PTX needs " +
                             StringRef(PTX).substr(Place).split('\n').first);
  Expected<std::string> Cubin =
      assemble(PTX, "sm_" + itostr(Machine.ComputeCapability));
  if (!Cubin)
    return Cubin.takeError();

  LLVMContext Context;
  Module Data("opkiln", Context);
  embed(Data, Code.Image, PTX + '\0');
  if (!Cubin->empty())
    embed(Data, Code.Cubin = Code.Image + "_cubin", *Cubin);
  return compileHostModule(Data, Machine.Host)
      .moveInto(Code.Objects.emplace_back());
}

std::string describePtxas() {
  ErrorOr<std::string> Path = sys::findProgramByName("ptxas");
  sys::fs::file_status Status;
  if (!Path || sys::fs::status(*Path, Status))
    return "";
  return utostr(Status.getSize()) + " " +
         itostr(sys::toTimeT(Status.getLastModificationTime()));
}

} // namespace opkiln
