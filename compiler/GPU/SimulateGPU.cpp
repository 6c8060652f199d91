#include "compiler/GPU/Passes.h"
#include "dialect/Transforms/Frame.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_SIMULATEGPU
#include "compiler/GPU/Passes.h.inc"

namespace {

/// The fields of an opkiln_sim_kernel.
struct SimulatedKernel {
  std::string Name;
  LLVM::LLVMFuncOp Function;
  int64_t FrameBytes = 0;
  int64_t SharedBytes = 0;
  bool Synchronizes = false;
};

/// Copies one kernel to the host, with its GPU ops served by `self`.
class KernelSimulator {
public:
  explicit KernelSimulator(gpu::GPUFuncOp Kernel) : E(Kernel->getParentOp()) {
    Made.Name = Kernel.getName();
    Made.FrameBytes =
        8 * Kernel->getAttrOfType<IntegerAttr>(FrameSlotsAttr).getInt();

    SmallVector<Type> Inputs(2, getPointerType(E));
    Made.Function = LLVM::LLVMFuncOp::create(
        E, Made.Name, LLVM::LLVMFunctionType::get(getVoidType(), Inputs),
        LLVM::Linkage::Internal);
    ValueRange Arguments = E.enterNewBlock(Made.Function.getBody(), Inputs);
    Self = Arguments[1];
    E.inlineCopy(Kernel.front(), Arguments[0]);
    LLVM::ReturnOp::create(E, ValueRange());

    for (Operation *Op : collect<Operation *>(Made.Function)) {
      E.setInsertionPoint(Op);
      llvm::TypeSwitch<Operation *>(Op)
          .Case<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BarrierOp,
                gpu::ShuffleOp>(
              [&](auto Typed) { replaceOp(Op, simulate(Typed)); })
          .Case([&](LLVM::AddressOfOp Address) {
            replaceOp(Op,
                      placeShared(
                          SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
                              Kernel, Address.getGlobalNameAttr())));
          });
    }
  }

  const SimulatedKernel &getResult() const { return Made; }

private:
  Type getVoidType() { return LLVM::LLVMVoidType::get(E.getContext()); }

  Value field(size_t Offset) { return loadField(E, Self, Offset); }

  Values indexField(size_t Offset) {
    return {arith::IndexCastUIOp::create(E, E.getIndexType(), field(Offset))};
  }

  Values callField(size_t Offset, Type Result, ValueRange Arguments) {
    Made.Synchronizes = true;
    Values Operands = {
        LLVM::IntToPtrOp::create(E, getPointerType(E), field(Offset)), Self};
    llvm::append_range(Operands, Arguments);
    auto Inputs = llvm::to_vector(ValueRange(Operands).drop_front().getTypes());
    return LLVM::CallOp::create(E, LLVM::LLVMFunctionType::get(Result, Inputs),
                                Operands)
        ->getResults();
  }

  Values simulate(gpu::ThreadIdOp) {
    return indexField(offsetof(opkiln_sim_thread, thread));
  }

  Values simulate(gpu::BlockIdOp) {
    return indexField(offsetof(opkiln_sim_thread, block));
  }

  Values simulate(gpu::BarrierOp) {
    return callField(offsetof(opkiln_sim_thread, barrier), getVoidType(), {});
  }

  Values simulate(gpu::ShuffleOp Shuffle) {
    Values Results =
        callField(offsetof(opkiln_sim_thread, shuffle), E.getI32Type(),
                  {Shuffle.getValue(), Shuffle.getOffset()});
    Results.push_back(E.boolean(true));
    return Results;
  }

  Value placeShared(LLVM::GlobalOp Array) {
    Value Address =
        E.add(field(offsetof(opkiln_sim_thread, shared)), Made.SharedBytes);
    Made.SharedBytes += getSharedBytes(Array.getType());
    return LLVM::IntToPtrOp::create(E, getPointerType(E, SharedSpace), Address);
  }

  Emitter E;
  Value Self;
  SimulatedKernel Made;
};

/// Adds a constant array of 64-bit words, each an integer or an address.
LLVM::GlobalOp addWords(Emitter &E, StringRef Name, LLVM::Linkage Linkage,
                        size_t Count, function_ref<Values()> EmitWords) {
  Type Array = LLVM::LLVMArrayType::get(getPointerType(E), Count);
  auto Global = LLVM::GlobalOp::create(E, Array, /*isConstant=*/true, Linkage,
                                       Name, Attribute());
  OpBuilder::InsertionGuard Guard(E);
  E.enterNewBlock(Global.getInitializerRegion(), {});
  Value Words = LLVM::PoisonOp::create(E, Array);
  for (auto [Place, Word] : llvm::enumerate(EmitWords()))
    Words = LLVM::InsertValueOp::create(E, Words, Word,
                                        static_cast<int64_t>(Place));
  LLVM::ReturnOp::create(E, Words);
  return Global;
}

void addImage(Emitter &E, StringRef Image, ArrayRef<SimulatedKernel> Kernels) {
  auto Number = [&](int64_t Given) -> Value {
    return LLVM::IntToPtrOp::create(
        E, getPointerType(E),
        LLVM::ConstantOp::create(E, E.getI64Type(), Given).getResult());
  };
  SmallVector<LLVM::GlobalOp> Names;
  for (const SimulatedKernel &Kernel : Kernels) {
    std::string Text = Kernel.Name + '\0';
    Names.push_back(LLVM::GlobalOp::create(
        E, LLVM::LLVMArrayType::get(E.getI8Type(), Text.size()),
        /*isConstant=*/true, LLVM::Linkage::Private, Kernel.Name + "_name",
        E.getStringAttr(Text)));
  }
  size_t Words = Kernels.size() * sizeof(opkiln_sim_kernel) / sizeof(uint64_t);
  LLVM::GlobalOp Table =
      addWords(E, "sim_kernels", LLVM::Linkage::Private, Words, [&] {
        Values Fields;
        for (auto [Kernel, Name] : llvm::zip_equal(Kernels, Names))
          Fields.append({LLVM::AddressOfOp::create(E, Name),
                         LLVM::AddressOfOp::create(E, Kernel.Function),
                         Number(Kernel.FrameBytes), Number(Kernel.SharedBytes),
                         Number(Kernel.Synchronizes)});
        return Fields;
      });
  addWords(E, Image, LLVM::Linkage::External, 2, [&]() -> Values {
    return {Number(std::ssize(Kernels)), LLVM::AddressOfOp::create(E, Table)};
  });
}

struct SimulateGPU : impl::SimulateGPUBase<SimulateGPU> {
  using Base::Base;

  // The kernels' calls of shared functions now reach the host's own copies.
  void runOnOperation() override {
    for (gpu::GPUModuleOp Device : collect<gpu::GPUModuleOp>(getOperation())) {
      SmallVector<SimulatedKernel> Kernels;
      for (gpu::GPUFuncOp Kernel : Device.getOps<gpu::GPUFuncOp>())
        Kernels.push_back(KernelSimulator(Kernel).getResult());
      Emitter E(Device);
      addImage(E, Image, Kernels);
      Device.erase();
    }
  }
};

} // namespace
} // namespace opkiln
