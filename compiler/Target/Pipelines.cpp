#include "compiler/Target/Pipelines.h"

#include "compiler/CPU/Passes.h"
#include "compiler/GPU/Passes.h"
#include "compiler/Target/Compile.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

using namespace mlir;

namespace opkiln {
namespace {

struct TargetOption : PassPipelineOptions<TargetOption> {
  Option<std::string> Name{*this, "target", llvm::cl::desc("The target's name"),
                           llvm::cl::init("x86-64-v3")};

  Target get() const { return llvm::ExitOnError()(parseTarget(Name)); }
};

} // namespace

void registerDialects(DialectRegistry &Registry) {
  Registry.insert<OpkilnDialect, arith::ArithDialect, func::FuncDialect,
                  gpu::GPUDialect, LLVM::LLVMDialect, math::MathDialect,
                  scf::SCFDialect, vector::VectorDialect>();
  // The lowering to NVVM asks each loaded dialect for its patterns.
  arith::registerConvertArithToLLVMInterface(Registry);
  cf::registerConvertControlFlowToLLVMInterface(Registry);
  registerConvertFuncToLLVMInterface(Registry);
  ub::registerConvertUBToLLVMInterface(Registry);
  vector::registerConvertVectorToLLVMInterface(Registry);
  registerBuiltinDialectTranslation(Registry);
  registerGPUDialectTranslation(Registry);
  registerLLVMDialectTranslation(Registry);
  registerNVVMDialectTranslation(Registry);
}

void buildKernelPipeline(OpPassManager &Passes, const Target &Machine) {
  if (Machine.isGPU())
    buildGPUPipeline(Passes);
  else
    buildCPUPipeline(Passes, Machine);
}

void buildLLVMPipeline(OpPassManager &Passes, const Target &Machine,
                       StringRef SimImage) {
  if (Machine.isSimulated())
    Passes.addPass(createSimulateGPU({.Image = SimImage.str()}));
  Passes.addPass(createLegalizeArithmetic({.Baseline = !Machine.hostHasFma()}));
  // Before there are blocks for it to merge, which could make the array of a
  // lifetime marker a block's argument.
  Passes.addPass(createConvertVectorToLLVMPass());
  Passes.addPass(createSCFToControlFlowPass());
  Passes.addPass(createReturnAtTraps());
  if (Machine.isGPU() && !Machine.isSimulated()) {
    OpPassManager &Device = Passes.nest<gpu::GPUModuleOp>();
    Device.addPass(createLegalizeArithmetic());
    ConvertGpuOpsToNVVMOpsOptions Options;
    Options.allowedDialects = {"arith", "cf", "ub"};
    Device.addPass(createConvertGpuOpsToNVVMOps(Options));
    Device.addPass(createPassFramesByValue());
  }
  Passes.addPass(createArithToLLVMConversionPass());
  Passes.addPass(createUBToLLVMConversionPass());
  Passes.addPass(createConvertFuncToLLVMPass());
  Passes.addPass(createConvertControlFlowToLLVMPass());
  Passes.addPass(createReconcileUnrealizedCastsPass());
}

void registerPassesAndPipelines() {
  registerSharedPasses();
  registerCPUPasses();
  registerOpkilnGPUPasses();
  PassPipelineRegistration<TargetOption>(
      "lower-to-kernels", "Take operators to plans and kernels",
      [](OpPassManager &Passes, const TargetOption &Option) {
        buildKernelPipeline(Passes, Option.get());
      });
  PassPipelineRegistration<TargetOption>(
      "lower-to-llvm", "Take plans and kernels to LLVM's dialect",
      [](OpPassManager &Passes, const TargetOption &Option) {
        buildLLVMPipeline(Passes, Option.get(), "sim_image");
      });
}

} // namespace opkiln
