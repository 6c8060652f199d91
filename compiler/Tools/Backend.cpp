#include "compiler/Tools/Backend.h"

#include "compiler/Emit/Files.h"
#include "compiler/Emit/Library.h"
#include "compiler/Tools/Installation.h"

#include <dlfcn.h>

extern "C" {
#include "runtime/src/processor.h"
}

using namespace llvm;

namespace opkiln {

Expected<std::vector<Target>> parseTargets(ArrayRef<std::string> Names) {
  std::vector<Target> Targets;
  for (auto [Index, Name] : enumerate(Names))
    if (!is_contained(Names.take_front(Index), Name))
      if (Error E = parseTarget(Name).moveInto(Targets.emplace_back()))
        return E;
  return Targets;
}

std::vector<std::string> getHostTargets() {
  std::vector<std::string> Names = {"x86-64", "x86-64-v3-wide", "x86-64-v3",
                                    "x86-64-v4"};
  erase_if(Names, [](StringRef Name) {
    return cantFail(parseTarget(Name)).Architecture >
           opkiln_host_architecture();
  });
  return Names;
}

Expected<const opkiln_operator *> compileAndLoad(const Spec &Operator,
                                                 ArrayRef<Target> Targets) {
  LibraryOptions Options{Names("loaded"), Targets, getRuntimePath(),
                         "libloaded.so"};
  Expected<std::string> Bytes = buildLibrary(Operator, Options);
  if (!Bytes)
    return Bytes.takeError();
  ScratchFile Library;
  if (Error E = Library.create(*Bytes, "so"))
    return E;
  void *Handle = dlopen(Library.getPath().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!Handle)
    return createStringError(Twine("cannot load the compiled library: ") +
                             dlerror());
  return static_cast<const opkiln_operator *>(
      dlsym(Handle, Options.Naming.getDescriptor(Operator).c_str()));
}

Backend getCompiled(const opkiln_operator &Descriptor, const Target &Machine) {
  return {Machine.Name, Machine.isGPU() ? kDLCUDA : kDLCPU,
          std::make_shared<opkiln_operator>(Descriptor)};
}

} // namespace opkiln
