#include "compiler/Emit/Passes.h"

#include "dialect/IR/Ops.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_LOWERINFERENCE
#include "compiler/Emit/Passes.h.inc"

namespace {

/// Fills one function with calls.
class RuleLowering {
public:
  RuleLowering(SymbolTable &Symbols, LLVM::LLVMFuncOp Function)
      : Symbols(Symbols), Function(Function),
        Builder(Function.getLoc(), Function.getContext()) {
    Builder.setInsertionPointToStart(Function.addEntryBlock(Builder));
    Builder.setInsertionPoint(LLVM::ReturnOp::create(Builder, ValueRange()));
  }

  void lower(Operation &Rule) {
    Arguments = {Function.getArgument(0)};
    TypeSwitch<Operation *>(&Rule)
        .Case([&](UnifyDTypeOp Op) { add(Op.getTensor(), Op.getVariable()); })
        .Case(
            [&](UnifyDTypeParamOp Op) { add(Op.getParam(), Op.getVariable()); })
        .Case([&](UnifyShapeOp Op) { add(Op.getTensor(), Op.getDimensions()); })
        .Case([&](UnifyShapeParamOp Op) { add(Op.getParam(), Op.getGroup()); })
        .Case(
            [&](UnifySizeParamOp Op) { add(Op.getParam(), Op.getDimension()); })
        .Case([&](UnifySumOp Op) { add(Op.getDimension()); })
        .Case([&](UnifyBroadcastOp Op) { add(Op.getTensor()); })
        .Case([&](UnifyKeepParamOp Op) { add(Op.getParam(), Op.getGroup()); })
        .Case([&](DefaultBroadcastOp Op) { add(Op.getDimension()); })
        .Case([&](UnifyAxisOp Op) {
          add(Op.getParam(), Op.getTensor(), Op.getDimensions(), Op.getAt());
        })
        .Case([&](DefaultDTypeOp Op) { add(Op.getVariable(), Op.getDtype()); })
        .Case([&](DefaultGroupOp Op) { add(Op.getGroup(), Op.getSizes()); });
    call(("opkiln_" + Rule.getName().stripDialect()).str());
  }

private:
  template <typename... Operands> void add(Operands... Each) {
    (addOperand(Each), ...);
  }

  void addOperand(uint32_t Number) {
    Arguments.push_back(
        LLVM::ConstantOp::create(Builder, Builder.getI32IntegerAttr(Number)));
  }

  /// A list is passed as its address and its length.
  template <typename Integer> void addOperand(ArrayRef<Integer> List) {
    Arguments.push_back(getAddress(List));
    addOperand(List.size());
  }

  template <typename Integer> Value getAddress(ArrayRef<Integer> List) {
    if (List.empty())
      return LLVM::ZeroOp::create(Builder,
                                  Builder.getType<LLVM::LLVMPointerType>());
    Type Element = Builder.getIntegerType(8 * sizeof(Integer));
    auto Contents = DenseElementsAttr::get(
        RankedTensorType::get(llvm::size(List), Element), List);
    OpBuilder Detached(Builder.getContext());
    auto Global = LLVM::GlobalOp::create(
        Detached, Builder.getLoc(),
        LLVM::LLVMArrayType::get(Element, List.size()), /*isConstant=*/true,
        LLVM::Linkage::Private, "list", Contents);
    Symbols.insert(Global, Function->getIterator());
    return LLVM::AddressOfOp::create(Builder, Global);
  }

  void call(StringRef Name) {
    auto Primitive = Symbols.lookup<LLVM::LLVMFuncOp>(Name);
    if (!Primitive) {
      OpBuilder Detached(Builder.getContext());
      Primitive = LLVM::LLVMFuncOp::create(
          Detached, Builder.getLoc(), Name,
          LLVM::LLVMFunctionType::get(
              Builder.getType<LLVM::LLVMVoidType>(),
              llvm::to_vector(ValueRange(Arguments).getTypes())));
      Symbols.insert(Primitive, Function->getIterator());
    }
    LLVM::CallOp::create(Builder, Primitive, Arguments);
  }

  SymbolTable &Symbols;
  LLVM::LLVMFuncOp Function;
  ImplicitLocOpBuilder Builder;
  SmallVector<Value> Arguments;
};

struct LowerInference : impl::LowerInferenceBase<LowerInference> {
  void runOnOperation() override {
    SymbolTable Symbols(getOperation());
    OpBuilder Detached(&getContext());
    auto Signature =
        LLVM::LLVMFunctionType::get(Detached.getType<LLVM::LLVMVoidType>(),
                                    Detached.getType<LLVM::LLVMPointerType>());
    for (InferenceOp Inference :
         llvm::to_vector(getOperation().getOps<InferenceOp>())) {
      auto Function = LLVM::LLVMFuncOp::create(
          Detached, Inference.getLoc(), Inference.getSymName(), Signature);
      Symbols.remove(Inference);
      Symbols.insert(Function, Inference->getIterator());
      RuleLowering Lowering(Symbols, Function);
      for (Operation &Rule : *Inference.getBody())
        Lowering.lower(Rule);
      Inference.erase();
    }
  }
};

} // namespace
} // namespace opkiln
