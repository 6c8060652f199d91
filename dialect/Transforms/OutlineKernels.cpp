#include "dialect/Transforms/Frame.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/SharedFunctions.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_OUTLINEKERNELS
#include "dialect/Transforms/Passes.h.inc"

namespace {

Value toWord(Emitter &E, Value Scalar) {
  unsigned Bits = Scalar.getType().getIntOrFloatBitWidth();
  return E.resize(E.bitcast(Scalar, E.getIntegerType(Bits)), 64);
}

Value fromWord(Emitter &E, Value Word, Type T) {
  return E.bitcast(E.resize(Word, T.getIntOrFloatBitWidth()), T);
}

void storeSlot(Emitter &E, int64_t Slot, Value Scalar) {
  Value Frame = FrameOp::create(E, getPointerType(E));
  LLVM::StoreOp::create(E, toWord(E, Scalar),
                        addressOfWord(E, Frame, E.i64(Slot)));
}

class Outliner {
public:
  explicit Outliner(OperatorOp Operator)
      : Operator(Operator), Body(*Operator.getBody()),
        NextSlot(getArgumentSlot(Body, Body.getNumArguments())) {}

  LogicalResult run() {
    Emitter E(Operator);
    SmallVector<Attribute> Kernels;
    SmallVector<int32_t> TilesSlots;
    DenseI32ArrayAttr Loops = planLoops();
    bool CanFail = false;
    for (KernelOp Kernel : collect<KernelOp>(Operator)) {
      CanFail |= Kernel->hasAttr(CanFailAttr);
      TilesSlots.push_back(
          static_cast<int32_t>(getSlot(Kernel.getTiles(), Kernel)));
      Kernels.push_back(
          outlineKernel(Kernel, "_kernel" + Twine(Kernels.size())));
    }
    if (NextSlot >= OPKILN_MAX_SLOTS)
      return Operator.emitError()
             << "the operator needs " << NextSlot
             << " scalars, but a call holds under " << int{OPKILN_MAX_SLOTS};

    int64_t Tensors =
        llvm::count_if(Body.getArgumentTypes(), llvm::IsaPred<TensorType>);
    int64_t Pool = PoolSlotsPerTensor * (Tensors + 1);
    if (auto Spare = Operator->getAttrOfType<IntegerAttr>(SpareSlotsAttr))
      Pool += Spare.getInt();
    int64_t NumSlots = std::min<int64_t>(NextSlot + Pool, OPKILN_MAX_SLOTS);
    PlanOp::create(E, outlineHost(), E.getArrayAttr(Kernels), TilesSlots,
                   NextSlot, NumSlots, CanFail, Loops);
    Operator.erase();
    return success();
  }

private:
  /// The slot of a host value. One that is new is written before `Kernel`.
  int64_t getSlot(Value Scalar, KernelOp Kernel) {
    if (auto Argument = dyn_cast<BlockArgument>(Scalar))
      return getArgumentSlot(Body, Argument.getArgNumber());
    auto [Entry, IsNew] = Locals.try_emplace(Scalar, NextSlot);
    if (IsNew) {
      Emitter E(Kernel);
      storeSlot(E, NextSlot++, Scalar);
    }
    return Entry->second;
  }

  /// Gives each loop a slot for its trip, which its kernels then read, and one
  /// for its number of trips. Null without loops.
  DenseI32ArrayAttr planLoops() {
    SmallVector<KernelOp> Kernels = collect<KernelOp>(Operator);
    SmallVector<LaunchLoopOp> Loops = collect<LaunchLoopOp>(Operator);
    SmallVector<int32_t> Fields(2 * Kernels.size());
    for (LaunchLoopOp Loop : Loops) {
      Emitter E(Loop);
      int64_t TripSlot = NextSlot;
      storeSlot(E, NextSlot++, E.i64(0));
      storeSlot(E, NextSlot++, Loop.getTrips());
      int32_t Steps = 0;
      for (auto [Number, Kernel] : llvm::enumerate(Kernels)) {
        if (Kernel.getLoop() != Loop)
          continue;
        E.setInsertionPointToStart(Kernel.getBody());
        Kernel.getBody()->getArgument(1).replaceAllUsesWith(E.slot(TripSlot));
        Kernel.getBody()->eraseArgument(1);
        Kernel.getLoopMutable().clear();
        ++Steps;
        if (Loop->use_empty()) {
          Fields[2 * Number] = Steps;
          Fields[(2 * Number) + 1] = static_cast<int32_t>(TripSlot);
        }
      }
      Loop.erase();
    }
    return Loops.empty()
               ? nullptr
               : DenseI32ArrayAttr::get(Operator.getContext(), Fields);
  }

  func::FuncOp addFunction(Emitter &E, const Twine &Suffix, size_t Counters) {
    SmallVector<Type> Inputs(1 + Counters, E.getI64Type());
    Inputs[0] = getPointerType(E);
    auto Function =
        func::FuncOp::create(E, (Operator.getSymName() + Suffix).str(),
                             E.getFunctionType(Inputs, {}));
    // So that stores to tensors never make a loop reload the frame.
    Function.setArgAttr(0, LLVM::LLVMDialect::getNoAliasAttrName(),
                        E.getUnitAttr());
    Function.setArgAttr(0, LLVM::LLVMDialect::getDereferenceableAttrName(),
                        E.getI64IntegerAttr(NextSlot * 8));
    Function.setArgAttr(0, LLVM::LLVMDialect::getAlignAttrName(),
                        E.getI64IntegerAttr(8));
    E.setInsertionPointToStart(Function.addEntryBlock());
    E.setInsertionPoint(func::ReturnOp::create(E));
    return Function;
  }

  /// Makes `kernel(frame, first_tile, end_tile)`.
  FlatSymbolRefAttr outlineKernel(KernelOp Kernel, const Twine &Suffix) {
    llvm::SetVector<Value> Captured;
    getUsedValuesDefinedAbove(Kernel.getRegion(), Captured);
    Emitter AtTop(Kernel);
    AtTop.setInsertionPointToStart(Kernel.getBody());
    for (Value Outer : Captured) {
      Operation *Source = Outer.getDefiningOp();
      Value Inner =
          Source && (matchPattern(Outer, m_Constant()) || isa<FrameOp>(Source))
              ? AtTop.clone(*Source)->getResult(0)
              : fromWord(AtTop, AtTop.slot(getSlot(Outer, Kernel)),
                         Outer.getType());
      replaceAllUsesInRegionWith(Outer, Inner, Kernel.getRegion());
    }

    Emitter E(Operator);
    func::FuncOp Function = addFunction(E, Suffix, 2);
    if (Kernel.getCold())
      Function->setAttr("passthrough", E.getStrArrayAttr({"cold", "optsize"}));
    E.forLoop(Function.getArgument(1), Function.getArgument(2), 1, {},
              [&](Value Tile, ValueRange) {
                return E.inlineCopy(*Kernel.getBody(), Tile);
              });
    finishFunction(Function.front());
    Kernel.erase();
    return FlatSymbolRefAttr::get(Function);
  }

  /// Makes `prepare(frame)` of what the kernels have left.
  StringRef outlineHost() {
    for (ReserveOp Reserve : collect<ReserveOp>(Operator)) {
      Emitter E(Reserve);
      storeSlot(E, OPKILN_SLOT_WORKSPACE_SIZE, Reserve.getBytes());
      Reserve.erase();
    }
    Emitter E(Operator);
    func::FuncOp Function = addFunction(E, "_prepare", 0);
    storeSlot(E, OPKILN_SLOT_WORKSPACE_SIZE, E.i64(0));
    Values Arguments;
    for (BlockArgument Argument : Body.getArguments())
      Arguments.push_back(
          Argument.use_empty()
              ? Argument
              : fromWord(E,
                         E.slot(getArgumentSlot(Body, Argument.getArgNumber())),
                         Argument.getType()));
    E.inlineCopy(Body, Arguments);
    finishFunction(Function.front());
    return Function.getSymName();
  }

  OperatorOp Operator;
  Block &Body;
  int64_t NextSlot;
  DenseMap<Value, int64_t> Locals;
};

struct OutlineKernels : impl::OutlineKernelsBase<OutlineKernels> {
  void runOnOperation() override {
    for (OperatorOp Operator : collect<OperatorOp>(getOperation()))
      if (failed(Outliner(Operator).run()))
        return signalPassFailure();
  }
};

} // namespace
} // namespace opkiln
