#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/SharedFunctions.h"
#include "dialect/Transforms/SoftFloat.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_LEGALIZEARITHMETIC
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// Each method returns what replaces its op, or null to keep it.
class Legalizer {
public:
  Legalizer(Operation *Op, bool Baseline) : E(Op), Op(Op), Baseline(Baseline) {}

  Value run() {
    return llvm::TypeSwitch<Operation *, Value>(Op)
        .Case([&](arith::TruncFOp Trunc) { return narrow(Trunc); })
        .Case([&](arith::ExtFOp Ext) { return widen(Ext); })
        .Case([&](math::FmaOp Fma) {
          return Baseline ? softFma(Fma) : call("llvm.fma");
        })
        .Case([&](math::FloorOp Floor) {
          return Baseline ? soft::floor(E, Floor.getOperand())
                          : call("llvm.floor");
        })
        .Case([&](math::SqrtOp) { return call("llvm.sqrt"); })
        .Case([&](math::AbsFOp) { return call("llvm.fabs"); })
        .Case([&](math::CountLeadingZerosOp) {
          return call("llvm.ctlz", E.boolean(false));
        })
        .Case([&](math::CountTrailingZerosOp) {
          return call("llvm.cttz", E.boolean(false));
        })
        .Default(Value());
  }

private:
  /// By name, because the lowering to NVVM turns LLVM's ops into libdevice
  /// calls.
  Value call(StringRef Intrinsic, ValueRange Flags = {}) {
    Values Operands = Op->getOperands();
    llvm::append_range(Operands, Flags);
    return LLVM::CallIntrinsicOp::create(E, Op->getResult(0).getType(),
                                         E.getStringAttr(Intrinsic), Operands)
        .getResult(0);
  }

  Value shared(StringRef Name, Value (*Convert)(Emitter &, Value), Value From) {
    return callShared(E, Name, {}, From, [&](ValueRange Own) {
      return Values{Convert(E, Own[0])};
    })[0];
  }

  Value narrow(arith::TruncFOp Trunc) {
    // It is the default, but would be lowered to a constrained intrinsic.
    Trunc.removeRoundingmodeAttr();
    Type Half = getElementTypeOrSelf(Trunc.getType());
    if (Half.isF32())
      return nullptr;
    Value Single = Trunc.getIn();
    if (getElementTypeOrSelf(Single).isF64())
      Single = soft::narrowToOdd(E, Single);
    if (Half.isBF16())
      return E.bitcast(soft::packBFloat16(E, Single), Half);
    if (Baseline)
      return E.bitcast(shared("pack_float16", soft::packFloat16, Single), Half);
    return arith::TruncFOp::create(E, Trunc.getType(), Single);
  }

  Value widen(arith::ExtFOp Ext) {
    Type Half = getElementTypeOrSelf(Ext.getIn());
    if (Half.isF32() || (Half.isF16() && !Baseline))
      return nullptr;
    Value Bits = E.bitcast(Ext.getIn(), E.getI16Type());
    Value Single = Half.isF16()
                       ? shared("unpack_float16", soft::unpackFloat16, Bits)
                       : soft::unpackBFloat16(E, Bits);
    if (Single.getType() == Ext.getType())
      return Single;
    return arith::ExtFOp::create(E, Ext.getType(), Single);
  }

  Value callRuntimeFma(ValueRange Operands) {
    constexpr StringLiteral Name = "opkiln_fma";
    auto Module = Op->getParentOfType<ModuleOp>();
    auto Function = Module.lookupSymbol<LLVM::LLVMFuncOp>(Name);
    if (!Function) {
      OpBuilder::InsertionGuard Guard(E);
      E.setInsertionPointToStart(Module.getBody());
      Type F64 = E.getF64Type();
      Function = LLVM::LLVMFuncOp::create(
          E, Name, LLVM::LLVMFunctionType::get(F64, {F64, F64, F64}));
    }
    return LLVM::CallOp::create(E, Function, Operands).getResult();
  }

  /// A call, since a sampler holds hundreds and each takes 50 instructions.
  Value softFma(math::FmaOp Fma) {
    if (Fma.getType().isF64())
      return callRuntimeFma(Fma->getOperands());
    return callShared(E, "fma", {}, Fma->getOperands(), [&](ValueRange Own) {
      return Values{emulateFma(Own)};
    })[0];
  }

  Value emulateFma(ValueRange Operands) {
    if (getElementTypeOrSelf(Operands[0]).isF32())
      return soft::fma(E, Operands[0], Operands[1], Operands[2]);
    auto Vector = cast<VectorType>(Operands[0].getType());
    Values Results;
    for (int64_t Lane = 0; Lane < Vector.getNumElements(); ++Lane)
      Results.push_back(
          callRuntimeFma(llvm::map_to_vector(Operands, [&](Value V) -> Value {
            return vector::ExtractOp::create(E, V, Lane);
          })));
    return vector::FromElementsOp::create(E, Vector, Results);
  }

  Emitter E;
  Operation *Op;
  bool Baseline;
};

struct LegalizeArithmetic : impl::LegalizeArithmeticBase<LegalizeArithmetic> {
  using Base::Base;

  void runOnOperation() override {
    Operation *Root = getOperation();
    for (Operation *Op : collect<Operation *>(Root)) {
      if (Op->getParentWithTrait<OpTrait::SymbolTable>() != Root)
        continue;
      if (Value Replacement = Legalizer(Op, Baseline).run())
        replaceOp(Op, Replacement);
    }
  }
};

} // namespace
} // namespace opkiln
