#include "compiler/Tools/CallOptions.h"

#include "compiler/Tools/DeviceMemory.h"

using namespace llvm;

namespace opkiln {

CallOptions::CallOptions(cl::SubCommand &Owner)
    : Loader(Owner), SpecName(cl::Positional, cl::desc("SPEC"), cl::sub(Owner)),
      Words(cl::Positional, cl::desc("[NAME=VALUE]..."), cl::sub(Owner)),
      Device("device", cl::desc("Where to run"), cl::sub(Owner),
             cl::values(clEnumValN(DeviceKind::CPU, "cpu", "The default"),
                        clEnumValN(DeviceKind::CUDA, "cuda", "The first GPU"),
                        clEnumValN(DeviceKind::Interpreter, "interpreter",
                                   "The reference, one element at a time"))),
      TargetName("target", cl::value_desc("name"), cl::sub(Owner),
                 cl::desc("Default: the best that the device can run")),
      Seed("seed", cl::value_desc("n"), cl::sub(Owner),
           cl::desc("The random stream's seed (default: 0)")),
      Offset("offset", cl::value_desc("n"), cl::sub(Owner),
             cl::desc("The random stream's offset (default: 0)")),
      Threads("threads", cl::value_desc("n"), cl::sub(Owner),
              cl::desc("At most this many (default: one for each core)")) {}

Expected<Target> CallOptions::chooseTarget() const {
  bool WantsGPU = Device == DeviceKind::CUDA;
  if (TargetName.empty())
    return parseTarget(WantsGPU ? DefaultGPUTarget.str()
                                : getHostTargets().back());
  Expected<Target> Machine = parseTarget(TargetName);
  if (Machine && Device.getNumOccurrences() &&
      (Device == DeviceKind::Interpreter || WantsGPU != Machine->isGPU()))
    return createStringError("--target " + TargetName +
                             " is not a target of the --device");
  return Machine;
}

Error CallOptions::prepare(ReadyCall &Ready) {
  Ready.Threads = std::min<uint64_t>(Threads, INT32_MAX);
  Target Machine;
  Example Named;
  const opkiln_operator *Descriptor = nullptr;
  if (Error E = chooseTarget().moveInto(Machine))
    return E;
  if (Error E = Loader.load(SpecName).moveInto(Ready.Operator))
    return E;
  if (Error E = splitAssignments(Words).moveInto(Named))
    return E;
  chooseForm(Ready.Operator, Named);
  if (Error E = compileAndLoad(Ready.Operator, {}).moveInto(Descriptor))
    return E;
  if (Error E = bindCall(Ready.Operator, *Descriptor, Named)
                    .moveInto(Ready.Arguments))
    return E;
  Ready.Arguments.Rng = {Seed, Offset};

  if (Device == DeviceKind::Interpreter) {
    Ready.Runner = getInterpreter(Ready.Operator, *Descriptor, Ready.Arguments);
    return Error::success();
  }
  if (Machine.isGPU())
    if (Error E = openDriver(Machine))
      return E;
  keepOnlyVariant(Ready.Operator, Ready.Arguments);
  if (Error E = compileAndLoad(Ready.Operator, Machine).moveInto(Descriptor))
    return E;
  Ready.Runner = getCompiled(*Descriptor, Machine);
  return Error::success();
}

} // namespace opkiln
