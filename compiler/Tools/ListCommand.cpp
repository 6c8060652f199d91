#include "compiler/Emit/Signature.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/Installation.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace opkiln {
namespace {

Error runList();

Command List("list", "List the operators of the library", runList);

Error runList() {
  std::map<std::string, std::string> Library = listLibrary();
  auto Names = to_vector(make_first_range(Library));
  if (Names.empty())
    return createStringError("there are no specs under " +
                             getInstalledPath("share"));
  size_t Width = std::ranges::max(Names, {}, &std::string::size).size();
  for (const auto &[Name, Path] : Library) {
    Expected<std::vector<ListedOperator>> InFile = listOperators(Path);
    if (!InFile)
      return make_error<Diagnostic>(toString(InFile.takeError()));
    for (const ListedOperator &Operator : *InFile)
      if (Operator.Name == Name)
        outs() << left_justify(Name, Width + 2)
               << toVisibleText(Operator.Summary) << "\n";
  }
  return Error::success();
}

} // namespace
} // namespace opkiln
