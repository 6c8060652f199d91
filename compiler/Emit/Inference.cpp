#include "compiler/Emit/Inference.h"

#include "compiler/Emit/Passes.h"
#include "dialect/IR/Ops.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;

namespace opkiln {
namespace {

void addParamRules(ImplicitLocOpBuilder &Builder, const Spec &Operator) {
  for (auto [Index, P] : llvm::enumerate(Operator.Params)) {
    if (P.Kind == OPKILN_PARAM_DTYPE)
      UnifyDTypeParamOp::create(Builder, Index, P.Binds);
    if (P.Kind == OPKILN_PARAM_SHAPE)
      UnifyShapeParamOp::create(Builder, Index, P.Binds);
    if (P.keepsAxis())
      UnifyKeepParamOp::create(Builder, Index, P.Binds);
    if (P.givesSize())
      UnifySizeParamOp::create(Builder, Index, P.Binds);
  }
  for (auto [Index, P] : llvm::enumerate(Operator.Params)) {
    if (P.Kind != OPKILN_PARAM_AXIS)
      continue;
    ArrayRef<int32_t> Shape = Operator.Tensors[P.Tensor].Dimensions;
    UnifyAxisOp::create(Builder, Index, P.Tensor, Shape,
                        llvm::find(Shape, P.Binds) - Shape.begin());
  }
}

/// A shape can be split only when at most one of its groups has an unknown
/// rank, so such tensors go first, and those that broadcast last. Otherwise the
/// order is the call's.
SmallVector<unsigned> orderTensors(const Spec &Operator) {
  llvm::BitVector Known(Operator.Dimensions.size());
  for (const Param &P : Operator.Params) {
    if ((P.Kind == OPKILN_PARAM_SHAPE && P.Tensor < 0) || P.keepsAxis())
      Known.set(P.Binds);
    // An axis splits its tensor's shape around itself.
    if (P.Kind == OPKILN_PARAM_AXIS)
      for (int32_t D : Operator.Tensors[P.Tensor].Dimensions)
        Known.set(D);
  }
  auto CanSplit = [&](unsigned Tensor) {
    return !Operator.Tensors[Tensor].Broadcasts &&
           llvm::count_if(Operator.Tensors[Tensor].Dimensions, [&](int32_t D) {
             return Operator.Dimensions[D].IsGroup && !Known[D];
           }) <= 1;
  };

  auto Order = llvm::to_vector(llvm::seq<unsigned>(Operator.Tensors.size()));
  for (auto *Next = Order.begin(); Next != Order.end(); ++Next) {
    if (auto *Ready = std::find_if(Next, Order.end(), CanSplit);
        Ready != Order.end())
      std::rotate(Next, Ready, Ready + 1);
    for (int32_t D : Operator.Tensors[*Next].Dimensions)
      Known.set(D);
  }
  return Order;
}

void addDefaults(ImplicitLocOpBuilder &Builder, const Spec &Operator) {
  for (auto [Index, Variable] : llvm::enumerate(Operator.TypeVariables)) {
    if (Variable.Fallback != OPKILN_DTYPE_UNKNOWN)
      DefaultDTypeOp::create(Builder, Index, Variable.Fallback);
  }
  llvm::BitVector Stretched(Operator.Dimensions.size());
  for (const TensorDecl &Tensor : Operator.Tensors)
    for (int32_t D : Tensor.Dimensions)
      if (Tensor.Broadcasts && !Operator.Dimensions[D].IsSum)
        Stretched.set(D);
  for (unsigned D : Stretched.set_bits())
    DefaultBroadcastOp::create(Builder, D);
  for (const Param &P : Operator.Params)
    if (const auto *Sizes = std::get_if<std::vector<int64_t>>(&P.Default);
        Sizes && !Stretched[P.Binds])
      DefaultGroupOp::create(Builder, P.Binds, ArrayRef(*Sizes));
}

} // namespace

OwningOpRef<ModuleOp> buildInference(const Spec &Operator) {
  ModuleOp Variants = Operator.Module.get();
  ImplicitLocOpBuilder Builder(UnknownLoc::get(Variants.getContext()),
                               Variants.getContext());
  OwningOpRef<ModuleOp> Module = ModuleOp::create(Builder.getLoc());
  Builder.setInsertionPointToStart(Module->getBody());
  auto Inference = InferenceOp::create(Builder, getRulesName(Operator));
  Builder.createBlock(&Inference.getRegion());

  addParamRules(Builder, Operator);
  for (unsigned Index : orderTensors(Operator)) {
    const TensorDecl &Tensor = Operator.Tensors[Index];
    UnifyDTypeOp::create(Builder, Index, Tensor.TypeVariable);
    if (Tensor.Broadcasts)
      UnifyBroadcastOp::create(Builder, Index);
    else
      UnifyShapeOp::create(Builder, Index, ArrayRef(Tensor.Dimensions));
  }
  for (auto [Index, D] : llvm::enumerate(Operator.Dimensions))
    if (D.IsSum)
      UnifySumOp::create(Builder, Index);
  addDefaults(Builder, Operator);
  return Module;
}

llvm::Expected<std::unique_ptr<llvm::Module>>
translateInference(const Spec &Operator, llvm::LLVMContext &Context) {
  OwningOpRef<ModuleOp> Module = buildInference(Operator);
  PassManager Passes(Module->getContext());
  Passes.addPass(createLowerInference());
  std::unique_ptr<llvm::Module> Host;
  if (succeeded(Passes.run(*Module)))
    Host = translateModuleToLLVMIR(*Module, Context, Operator.Name);
  if (!Host)
    return llvm::createStringError("cannot lower the shape rules of '" +
                                   Operator.Name + "'");
  Host->getFunction(getRulesName(Operator))
      ->setLinkage(llvm::GlobalValue::InternalLinkage);
  return Host;
}

} // namespace opkiln
