#include "compiler/Emit/Link.h"

#include "compiler/Emit/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace opkiln {
namespace {

StringRef getProcessor(const NewArchiveMember &Member) {
  auto File = expectedToOptional(
      object::ObjectFile::createObjectFile(Member.Buf->getMemBufferRef()));
  return Triple::getArchTypeName(File ? (*File)->getArch()
                                      : Triple::UnknownArch);
}

} // namespace

Expected<std::string> linkStatic(ArrayRef<Object> Objects, StringRef Runtime) {
  std::vector<NewArchiveMember> Members;
  for (const Object &Member : Objects)
    Members.emplace_back(MemoryBufferRef(Member.Contents, Member.Name));

  Expected<std::string> Bytes = readFile(Runtime);
  if (!Bytes)
    return Bytes.takeError();
  auto Archive = object::Archive::create(MemoryBufferRef(*Bytes, Runtime));
  if (!Archive)
    return createFileError(Runtime, Archive.takeError());
  Error Damage = Error::success();
  for (const object::Archive::Child &Child : (*Archive)->children(Damage))
    if (Error E = NewArchiveMember::getOldMember(Child, /*Deterministic=*/true)
                      .moveInto(Members.emplace_back()))
      return createFileError(Runtime, std::move(E));
  if (Damage)
    return createFileError(Runtime, std::move(Damage));
  StringRef Needed = getProcessor(Members.front());
  if (StringRef Found = getProcessor(Members.back()); Found != Needed)
    return createStringError("the runtime '" + Runtime + "' is built for " +
                             Found + ", but the library is for " + Needed +
                             "; name another with --runtime");

  auto Library = writeArchiveToBuffer(Members, SymtabWritingMode::NormalSymtab,
                                      object::Archive::K_GNU,
                                      /*Deterministic=*/true, /*Thin=*/false);
  if (!Library)
    return Library.takeError();
  return (*Library)->getBuffer().str();
}

Expected<std::string> linkShared(StringRef Archive,
                                 ArrayRef<std::string> Linker,
                                 StringRef SharedName,
                                 ArrayRef<std::string> Exports) {
  ErrorOr<std::string> Program = sys::findProgramByName(Linker.front());
  if (!Program)
    return createStringError("a shared library is linked by '" +
                             Linker.front() +
                             "', which is not on the PATH; install gcc");

  ScratchFile Input, Script, Output;
  std::string Versions = "{ global: " + join(Exports, "; ") + "; local: *; };";
  if (Error E = Input.create(Archive, "a"))
    return E;
  if (Error E = Script.create(Versions, "map"))
    return E;
  if (Error E = Output.create("", "so"))
    return E;

  // The library's threads and fork handlers outlive a dlclose, hence nodelete.
  // Unlike -Wl, -Xlinker does not split a name at its commas.
  std::vector<std::string> Arguments = Linker;
  Arguments.front() = *Program;
  Arguments.insert(Arguments.end(),
                   {"-shared", "-o", Output.getPath(), "-Xlinker",
                    "--version-script=" + Script.getPath(), "-Xlinker",
                    "-soname=" + SharedName.str(), "-pthread",
                    "-Wl,-z,defs,-z,nodelete,-z,noexecstack,--gc-sections"});
  for (const std::string &Name : Exports)
    Arguments.push_back("-Wl,--undefined=" + Name);
  Arguments.push_back(Input.getPath());
  if (sys::ExecuteAndWait(*Program, to_vector_of<StringRef>(Arguments)) != 0)
    return createStringError("'" + *Program + "' could not link " + SharedName);
  return readFile(Output.getPath());
}

} // namespace opkiln
