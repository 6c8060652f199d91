#include "compiler/Emit/Reference.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/Installation.h"

using namespace llvm;

namespace opkiln {
namespace {

Error runShow();

Command Show("show", "Describe an operator", runShow);
SpecLoader Loader(Show);
cl::opt<std::string> SpecName(cl::Positional, cl::desc("SPEC"), cl::sub(Show));

Error runShow() {
  Expected<Spec> Operator = Loader.load(SpecName);
  if (!Operator)
    return Operator.takeError();
  outs() << writePlainReference(*Operator);
  return Error::success();
}

} // namespace
} // namespace opkiln
