#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Emitter.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_LOWERPACKS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// Packs or unpacks the lanes of one vector, a register at a time.
class Packer {
public:
  Packer(Operation *Op, VectorType Whole, bool AVX512)
      : E(Op), Whole(Whole), AVX512(AVX512),
        Lanes(std::min<int64_t>(Whole.getNumElements(),
                                (AVX512 ? 512 : 256) /
                                    Whole.getElementTypeBitWidth())),
        Register(VectorType::get(Lanes, Whole.getElementType())) {}

  void lower(PackOp Op) {
    forEachRegister(Op, [&](int64_t Lane, Value Mask, Value First) {
      Value Packed = permute(slice(Op.getValue(), Lane), Mask, /*Packs=*/true);
      StoreLanesOp::create(E, Packed, Op.getScratch(), First, Value(),
                           E.getI32IntegerAttr(0), /*dense=*/true,
                           /*aligned=*/false);
    });
    Op.erase();
  }

  void lower(UnpackOp Op) {
    Values Parts;
    forEachRegister(Op, [&](int64_t, Value Mask, Value First) {
      Value Packed = LoadLanesOp::create(E, Register, Op.getScratch(), First,
                                         Value(), E.getI32IntegerAttr(0),
                                         /*dense=*/true, /*aligned=*/false);
      Parts.push_back(permute(Packed, Mask, /*Packs=*/false));
    });
    replaceOp(Op, concatenate(Parts));
  }

private:
  template <typename OpT>
  void forEachRegister(OpT Op,
                       function_ref<void(int64_t, Value, Value)> Access) {
    Value First = Op.getFirst();
    for (int64_t Lane = 0; Lane < Whole.getNumElements(); Lane += Lanes) {
      Value Mask = slice(Op.getMask(), Lane);
      Access(Lane, Mask, First);
      First = E.add(First, E.countLanes(Mask));
    }
  }

  Value slice(Value Vector, int64_t Lane) {
    return vector::ShuffleOp::create(
        E, Vector, Vector, llvm::to_vector(llvm::seq(Lane, Lane + Lanes)));
  }

  Value concatenate(ArrayRef<Value> Parts) {
    if (Parts.size() == 1)
      return Parts[0];
    Value Low = concatenate(Parts.take_front(Parts.size() / 2));
    Value High = concatenate(Parts.drop_front(Parts.size() / 2));
    auto All = llvm::seq(Lanes * static_cast<int64_t>(Parts.size()));
    return vector::ShuffleOp::create(E, Low, High, llvm::to_vector(All));
  }

  Value intrinsic(const Twine &Name, ValueRange Arguments) {
    return LLVM::CallIntrinsicOp::create(E, Arguments[0].getType(),
                                         E.getStringAttr("llvm.x86." + Name),
                                         Arguments)
        .getResult(0);
  }

  Value permute(Value Source, Value Mask, bool Packs) {
    if (AVX512)
      return intrinsic(Packs ? "avx512.mask.compress" : "avx512.mask.expand",
                       {Source, Source, Mask});
    // A hexadecimal digit for each 32-bit word says where it comes from.
    Type Word = E.getI32Type();
    bool IsWide = Lanes == 4;
    Value Marks = intrinsic(
        "bmi.pdep.32", {E.resize(E.maskBits(Mask), 32),
                        E.integer(Word, IsWide ? 0x01010101 : 0x11111111)});
    Value Digits = intrinsic(
        Packs ? "bmi.pext.32" : "bmi.pdep.32",
        {E.integer(Word, 0x76543210), E.mul(Marks, IsWide ? 0xFF : 0xF)});
    Value Picks = E.shr(E.splat(Digits, 8), E.mul(E.ramp(E.zero(Word), 8), 4));
    Value Words = vector::BitCastOp::create(E, Picks.getType(), Source);
    return vector::BitCastOp::create(E, Register,
                                     intrinsic("avx2.permd", {Words, Picks}));
  }

  Emitter E;
  VectorType Whole;
  bool AVX512;
  int64_t Lanes;
  VectorType Register;
};

struct LowerPacks : impl::LowerPacksBase<LowerPacks> {
  using Base::Base;

  void runOnOperation() override {
    for (PackOp Op : collect<PackOp>(getOperation()))
      Packer(Op, Op.getValue().getType(), AVX512).lower(Op);
    for (UnpackOp Op : collect<UnpackOp>(getOperation()))
      Packer(Op, Op.getType(), AVX512).lower(Op);
  }
};

} // namespace
} // namespace opkiln
