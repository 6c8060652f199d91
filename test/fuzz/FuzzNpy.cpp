// Reads any bytes as an .npy file. What is read must survive being saved.
#include "compiler/Tools/Npy.h"

using namespace llvm;
using namespace opkiln;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  std::optional<HostTensor> Read = expectedToOptional(parseNpy({Data, Size}));
  if (!Read)
    return 0;
  // The file may be in Fortran order.
  HostTensor Dense =
      cantFail(HostTensor::create(Read->getDType(), Read->getShape()));
  for (int64_t Index = 0; Index < Read->getCount(); ++Index)
    Dense.store(Index, Read->load(Index));
  HostTensor Again = cantFail(parseNpy(cantFail(formatNpy(Dense))));
  bool IsSame = Again.getShape() == Read->getShape();
  for (int64_t Index = 0; IsSame && Index < Read->getCount(); ++Index)
    IsSame = isSame(Again.load(Index), Read->load(Index));
  if (!IsSame)
    reportFatalInternalError("the tensor changed when it was saved");
  return 0;
}
