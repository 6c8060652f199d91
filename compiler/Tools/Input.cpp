#include "compiler/Tools/Input.h"

#include "compiler/Emit/Files.h"
#include "compiler/Emit/Signature.h"
#include "compiler/Tools/Npy.h"
#include "compiler/Tools/TypeText.h"
#include "llvm/Support/FileSystem.h"

#include <cmath>
#include <random>

using namespace llvm;

namespace opkiln {
namespace {

/// Fills a tensor with values that are uniform over `Range`, "LOW..HIGH".
Error fillRandomly(HostTensor &Tensor, StringRef Range, size_t Seed) {
  opkiln_dtype DType = Tensor.getDType();
  if (Range.empty() && isFloat(DType))
    Range = "0..1";
  std::optional<Scalar> Low = parseNumber(Range.split("..").first);
  std::optional<Scalar> High = parseNumber(Range.split("..").second);
  if (!Low || !High || toReal(*Low) >= toReal(*High) ||
      !std::isfinite(toReal(*High) - toReal(*Low)))
    return createStringError("random values need a range that is not empty, "
                             "as in " +
                             formatType(Tensor.getType()) + ":0..10");
  double First = toReal(*Low), Span = toReal(*High) - First;
  if (!fitsIn(First, DType) || !fitsIn(First + Span - !isFloat(DType), DType))
    return createStringError(getDTypeName(DType) + " cannot hold " + Range);

  std::mt19937_64 Bits(Seed);
  for (int64_t Index = 0, Count = Tensor.getCount(); Index < Count; ++Index) {
    double Step = Span * std::ldexp(Bits() >> 11, -53);
    Tensor.store(Index, First + (isFloat(DType) ? Step : std::floor(Step)));
  }
  return Error::success();
}

Expected<HostTensor> readNpyFile(StringRef Path) {
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  Expected<HostTensor> Tensor = parseNpy(*Bytes);
  if (!Tensor)
    return createStringError("cannot read '" + Path +
                             "': " + toString(Tensor.takeError()));
  return Tensor;
}

/// Reads "float32:[1,2]", or makes "float32[2,3]:0..1".
Expected<HostTensor> readTyped(StringRef Text, size_t Seed) {
  auto [TypeText, Contents] = Text.split(':');
  Expected<opkiln_type> Type = parseType(TypeText);
  if (!Type)
    return Type.takeError();
  if (Type->dtype && Type->rank == OPKILN_UNKNOWN && !Contents.empty()) {
    Expected<Literal> Values = parseLiteral(Contents);
    if (!Values)
      return Values.takeError();
    return toTensor(*Values, Type->dtype);
  }
  if (!isComplete(*Type))
    return createStringError("random values need a whole type, such as "
                             "float32[2,3], but the type is " +
                             formatType(*Type));
  auto Tensor =
      HostTensor::create(Type->dtype, ArrayRef(Type->sizes, Type->rank));
  if (Tensor && Tensor->getCount() > 0)
    if (Error E = fillRandomly(*Tensor, Contents, Seed))
      return E;
  return Tensor;
}

/// The variable's default if that keeps the kind of the values, or else the
/// widest allowed dtype of that kind, as NumPy would choose.
opkiln_dtype chooseDType(const TypeVariable &Variable,
                         ArrayRef<const Literal *> Literals) {
  bool HasReal = any_of(Literals, [](auto *L) { return L->HasReal; });
  bool HasBool = any_of(Literals, [](auto *L) { return L->HasBool; });
  SmallVector<opkiln_dtype> Preferred;
  if (HasBool)
    Preferred = {OPKILN_BOOL};
  if (isFloat(Variable.Fallback) == HasReal)
    Preferred.push_back(Variable.Fallback);
  if (!HasReal)
    Preferred.append({OPKILN_INT64, OPKILN_INT32, OPKILN_INT8, OPKILN_UINT8});
  Preferred.append({Variable.Fallback, OPKILN_FLOAT64, OPKILN_FLOAT32,
                    OPKILN_FLOAT16, OPKILN_BFLOAT16});

  auto HoldsAll = [&](opkiln_dtype DType) {
    return all_of(Literals, [&](const Literal *L) {
      return all_of(L->Elements, [&](Scalar S) { return fitsIn(S, DType); });
    });
  };
  for (opkiln_dtype DType : Preferred)
    if ((Variable.Allowed & setOf(DType)) && HoldsAll(DType))
      return DType;
  return getMembers(Variable.Allowed).back();
}

} // namespace

Expected<Input> readInput(StringRef Text, size_t Seed) {
  Expected<Literal> Values = parseLiteral(Text);
  if (Values || (Text.ltrim().starts_with("[") && !Text.ends_with(".npy")))
    return Values;
  consumeError(Values.takeError());
  bool IsTyped = Text.find_first_of(":[") != StringRef::npos &&
                 !Text.ends_with(".npy") && !sys::fs::exists(Text);
  return IsTyped ? readTyped(Text, Seed) : readNpyFile(Text);
}

void chooseDTypes(const Spec &Operator, ArrayRef<Input> Inputs,
                  MutableArrayRef<opkiln_type> Types) {
  std::vector<SmallVector<const Literal *>> Literals(
      Operator.TypeVariables.size());
  for (auto [Given, Tensor] : zip_first(Inputs, Operator.Tensors))
    if (const auto *Values = std::get_if<Literal>(&Given))
      Literals[Tensor.TypeVariable].push_back(Values);
  for (auto [Given, Tensor, Type] : zip_first(Inputs, Operator.Tensors, Types))
    if (Type.dtype == OPKILN_DTYPE_UNKNOWN && Type.rank != OPKILN_ABSENT)
      Type.dtype = chooseDType(Operator.TypeVariables[Tensor.TypeVariable],
                               Literals[Tensor.TypeVariable]);
}

opkiln_type getKnownType(const Input &Given) {
  if (const auto *Tensor = std::get_if<HostTensor>(&Given))
    return Tensor->getType();
  ArrayRef<int64_t> Shape = std::get<Literal>(Given).Shape;
  opkiln_type Type = {OPKILN_DTYPE_UNKNOWN, static_cast<int32_t>(Shape.size())};
  copy(Shape, Type.sizes);
  return Type;
}

} // namespace opkiln
