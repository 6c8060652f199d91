#include "compiler/Tools/Npy.h"

#include "compiler/Emit/Signature.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace opkiln {
namespace {

constexpr StringLiteral Magic = "\x93NUMPY";
constexpr opkiln_dtype_set NumPyDTypes = AllDTypes & ~setOf(OPKILN_BFLOAT16);

/// "f4" for float32.
std::string getTypeCode(opkiln_dtype DType) {
  return getDTypeName(DType).front() + utostr(getByteSize(DType));
}

/// Takes all that precedes the data from `Bytes`, and gives the dictionary.
Expected<StringRef> takeHeader(StringRef &Bytes) {
  if (Bytes.starts_with("PK"))
    return createStringError("it is a zip archive, such as an .npz; save the "
                             "one array with numpy.save");
  if (!Bytes.consume_front(Magic))
    return createStringError("it does not start as an .npy file does");
  constexpr size_t LongestPreamble = 6;
  if (Bytes.size() < LongestPreamble)
    return createStringError("it ends inside its header");
  unsigned Major = Bytes.bytes_begin()[0], Minor = Bytes.bytes_begin()[1];
  if (Major < 1 || Major > 3 || Minor != 0)
    return createStringError(formatv(
        "its version is {0}.{1}, but 1.0, 2.0 and 3.0 are read", Major, Minor));
  size_t Length = Major == 1 ? support::endian::read16le(Bytes.data() + 2)
                             : support::endian::read32le(Bytes.data() + 2);
  Bytes = Bytes.drop_front(Major == 1 ? 4 : LongestPreamble);
  if (Length > Bytes.size())
    return createStringError("it ends inside its header");
  StringRef Header = Bytes.take_front(Length);
  Bytes = Bytes.drop_front(Length);
  return Header;
}

/// The first group of `Pattern`, which matches the value of `Key`.
std::optional<StringRef> findValue(StringRef Header, StringRef Key,
                                   StringRef Pattern) {
  SmallVector<StringRef> Groups;
  if (!Regex(("['\"]" + Key + "['\"] *: *" + Pattern).str())
           .match(Header, &Groups))
    return std::nullopt;
  return Groups[1];
}

Expected<opkiln_dtype> parseDescription(StringRef Description) {
  for (opkiln_dtype DType : getMembers(NumPyDTypes))
    if (Description.ltrim("<>|=") == getTypeCode(DType))
      return DType;
  return createStringError("its dtype is '" + toVisibleText(Description) +
                           "', but it must be one of " +
                           formatDTypes(NumPyDTypes));
}

Expected<SmallVector<int64_t>> parseShape(StringRef Tuple) {
  SmallVector<StringRef> Sizes;
  // Python 2 wrote sizes as 3L.
  SplitString(Tuple, Sizes, ", L");
  SmallVector<int64_t> Shape;
  for (StringRef Size : Sizes)
    if (Size.getAsInteger(10, Shape.emplace_back()) || Shape.back() < 0)
      return createStringError("its shape is (" + toVisibleText(Tuple) +
                               "), but sizes must be from 0 to 2^63 - 1");
  return Shape;
}

} // namespace

Expected<HostTensor> parseNpy(StringRef Bytes) {
  Expected<StringRef> Header = takeHeader(Bytes);
  if (!Header)
    return Header.takeError();
  if (findValue(*Header, "descr", "(\\[)"))
    return createStringError("it holds records; save one field of them");
  auto Description = findValue(*Header, "descr", "['\"]([^'\"]*)");
  auto Order = findValue(*Header, "fortran_order", "(True|False)");
  auto Tuple = findValue(*Header, "shape", "\\(([^)]*)\\)");
  if (!Description || !Order || !Tuple)
    return createStringError(
        "its header lacks 'descr', 'fortran_order' or 'shape'");
  Expected<opkiln_dtype> DType = parseDescription(*Description);
  if (!DType)
    return DType.takeError();
  Expected<SmallVector<int64_t>> Shape = parseShape(*Tuple);
  if (!Shape)
    return Shape.takeError();

  // Checked first, so that a damaged header cannot ask for all of memory.
  uint64_t Width = getByteSize(*DType), Needed = Width;
  for (uint64_t Size : *Shape)
    Needed = SaturatingMultiply(Needed, Size);
  if (Needed != Bytes.size())
    return createStringError(formatv(
        "it holds {0} bytes of data, but {1}{2} takes {3}", Bytes.size(),
        getDTypeName(*DType), formatShape(*Shape), Needed));

  bool IsFortran = *Order == "True";
  if (IsFortran)
    std::ranges::reverse(*Shape);
  Expected<HostTensor> Tensor = HostTensor::create(*DType, *Shape);
  if (!Tensor)
    return Tensor;
  char *Data = Tensor->getBytes().data();
  copy(Bytes, Data);
  if (Description->starts_with(">"))
    for (uint64_t Byte = 0; Byte < Needed; Byte += Width)
      std::reverse(Data + Byte, Data + Byte + Width);
  if (IsFortran)
    Tensor->transpose();
  return Tensor;
}

Expected<std::string> formatNpy(const HostTensor &Tensor) {
  opkiln_dtype DType = Tensor.getDType();
  if (!(NumPyDTypes & setOf(DType)))
    return createStringError("an .npy file cannot hold " + getDTypeName(DType) +
                             "; print the result, or ask for float32");
  std::string Header = "{'descr': '";
  Header += (getByteSize(DType) == 1 ? "|" : "<") + getTypeCode(DType) +
            "', 'fortran_order': False, 'shape': (" +
            join(map_range(Tensor.getShape(), itostr), ", ") +
            (Tensor.getShape().size() == 1 ? ",), }" : "), }");

  // The data starts at a multiple of 64 bytes.
  std::string Preamble = Magic.str() + std::string{1, 0, 0, 0};
  Header.resize(
      alignTo(Preamble.size() + Header.size() + 1, 64) - Preamble.size(), ' ');
  Header.back() = '\n';
  support::endian::write16le(&Preamble[Magic.size() + 2], Header.size());
  return (Preamble + Header)
      .append(Tensor.getBytes().data(), Tensor.getBytes().size());
}

} // namespace opkiln
