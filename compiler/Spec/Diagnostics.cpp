#include "compiler/Spec/Diagnostics.h"

#include "compiler/Spec/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

/// The first byte that is NUL or not UTF-8, or the end.
const char *findBadByte(StringRef Text) {
  const UTF8 *Cursor = Text.bytes_begin();
  isLegalUTF8String(&Cursor, Text.take_front(Text.find('\0')).bytes_end());
  return Text.begin() + (Cursor - Text.bytes_begin());
}

Expected<std::unique_ptr<MemoryBuffer>> readSmallFile(StringRef Path) {
  sys::fs::file_status Status;
  if (std::error_code Problem = sys::fs::status(Path, Status))
    return errorCodeToError(Problem);
  // A pipe could be endless, and a file is read more than once.
  if (!sys::fs::is_regular_file(Status))
    return createStringError("it is not a regular file");
  if (Status.getSize() > MaxFileBytes)
    return createStringError("it has " + Twine(Status.getSize()) +
                             " bytes, but the limit is " + Twine(MaxFileBytes));
  return errorOrToExpected(MemoryBuffer::getFile(Path));
}

/// The whole characters that lie within some bytes of one place in a line.
StringRef getSurroundings(StringRef Line, size_t Place) {
  constexpr size_t Reach = 200;
  auto StartOfCharacter = [&](size_t Byte) {
    while (Byte < Line.size() && (Line[Byte] & 0xC0) == 0x80)
      ++Byte;
    return Byte;
  };
  return Line.slice(StartOfCharacter(Place - std::min(Place, Reach)),
                    StartOfCharacter(Place + Reach));
}

} // namespace

std::optional<StringRef> Diagnostics::open(StringRef Path, SMLoc From) {
  auto File = readSmallFile(Path);
  if (!File) {
    error(From, "cannot read '" + Path + "': " + toString(File.takeError()));
    return std::nullopt;
  }
  StringRef Text = (*File)->getBuffer();
  Text.consume_front("\xEF\xBB\xBF");
  if (const char *Bad = findBadByte(Text); Bad != Text.end()) {
    size_t Line = 1 + Text.take_front(Bad - Text.begin()).count('\n');
    error(From, "'" + Path + "' is not UTF-8 text: line " + Twine(Line) +
                    " has the byte 0x" + toHex(StringRef(Bad, 1)));
    return std::nullopt;
  }
  unsigned Buffer = Sources.AddNewSourceBuffer(
      MemoryBuffer::getMemBufferCopy(Text, Path), SMLoc());
  return Sources.getMemoryBuffer(Buffer)->getBuffer();
}

// SourceMgr's own printer drops the caret from a line that is not ASCII.
void Diagnostics::append(SMLoc Place, StringRef Severity,
                         const Twine &Message) {
  raw_string_ostream Out(Report);
  if (!Place.isValid()) {
    Out << Severity << ": " << Message << "\n";
    return;
  }
  SMDiagnostic Found = Sources.GetMessage(Place, SourceMgr::DK_Error, "");
  StringRef Before = Found.getLineContents().take_front(Found.getColumnNo());
  StringRef Shown = getSurroundings(Found.getLineContents(), Before.size());
  std::string Indent;
  unsigned Column = 1;
  for (; !Before.empty(); ++Column) {
    StringRef Letter = Before.take_front(getNumBytesForUTF8(Before.front()));
    Before = Before.drop_front(Letter.size());
    if (Letter.begin() < Shown.begin())
      continue;
    if (Letter == "\t")
      Indent += '\t';
    else
      Indent.append(std::max(0, sys::unicode::columnWidthUTF8(Letter)), ' ');
  }
  Out << Found.getFilename() << ":" << Found.getLineNo() << ":" << Column
      << ": " << Severity << ": " << Message << "\n"
      << Shown << "\n"
      << Indent << "^\n";
}

void Diagnostics::error(SMLoc Place, const Twine &Message) {
  error(Place, Message, SMLoc(), "");
}

void Diagnostics::error(SMLoc Place, const Twine &Message, SMLoc NotePlace,
                        const Twine &Note) {
  if (failed())
    return;
  append(Place, "error", Message);
  if (NotePlace.isValid())
    append(NotePlace, "note", Note);
  for (SMLoc Site : reverse(CallSites))
    append(Site, "note", "called from here");
}

void Diagnostics::errorInCallee(SMLoc Place, StringRef CalleeReport) {
  if (failed())
    return;
  Report = (CalleeReport + "\n").str();
  append(Place, "note", "called from here");
  for (SMLoc Site : reverse(CallSites))
    append(Site, "note", "called from here");
}

Error Diagnostics::takeError() const {
  return createStringError(StringRef(Report).rtrim('\n'));
}

mlir::Location Diagnostics::getLocation(mlir::MLIRContext *Context,
                                        SMLoc Place) const {
  unsigned Buffer = Sources.FindBufferContainingLoc(Place);
  // SourceMgr's own column would search the line, once for each op on it.
  unsigned Line = Sources.FindLineNumber(Place, Buffer);
  const char *Start =
      Sources.getBufferInfo(Buffer).getPointerForLineNumber(Line);
  auto Column = static_cast<unsigned>(Place.getPointer() - Start + 1);
  return mlir::FileLineColLoc::get(
      Context, Sources.getMemoryBuffer(Buffer)->getBufferIdentifier(), Line,
      Column);
}

std::string suggest(StringRef Name, ArrayRef<StringRef> Known) {
  StringRef Best;
  unsigned Limit = std::min<size_t>(Name.size() / 4 + 2, 4);
  for (StringRef Candidate : Known) {
    unsigned Distance = Name.edit_distance_insensitive(Candidate, true, Limit);
    if (Distance < Limit) {
      Best = Candidate;
      Limit = Distance;
    }
  }
  return Best.empty() ? "" : ("; did you mean '" + Best + "'?").str();
}

std::string countOf(size_t Count, StringRef One, StringRef Many) {
  std::string Plural = Many.empty() ? (One + "s").str() : Many.str();
  return std::to_string(Count) + " " + (Count == 1 ? One.str() : Plural);
}

} // namespace opkiln::spec
