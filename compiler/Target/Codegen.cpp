#include "compiler/Target/Codegen.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace llvm;

namespace opkiln {
namespace {

constexpr StringLiteral X86Triple = "x86_64-unknown-linux-gnu";

/// Kernels arrive inlined and vectorised, so this part of -O3 gives its speed.
std::string getPipeline(bool IsGPU) {
  // Takes addresses, and the branches on dtypes and enums, out of loops. On a
  // GPU that would hold registers, and ptxas does what pays.
  StringRef LoopPasses =
      "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm,loop-instsimplify,"
      "loop-simplifycfg,simple-loop-unswitch<nontrivial>),simplifycfg,"
      "instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion),gvn,"
      "loop-mssa(licm),";
  // With function-attrs, calls of shared functions leave the frame unchanged.
  return ("globaldce,always-inline,function(lower-expect,simplifycfg,early-cse)"
          ",cgscc(function-attrs),function(instcombine<no-verify-fixpoint>,"
          "simplifycfg,sroa,early-cse<memssa>,correlated-propagation," +
          (IsGPU ? "" : LoopPasses) +
          "vector-combine,instcombine<no-verify-fixpoint>,adce,simplifycfg),"
          "globaldce")
      .str();
}

/// Strength reduction would repeat a division in each trip of the loops whose
/// addresses depend on it. It does not look through a `freeze`.
void pinDivision(Instruction &Division) {
  auto *Pinned =
      new FreezeInst(&Division, "", std::next(Division.getIterator()));
  Division.replaceUsesWithIf(Pinned,
                             [&](Use &Own) { return Own.getUser() != Pinned; });
}

/// Keeps the code generator from undoing two choices of the optimised IR.
void protectFromBackEnd(Function &Defined) {
  for (Instruction &Op : instructions(Defined)) {
    if (Op.isIntDivRem() && !isa<Constant>(Op.getOperand(1)))
      pinDivision(Op);
    // Else x86 takes a branch for it, which a search mispredicts half the time.
    if (isa<SelectInst>(Op))
      Op.setMetadata(LLVMContext::MD_unpredictable,
                     MDNode::get(Op.getContext(), {}));
  }
}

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
  Triple System(TripleName);
  std::string Unused;
  TargetOptions Options;
  // A fused multiply-add that the spec did not write would change bits.
  Options.AllowFPOpFusion = FPOpFusion::Strict;
  Options.FunctionSections = Options.DataSections = !System.isNVPTX();
  Machine.reset(TargetRegistry::lookupTarget(System, Unused)
                    ->createTargetMachine(System, Processor, Features, Options,
                                          Reloc::PIC_));
}

Codegen Codegen::forHost(Platform Host, opkiln_architecture Architecture) {
  if (Host == Platform::AArch64)
    return {"aarch64-unknown-linux-gnu", "generic", "+neon"};
  switch (Architecture) {
  case OPKILN_X86_64_V4:
    return {X86Triple, "x86-64-v4", "-prefer-256-bit"};
  case OPKILN_X86_64_V3:
    // Otherwise a masked gather becomes a branch for each lane.
    return {X86Triple, "x86-64-v3", "+fast-gather"};
  default:
    return {X86Triple, "x86-64", ""};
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

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager CallGraph;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(Machine.get());
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(CallGraph);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, CallGraph, Modules);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(
      Passes, getPipeline(Machine->getTargetTriple().isNVPTX())));
  Passes.run(Module, Modules);
  for_each(Module, protectFromBackEnd);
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
