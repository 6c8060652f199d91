// What changes as statements run, and so must pass through branches and loops.
#ifndef OPKILN_COMPILER_SPEC_FLOW_H
#define OPKILN_COMPILER_SPEC_FLOW_H

#include "compiler/Spec/Item.h"
#include "mlir/IR/Block.h"

namespace opkiln::spec {

/// The part that belongs to one inlined call.
struct LocalFlow {
  std::vector<Scalar> Variables;
  /// A `break` or `return` has run, so the statements after it are skipped.
  Value Exited;
  Value Returned;
  /// What was returned. It means nothing where `Returned` is false.
  std::optional<Items> Results;
};

struct Flow {
  LocalFlow Local;
  /// No check of this element, iteration or tile has failed.
  Value Alive;
  /// How often each draw site of the open loops has run.
  std::map<unsigned, Value> Attempts;
};

/// One side of a branch. Its block joins an `scf.if` once the results are
/// known.
struct Arm {
  std::unique_ptr<mlir::Block> Code = std::make_unique<mlir::Block>();
  Flow State;
  /// The value of this side of an expression.
  Items Values;
};

/// A loop whose block gains an argument for each value that it may carry.
struct OpenLoop {
  struct Carried {
    mlir::BlockArgument Argument;
    Value First;
    Value Next;
  };

  std::unique_ptr<mlir::Block> Head = std::make_unique<mlir::Block>();
  SmallVector<Carried> Values;
  /// The arguments that carry variables and counts of attempts.
  SmallVector<Value> Variables;
  std::map<unsigned, Value> Attempts;
  /// What is being built runs at most MaxTrips times.
  bool IsBounded = false;
  bool HasBreak = false;

  Value carry(Value First);
  void setNext(Value Argument, Value Next);
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_FLOW_H
