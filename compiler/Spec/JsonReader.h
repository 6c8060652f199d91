// Reads JSON values of an expected form, and reports the others.
#ifndef OPKILN_COMPILER_SPEC_JSONREADER_H
#define OPKILN_COMPILER_SPEC_JSONREADER_H

#include "compiler/Spec/Json.h"

namespace opkiln::spec {

/// After an error, each function gives an empty result.
class JsonReader {
public:
  explicit JsonReader(Diagnostics &Diag) : Diag(Diag) {}

  bool expect(const Json &Value, Json::Kind Kind);
  /// An object with no other keys than these.
  void expectKeys(const Json &Object, ArrayRef<StringRef> Known);
  const Json &getRequired(const Json &Object, StringRef Key);
  /// The children of a member that may be absent.
  ArrayRef<Json> getChildren(const Json &Object, StringRef Key,
                             Json::Kind Kind);
  StringRef getString(const Json &Value);
  int64_t getInteger(const Json &Value);
  double getReal(const Json &Value);
  /// A string, or a list of strings joined by line breaks.
  SourceText getLines(const Json &Value);
  /// False if the member is absent.
  bool getFlag(const Json &Object, StringRef Key);
  /// The `doc` member, which may be absent.
  std::string getDoc(const Json &Object);

  Diagnostics &Diag;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_JSONREADER_H
