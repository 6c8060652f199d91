// Proves that an index such as `i + 2` lies inside its dimension.
#ifndef OPKILN_COMPILER_SPEC_BOUNDS_H
#define OPKILN_COMPILER_SPEC_BOUNDS_H

#include "compiler/Spec/Item.h"
#include "compiler/Spec/Spec.h"
#include "llvm/ADT/MapVector.h"

namespace opkiln::spec {

class BoundsProver {
public:
  /// `Extents` are the values of `Dimensions`. An index in `IndexEnds` lies in
  /// [0, its end).
  BoundsProver(ArrayRef<Dimension> Dimensions, mlir::ValueRange Extents,
               const llvm::DenseMap<Value, Value> &IndexEnds)
      : Dimensions(Dimensions), Extents(Extents), IndexEnds(IndexEnds) {}

  /// False if nothing can be learnt from the condition.
  bool assume(Value Condition, bool Holds);
  bool isInside(Value Index, Value Extent) const;

private:
  struct Sum {
    llvm::SmallMapVector<Value, WideInt, 4> Terms;
    WideInt Constant = 0;

    Sum plus(const Sum &Other, WideInt Factor) const;
  };

  /// Equals the value.
  Sum readExactly(Value Number) const;
  /// Equals the value up to wrapping.
  Sum expand(Value Number, unsigned Depth) const;
  /// `High - Low - 1`, which is not negative if `Low < High`.
  static Sum getRoom(const Sum &Low, const Sum &High);
  bool isNotNegative(const Sum &Claim, unsigned Steps) const;

  ArrayRef<Dimension> Dimensions;
  mlir::ValueRange Extents;
  const llvm::DenseMap<Value, Value> &IndexEnds;
  /// None of these is negative.
  std::vector<Sum> Assumed;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_BOUNDS_H
