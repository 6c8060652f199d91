#include "compiler/Tools/Comparison.h"

#include "compiler/Emit/Signature.h"
#include "compiler/Tools/Invocation.h"
#include "compiler/Tools/Literal.h"
#include "compiler/Tools/TypeText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace opkiln {
namespace {

/// Larger inputs are not worth reading in a report.
constexpr int64_t MostElementsShown = 32;

std::string formatList(ArrayRef<int64_t> Numbers) {
  return "[" + join(map_range(Numbers, itostr), ",") + "]";
}

Expected<Call> clone(const Call &Original) {
  Call Copy{{},
            Original.Params,
            Original.Rng,
            Original.WholeShape,
            Original.Origin,
            Original.IsInPlace};
  for (const HostTensor &Tensor : Original.Tensors)
    if (Error E = Tensor.clone().moveInto(Copy.Tensors.emplace_back()))
      return E;
  return Copy;
}

std::string describeOutcome(const Invocation &Done) {
  if (Done.getStatus() != OPKILN_OK)
    return formatv("fails with status {0}, \"{1}\"",
                   static_cast<int>(Done.getStatus()), Done.getMessage());
  return formatv("succeeds, leaving seed {0} and offset {1}",
                 Done.getRng().seed, Done.getRng().offset);
}

/// Outputs that held the caller's values must still hold them after an error.
Error checkKept(const Spec &Operator, const Call &After, const Call &Before) {
  for (auto [Declared, Found, Wanted] :
       zip_equal(Operator.Tensors, After.Tensors, Before.Tensors))
    if (Declared.isUpdated())
      if (Error E = compareElements(Declared.Name, Found, Wanted, "the caller"))
        return createStringError("after an error, " + toString(std::move(E)));
  return Error::success();
}

/// The elements of a fresh output are unspecified after an error, but nothing
/// else.
Error compareMemory(const Spec &Operator, Call &Found, const Call &Wanted,
                    bool IsValid) {
  for (auto [Index, Declared, Ours, Theirs] :
       enumerate(Operator.Tensors, Found.Tensors, Wanted.Tensors)) {
    if (Index >= Operator.NumInputs) {
      if (IsValid || Declared.isUpdated())
        if (Error E =
                compareElements(Declared.Name, Ours, Theirs, "the interpreter"))
          return E;
      for (int64_t Element = 0; Element < Ours.getCount(); ++Element)
        std::memcpy(Ours.getAddress(Element), Theirs.getAddress(Element),
                    getByteSize(Ours.getDType()));
    }
    if (!equal(Ours.getBytes(), Theirs.getBytes()))
      return createStringError("a stray write changed the memory of '" +
                               Declared.Name + "'");
  }
  return Error::success();
}

} // namespace

Error compareElements(StringRef Name, const HostTensor &Found,
                      const HostTensor &Wanted, StringRef Source) {
  // No literal can spell the later sizes of an empty tensor.
  if (Found.getShape() != Wanted.getShape() &&
      (Found.getCount() > 0 || Wanted.getCount() > 0))
    return createStringError(formatv("'{0}' has the shape {1}, but {2} has {3}",
                                     Name, formatShape(Found.getShape()),
                                     Source, formatShape(Wanted.getShape())));
  for (int64_t Index = 0; Index < Found.getCount(); ++Index) {
    if (isSame(Found.load(Index), Wanted.load(Index)))
      continue;
    std::vector<int64_t> Position;
    int64_t Rest = Index;
    for (int64_t Size : reverse(Found.getShape()))
      Position.insert(Position.begin(),
                      std::exchange(Rest, Rest / Size) % Size);
    return createStringError(
        formatv("{0}{1} is {2}, but {3} has {4}", Name, formatList(Position),
                formatScalar(Found.load(Index), Found.getDType()), Source,
                formatScalar(Wanted.load(Index), Wanted.getDType())));
  }
  return Error::success();
}

Expected<std::string> compareBackends(const Spec &Operator,
                                      const opkiln_operator &Descriptor,
                                      ArrayRef<Backend> Backends,
                                      Call &Arguments, int32_t Threads) {
  // Copied first, so that no back end starts with the right answer in place.
  std::vector<Call> Copies(Backends.size() + 1);
  for (Call &Copy : Copies)
    if (Error E = clone(Arguments).moveInto(Copy))
      return E;
  Backend Interpreter = getInterpreter(Operator, Descriptor, Arguments);
  Invocation Reference(Operator, Interpreter, Arguments, 1);
  // A call in place must give what one with its own memory gives.
  SaveAndRestore Apart(Arguments.IsInPlace, false);
  if (Error E = Reference.run())
    return E;
  if (Reference.getStatus() != OPKILN_OK)
    if (Error E = checkKept(Operator, Arguments, Copies.back()))
      return createStringError(toString(std::move(E)) +
                               "\n  the error: " + Reference.getMessage());

  for (auto [Runner, Copy] : zip_first(Backends, Copies)) {
    Invocation Compiled(Operator, Runner, Copy, Threads);
    if (Error E = Compiled.run())
      return E;
    if (describeOutcome(Compiled) != describeOutcome(Reference))
      return createStringError(formatv("{0} {1}, but the interpreter {2}",
                                       Runner.Name, describeOutcome(Compiled),
                                       describeOutcome(Reference)));
    if (Error E = compareMemory(Operator, Copy, Arguments,
                                Reference.getStatus() == OPKILN_OK))
      return createStringError("on " + Runner.Name + ", " +
                               toString(std::move(E)));
  }
  return Reference.getMessage().str();
}

std::string describeCall(const Spec &Operator, const Call &Arguments) {
  std::string Text;
  raw_string_ostream Out(Text);
  for (auto [Index, Declared, Tensor] :
       enumerate(Operator.Tensors, Arguments.Tensors)) {
    Out << "\n  " << Declared.Name << ": " << formatType(Tensor.getType());
    if (Tensor.isAbsent() || Tensor.isCount()) {
      Out << (Tensor.isCount() ? ", a count" : "");
      continue;
    }
    Out << " with strides " << formatList(Tensor.getStrides());
    if (Index < Operator.NumInputs && Tensor.getCount() <= MostElementsShown) {
      Out << " = ";
      printElements(Out, Tensor);
    }
  }
  for (auto [P, Value] : zip_equal(Operator.Params, Arguments.Params))
    Out << "\n  " << P.Name << "=" << formatParam(P, Value);
  if (Arguments.IsInPlace)
    Out << "\n  in place";
  if (Operator.DrawSites)
    Out << formatv("\n  --seed {0} --offset {1}", Arguments.Rng.seed,
                   Arguments.Rng.offset);
  if (!Arguments.WholeShape.empty())
    Out << "\n  a shard at " << formatList(Arguments.Origin) << " of "
        << formatList(Arguments.WholeShape);
  return Text;
}

} // namespace opkiln
