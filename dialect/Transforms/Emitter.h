// A builder with short names for the arithmetic and control flow of passes.
#ifndef OPKILN_DIALECT_TRANSFORMS_EMITTER_H
#define OPKILN_DIALECT_TRANSFORMS_EMITTER_H

#include "dialect/IR/Ops.h"
#include "mlir/IR/Builders.h"

namespace opkiln {

using Values = llvm::SmallVector<mlir::Value>;

/// `Element`, with the lanes of `Shape` if that is a vector.
mlir::Type shapedLike(mlir::Type Shape, mlir::Type Element);

/// On an access: the one dtype that its tensor can have there.
constexpr llvm::StringLiteral KnownDTypeAttr = "known_dtype";

/// Marks a scratch array whose neighbours need no mask at the end of a loop.
constexpr llvm::StringLiteral PaddedAttr = "padded";

/// A loop over padded arrays may take this many vectors at once. With more, the
/// registers would not hold their values.
constexpr int64_t InterleavedVectors = 2;

inline bool isPadded(mlir::Value Tensor) {
  auto Scratch = Tensor.getDefiningOp<ScratchOp>();
  return Scratch && Scratch->hasAttr(PaddedAttr);
}

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;

  /// A value, or an integer that takes the type of the other operand.
  struct Operand {
    template <std::convertible_to<Value> T> Operand(T Given) : Dynamic(Given) {}
    Operand(int64_t Given) : Constant(Given) {}
    Value Dynamic;
    int64_t Constant = 0;
  };

  /// Inserts before `Op`, at its location.
  explicit Emitter(mlir::Operation *Op)
      : ImplicitLocOpBuilder(Op->getLoc(), Op), Anchor(Op->getParentOp()) {}

  /// The module, also from a region whose op is still being built.
  mlir::Operation *getModule() const {
    return mlir::SymbolTable::getNearestSymbolTable(Anchor);
  }

  /// Constants of a scalar or vector type.
  Value integer(mlir::Type T, int64_t Number);
  Value real(mlir::Type T, double Number);
  Value zero(mlir::Type T);
  Values zeros(mlir::TypeRange Types) {
    return llvm::map_to_vector(Types, [&](mlir::Type T) { return zero(T); });
  }
  Value i64(int64_t Number) { return integer(getI64Type(), Number); }
  Value boolean(bool Truth) { return integer(getI1Type(), Truth); }
  Value slot(Operand Index);
  /// An array that only the thread that runs this code sees.
  Value scratch(mlir::Type Element, int64_t Size);
  /// Likewise, with room after any element for the idle lanes of a vector.
  Value paddedScratch(mlir::Type Element, int64_t Size, unsigned Lanes);
  Value load(Value Array, Value Index, Value Guard = {});
  void store(Value Element, Value Array, Value Index, Value Guard = {});
  /// Neighbours of a scratch array, from `First` on.
  Value loadLanes(Value Array, Value First, int64_t Lanes, Value Mask = {});
  void storeLanes(Value Elements, Value Array, Value First);
  /// Starts to fetch the line at a pointer into the nearest cache.
  void prefetch(Value Pointer);

  Value add(Value A, Operand B) { return binary<mlir::arith::AddIOp>(A, B); }
  Value sub(Value A, Operand B) { return binary<mlir::arith::SubIOp>(A, B); }
  Value mul(Value A, Operand B) { return binary<mlir::arith::MulIOp>(A, B); }
  Value min(Value A, Operand B) { return binary<mlir::arith::MinSIOp>(A, B); }
  Value max(Value A, Operand B) { return binary<mlir::arith::MaxSIOp>(A, B); }
  Value bitAnd(Value A, Operand B) { return binary<mlir::arith::AndIOp>(A, B); }
  Value bitOr(Value A, Operand B) { return binary<mlir::arith::OrIOp>(A, B); }
  Value bitXor(Value A, Operand B) { return binary<mlir::arith::XOrIOp>(A, B); }
  Value bitNot(Value A) { return bitXor(A, -1); }
  Value shl(Value A, Operand B) { return binary<mlir::arith::ShLIOp>(A, B); }
  /// These three are unsigned.
  Value shr(Value A, Operand B) { return binary<mlir::arith::ShRUIOp>(A, B); }
  Value div(Value A, Operand B) { return binary<mlir::arith::DivUIOp>(A, B); }
  Value rem(Value A, Operand B) { return binary<mlir::arith::RemUIOp>(A, B); }
  Value ceilDiv(Value A, int64_t B) { return div(add(A, B - 1), B); }
  Value roundDown(Value A, int64_t Power) { return bitAnd(A, -Power); }
  Value roundUp(Value A, int64_t Power) {
    return roundDown(add(A, Power - 1), Power);
  }
  Value isMultiple(Value A, int64_t Power) {
    return eq(bitAnd(A, Power - 1), 0);
  }
  Value product(mlir::ValueRange Factors);

  Value compare(mlir::arith::CmpIPredicate Predicate, Value A, Operand B);
  Value eq(Value A, Operand B) { return compare(Predicate::eq, A, B); }
  Value ne(Value A, Operand B) { return compare(Predicate::ne, A, B); }
  Value lt(Value A, Operand B) { return compare(Predicate::slt, A, B); }
  Value gt(Value A, Operand B) { return compare(Predicate::sgt, A, B); }
  Value below(Value A, Operand B) { return compare(Predicate::ult, A, B); }
  Value select(Value Condition, Value Then, Operand Else);
  /// The conjunction of two conditions, where null stands for true.
  Value both(Value A, Value B);

  /// Truncates or zero-extends each lane.
  Value resize(Value A, unsigned Bits);
  Value bitcast(Value A, mlir::Type Element);

  /// Leaves a vector as it is.
  Value splat(Value A, unsigned Lanes);
  /// `First`, `First + 1` and so on.
  Value ramp(Value First, unsigned Lanes);
  /// `Count` lanes of a vector, from `First` on.
  Value slice(Value Vector, int64_t First, int64_t Count);
  /// The lanes of two vectors of one type.
  Value join(Value Lower, Value Upper);
  /// The mask of the first `Count` lanes, for a count that is not negative.
  Value firstLanes(Value Count, unsigned Lanes);
  /// Stops LLVM from merging the shuffle that made a vector with later ones,
  /// which takes more instructions. It costs none itself.
  Value keepApart(Value Shuffled);
  /// One bit for each lane of a mask.
  Value maskBits(Value Mask);
  Value countLanes(Value Mask);
  Value any(Value Mask) { return ne(maskBits(Mask), 0); }

  using Body = llvm::function_ref<Values()>;
  void ifThen(Value Condition, llvm::function_ref<void()> Then);
  Values ifElse(Value Condition, Body Then, Body Else);
  Values forLoop(Value Begin, Value End, Operand Step, mlir::ValueRange Inits,
                 llvm::function_ref<Values(Value, mlir::ValueRange)> Trip);
  Values whileLoop(mlir::ValueRange Inits,
                   llvm::function_ref<Value(mlir::ValueRange)> Condition,
                   llvm::function_ref<Values(mlir::ValueRange)> Trip);
  /// With 0 lanes, the loop is not one to vectorise.
  ParallelOp parallel(Value Count, unsigned Lanes,
                      llvm::function_ref<void(Value)> Iteration);

  /// Adds a block to a region, and goes on inside it.
  mlir::ValueRange enterNewBlock(mlir::Region &Parent, mlir::TypeRange Types);

  /// Copies a block's ops here, and returns what its terminator takes, if any.
  Values inlineCopy(mlir::Block &Source, mlir::ValueRange Arguments);

private:
  using Predicate = mlir::arith::CmpIPredicate;

  mlir::Operation *Anchor;

  Value resolve(Operand Given, mlir::Type T) {
    return Given.Dynamic ? Given.Dynamic : integer(T, Given.Constant);
  }
  template <typename OpT> Value binary(Value A, Operand B) {
    return createOrFold<OpT>(A, resolve(B, A.getType()));
  }
};

/// Moves a loop to where `E` is, to run `Length` of its iterations from `Done`.
void narrowLoop(Emitter &E, ParallelOp Loop, mlir::Value Done,
                mlir::Value Length);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_EMITTER_H
