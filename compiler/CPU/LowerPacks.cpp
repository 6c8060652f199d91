#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Frame.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_LOWERPACKS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// Of AVX2.
constexpr int64_t WordsInRegister = 8;

/// For each mask, a byte for each word of a register that says where it comes
/// from.
std::string tabulatePicks(int64_t Lanes, bool Packs) {
  std::string Table(WordsInRegister << Lanes, 0);
  for (int64_t Mask = 0; Mask < int64_t{1} << Lanes; ++Mask) {
    char *Row = &Table[Mask * WordsInRegister];
    int64_t Packed = 0;
    for (int64_t Word = 0; Word < WordsInRegister; ++Word) {
      if (((Mask >> (Word * Lanes / WordsInRegister)) & 1) == 0)
        continue;
      Row[Packs ? Packed : Word] = static_cast<char>(Packs ? Word : Packed);
      ++Packed;
    }
  }
  return Table;
}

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
    unlessIdle(Op.getMask(), {}, [&] {
      forEachRegister(Op, [&](int64_t Lane, Value Mask, Value First) {
        Value Packed =
            permute(E.slice(Op.getValue(), Lane, Lanes), Mask, /*Packs=*/true);
        E.storeLanes(Packed, Op.getScratch(), First);
      });
      return Values();
    });
    Op.erase();
  }

  void lower(UnpackOp Op) {
    replaceOp(Op, unlessIdle(Op.getMask(), Whole, [&]() -> Values {
                Values Parts;
                forEachRegister(Op, [&](int64_t, Value Mask, Value First) {
                  Value Packed = E.loadLanes(Op.getScratch(), First, Lanes);
                  Parts.push_back(permute(Packed, Mask, /*Packs=*/false));
                });
                return {concatenate(Parts)};
              }));
  }

private:
  /// AVX2 takes longer to permute than to find that no lane needs it.
  Values unlessIdle(Value Mask, TypeRange Results, Emitter::Body Work) {
    if (AVX512)
      return Work();
    return E.ifElse(E.any(Mask), Work, [&] { return E.zeros(Results); });
  }

  template <typename OpT>
  void forEachRegister(OpT Op,
                       function_ref<void(int64_t, Value, Value)> Access) {
    Value First = Op.getFirst();
    for (int64_t Lane = 0; Lane < Whole.getNumElements(); Lane += Lanes) {
      Value Mask = E.slice(Op.getMask(), Lane, Lanes);
      Access(Lane, Mask, First);
      First = E.add(First, E.countLanes(Mask));
    }
  }

  Value concatenate(ArrayRef<Value> Parts) {
    if (Parts.size() == 1)
      return Parts[0];
    Value Low = concatenate(Parts.take_front(Parts.size() / 2));
    return E.join(Low, concatenate(Parts.drop_front(Parts.size() / 2)));
  }

  Value intrinsic(const Twine &Name, ValueRange Arguments) {
    return LLVM::CallIntrinsicOp::create(E, Arguments[0].getType(),
                                         E.getStringAttr("llvm.x86." + Name),
                                         Arguments)
        .getResult(0);
  }

  /// Some processors take a hundred cycles for the `pext` that would save this
  /// table.
  Value lookUpPicks(Value Mask, bool Packs) {
    std::string Name = (Packs ? "pack_" : "unpack_") + std::to_string(Lanes);
    Operation *Module = E.getModule();
    if (!SymbolTable::lookupSymbolIn(Module, Name)) {
      std::string Bytes = tabulatePicks(Lanes, Packs);
      OpBuilder Top = OpBuilder::atBlockBegin(&Module->getRegion(0).front());
      LLVM::GlobalOp::create(
          Top, E.getLoc(),
          LLVM::LLVMArrayType::get(E.getI8Type(), Bytes.size()),
          /*isConstant=*/true, LLVM::Linkage::Private, Name,
          E.getStringAttr(Bytes), /*alignment=*/WordsInRegister);
    }
    auto Row = VectorType::get(WordsInRegister, E.getI8Type());
    Value Table = LLVM::AddressOfOp::create(E, getPointerType(E), Name);
    Value Address = LLVM::GEPOp::create(E, Table.getType(), Row, Table,
                                        E.resize(E.maskBits(Mask), 64));
    return LLVM::LoadOp::create(E, Row, Address);
  }

  Value permute(Value Source, Value Mask, bool Packs) {
    if (AVX512)
      return intrinsic(Packs ? "avx512.mask.compress" : "avx512.mask.expand",
                       {Source, Source, Mask});
    Value Picks = E.resize(lookUpPicks(Mask, Packs), 32);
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
