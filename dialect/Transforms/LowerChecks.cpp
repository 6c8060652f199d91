#include "dialect/Transforms/Frame.h"
#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_LOWERCHECKS
#include "dialect/Transforms/Passes.h.inc"

namespace {

using LLVM::AtomicBinOp;
using LLVM::AtomicOrdering;

constexpr int64_t StageShift = OPKILN_KEY_POSITION_BITS + OPKILN_KEY_CHECK_BITS;

/// Builds `record_failure(frame, key, values...)`, which threads may race to
/// call. Only one that lowers the key takes the lock, so few ever wait.
class RecorderBuilder {
public:
  explicit RecorderBuilder(ModuleOp Module) : E(Module) {
    E.setInsertionPointToStart(Module.getBody());
  }

  LLVM::LLVMFuncOp build() {
    SmallVector<Type> Inputs(2 + OPKILN_RECORD_VALUES, E.getI64Type());
    Inputs[0] = getPointerType(E);
    auto Function = LLVM::LLVMFuncOp::create(
        E, RecorderName,
        LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(E.getContext()),
                                    Inputs),
        LLVM::Linkage::Internal);
    Function.setNoInline(true);
    Function.setPassthroughAttr(E.getStrArrayAttr({"cold"}));
    ValueRange Arguments = E.enterNewBlock(Function.getBody(), Inputs);
    Frame = Arguments[0];
    Value Key = Arguments[1];
    Record = LLVM::IntToPtrOp::create(E, getPointerType(E),
                                      slot(OPKILN_SLOT_RECORD));

    write(address(offsetof(opkiln_record, latest)),
          E.bitOr(E.shl(slot(OPKILN_SLOT_CALL), OPKILN_KEY_STAGE_BITS),
                  E.shr(Key, StageShift)));
    Value Owner = read(offsetof(opkiln_record, call));
    Value IsOurs = E.bitOr(E.eq(Owner, 0), E.eq(Owner, slot(OPKILN_SLOT_CALL)));
    E.ifThen(E.both(IsOurs, E.below(Key, read(KeyField))), [&] {
      E.ifThen(E.below(Key, update(AtomicBinOp::umin, KeyField, Key)), [&] {
        whileLocked([&] {
          E.ifThen(E.eq(Key, read(KeyField)),
                   [&] { writeDetails(Arguments.drop_front(2)); });
        });
      });
    });
    LLVM::ReturnOp::create(E, ValueRange());
    return Function;
  }

private:
  static constexpr size_t KeyField = offsetof(opkiln_record, key);
  static constexpr unsigned WordBytes = sizeof(uint64_t);

  Value slot(int64_t Number) { return loadWord(E, Frame, E.i64(Number)); }

  Value address(size_t Field) { return addressOfField(E, Record, Field); }

  Value read(size_t Field) {
    auto Load =
        LLVM::LoadOp::create(E, E.getI64Type(), address(Field), WordBytes);
    Load.setOrdering(AtomicOrdering::monotonic);
    return Load;
  }

  void write(Value Address, Value Word) {
    LLVM::StoreOp::create(E, Word, Address, WordBytes)
        .setOrdering(AtomicOrdering::monotonic);
  }

  Value update(AtomicBinOp Kind, size_t Field, Value Operand) {
    return LLVM::AtomicRMWOp::create(E, Kind, address(Field), Operand,
                                     AtomicOrdering::monotonic);
  }

  void whileLocked(function_ref<void()> Work) {
    constexpr size_t Lock = offsetof(opkiln_record, lock);
    auto IsTaken = [&](ValueRange) {
      return E.ne(update(AtomicBinOp::xchg, Lock, E.i64(1)), 0);
    };
    E.whileLoop({}, IsTaken, [](ValueRange) { return Values(); });
    LLVM::FenceOp::create(E, AtomicOrdering::seq_cst);
    Work();
    LLVM::FenceOp::create(E, AtomicOrdering::seq_cst);
    write(address(Lock), E.i64(0));
  }

  void writeDetails(ValueRange Recorded) {
    write(address(offsetof(opkiln_record, call)), slot(OPKILN_SLOT_CALL));
    for (auto [Place, Word] : llvm::enumerate(Recorded))
      write(address(offsetof(opkiln_record, values) + (Place * WordBytes)),
            Word);
    Value Note = address(offsetof(opkiln_record, note));
    Value Begin = slot(OPKILN_SLOT_NOTE_BEGIN);
    E.forLoop(Begin, slot(OPKILN_SLOT_NOTE_END), 1, {},
              [&](Value Slot, ValueRange) {
                write(addressOfWord(E, Note, E.sub(Slot, Begin)),
                      loadWord(E, Frame, Slot));
                return Values();
              });
  }

  Emitter E;
  Value Frame, Record;
};

Value emitKey(Emitter &E, CheckOp Check) {
  constexpr int64_t LastPosition = (int64_t{1} << OPKILN_KEY_POSITION_BITS) - 1;
  Value Position =
      arith::MinUIOp::create(E, Check.getPosition(), E.i64(LastPosition));
  uint64_t Stage = uint64_t{Check.getStage()} << StageShift;
  return E.bitOr(E.shl(Position, OPKILN_KEY_CHECK_BITS),
                 static_cast<int64_t>(Stage | Check.getNumber()));
}

void lowerCheck(CheckOp Check, LLVM::LLVMFuncOp Recorder) {
  Emitter E(Check);
  E.ifThen(E.bitNot(Check.getCondition()), [&] {
    Values Arguments = {FrameOp::create(E, getPointerType(E)),
                        emitKey(E, Check)};
    for (Value Recorded : Check.getValues())
      Arguments.push_back(E.bitcast(Recorded, E.getI64Type()));
    Arguments.resize(Recorder.getNumArguments(), E.i64(0));
    LLVM::CallOp::create(E, Recorder, Arguments);
  });
  if (auto Kernel = Check->getParentOfType<KernelOp>())
    Kernel->setAttr(CanFailAttr, E.getUnitAttr());
  Check.erase();
}

/// Runs a kernel only if no stage up to `LastStage` has failed. Those have
/// finished, so all its threads agree.
void skipAfterFailure(KernelOp Kernel, int64_t LastStage) {
  Block *Body = Kernel.getBody();
  Emitter E(Kernel);
  E.setInsertionPointToEnd(Body);
  Operation *LastOp = &Body->back();
  Value Record = LLVM::IntToPtrOp::create(E, getPointerType(E),
                                          E.slot(OPKILN_SLOT_RECORD));
  auto Read = [&](size_t Field) { return loadField(E, Record, Field); };
  Value IsOurs =
      E.eq(Read(offsetof(opkiln_record, call)), E.slot(OPKILN_SLOT_CALL));
  Value IsEarlier = E.lt(E.shr(Read(offsetof(opkiln_record, key)), StageShift),
                         LastStage + 1);
  // The record may still describe an earlier call whose error is deferred.
  Value LatestStage =
      E.sub(Read(offsetof(opkiln_record, latest)),
            E.shl(E.slot(OPKILN_SLOT_CALL), OPKILN_KEY_STAGE_BITS));
  Value HasFailed = E.bitOr(E.both(IsOurs, IsEarlier),
                            E.below(LatestStage, E.i64(LastStage + 1)));
  E.ifThen(E.bitNot(HasFailed), [&] {
    Block *Then = E.getInsertionBlock();
    Then->getOperations().splice(Then->begin(), Body->getOperations(),
                                 Body->begin(),
                                 std::next(LastOp->getIterator()));
  });
}

void skipAfterFailures(OperatorOp Operator) {
  int64_t LastStage = 0;
  for (KernelOp Kernel : Operator.getBody()->getOps<KernelOp>()) {
    // One stage may have several kernels, of which a call runs one.
    int64_t Finished = LastStage;
    Kernel.walk([&](CheckOp Check) {
      int64_t Stage = Check.getStage();
      Finished = std::min(Finished, Stage - 1);
      LastStage = std::max(LastStage, Stage);
    });
    if (Finished > 0 && !Kernel.getBody()->empty())
      skipAfterFailure(Kernel, Finished);
  }
}

struct LowerChecks : impl::LowerChecksBase<LowerChecks> {
  using Base::Base;

  void runOnOperation() override {
    if (GPU)
      llvm::for_each(getOperation().getOps<OperatorOp>(), skipAfterFailures);
    SmallVector<CheckOp> Checks = collect<CheckOp>(getOperation());
    if (Checks.empty())
      return;
    LLVM::LLVMFuncOp Recorder = RecorderBuilder(getOperation()).build();
    for (CheckOp Check : Checks)
      lowerCheck(Check, Recorder);
  }
};

} // namespace
} // namespace opkiln
