#include "compiler/Tools/TypeText.h"

#include "compiler/Emit/Signature.h"
#include "compiler/Tools/Command.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace opkiln {

bool isComplete(const opkiln_type &Type) {
  return Type.dtype != OPKILN_DTYPE_UNKNOWN && Type.rank != OPKILN_UNKNOWN &&
         !is_contained(ArrayRef(Type.sizes, Type.rank), OPKILN_UNKNOWN);
}

Expected<opkiln_type> parseType(StringRef Text) {
  opkiln_type Type = UnknownType;
  StringRef Name = Text.take_front(Text.find_first_of("[*"));
  StringRef Sizes = Text.drop_front(Name.size()).trim();
  Name = Name.trim();
  if (std::optional<opkiln_dtype> DType = parseDType(Name)) {
    Type.dtype = *DType;
  } else if (Name != "?" && !Name.empty()) {
    std::vector<std::string> Known;
    for (opkiln_dtype Member : getMembers(AllDTypes))
      Known.emplace_back(getDTypeName(Member));
    return createStringError("unknown dtype '" + Name + "'" +
                             suggest(Name, Known, "dtypes"));
  }
  if (Sizes.empty() || Sizes == "*")
    return Type;

  if (!Sizes.consume_front("[") || !Sizes.consume_back("]"))
    return createStringError("'" + Text +
                             "' is not a type, such as float32[4,?]");
  Type.rank = 0;
  if (Sizes.trim().empty())
    return Type;
  for (StringRef Size : split(Sizes, ',')) {
    if (Type.rank == OPKILN_MAX_RANK)
      return createStringError("its rank is over the limit of " +
                               Twine(OPKILN_MAX_RANK));
    int64_t &Parsed = Type.sizes[Type.rank++];
    if (Size.trim() == "?")
      Parsed = OPKILN_UNKNOWN;
    else if (Size.trim().getAsInteger(10, Parsed) || Parsed < 0)
      return createStringError("a size is '" + Size.trim() +
                               "', but it must be ? or a count");
  }
  return Type;
}

std::string formatType(const opkiln_type &Type) {
  if (Type.rank == OPKILN_ABSENT)
    return "None";
  return getDTypeName(Type.dtype).str() +
         (Type.rank == OPKILN_UNKNOWN
              ? "*"
              : formatShape(ArrayRef(Type.sizes, Type.rank)));
}

} // namespace opkiln
