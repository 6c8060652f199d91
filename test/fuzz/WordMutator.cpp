// Most changes of bytes end in a syntax error. Changes of whole words and lines
// reach the checks behind the parsers.
#include "compiler/Spec/Modules.h"
#include "compiler/Spec/Types.h"
#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace llvm;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(char *Data, size_t Size, size_t MaxSize);

namespace {

SmallVector<StringRef> findWords(StringRef Text) {
  auto IsLetter = [](char C) { return isAlnum(C) || C == '_'; };
  SmallVector<StringRef> Words;
  while (!(Text = Text.drop_until(IsLetter)).empty()) {
    Words.push_back(Text.take_while(IsLetter));
    Text = Text.drop_front(Words.back().size());
  }
  return Words;
}

SmallVector<StringRef> getVocabulary() {
  SmallVector<StringRef> Words = opkiln::spec::getBuiltinNames();
  Words.append(opkiln::spec::getTypeNames());
  SplitString("0 1 -1 17 0.5 9223372036854775807 true false 'sum' [] [0,1] "
              "fn(){} fn(v){return(v)} shape(x) x[0] break return take cumsum",
              Words);
  return Words;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(char *Data, size_t Size,
                                          size_t MaxSize, unsigned Seed) {
  static const SmallVector<StringRef> Vocabulary = getVocabulary();
  std::mt19937 Bits(Seed);
  auto Pick = [&](ArrayRef<StringRef> From) {
    return From[Bits() % From.size()];
  };
  StringRef Text(Data, Size);
  SmallVector<StringRef> Words = findWords(Text);
  if (Words.empty() || Bits() % 4 == 0)
    return LLVMFuzzerMutate(Data, Size, MaxSize);

  SmallVector<StringRef> Lines(split(Text, '\n'));
  bool MovesLine = Bits() % 4 == 0;
  StringRef Old = Pick(MovesLine ? Lines : Words);
  std::string New = Pick(Bits() % 2 ? Words : Vocabulary).str();
  if (MovesLine)
    New = Bits() % 3 ? (Pick(Lines) + "\n" + Old).str() : "";
  std::string Changed = Text.str().replace(Old.data() - Data, Old.size(), New);
  return Changed.copy(Data, MaxSize);
}
