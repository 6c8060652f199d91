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

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_JSON_H
