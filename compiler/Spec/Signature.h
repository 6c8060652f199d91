// Reads the type variables, tensors and parameters of a spec.
#ifndef OPKILN_COMPILER_SPEC_SIGNATURE_H
#define OPKILN_COMPILER_SPEC_SIGNATURE_H

#include "compiler/Spec/Ast.h"
#include "compiler/Spec/JsonReader.h"
#include "compiler/Spec/Spec.h"
#include "compiler/Spec/Types.h"
#include "llvm/ADT/StringMap.h"

namespace opkiln::spec {

/// What a body is compiled for.
struct Variant {
  /// What each type variable is.
  std::vector<TypeValue> Types;
  /// A bit for each tensor that is left out.
  uint64_t Absent = 0;
};

inline bool isAbsent(uint64_t Absent, size_t Tensor) {
  return Tensor < 64 && (Absent >> Tensor & 1);
}

/// Whether a tensor that is not absent has the type variable.
bool isUsed(const Spec &Operator, int32_t Variable, uint64_t Absent);

class SignatureReader : JsonReader {
public:
  SignatureReader(Spec &Result, Diagnostics &Diag)
      : JsonReader(Diag), Result(Result) {}

  /// Fills the signature in the `Spec`, and gives its variants.
  std::vector<Variant> read(const Json &Root);

  SMLoc getPlace(StringRef Name) const { return Declared.lookup(Name); }

private:
  void declare(const Identifier &Name);
  /// The position of `Name` among `Entries`, or -1 after an error.
  template <typename Entry>
  int32_t resolve(const Identifier &Name, const std::vector<Entry> &Entries,
                  StringRef What) {
    SmallVector<StringRef> Names;
    for (const Entry &Known : Entries)
      Names.push_back(Known.Name);
    return resolve(Name, Names, What);
  }
  int32_t resolve(const Identifier &Name, ArrayRef<StringRef> Names,
                  StringRef What);
  Identifier getName(const Json &Value) {
    return {getString(Value).str(), Value.Place};
  }

  opkiln_dtype readDType(const Json &Value);
  opkiln_dtype_set readDTypeSet(const Json &Value);
  void readTypeVariable(const Json &Member);
  void addTypeVariable(const TypeVariable &Variable, bool IsAny,
                       const Json *Compute);
  int32_t findTensorType(const Identifier &Name);
  void readTensor(const Json &Member);
  void checkBroadcasts();
  void checkFrame(SMLoc Place);
  std::vector<Variant> listVariants(SMLoc Place);

  // Roles.cpp
  void readRole(const Json &Member, int32_t Number);
  void readOptional(const Json &Value, int32_t Number);
  void readRequest(const Json &Value, int32_t Number);
  void readCount(const Json &Value, TensorDecl &Input);
  void readAccumulation(const Json &Value, TensorDecl &Output);
  void readInPlace(const Json &Value, TensorDecl &Output);
  /// Each set of tensors that a call may leave out.
  std::vector<uint64_t> listAbsences() const;

  // Dimensions.cpp
  int32_t findDimension(const ShapeRule::Entry &Entry);
  int32_t findNamedDimension(const Expr &Name, bool IsGroup);
  void addAxisSizes(int32_t Group);
  void addToSum(const Expr &Size, int64_t Factor, Dimension &Sum);

  // Params.cpp
  void readParam(const Json &Member);
  void readScalarParam(const Json &Member, Param &Scalar);
  void readEnumParam(const Json &Member, Param &Enum);
  /// The dimension that a parameter gives, which must be a group or one axis.
  int32_t readBinding(const Json &Name, bool IsGroup, StringRef Reason);
  int64_t readSize(const Json &Value);
  void readFlag(const Json &Member, Param &Flag);
  void readShapeParam(const Json &Member, Param &Shape);
  void readSizeParam(const Json &Member, Param &Size);
  void readAxisParam(const Json &Member, Param &Axis);

  Spec &Result;
  llvm::StringMap<SMLoc> Declared;
  /// For each type variable, one entry for each of its compute types.
  std::vector<SmallVector<TypeValue>> Classes;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_SIGNATURE_H
