#include "compiler/GPU/Passes.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_PASSFRAMESBYVALUE
#include "compiler/GPU/Passes.h.inc"

namespace {

struct PassFramesByValue : impl::PassFramesByValueBase<PassFramesByValue> {
  void runOnOperation() override {
    Builder Make(&getContext());
    for (LLVM::LLVMFuncOp Kernel : getOperation().getOps<LLVM::LLVMFuncOp>()) {
      auto Slots =
          dyn_cast_or_null<IntegerAttr>(Kernel->removeAttr(FrameSlotsAttr));
      if (!Slots)
        continue;
      Type Frame = LLVM::LLVMArrayType::get(Make.getI64Type(), Slots.getInt());
      Kernel.setArgAttr(0, LLVM::LLVMDialect::getByValAttrName(),
                        TypeAttr::get(Frame));
      Kernel.setArgAttr(0, LLVM::LLVMDialect::getAlignAttrName(),
                        Make.getI64IntegerAttr(8));
      // Otherwise each thread would copy the frame, since its address is taken.
      Kernel.setArgAttr(0, NVVM::NVVMDialect::getGridConstantAttrName(),
                        Make.getUnitAttr());
    }
  }
};

} // namespace
} // namespace opkiln
