#include "compiler/Tools/CaseGenerator.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/Comparison.h"
#include "compiler/Tools/DeviceMemory.h"
#include "compiler/Tools/GradientCheck.h"
#include "compiler/Tools/Installation.h"
#include "compiler/Tools/Literal.h"
#include "dialect/IR/Marks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace opkiln {
namespace {

/// How often a case's values are drawn before it is given up as invalid.
constexpr int MostDraws = 6;

Error runTests();

Command Test("test", "Check examples, and back ends against the interpreter",
             runTests);
SpecLoader Loader(Test);
cl::list<std::string> SpecNames(cl::Positional, cl::desc("SPEC..."),
                                cl::sub(Test));
cl::list<std::string>
    TargetNames("target", cl::CommaSeparated, cl::value_desc("name,..."),
                cl::desc("Default: all that this machine can run"),
                cl::sub(Test));
CountOption NumCases("cases", cl::init(200), cl::value_desc("n"),
                     cl::desc("Calls to generate (default: 200)"),
                     cl::sub(Test));
CountOption Seed("seed", cl::value_desc("n"), cl::sub(Test),
                 cl::desc("Chooses the generated calls (default: 0)"));
cl::opt<bool> Unfused("unfused", cl::sub(Test),
                      cl::desc("Compile each map to a kernel of its own"));

Expected<std::vector<Target>> chooseTargets() {
  std::vector<std::string> Names = TargetNames;
  if (Names.empty()) {
    Names = getHostTargets();
    if (std::optional<std::string> GPU = findGPUTarget())
      Names.push_back(*GPU);
  }
  Expected<std::vector<Target>> Targets = parseTargets(Names);
  if (Targets)
    for (const Target &Machine : *Targets)
      if (Error E = Machine.isGPU() ? openDriver(Machine) : Error::success())
        return E;
  return Targets;
}

class SpecTest {
public:
  SpecTest(const Spec &Operator, const opkiln_operator &Descriptor,
           ArrayRef<Target> Targets)
      : Operator(Operator), Descriptor(Descriptor) {
    for (const Target &Machine : Targets)
      Backends.push_back(getCompiled(Descriptor, Machine));
  }

  Error run() {
    for (auto [Index, Values] : enumerate(Operator.Examples))
      if (Error E = needsTensorForm(Operator, Values) ? Error::success()
                                                      : runExample(Values))
        return createStringError(
            formatv("example {0}: {1}", Index + 1, toString(std::move(E))));
    if (Error E = runGenerated())
      return E;
    auto Names = map_range(Backends, [](const Backend &B) { return B.Name; });
    outs() << formatv("{0}: passed {1} examples, {2} valid calls and {3} "
                      "refused ones on {4}\n",
                      Operator.Name, Examples.size(), NumValid, NumRefused,
                      join(Names, ", "));
    for (const Gradient &Rule : Operator.Gradients)
      if (Error E = NumCases ? runGradient(Rule) : Error::success())
        return createStringError("the gradient of '" +
                                 Operator.Tensors[Rule.Input].Name +
                                 "': " + toString(std::move(E)));
    return Error::success();
  }

private:
  Error runGradient(const Gradient &Rule) {
    Expected<Spec> Backward = Loader.load(Rule.File + ":" + Rule.Callee);
    if (!Backward)
      return Backward.takeError();
    Expected<unsigned> Compared =
        checkGradient(Operator, Rule, *Backward, Examples, NumCases, Seed);
    if (!Compared)
      return Compared.takeError();
    outs() << formatv("{0}: the gradient of '{1}' matched finite differences "
                      "at {2} elements\n",
                      Operator.Name, Operator.Tensors[Rule.Input].Name,
                      *Compared);
    return Error::success();
  }

  /// The position of the output with this name.
  std::optional<size_t> findOutput(StringRef Name) const {
    for (size_t I = Operator.NumInputs; I < Operator.Tensors.size(); ++I)
      if (Operator.Tensors[I].Name == Name)
        return I;
    return std::nullopt;
  }

  static Error checkOutput(StringRef Name, const HostTensor &Found,
                           StringRef Text) {
    Literal Values;
    HostTensor Wanted;
    if (Error E = parseLiteral(Text).moveInto(Values))
      return blame(Name, std::move(E));
    if (Error E = toTensor(Values, Found.getDType()).moveInto(Wanted))
      return blame(Name, std::move(E));
    return compareElements(Name, Found, Wanted, "the example");
  }

  Error runExample(const Example &Values) {
    Example Named;
    uint64_t StreamSeed = 0;
    for (const auto &[Name, Text] : Values) {
      if (Name == "seed" && Operator.DrawSites) {
        if (StringRef(Text).getAsInteger(10, StreamSeed))
          return createStringError("'seed' is " + Text +
                                   ", but it must be from 0 to 2^64 - 1");
      } else if (!findOutput(Name)) {
        Named.emplace_back(StringRef(Name).split(BeforeSuffix).first, Text);
      }
    }
    Call &Bound = Examples.emplace_back();
    if (Error E = bindCall(Operator, Descriptor, Named).moveInto(Bound))
      return E;
    Bound.Rng.seed = StreamSeed;
    Expected<std::string> Refusal =
        compareBackends(Operator, Descriptor, Backends, Bound, 1);
    if (!Refusal)
      return Refusal.takeError();
    if (!Refusal->empty())
      return createStringError(*Refusal);
    for (const auto &[Name, Text] : Values)
      if (std::optional<size_t> Output = findOutput(Name))
        if (Error E = checkOutput(Name, Bound.Tensors[*Output], Text))
          return E;
    return Error::success();
  }

  /// Refused calls are compared too, since their messages must agree.
  Error runCase(CaseGenerator &Generator, uint64_t Number) {
    Expected<Call> Case = Generator.generate();
    if (!Case)
      return Case.takeError();
    // A simulated block takes far longer than the elements that it covers.
    std::vector<Backend> Runners = Backends;
    if (any_of(Case->Tensors, [](const HostTensor &Tensor) {
          return Tensor.getCount() > CaseGenerator::MostElements;
        }))
      erase_if(Runners, [](const Backend &B) { return B.Name == "cuda-sim"; });
    int32_t Threads = 1 + Number % 3;
    for (int Draw = 0; Draw < MostDraws; ++Draw, Generator.redraw(*Case)) {
      Expected<std::string> Refusal =
          compareBackends(Operator, Descriptor, Runners, *Case, Threads);
      if (!Refusal)
        return createStringError(
            formatv("generated case {0}: {1}{2}\n  --threads {3}", Number + 1,
                    toString(Refusal.takeError()),
                    describeCall(Operator, *Case), Threads));
      if (Refusal->empty()) {
        ++NumValid;
        ComputedAny |= any_of(drop_begin(Case->Tensors, Operator.NumInputs),
                              std::mem_fn(&HostTensor::getCount));
        break;
      }
      ++NumRefused;
      LastRefusal = *Refusal;
    }
    return Error::success();
  }

  Error runGenerated() {
    CaseGenerator Generator(Operator, Examples, Seed);
    for (uint64_t Number = 0; Number < NumCases; ++Number)
      if (Error E = runCase(Generator, Number))
        return E;
    if (NumCases == 0 || ComputedAny)
      return Error::success();
    return createStringError(
        "no generated call with any output was valid, so no result was "
        "compared; add an example with valid values, or more --cases" +
        (LastRefusal.empty() ? "" : "\n  the last refusal: " + LastRefusal));
  }

  const Spec &Operator;
  const opkiln_operator &Descriptor;
  std::vector<Backend> Backends;
  std::vector<Call> Examples;
  unsigned NumValid = 0, NumRefused = 0;
  bool ComputedAny = false;
  std::string LastRefusal;
};

Error runTests() {
  Expected<std::vector<Spec>> Specs = Loader.loadAll(SpecNames);
  if (!Specs)
    return Specs.takeError();
  Expected<std::vector<Target>> Targets = chooseTargets();
  if (!Targets)
    return Targets.takeError();

  std::vector<std::string> Failed;
  std::vector<const Spec *> Forms;
  for (const Spec &Operator : *Specs) {
    Forms.push_back(&Operator);
    if (Operator.TensorForm)
      Forms.push_back(Operator.TensorForm.get());
  }
  for (const Spec &Operator : make_pointee_range(Forms)) {
    if (Unfused)
      for (mlir::Operation &Variant : *Operator.Module.get().getBody())
        Variant.setAttr(UnfusedMark, mlir::UnitAttr::get(Variant.getContext()));
    Expected<const opkiln_operator *> Descriptor =
        compileAndLoad(Operator, *Targets);
    if (Error E = Descriptor ? SpecTest(Operator, **Descriptor, *Targets).run()
                             : Descriptor.takeError()) {
      WithColor::error() << Operator.Name << ": " << toString(std::move(E))
                         << "\n";
      Failed.push_back(Operator.Name);
    }
    outs().flush();
  }
  if (Failed.empty())
    return Error::success();
  return createStringError(formatv("{0} of {1} specs failed: {2}",
                                   Failed.size(), Forms.size(),
                                   join(Failed, ", ")));
}

} // namespace
} // namespace opkiln
