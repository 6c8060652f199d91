// The `opkiln` command. See docs/cli.md.
#include "compiler/Tools/Command.h"

#include "compiler/Spec/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace opkiln;

std::string opkiln::suggest(StringRef Name, ArrayRef<std::string> Known,
                            StringRef Plural) {
  if (Known.empty())
    return "";
  // Any two letters are near each other.
  if (std::string Hint = spec::suggest(Name, to_vector_of<StringRef>(Known));
      !Hint.empty() && Name.size() > 1)
    return Hint;
  return ("; the " + Plural + " are " + join(Known, ", ")).str();
}

int main(int Count, char **Arguments) {
  InitLLVM Process(Count, Arguments);
  setBugReportMsg("opkiln crashed; please report this with the spec.\n");
  // Ours all belong to subcommands, so those at the top are LLVM's own.
  cl::HideUnrelatedOptions(ArrayRef<const cl::OptionCategory *>());
  cl::SetVersionPrinter([](raw_ostream &Out) {
    Out << "opkiln " OPKILN_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  // LLVM would replace "@x" by the words in the file x.
  BumpPtrAllocator Memory;
  SmallVector<const char *> Words(Arguments, Arguments + Count);
  for (const char *&Word : Words)
    if (Word[0] == '@')
      Word = StringSaver(Memory).save("./" + Twine(Word)).data();
  cl::ParseCommandLineOptions(
      Count, Words.data(),
      "Compiles operator specs to CPU and CUDA kernels behind a C ABI.\n");

  for (cl::SubCommand *Chosen : cl::getRegisteredSubcommands()) {
    if (!*Chosen || Chosen == &cl::SubCommand::getTopLevel())
      continue;
    Error Failure = static_cast<Command *>(Chosen)->run();
    if (!Failure)
      return 0;
    outs().flush();
    handleAllErrors(
        std::move(Failure),
        [](const Diagnostic &D) {
          errs() << StringRef(D.getMessage()).rtrim() << "\n";
        },
        [](const ErrorInfoBase &E) {
          WithColor::error() << E.message() << "\n";
        });
    return 1;
  }
  WithColor::error() << "a subcommand is needed; try 'opkiln --help'\n";
  return 1;
}
