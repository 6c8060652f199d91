#include "compiler/Target/Compile.h"

#include "compiler/GPU/Passes.h"
#include "compiler/Target/Codegen.h"
#include "compiler/Target/Pipelines.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;
using llvm::CodeGenFileType;
using llvm::Error;
using llvm::Expected;

namespace opkiln {
namespace {

template <typename Printable> std::string toText(Printable &Subject) {
  std::string Text;
  llvm::raw_string_ostream(Text) << Subject;
  return Text;
}

/// Lowers a copy of the variants, in contexts that no other thread touches.
class Lowering {
public:
  Lowering(const Target &Machine, StringRef Prefix)
      : Machine(Machine), Prefix(Prefix), Image((Prefix + "_image").str()),
        Context(MLIRContext::Threading::DISABLED) {
    DialectRegistry Registry;
    registerDialects(Registry);
    Context.appendDialectRegistry(Registry);
    Context.printOpOnDiagnostic(false);
    Context.getDiagEngine().registerHandler([this](Diagnostic &Found) {
      llvm::raw_string_ostream Out(Diagnostics);
      if (auto Place = Found.getLocation()->findInstanceOf<FileLineColLoc>())
        Out << Place.getFilename().getValue() << ":" << Place.getLine() << ":"
            << Place.getColumn() << ": ";
      Out << "error: " << Found << "\n";
    });
  }

  Error lowerToKernels(ModuleOp Variants) {
    std::string Bytes;
    llvm::raw_string_ostream Out(Bytes);
    if (succeeded(writeBytecodeToFile(Variants, Out)))
      Module = parseSourceString<ModuleOp>(Bytes, &Context);
    if (!Module)
      return takeError();
    if (!Prefix.empty())
      for (auto [Number, Variant] :
           llvm::enumerate(Module->getOps<OperatorOp>()))
        Variant.setSymName((Prefix + "_" + Twine(Number)).str());
    PassManager Passes(&Context);
    buildKernelPipeline(Passes, Machine);
    if (Error Failure = run(Passes))
      return Failure;
    return succeeded(verify(*Module)) ? Error::success() : takeError();
  }

  /// Removes the plans from the module, which leaves only code.
  std::vector<LaunchPlan> takePlans() {
    std::vector<LaunchPlan> Plans;
    for (PlanOp Op : collect<PlanOp>(*Module)) {
      LaunchPlan &Plan =
          Plans.emplace_back(Op.getPrepare().str(), Op.getPoolSlot(),
                             Op.getNumSlots(), Op.getKernelsCanFail());
      for (auto [Kernel, Slot] :
           llvm::zip_equal(Op.getKernels().getAsValueRange<FlatSymbolRefAttr>(),
                           Op.getTilesSlots()))
        Plan.Steps.emplace_back(Kernel.str(), Slot,
                                Machine.isGPU() ? BlockThreads : 0);
      if (std::optional<ArrayRef<int32_t>> Loops = Op.getLoops())
        for (auto [Number, Step] : llvm::enumerate(Plan.Steps)) {
          Step.LoopSteps = (*Loops)[2 * Number];
          Step.LoopSlot = (*Loops)[(2 * Number) + 1];
        }
      Op.erase();
    }
    return Plans;
  }

  /// Makes the optimised host module and, for CUDA, the device's.
  Error lowerToLLVM() {
    PassManager Passes(&Context);
    buildLLVMPipeline(Passes, Machine, Image);
    if (Error Failure = run(Passes))
      return Failure;
    for (gpu::GPUModuleOp Kernels : collect<gpu::GPUModuleOp>(*Module)) {
      if (Error Failure = translate(Kernels, Device))
        return Failure;
      Kernels.erase();
    }
    return translate(*Module, Host);
  }

  TargetCode emit(std::vector<LaunchPlan> Plans) {
    TargetCode Code;
    Code.Plans = std::move(Plans);
    if (Machine.isGPU())
      Code.Image = Image;
    if (Device)
      Code.PTX = listAssembly();
    for (llvm::GlobalValue &Symbol : Host->global_values())
      if (Symbol.hasExternalLinkage() && !Symbol.isDeclaration()) {
        Symbol.setLinkage(llvm::GlobalValue::WeakODRLinkage);
        Symbol.setVisibility(llvm::GlobalValue::HiddenVisibility);
      }
    Code.Objects = {getCodegen(Host).emit(*Host, CodeGenFileType::ObjectFile)};
    return Code;
  }

  std::string listMLIR() { return toText(*Module->getOperation()) + "\n"; }

  std::string listLLVM() { return toText(*getKernels()); }

  std::string listAssembly() {
    return getCodegen(getKernels())
        .emit(*getKernels(), CodeGenFileType::AssemblyFile);
  }

private:
  using LLVMModule = std::unique_ptr<llvm::Module>;

  std::string getChip() const {
    return "sm_" + std::to_string(Machine.ComputeCapability);
  }

  const LLVMModule &getKernels() const { return Device ? Device : Host; }

  Codegen getCodegen(const LLVMModule &For) const {
    return &For == &Device
               ? Codegen::forCUDA(getChip())
               : Codegen::forHost(Machine.Host, Machine.getHostArchitecture());
  }

  Error takeError() {
    return llvm::createStringError(StringRef(Diagnostics).rtrim());
  }

  /// Verifying after each pass would double MLIR's time. The kernels are
  /// verified once, and so is their LLVM IR.
  Error run(PassManager &Passes) {
    Passes.enableVerifier(false);
    return succeeded(Passes.run(*Module)) ? Error::success() : takeError();
  }

  Error translate(Operation *Source, LLVMModule &Result) {
    Result = translateModuleToLLVMIR(Source, LLVMContext, "opkiln");
    return Result ? getCodegen(Result).optimize(*Result) : takeError();
  }

  const Target &Machine;
  StringRef Prefix;
  std::string Image;
  std::string Diagnostics;
  MLIRContext Context;
  OwningOpRef<ModuleOp> Module;
  llvm::LLVMContext LLVMContext;
  LLVMModule Host, Device;
};

} // namespace

Expected<TargetCode> compile(ModuleOp Variants, const Target &Machine,
                             StringRef Prefix) {
  Lowering Work(Machine, Prefix);
  if (Error Failure = Work.lowerToKernels(Variants))
    return Failure;
  std::vector<LaunchPlan> Plans = Work.takePlans();
  if (Error Failure = Work.lowerToLLVM())
    return Failure;
  return Work.emit(std::move(Plans));
}

Expected<std::string> list(ModuleOp Variants, const Target &Machine,
                           Listing Kind) {
  Lowering Work(Machine, "");
  if (Error Failure = Work.lowerToKernels(Variants))
    return Failure;
  if (Kind == Listing::MLIR)
    return Work.listMLIR();
  Work.takePlans();
  if (Error Failure = Work.lowerToLLVM())
    return Failure;
  return Kind == Listing::LLVM ? Work.listLLVM() : Work.listAssembly();
}

Expected<std::string> compileHostModule(llvm::Module &Module, Platform Host) {
  Codegen Generator = Codegen::forHost(Host, OPKILN_BASELINE);
  if (Error Failure = Generator.optimize(Module))
    return Failure;
  return Generator.emit(Module, CodeGenFileType::ObjectFile);
}

} // namespace opkiln
