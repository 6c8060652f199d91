#include "compiler/Tools/CallOptions.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/Invocation.h"
#include "compiler/Tools/TypeText.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <cmath>

using namespace llvm;

namespace opkiln {
namespace {

/// Long enough that reading the clock costs nothing beside it.
constexpr double ShortestBatch = 1e-3;

Error runBench();

Command Bench("bench", "Time a call of an operator", runBench);
CallOptions Options(Bench);
cl::opt<double> Budget("seconds", cl::init(1), cl::value_desc("s"),
                       cl::desc("How long to measure (default: 1)"),
                       cl::sub(Bench));

Expected<double> timeBatch(Invocation &Call, int64_t Count,
                           DLDeviceType Device) {
  auto Start = std::chrono::steady_clock::now();
  for (int64_t Done = 0; Done < Count && Call.getStatus() == OPKILN_OK; ++Done)
    Call.repeat();
  if (Error E = Call.takeFailure())
    return E;
  if (Device == kDLCUDA)
    if (Error E = waitForDevice())
      return E;
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - Start)
      .count();
}

std::string formatTime(double Seconds) {
  for (auto [Unit, Name] : {std::pair{1.0, "s"}, {1e-3, "ms"}, {1e-6, "us"}})
    if (Seconds >= Unit)
      return formatv("{0:F2} {1}", Seconds / Unit, Name);
  return formatv("{0:F2} ns", Seconds / 1e-9);
}

Error runBench() {
  if (Budget <= 0 || !std::isfinite(Budget))
    return createStringError("--seconds is %g, but it must be a positive time",
                             Budget.getValue());
  ReadyCall Ready;
  if (Error E = Options.prepare(Ready))
    return E;
  Invocation Call(Ready.Operator, Ready.Runner, Ready.Arguments, Ready.Threads);
  if (Error E = Call.run())
    return E;

  std::vector<double> Times;
  int64_t BatchSize = 1;
  for (double Spent = 0; Spent < Budget;) {
    Expected<double> Seconds = timeBatch(Call, BatchSize, Ready.Runner.Device);
    if (!Seconds)
      return Seconds.takeError();
    if (Times.empty() && *Seconds < ShortestBatch) {
      BatchSize *= 2;
      continue;
    }
    Times.push_back(*Seconds / BatchSize);
    Spent += *Seconds;
  }

  sort(Times);
  double Median = Times[Times.size() / 2];
  const HostTensor &Output = Ready.Arguments.Tensors[Ready.Operator.NumInputs];
  outs() << formatv("{0} -> {1} on {2}: {3} a call", Ready.Operator.Name,
                    formatType(Output.getType()), Ready.Runner.Name,
                    formatTime(Median));
  if (Output.getCount() > 0)
    outs() << ", " << formatTime(Median / Output.getCount()) << " an element";
  outs() << formatv(" (median of {0} batches; fastest {1})\n", Times.size(),
                    formatTime(Times.front()));
  return Error::success();
}

} // namespace
} // namespace opkiln
