// With a random weight for each element of the outputs as their gradient, an
// input's gradient is the slope of the outputs' weighted sum.
#include "compiler/Tools/GradientCheck.h"

#include "compiler/Emit/Signature.h"
#include "compiler/Tools/CaseGenerator.h"
#include "compiler/Tools/Comparison.h"
#include "compiler/Tools/Invocation.h"
#include "compiler/Tools/Literal.h"
#include "compiler/Tools/TypeText.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace opkiln {
namespace {

/// Each element that is compared costs two calls.
constexpr int64_t MostElements = 512;
constexpr int64_t ElementsPerCase = 4;
constexpr uint64_t TriesPerCase = 4;
/// As fractions of the slope, or of 1 if that is more: the error that is
/// allowed, and the doubt beyond which a difference says too little.
constexpr double Tolerance = 1e-3;
constexpr double MostDoubt = 0.05;

double getEpsilon(opkiln_dtype DType) {
  if (DType == OPKILN_FLOAT64)
    return 0x1p-52;
  return DType == OPKILN_FLOAT32 ? 0x1p-23 : 0x1p-7;
}

/// A row-major copy, in which each element has its own memory.
Expected<HostTensor> pack(const HostTensor &Source) {
  if (Source.isAbsent() || Source.isCount())
    return Source.clone();
  auto Packed = HostTensor::create(Source.getDType(), Source.getShape());
  for (int64_t Index = 0; Packed && Index < Source.getCount(); ++Index)
    Packed->store(Index, Source.load(Index));
  return Packed;
}

Expected<Call> pack(const Call &Source) {
  Call Packed{{}, Source.Params, Source.Rng};
  for (const HostTensor &Tensor : Source.Tensors)
    if (Error E = pack(Tensor).moveInto(Packed.Tensors.emplace_back()))
      return E;
  return Packed;
}

/// An operator on the interpreter.
struct Reference {
  const Spec &Operator;
  const opkiln_operator *Descriptor = nullptr;

  Error run(Call &Arguments) const {
    Backend Runner = getInterpreter(Operator, *Descriptor, Arguments);
    Invocation Once(Operator, Runner, Arguments, 1);
    Error Failure = Once.run();
    return Failure ? std::move(Failure) : Once.takeFailure();
  }
};

struct Slope {
  double Value = 0;
  /// What rounding may have added.
  double Doubt = 0;
};

class GradientCheck {
public:
  GradientCheck(Reference Forward, const Gradient &Rule, Reference Backward,
                uint64_t Seed)
      : Forward(Forward), Backward(Backward), Rule(Rule), Bits(Seed) {}

  /// Passes over a call that is large, invalid or not in floats.
  Error check(const Call &Case) {
    const HostTensor &Input = Case.Tensors[Rule.Input];
    if (Input.getCount() == 0 || !isFloat(Input.getDType()) ||
        any_of(Case.Tensors, [](const HostTensor &Tensor) {
          return Tensor.getCount() > MostElements;
        }))
      return Error::success();
    if (Error E = pack(Case).moveInto(Done))
      return E;
    if (errorToBool(Forward.run(Done)))
      return Error::success();
    ++NumCalls;
    if (Error E = chooseWeights())
      return E;
    Expected<HostTensor> Claimed = runBackward();
    if (!Claimed)
      return Claimed.takeError();
    if (Claimed->getShape() != Input.getShape() ||
        Claimed->getDType() != Input.getDType())
      return createStringError("it is " + formatType(Claimed->getType()) +
                               ", but the input is " +
                               formatType(Input.getType()));
    for (int64_t Try = 0; Try < std::min(ElementsPerCase, Input.getCount());
         ++Try) {
      int64_t Element =
          std::uniform_int_distribution<int64_t>(0, Input.getCount() - 1)(Bits);
      if (Error E = compare(Case, Element, toReal(Claimed->load(Element))))
        return E;
    }
    return Error::success();
  }

  unsigned NumCalls = 0, NumCompared = 0;

private:
  Error chooseWeights() {
    if (Error E = pack(Done).moveInto(Weights))
      return E;
    for (HostTensor &Output :
         drop_begin(Weights.Tensors, Forward.Operator.NumInputs))
      for (int64_t Index = 0; Index < Output.getCount(); ++Index)
        Output.store(Index,
                     isFloat(Output.getDType())
                         ? std::uniform_real_distribution(-2.0, 2.0)(Bits)
                         : 0);
    return Error::success();
  }

  ParamValue getValue(const Gradient::Argument &Argument) const {
    if (Argument.Source == OPKILN_GRADIENT_CONSTANT)
      return Argument.Constant;
    if (Argument.Source == OPKILN_GRADIENT_PARAM)
      return Done.Params[Argument.Index];
    const HostTensor &Tensor = Done.Tensors[Argument.Index];
    if (Argument.Source == OPKILN_GRADIENT_DTYPE)
      return int64_t{Tensor.getDType()};
    return Tensor.getShape().vec();
  }

  Expected<HostTensor> runBackward() {
    const Spec &Callee = Backward.Operator;
    Call Back{std::vector<HostTensor>(Callee.Tensors.size()), {}, Done.Rng};
    append_range(Back.Params, map_range(Callee.Params, getDefault));
    std::vector<opkiln_type> Types(Callee.Tensors.size(), UnknownType);
    for (const Gradient::Argument &Argument : Rule.Arguments) {
      for (auto [Declared, Value] : zip_equal(Callee.Params, Back.Params))
        if (Declared.Name == Argument.Name)
          Value = getValue(Argument);
      const Call &From =
          Argument.Source == OPKILN_GRADIENT_INCOMING ? Weights : Done;
      for (auto [Declared, Tensor] : zip_equal(Callee.Tensors, Back.Tensors))
        if (Declared.Name == Argument.Name)
          if (Error E = From.Tensors[Argument.Index].clone().moveInto(Tensor))
            return E;
    }
    for (unsigned Index = 0; Index < Callee.NumInputs; ++Index)
      Types[Index] = Back.Tensors[Index].getType();

    Expected<bool> IsComplete = inferTypes(Callee, *Backward.Descriptor, Types,
                                           Back.Params, OPKILN_INFER_ALL);
    if (!IsComplete)
      return IsComplete.takeError();
    if (!*IsComplete)
      return createStringError("its arguments do not determine its type");
    for (auto [Type, Output] :
         drop_begin(zip_equal(Types, Back.Tensors), Callee.NumInputs))
      if (Type.rank != OPKILN_ABSENT)
        if (Error E =
                HostTensor::create(Type.dtype, ArrayRef(Type.sizes, Type.rank))
                    .moveInto(Output))
          return E;
    if (Error E = Backward.run(Back))
      return E;
    return std::move(Back.Tensors[Callee.NumInputs + Rule.Output]);
  }

  /// Its value is NaN if the step breaks a constraint.
  Expected<Slope> measure(const Call &Case, int64_t Element, int Direction) {
    Expected<Call> Moved = pack(Case);
    if (!Moved)
      return Moved.takeError();
    HostTensor &Input = Moved->Tensors[Rule.Input];
    double Start = toReal(Input.load(Element));
    double Length = std::cbrt(getEpsilon(Input.getDType())) *
                    std::max(std::abs(Start), 1.0);
    Input.store(Element, Start + (Direction * Length));
    double Step = toReal(Input.load(Element)) - Start;
    if (errorToBool(Forward.run(*Moved)))
      return Slope{std::nan("")};

    Slope Sum;
    for (auto [After, Before, Weight] :
         drop_begin(zip_equal(Moved->Tensors, Done.Tensors, Weights.Tensors),
                    Forward.Operator.NumInputs)) {
      double Largest = 0;
      for (int64_t I = 0; isFloat(After.getDType()) && I < After.getCount();
           ++I) {
        double Old = toReal(Before.load(I));
        double Change = toReal(After.load(I)) - Old;
        Sum.Value += toReal(Weight.load(I)) * Change / Step;
        // Rounding may also have swallowed a change whole.
        Largest = std::max(Largest, std::abs(Old));
        Sum.Doubt +=
            Change ? 4 * getEpsilon(After.getDType()) * std::abs(Old) : 0;
      }
      Sum.Doubt += 4 * getEpsilon(After.getDType()) * Largest;
    }
    Sum.Doubt /= std::abs(Step);
    return Sum;
  }

  Error compare(const Call &Case, int64_t Element, double Claimed) {
    Slope Left, Right;
    if (Error E = measure(Case, Element, -1).moveInto(Left))
      return E;
    if (Error E = measure(Case, Element, 1).moveInto(Right))
      return E;
    double Found = (Left.Value + Right.Value) / 2;
    double Scale = std::max(std::abs(Found), 1.0);
    // The two sides differ at a kink or a jump, where there is no gradient.
    double Doubt =
        std::abs(Left.Value - Right.Value) + Left.Doubt + Right.Doubt;
    if (!std::isfinite(Doubt) || Doubt > MostDoubt * Scale)
      return Error::success();
    ++NumCompared;
    if (std::abs(Claimed - Found) <= (Tolerance * Scale) + Doubt)
      return Error::success();
    return createStringError(
        formatv("element {0} is {1}, but finite differences give {2}", Element,
                formatReal(Claimed), formatReal(Found)));
  }

  Reference Forward, Backward;
  const Gradient &Rule;
  std::mt19937_64 Bits;
  /// The forward call after it has run, and a copy with weights for outputs.
  Call Done, Weights;
};

} // namespace

Expected<unsigned> checkGradient(const Spec &Forward, const Gradient &Rule,
                                 const Spec &Backward, ArrayRef<Call> Examples,
                                 uint64_t NumCases, uint64_t Seed) {
  Reference There{Forward}, Back{Backward};
  for (Reference *Each : {&There, &Back})
    if (Error E = compileAndLoad(Each->Operator, {}).moveInto(Each->Descriptor))
      return E;
  GradientCheck Check(There, Rule, Back, Seed);
  auto Run = [&](const Call &Case) -> Error {
    if (Error E = Check.check(Case))
      return createStringError(toString(std::move(E)) +
                               describeCall(Forward, Case));
    return Error::success();
  };
  for (const Call &Example : Examples)
    if (Error E = Run(Example))
      return E;
  CaseGenerator Generator(Forward, Examples, Seed);
  Generator.preferWideFloats();
  for (uint64_t Number = 0;
       Number / TriesPerCase < NumCases && Check.NumCalls < NumCases;
       ++Number) {
    Expected<Call> Case = Generator.generate();
    if (Error E = Case ? Run(*Case) : Case.takeError())
      return E;
  }
  if (Check.NumCompared == 0)
    return createStringError("no valid call had a slope to compare it with; "
                             "add an example in floats, or more --cases");
  return Check.NumCompared;
}

} // namespace opkiln
