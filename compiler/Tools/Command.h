// A subcommand of `opkiln`. Each is defined in a file of its own.
#ifndef OPKILN_COMPILER_TOOLS_COMMAND_H
#define OPKILN_COMPILER_TOOLS_COMMAND_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace opkiln {

class Command : public llvm::cl::SubCommand {
public:
  Command(llvm::StringRef Name, llvm::StringRef Summary, llvm::Error (*Run)())
      : SubCommand(Name, Summary), Run(Run) {}

  llvm::Error run() const { return Run(); }

private:
  llvm::Error (*Run)();
};

/// Always decimal: LLVM alone would read 010 as 8.
class CountOption : public llvm::cl::opt<uint64_t> {
public:
  using opt::opt;

  bool addOccurrence(unsigned Position, llvm::StringRef Name,
                     llvm::StringRef Text, bool IsOneOfMany) override {
    uint64_t Count = 0;
    if (Text.getAsInteger(10, Count))
      return error("it is '" + Text +
                   "', but it must be an integer from 0 to 2^64 - 1");
    return opt::addOccurrence(Position, Name, std::to_string(Count),
                              IsOneOfMany);
  }
};

/// An error whose text already says where it is and that it is an error.
class Diagnostic : public llvm::ErrorInfo<Diagnostic, llvm::StringError> {
public:
  static inline char ID = 0;
  explicit Diagnostic(const llvm::Twine &Text)
      : ErrorInfo(Text, llvm::inconvertibleErrorCode()) {}
};

/// "; did you mean 'x'?", or else "; the `Plural` are x, y".
std::string suggest(llvm::StringRef Name, llvm::ArrayRef<std::string> Known,
                    llvm::StringRef Plural);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_COMMAND_H
