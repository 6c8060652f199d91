#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/View.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_LOWERACCESSES
#include "dialect/Transforms/Passes.h.inc"

namespace {

constexpr unsigned CacheLine = 64;

/// Lowers one op, and returns the values that replace its results.
class AccessLowering {
public:
  AccessLowering(Operation *Op, const DenseMap<Value, Value> &Arrays, bool GPU)
      : E(Op), Arrays(Arrays), GPU(GPU) {}

  Values lower(DTypeOp Op) { return {view(Op.getTensor()).dtype()}; }

  Values lower(IsDenseOp Op) {
    return {view(Op.getTensor()).isDense(Op.getAlong(), Op.getMultiple())};
  }

  Values lower(PositionOp Op) {
    Value Stride = E.slot(OPKILN_SLOT_SHARD_STRIDE);
    auto InOneRun = [&]() -> Values { return {Op.getFlat()}; };
    auto Scattered = [&]() -> Values {
      return {emitDimensionOffset(E, Op.getFlat(), Stride,
                                  E.slot(OPKILN_SLOT_SHARD_NEST))};
    };
    Value Offset = E.ifElse(likely(E, E.eq(Stride, 1)), InOneRun, Scattered)[0];
    return {E.add(E.slot(OPKILN_SLOT_SHARD_ORIGIN), Offset)};
  }

  Values lower(RngStateOp) {
    auto ByValue = [&]() -> Values {
      return {E.slot(OPKILN_SLOT_SEED), E.slot(OPKILN_SLOT_OFFSET)};
    };
    if (!GPU)
      return ByValue();
    Value Address = E.slot(OPKILN_SLOT_RNG);
    return E.ifElse(E.eq(Address, 0), ByValue, [&]() -> Values {
      Value State =
          LLVM::IntToPtrOp::create(E, getPointerType(E, GlobalSpace), Address);
      return {loadWord(E, State, E.i64(0)), loadWord(E, State, E.i64(1))};
    });
  }

  Values lower(LoadOp Op) {
    return guarded(Op.getGuard(), Op.getType(), [&]() -> Values {
      return {loadOne(Op.getTensor(), Op.getIndices())};
    });
  }

  Values lower(StoreOp Op) {
    return guarded(Op.getGuard(), {}, [&] {
      return storeOne(Op.getTensor(), Op.getIndices(), Op.getValue());
    });
  }

  Values lower(LoadLanesOp Op) {
    VectorType Lanes = Op.getType();
    auto AtOnce = [&](const Storage &Stored, Value Address) -> Values {
      return {Stored.decode(E, loadLanes(Op, Stored, Address))};
    };
    auto OneLane = [&](Value Lane, ValueRange Indices,
                       ValueRange Sofar) -> Values {
      return {LLVM::InsertElementOp::create(
          E, Sofar[0], loadOne(Op.getTensor(), Indices), Lane)};
    };
    return accessLanes(Op, Lanes, E.zero(Lanes), AtOnce, OneLane);
  }

  Values lower(StoreLanesOp Op) {
    auto AtOnce = [&](const Storage &Stored, Value Address) -> Values {
      storeLanes(Op, Stored, Address);
      return {};
    };
    auto OneLane = [&](Value Lane, ValueRange Indices, ValueRange) {
      return storeOne(Op.getTensor(), Indices, extract(Op.getValue(), Lane));
    };
    return accessLanes(Op, Op.getValue().getType(), {}, AtOnce, OneLane);
  }

  Values lower(PrefetchOp Op) {
    // The hardware takes over within a longer row.
    constexpr int64_t MostBytes = 1024;
    View Tensor = view(Op.getTensor());
    Value Offset = Tensor.denseOffset(Op.getIndices(), std::nullopt);
    return Tensor.forEachStorage([&](const Storage &Stored) {
      Value Row = LLVM::PtrToIntOp::create(
          E, E.getI64Type(),
          addressOf(E, Tensor.base(), Stored.getType(), Offset));
      Value Bytes = E.min(E.mul(Op.getCount(), Stored.getBytes()), MostBytes);
      // Not into the first-level cache, which has room for too few misses.
      auto FetchLine = [&](Value Line, ValueRange) {
        LLVM::Prefetch::create(
            E, LLVM::IntToPtrOp::create(E, getPointerType(E), Line),
            /*rw=*/0U, /*hint=*/1U, /*cache=*/1U);
        return Values();
      };
      return E.forLoop(E.roundDown(Row, CacheLine), E.add(Row, Bytes),
                       CacheLine, {}, FetchLine);
    });
  }

private:
  View view(Value Tensor) { return {E, Tensor, Arrays.lookup(Tensor), GPU}; }

  /// The CPU takes data at any address; the runtime refuses that for a GPU.
  unsigned getAlignment(const Storage &Stored) const {
    return GPU ? Stored.getBytes() : 1;
  }

  Values guarded(Value Guard, TypeRange Results, Emitter::Body Access) {
    if (!Guard)
      return Access();
    return E.ifElse(Guard, Access, [&] { return E.zeros(Results); });
  }

  Values accessOne(Value Tensor, ValueRange Indices,
                   function_ref<Values(const Storage &, Value)> Access) {
    View Viewed = view(Tensor);
    Value Offset = Viewed.offset(Indices);
    return Viewed.forEachStorage([&](const Storage &Stored) {
      return Access(Stored,
                    addressOf(E, Viewed.base(), Stored.getType(), Offset));
    });
  }

  Value loadOne(Value Tensor, ValueRange Indices) {
    return accessOne(Tensor, Indices,
                     [&](const Storage &Stored, Value Address) -> Values {
                       return {Stored.decode(
                           E, LLVM::LoadOp::create(E, Stored.getType(), Address,
                                                   getAlignment(Stored)))};
                     })[0];
  }

  Values storeOne(Value Tensor, ValueRange Indices, Value Element) {
    return accessOne(Tensor, Indices,
                     [&](const Storage &Stored, Value Address) {
                       LLVM::StoreOp::create(E, Stored.encode(E, Element),
                                             Address, getAlignment(Stored));
                       return Values();
                     });
  }

  Value extract(Value V, Value Lane) {
    if (!isa<VectorType>(V.getType()))
      return V;
    return LLVM::ExtractElementOp::create(E, V, Lane);
  }

  /// Takes all lanes at once where the layout allows, and otherwise one by one.
  template <typename LanesOp>
  Values
  accessLanes(LanesOp Op, VectorType Shape, ValueRange Inits,
              function_ref<Values(const Storage &, Value)> AtOnce,
              function_ref<Values(Value, ValueRange, ValueRange)> OneLane) {
    View Tensor = view(Op.getTensor());
    int64_t Lanes = Shape.getNumElements();
    std::optional<unsigned> Along = Op.getAlong();
    auto Together = [&] {
      Value Offset = Tensor.denseOffset(Op.getIndices(), Along);
      return Tensor.forEachStorage([&](const Storage &Stored) {
        return AtOnce(Stored,
                      addressOf(E, Tensor.base(), Stored.getType(),
                                Along ? Offset : E.splat(Offset, Lanes)));
      });
    };
    if (Op.getDense())
      return Together();

    auto Apart = [&] {
      Value Active =
          Op.getMask() ? E.resize(E.maskBits(Op.getMask()), 64) : E.i64(-1);
      auto VisitLane = [&](Value Lane, ValueRange Sofar) {
        auto Access = [&] {
          Values Indices =
              llvm::map_to_vector(Op.getIndices(), [&](Value Index) {
                return extract(Index, Lane);
              });
          if (Along)
            Indices[*Along] = E.add(Indices[*Along], Lane);
          return OneLane(Lane, Indices, Sofar);
        };
        return E.ifElse(E.resize(E.shr(Active, Lane), 1), Access,
                        [&] { return Values(Sofar); });
      };
      return E.forLoop(E.i64(0), E.i64(Lanes), 1, Inits, VisitLane);
    };
    Value Dense = Tensor.isDense(Along);
    if (matchPattern(Dense, m_One()))
      return Together();
    return E.ifElse(likely(E, Dense), Together, Apart);
  }

  template <typename LanesOp>
  unsigned getAlignment(LanesOp Op, const Storage &Stored,
                        VectorType Shape) const {
    return Op.getAligned() ? Stored.getBytes() * Shape.getNumElements()
                           : getAlignment(Stored);
  }

  Value maskOrAll(Value Mask, VectorType Shape) {
    return Mask ? Mask : E.splat(E.boolean(true), Shape.getNumElements());
  }

  /// Plain loads overlap their cache misses, which AMD's gathers do not, and
  /// need no branch: idle lanes read a spare word instead.
  Value gatherByLoads(VectorType Raw, Value Addresses, Value Mask) {
    int64_t Lanes = Raw.getNumElements();
    Value Words =
        LLVM::PtrToIntOp::create(E, Raw.clone(E.getI64Type()), Addresses);
    if (Mask) {
      Value Spare = LLVM::AllocaOp::create(E, getPointerType(E), E.getI64Type(),
                                           E.i64(1));
      Value Idle = LLVM::PtrToIntOp::create(E, E.getI64Type(), Spare);
      Words = E.select(Mask, Words, E.splat(Idle, Lanes));
    }
    Values Elements;
    for (int64_t Lane = 0; Lane < Lanes; ++Lane) {
      Value Address = LLVM::IntToPtrOp::create(E, getPointerType(E),
                                               extract(Words, E.i64(Lane)));
      Elements.push_back(
          LLVM::LoadOp::create(E, Raw.getElementType(), Address, 1));
    }
    Value Gathered = vector::FromElementsOp::create(E, Raw, Elements);
    return Mask ? E.select(Mask, Gathered, E.zero(Raw)) : Gathered;
  }

  Value loadLanes(LoadLanesOp Op, const Storage &Stored, Value Address) {
    VectorType Raw = Op.getType().clone(Stored.getType());
    unsigned Alignment = getAlignment(Op, Stored, Raw);
    if (!Op.getAlong() && !GPU)
      return gatherByLoads(Raw, Address, Op.getMask());
    if (!Op.getAlong())
      return LLVM::masked_gather::create(E, Raw, Address,
                                         maskOrAll(Op.getMask(), Raw),
                                         E.zero(Raw), Alignment);
    if (Op.getMask())
      return LLVM::MaskedLoadOp::create(E, Raw, Address, Op.getMask(),
                                        E.zero(Raw), Alignment,
                                        /*nontemporal=*/false);
    return LLVM::LoadOp::create(E, Raw, Address, Alignment);
  }

  void storeLanes(StoreLanesOp Op, const Storage &Stored, Value Address) {
    VectorType Shape = Op.getValue().getType();
    Value Raw = Stored.encode(E, Op.getValue());
    unsigned Alignment = getAlignment(Op, Stored, Shape);
    if (!Op.getAlong())
      LLVM::masked_scatter::create(E, Raw, Address,
                                   maskOrAll(Op.getMask(), Shape), Alignment);
    else if (Op.getMask())
      LLVM::MaskedStoreOp::create(E, Raw, Address, Op.getMask(), Alignment);
    else
      LLVM::StoreOp::create(E, Raw, Address, Alignment);
  }

  Emitter E;
  const DenseMap<Value, Value> &Arrays;
  bool GPU;
};

/// On a GPU, the arrays of a whole tile go to shared memory.
Value allocate(ScratchOp Scratch, bool GPU) {
  Emitter E(Scratch);
  bool IsShared = GPU && !Scratch.getPerThread();
  Storage Stored(Scratch.getType().getElementType(), OPKILN_DTYPE_UNKNOWN);
  Type Array = LLVM::LLVMArrayType::get(Stored.getType(), Scratch.getSize());
  return LLVM::AllocaOp::create(E,
                                getPointerType(E, IsShared ? SharedSpace : 0),
                                Array, E.i64(1), CacheLine);
}

struct LowerAccesses : impl::LowerAccessesBase<LowerAccesses> {
  using Base::Base;

  void runOnOperation() override {
    DenseMap<Value, Value> Arrays;
    for (ScratchOp Scratch : collect<ScratchOp>(getOperation()))
      Arrays[Scratch] = allocate(Scratch, GPU);

    getOperation().walk([&](Operation *Op) {
      llvm::TypeSwitch<Operation *>(Op)
          .Case<DTypeOp, IsDenseOp, PositionOp, RngStateOp, LoadOp, StoreOp,
                LoadLanesOp, StoreLanesOp, PrefetchOp>([&](auto Typed) {
            replaceOp(Op, AccessLowering(Op, Arrays, GPU).lower(Typed));
          });
    });
    getOperation().walk([](Operation *Op) {
      if (isa<ScratchOp, SliceOp>(Op))
        Op->erase();
    });
  }
};

} // namespace
} // namespace opkiln
