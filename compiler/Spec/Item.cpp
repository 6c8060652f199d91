#include "compiler/Spec/Item.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace opkiln::spec {
namespace {

std::string describeOne(const Literal &Number) {
  return "the literal " + Number.str();
}
std::string describeOne(const Scalar &Typed) {
  if (isOpaque(Typed.Type))
    return "an element of an \"any\" type";
  return (isSigned(Typed.Type) ? "an " : "a ") + getName(Typed.Type).str();
}
std::string describeOne(const TypeValue & /*Type*/) { return "a type"; }
std::string describeOne(const Tensor *Array) {
  return "the tensor '" + Array->Name + "'";
}
std::string describeOne(const EnumValue & /*Enum*/) { return "an enum"; }
std::string describeOne(const std::string & /*Text*/) { return "a string"; }
std::string describeOne(const Callee &Function) {
  if (Function.Closure)
    return "a closure";
  return "the function '" + Function.Name.str() + "'";
}
std::string describeOne(const Stream & /*Source*/) { return "a stream"; }
std::string describeOne(const Shape & /*Whole*/) { return "a shape"; }

/// What tells apart items of one kind.
auto getIdentity(const Literal &Number) { return Number.str(); }
auto getIdentity(const Scalar &Typed) {
  return std::pair(Typed.Type, Typed.IR);
}
auto getIdentity(const TypeValue &Type) {
  return std::tuple(Type.Compute, Type.DTypes, Type.Variable);
}
auto getIdentity(const Tensor *Array) { return Array; }
auto getIdentity(const EnumValue &Enum) { return Enum.Param; }
auto getIdentity(const std::string &Text) { return Text; }
auto getIdentity(const Callee &Function) {
  return std::pair(Function.Name, Function.Definitions);
}
auto getIdentity(const Stream &Source) { return Source.Number; }
auto getIdentity(const Shape &Whole) {
  return llvm::map_to_vector(Whole.Extents, std::mem_fn(&Scalar::IR));
}

} // namespace

std::string describe(const Item &Subject) {
  return std::visit([](const auto &Held) { return describeOne(Held); },
                    Subject);
}

bool isIdentical(const Item &A, const Item &B) {
  return std::visit(
      [&]<typename Kind>(const Kind &Held) {
        const Kind *Other = std::get_if<Kind>(&B);
        return Other && getIdentity(Held) == getIdentity(*Other);
      },
      A);
}

} // namespace opkiln::spec
