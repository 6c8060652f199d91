// Makes calls that exercise an operator, from its signature alone.
#ifndef OPKILN_COMPILER_TOOLS_CASEGENERATOR_H
#define OPKILN_COMPILER_TOOLS_CASEGENERATOR_H

#include "compiler/Tools/Arguments.h"

#include <random>

namespace opkiln {

/// The same seed gives the same calls. Their types always agree with the rules,
/// but their values may break a constraint.
class CaseGenerator {
public:
  /// Of one tensor, in all but a few large calls.
  static constexpr int64_t MostElements = 4200;

  /// `Examples` lend their values, and must outlive the generator.
  CaseGenerator(const Spec &Operator, llvm::ArrayRef<Call> Examples,
                uint64_t Seed)
      : Operator(Operator), Examples(Examples), Bits(Seed) {}

  /// Chooses dtypes, shapes, layouts and a shard, and then `redraw`s.
  llvm::Expected<Call> generate();
  /// From now on, each variable that can be a float is its widest one.
  void preferWideFloats() { PrefersWideFloats = true; }
  /// Chooses new values for the inputs and the scalars.
  void redraw(Call &Case);

private:
  using Shape = std::vector<int64_t>;

  int64_t below(int64_t Bound) { return Bits() % Bound; }
  bool oneIn(int64_t Odds) { return below(Odds) == 0; }
  template <typename Range> auto pick(const Range &Choices) {
    return Choices[below(std::size(Choices))];
  }

  /// The sizes of each dimension.
  llvm::Expected<std::vector<Shape>> chooseDimensions();
  llvm::Expected<HostTensor> chooseLayout(opkiln_dtype DType,
                                          const Shape &Sizes, bool IsInput);
  /// A shape that broadcasts to `Sizes`.
  Shape shrink(Shape Sizes);
  /// Leaves out some optional inputs, and makes counts and scalars of others.
  llvm::Error chooseStandIns(Call &Case);
  void chooseShard(Call &Case);
  ParamValue chooseScalar(size_t Index);
  void fill(size_t Index, Call &Case, const Call *Lender);

  const Spec &Operator;
  llvm::ArrayRef<Call> Examples;
  std::mt19937_64 Bits;
  bool PrefersWideFloats = false;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_CASEGENERATOR_H
