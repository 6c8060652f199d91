// JSON values that remember their order and their place in the file.
#ifndef OPKILN_COMPILER_SPEC_JSON_H
#define OPKILN_COMPILER_SPEC_JSON_H

#include "compiler/Spec/Diagnostics.h"

namespace opkiln::spec {

struct Json {
  enum class Kind : uint8_t { Null, Bool, Number, String, List, Object };

  Kind Is = Kind::Null;
  SMLoc Place;
  /// A string's content; for a number, `true`, `false` or `null`, its spelling.
  SourceText Content;
  /// The elements of a list or the members of an object.
  std::vector<Json> Children;
  /// Set on the members of an object.
  std::string Key;
  SMLoc KeyPlace;

  const std::string &text() const { return Content.Text; }
  const Json *find(StringRef Name) const;
  /// As JSON text without comments.
  std::string dump() const;
};

/// Allows comments, and rejects duplicate keys.
Json parseJson(StringRef Text, Diagnostics &Diag);

/// Reads values of an expected form. After an error each gives an empty result.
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
  /// The `doc` member, which may be absent.
  std::string getDoc(const Json &Object);

  Diagnostics &Diag;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_JSON_H
