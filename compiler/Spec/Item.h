// What an expression evaluates to while a body is compiled.
#ifndef OPKILN_COMPILER_SPEC_ITEM_H
#define OPKILN_COMPILER_SPEC_ITEM_H

#include "compiler/Spec/Modules.h"
#include "compiler/Spec/Types.h"
#include "mlir/IR/Value.h"
#include "opkiln/plan.h"

namespace opkiln::spec {

using mlir::Value;

/// Where a value came from, for messages.
struct Origin {
  opkiln_subject_kind Kind = OPKILN_SUBJECT_VALUE;
  /// The parameter, dimension or tensor.
  int32_t Index = -1;
  /// Those of an element.
  std::vector<Value> Indices;
};

struct Scalar {
  ScalarType Type = ScalarType::Int64;
  Value IR;
  Origin From;
};

struct Tensor {
  enum class Kind : uint8_t { Input, Output, Temp, Scratch };

  Kind Is = Kind::Input;
  std::string Name;
  ScalarType Element = ScalarType::Int64;
  Value IR;
  SmallVector<Scalar, 0> Extents;
  /// Among the operator's tensors.
  int32_t Index = -1;
  bool IsWritten = false;
  bool IsRead = false;
  bool IsWrittenByKernel = false;
  /// The dtypes that it stands for as an argument of an operator.
  TypeValue Type = TypeValue::of(Element);
  /// As in opkiln_tensor.
  opkiln_tensor_role Role = OPKILN_TENSOR_PLAIN;
  /// An optional tensor that this variant lacks.
  bool IsAbsent = false;
};

struct Shape {
  SmallVector<Scalar, 0> Extents;
};

struct EnumValue {
  int32_t Param = 0;
  Value IR;
};

struct Callee {
  StringRef Name;
  /// Null for a built-in.
  const Overloads *Definitions = nullptr;
  /// For `fn(...) { ... }`, its place in the builder's closures.
  std::optional<size_t> Closure;
};

struct Stream {
  /// Its place in the builder's streams.
  size_t Number = 0;
};

/// A default item is the literal 0, which stands in for a result after an
/// error.
using Item = std::variant<Literal, Scalar, TypeValue, Tensor *, EnumValue,
                          std::string, Callee, Stream, Shape>;
/// The results of a call or of a list of expressions.
using Items = SmallVector<Item, 1>;

/// "a float32", "the literal 3", "the tensor 'x'".
std::string describe(const Item &Subject);

bool isIdentical(const Item &A, const Item &B);

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_ITEM_H
