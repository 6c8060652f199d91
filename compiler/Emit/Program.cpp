#include "compiler/Emit/Program.h"

#include "compiler/Emit/CodeCache.h"
#include "compiler/Emit/Names.h"
#include "dialect/Transforms/Frame.h"
#include "dialect/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace opkiln {
namespace {

/// Spare slots come in steps that hide an unused tensor and a few parameters.
constexpr int64_t SpareStep = 64;

/// Adds a function that moves the frame's arguments, and then prepares it.
std::string addPacking(llvm::Module &Host, ArrayRef<int64_t> Sources,
                       StringRef Prepare) {
  llvm::IRBuilder<> Make(Host.getContext());
  auto *Signature =
      llvm::FunctionType::get(Make.getVoidTy(), Make.getPtrTy(), false);
  auto *Packing = llvm::Function::Create(
      Signature, llvm::GlobalValue::InternalLinkage, Prepare + "_packed", Host);
  Make.SetInsertPoint(llvm::BasicBlock::Create(Host.getContext(), "", Packing));
  llvm::Value *Frame = Packing->getArg(0);
  auto Address = [&](int64_t Slot) {
    return Make.CreateConstGEP1_64(Make.getInt64Ty(), Frame, Slot);
  };
  // Slots only move down, so none is overwritten before it is read.
  int64_t Slot = OPKILN_HEADER_SLOTS;
  for (int64_t Source : Sources) {
    if (Source != Slot)
      Make.CreateStore(Make.CreateLoad(Make.getInt64Ty(), Address(Source)),
                       Address(Slot));
    ++Slot;
  }
  Make.CreateCall(Host.getOrInsertFunction(Prepare, Signature), Frame);
  Make.CreateRetVoid();
  return Packing->getName().str();
}

} // namespace

Program::Variant Program::dropUnusedArguments(Operation *Op) {
  auto Operator = cast<OperatorOp>(Op);
  Block &Body = *Operator.getBody();
  Variant Made;
  Made.EndSlot =
      static_cast<int32_t>(getArgumentSlot(Body, Body.getNumArguments()));
  int64_t Spare = 0;
  SmallVector<int32_t> Overwritten;
  int32_t Kept = 0;
  for (BlockArgument Argument : Body.getArguments()) {
    auto Slots = llvm::seq(getArgumentSlot(Body, Argument.getArgNumber()),
                           getArgumentSlot(Body, Argument.getArgNumber() + 1));
    if (Argument.use_empty()) {
      bool IsTensor = isa<TensorType>(Argument.getType());
      Spare += std::ssize(Slots) + (IsTensor ? PoolSlotsPerTensor : 0);
      continue;
    }
    llvm::append_range(Made.Sources, Slots);
    if (llvm::is_contained(Operator.getOverwritten(), Argument.getArgNumber()))
      Overwritten.push_back(Kept);
    ++Kept;
  }
  Operator.setOverwritten(Overwritten);
  Body.eraseArguments(
      [](BlockArgument Argument) { return Argument.use_empty(); });
  Operator->setAttr(SpareSlotsAttr,
                    Builder(Operator).getI64IntegerAttr(
                        static_cast<int64_t>(llvm::alignTo(Spare, SpareStep))));
  return Made;
}

Program::Program(const Spec &Operator)
    : Module(Operator.Module.get().clone()),
      Stem(toIdentifier(llvm::sys::path::stem(Operator.Files.front()))) {
  std::vector<std::string> Digests;
  for (OperatorOp Op : collect<OperatorOp>(*Module)) {
    Variant &Made = Variants.emplace_back(dropUnusedArguments(Op));
    Op.setSymName("variant");
    std::string Text;
    llvm::raw_string_ostream Out(Text);
    Op->print(Out, OpPrintingFlags().printGenericOpForm().useLocalScope());
    std::string Own = digest(Text);
    Made.Distinct = llvm::find(Digests, Own) - Digests.begin();
    if (Made.Distinct < Digests.size()) {
      Op.erase();
      continue;
    }
    Op.setSymName("variant" + std::to_string(Digests.size()));
    Digests.push_back(Own);
  }
  Digest = digest(getCompilerDigest() + llvm::join(Digests, ""));
}

std::string Program::getName(const Target &Machine) const {
  // A GPU's target has host code too.
  return "opkiln_" + Stem + "_" + toIdentifier(Machine.Name) + "_" +
         digest(Digest + getPlatformName(Machine.Host).str());
}

TargetCode Program::adapt(TargetCode Code, llvm::Module &Host) const {
  std::vector<LaunchPlan> Compiled = std::exchange(Code.Plans, {});
  for (const Variant &Own : Variants) {
    LaunchPlan &Plan = Code.Plans.emplace_back(Compiled[Own.Distinct]);
    Plan.PoolSlot = std::max(Plan.PoolSlot, Own.EndSlot);
    if (OPKILN_HEADER_SLOTS + std::ssize(Own.Sources) < Own.EndSlot)
      Plan.Prepare = addPacking(Host, Own.Sources, Plan.Prepare);
  }
  return Code;
}

} // namespace opkiln
