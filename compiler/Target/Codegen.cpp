#include "compiler/Target/Codegen.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace llvm;

namespace opkiln {
namespace {

constexpr StringLiteral HostTriple = "x86_64-unknown-linux-gnu";

void registerTargets() {
  static std::once_flag Once;
  std::call_once(Once, [] {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
  });
}

} // namespace

Codegen::Codegen(StringRef TripleName, StringRef Processor,
                 StringRef Features) {
  registerTargets();
  Triple Platform(TripleName);
  std::string Unused;
  TargetOptions Options;
  // A fused multiply-add that the spec did not write would change bits.
  Options.AllowFPOpFusion = FPOpFusion::Strict;
  Options.FunctionSections = Options.DataSections = Platform.isX86();
  Machine.reset(TargetRegistry::lookupTarget(Platform, Unused)
                    ->createTargetMachine(Platform, Processor, Features,
                                          Options, Reloc::PIC_));
}

Codegen Codegen::forHost(opkiln_architecture Architecture) {
  switch (Architecture) {
  case OPKILN_X86_64_V4:
    return {HostTriple, "x86-64-v4", "-prefer-256-bit"};
  case OPKILN_X86_64_V3:
    // Otherwise a masked gather becomes a branch for each lane.
    return {HostTriple, "x86-64-v3", "+fast-gather"};
  default:
    return {HostTriple, "x86-64", ""};
  }
}

Codegen Codegen::forCUDA(StringRef Chip) {
  // PTX 7.7 is the first whose kernels can point into their parameters. Later
  // chips need later versions, which LLVM picks.
  bool NeedsVersion = is_contained({"sm_75", "sm_80", "sm_86", "sm_87"}, Chip);
  return {"nvptx64-nvidia-cuda", Chip, NeedsVersion ? "+ptx77" : ""};
}

Error Codegen::optimize(Module &Module) const {
  Module.setTargetTriple(Machine->getTargetTriple());
  Module.setDataLayout(Machine->createDataLayout());
  std::string Flaws;
  raw_string_ostream FlawStream(Flaws);
  if (verifyModule(Module, &FlawStream))
    return createStringError("internal error: invalid LLVM IR: " + Flaws);
  for (Function &Defined : Module)
    Defined.setDoesNotThrow();

  // Kernels arrive vectorised, and their scalar loops are slow paths.
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Tuning.LoopInterleaving = false;
  Tuning.SLPVectorization = Tuning.LoopUnrolling = false;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager CallGraph;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(Machine.get(), Tuning);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(CallGraph);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, CallGraph, Modules);
  Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3)
      .run(Module, Modules);
  return Error::success();
}

std::string Codegen::emit(Module &Module, CodeGenFileType Kind) const {
  SmallString<0> Bytes;
  raw_svector_ostream Out(Bytes);
  legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, Out, nullptr, Kind);
  Passes.run(Module);
  return std::string(Bytes);
}

} // namespace opkiln
