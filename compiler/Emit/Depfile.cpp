#include "compiler/Emit/Depfile.h"

#include "compiler/Emit/Files.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace opkiln {
namespace {

/// Make reads these as syntax, and Ninja knows none of its escapes for them.
constexpr StringLiteral Unwritable = "\n\r\t;|\\";

Expected<std::string> escape(StringRef Path) {
  std::string Escaped;
  for (char C : toAbsolute(Path)) {
    if (Unwritable.contains(C))
      return createStringError("a depfile cannot name '" + Path +
                               "': its paths may hold no line break, tab, "
                               "';', '|' or '\\'");
    if (C == ' ' || C == '#' || C == ':')
      Escaped += '\\';
    if (C == '$')
      Escaped += '$';
    Escaped += C;
  }
  return Escaped;
}

} // namespace

Expected<std::string> writeDepfile(StringRef Output,
                                   const std::set<std::string> &Sources) {
  std::string Target;
  if (Error E = escape(Output).moveInto(Target))
    return E;
  std::vector<std::string> Paths;
  for (const std::string &Source : Sources)
    if (Error E = escape(Source).moveInto(Paths.emplace_back()))
      return E;
  // With a rule of its own, a module that is later deleted does not stop Make.
  return Target + ": " + join(Paths, " \\\n  ") + "\n" + join(Paths, ":\n") +
         ":\n";
}

} // namespace opkiln
