#include "compiler/GPU/Passes.h"
#include "dialect/Transforms/Frame.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_BUILDGPUMODULE
#include "compiler/GPU/Passes.h.inc"

int64_t getSharedBytes(Type Array) {
  auto Shape = cast<LLVM::LLVMArrayType>(Array);
  uint64_t Bits =
      Shape.getNumElements() * Shape.getElementType().getIntOrFloatBitWidth();
  return static_cast<int64_t>(llvm::alignTo(Bits / 8, 64));
}

namespace {

/// What every CUDA device gives a block without being asked.
constexpr int64_t SharedLimit = int64_t{48} * 1024;

/// Adds a kernel whose one parameter is the frame, and goes on inside it.
gpu::GPUFuncOp beginKernel(Emitter &E, StringRef Name, int64_t Slots) {
  auto Kernel =
      gpu::GPUFuncOp::create(E, Name, E.getFunctionType(getPointerType(E), {}));
  Kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), E.getUnitAttr());
  Kernel->setAttr(FrameSlotsAttr, E.getI64IntegerAttr(Slots));
  E.setInsertionPointToStart(&Kernel.front());
  E.setInsertionPoint(gpu::ReturnOp::create(E));
  return Kernel;
}

LogicalResult moveSharedArrays(gpu::GPUFuncOp Kernel) {
  int64_t Bytes = 0;
  for (LLVM::AllocaOp Array : collect<LLVM::AllocaOp>(Kernel)) {
    if (Array.getType().getAddressSpace() != SharedSpace)
      continue;
    Emitter E(Kernel);
    auto Global = LLVM::GlobalOp::create(
        E, Array.getElemType(), /*isConstant=*/false, LLVM::Linkage::Internal,
        (Kernel.getName() + "_shared" + Twine(Bytes)).str(), Attribute(),
        /*alignment=*/16, SharedSpace);
    Bytes += getSharedBytes(Array.getElemType());
    E.setInsertionPoint(Array);
    replaceOp(Array, LLVM::AddressOfOp::create(E, Global).getResult());
  }
  if (Bytes > SharedLimit)
    return Kernel.emitError() << "a kernel's scratch arrays take " << Bytes
                              << " bytes, but a GPU block has " << SharedLimit;
  return success();
}

LogicalResult moveKernel(func::FuncOp Function, gpu::GPUModuleOp Device,
                         int64_t Slots) {
  Emitter E(Function);
  E.setInsertionPointToEnd(Device.getBody());
  gpu::GPUFuncOp Kernel = beginKernel(E, Function.getName(), Slots);
  Kernel.setKnownBlockSizeAttr(E.getDenseI32ArrayAttr({BlockThreads, 1, 1}));
  Value Frame = Kernel.getArgument(0);
  Value Block = arith::IndexCastUIOp::create(
      E, E.getI64Type(), gpu::BlockIdOp::create(E, gpu::Dimension::x));
  Value Tile = E.add(loadWord(E, Frame, E.i64(OPKILN_SLOT_FIRST_TILE)), Block);
  E.inlineCopy(Function.front(), {Frame, Tile, Tile});
  Function.erase();

  // The loop over tiles is the last op, and a block takes just one trip.
  auto Tiles = cast<scf::ForOp>(Kernel.front().getTerminator()->getPrevNode());
  E.inlineCopy(*Tiles.getBody(), Tile);
  Tiles.erase();
  return moveSharedArrays(Kernel);
}

/// A call among a thread's accesses would take a dozen more registers.
void copySharedFunction(Emitter &E, LLVM::LLVMFuncOp Shared) {
  auto Copy = cast<LLVM::LLVMFuncOp>(E.clone(*Shared));
  bool IsRecorder = Copy.getName() == RecorderName;
  Copy.setNoInline(IsRecorder);
  Copy.setAlwaysInline(!IsRecorder);
}

void addAdvanceKernel(gpu::GPUModuleOp Device) {
  Emitter E(Device);
  E.setInsertionPointToEnd(Device.getBody());
  Value Frame =
      beginKernel(E, OPKILN_ADVANCE_KERNEL, OPKILN_HEADER_SLOTS).getArgument(0);
  Value State =
      LLVM::IntToPtrOp::create(E, getPointerType(E, GlobalSpace),
                               loadWord(E, Frame, E.i64(OPKILN_SLOT_RNG)));
  constexpr size_t Offset = offsetof(opkiln_rng, offset);
  Value Sites = loadWord(E, Frame, E.i64(OPKILN_SLOT_OFFSET));
  Value Advanced = E.add(loadField(E, State, Offset), Sites);
  LLVM::StoreOp::create(E, Advanced, addressOfField(E, State, Offset),
                        sizeof(uint64_t));
}

struct BuildGPUModule : impl::BuildGPUModuleBase<BuildGPUModule> {
  void runOnOperation() override {
    ModuleOp Host = getOperation();
    Emitter E(Host);
    E.setInsertionPointToEnd(Host.getBody());
    auto Device = gpu::GPUModuleOp::create(E, "kernels");
    E.setInsertionPointToStart(Device.getBody());
    for (LLVM::LLVMFuncOp Shared : Host.getOps<LLVM::LLVMFuncOp>())
      copySharedFunction(E, Shared);

    for (PlanOp Plan : Host.getOps<PlanOp>())
      for (auto Name : Plan.getKernels().getAsRange<FlatSymbolRefAttr>())
        if (auto Kernel = Host.lookupSymbol<func::FuncOp>(Name);
            Kernel && failed(moveKernel(Kernel, Device, Plan.getNumSlots())))
          return signalPassFailure();
    addAdvanceKernel(Device);
  }
};

} // namespace
} // namespace opkiln
