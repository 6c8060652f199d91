// Where an operator's arguments lie in its frame, as plan.h lays it out.
#ifndef OPKILN_DIALECT_TRANSFORMS_FRAME_H
#define OPKILN_DIALECT_TRANSFORMS_FRAME_H

#include "dialect/Transforms/Emitter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "opkiln/plan.h"

namespace opkiln {

/// What the runtime may need for one tensor's nests and its part of a note.
constexpr int64_t PoolSlotsPerTensor = (3 * OPKILN_MAX_RANK) + 4;

/// On an operator: the room that its frame needs for arguments that it lacks.
constexpr llvm::StringLiteral SpareSlotsAttr = "opkiln.spare_slots";

/// The slot of argument `Number`; for their count, the first local slot.
inline int64_t getArgumentSlot(mlir::Block &Operator, unsigned Number) {
  int64_t Slot = OPKILN_HEADER_SLOTS;
  for (mlir::Value Before : Operator.getArguments().take_front(Number)) {
    auto Tensor = mlir::dyn_cast<TensorType>(Before.getType());
    Slot += Tensor ? OPKILN_VIEW_DIMENSIONS +
                         (OPKILN_VIEW_SLOTS_PER_DIMENSION * Tensor.getRank())
                   : 1;
  }
  return Slot;
}

inline mlir::Type getPointerType(Emitter &E, unsigned Space = 0) {
  return mlir::LLVM::LLVMPointerType::get(E.getContext(), Space);
}

/// The address of element `Index`, or of several for a vector of indices.
inline mlir::Value addressOf(Emitter &E, mlir::Value Base, mlir::Type Element,
                             mlir::Value Index) {
  return mlir::LLVM::GEPOp::create(
      E, shapedLike(Index.getType(), Base.getType()), Element, Base, Index);
}

inline mlir::Value addressOfWord(Emitter &E, mlir::Value Base,
                                 mlir::Value Index) {
  return addressOf(E, Base, E.getI64Type(), Index);
}

/// Reads the 64-bit word at `Index`.
inline mlir::Value loadWord(Emitter &E, mlir::Value Base, mlir::Value Index) {
  return mlir::LLVM::LoadOp::create(
      E, E.getI64Type(), addressOfWord(E, Base, Index), sizeof(uint64_t));
}

/// The address of the 64-bit field at byte `Offset` of a struct.
inline mlir::Value addressOfField(Emitter &E, mlir::Value Struct,
                                  size_t Offset) {
  return addressOfWord(E, Struct,
                       E.i64(static_cast<int64_t>(Offset / sizeof(uint64_t))));
}

inline mlir::Value loadField(Emitter &E, mlir::Value Struct, size_t Offset) {
  return mlir::LLVM::LoadOp::create(
      E, E.getI64Type(), addressOfField(E, Struct, Offset), sizeof(uint64_t));
}

/// Tells LLVM what a condition nearly always is.
inline mlir::Value expect(Emitter &E, mlir::Value Condition, bool Usual) {
  if (mlir::matchPattern(Condition, mlir::m_Constant()))
    return Condition;
  return mlir::LLVM::ExpectOp::create(E, Condition, E.boolean(Usual));
}

inline mlir::Value likely(Emitter &E, mlir::Value Condition) {
  return expect(E, Condition, true);
}

inline mlir::Value unlikely(Emitter &E, mlir::Value Condition) {
  return expect(E, Condition, false);
}

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_FRAME_H
