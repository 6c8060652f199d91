// The message of a check, while it is being put together.
#ifndef OPKILN_COMPILER_SPEC_MESSAGE_H
#define OPKILN_COMPILER_SPEC_MESSAGE_H

#include "compiler/Spec/Builder.h"

namespace opkiln::spec {

class Builder::Message {
public:
  void addText(const Twine &More) { Text.back() += More.str(); }
  void addSubject(opkiln_subject Subject) {
    Subjects.push_back(Subject);
    Text.emplace_back();
  }

  std::vector<std::string> Text = {""};
  std::vector<opkiln_subject> Subjects;
  SmallVector<Value> Values;
  /// As in `Check`.
  bool IsLimit = false, IsRuledOut = false, IsLocal = false;
};

/// The names and elements in a condition, in source order. What is called or
/// indexed is left out, and so are indices.
SmallVector<const Expr *> findMentions(const Expr &Condition,
                                       bool EntersIndices);

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_MESSAGE_H
