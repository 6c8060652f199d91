#include "dialect/Transforms/GatherLoop.h"
#include "dialect/Transforms/LaneAccesses.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/RowCopy.h"
#include "dialect/Transforms/SharedFunctions.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_LOWERACCESSES
#include "dialect/Transforms/Passes.h.inc"

namespace {

LLVM::AtomicBinOp getAtomicKind(arith::AtomicRMWKind Kind) {
  switch (Kind) {
  case arith::AtomicRMWKind::mins:
    return LLVM::AtomicBinOp::min;
  case arith::AtomicRMWKind::maxs:
    return LLVM::AtomicBinOp::max;
  case arith::AtomicRMWKind::minu:
    return LLVM::AtomicBinOp::umin;
  case arith::AtomicRMWKind::maxu:
    return LLVM::AtomicBinOp::umax;
  case arith::AtomicRMWKind::ori:
    return LLVM::AtomicBinOp::_or;
  default:
    return LLVM::AtomicBinOp::add;
  }
}

/// Lowers one op, and returns the values that replace its results.
class AccessLowering {
public:
  AccessLowering(Operation *Op, const DenseMap<Value, Value> &Arrays, bool GPU)
      : E(Op), Arrays(Arrays), GPU(GPU) {}

  Values lower(DTypeOp Op) { return {view(Op.getTensor()).dtype()}; }

  Values lower(DataOp Op) { return {view(Op.getTensor()).data()}; }

  Values lower(StrideOp Op) {
    return {view(Op.getTensor()).stride(Op.getAlong())};
  }

  Values lower(IsDenseOp Op) {
    return {view(Op.getTensor()).isDense(Op.getAlong(), Op.getMultiple())};
  }

  Values lower(IsContiguousOp Op) {
    return {view(Op.getTensor()).isContiguous(Op.getExtents())};
  }

  Values lower(PositionOp Op) {
    Value Stride = E.slot(OPKILN_SLOT_SHARD_STRIDE);
    auto InOneRun = [&]() -> Values { return {Op.getFlat()}; };
    auto Scattered = [&] {
      Values Arguments = {FrameOp::create(E, getPointerType(E)), Op.getFlat()};
      return callShared(E, "shard_offset", {}, Arguments, [&](ValueRange Own) {
        return Values{emitDimensionOffset(E, Own[1],
                                          E.slot(OPKILN_SLOT_SHARD_STRIDE),
                                          E.slot(OPKILN_SLOT_SHARD_NEST))};
      });
    };
    Value Offset = E.ifElse(likely(E, E.eq(Stride, 1)), InOneRun, Scattered)[0];
    return {E.add(E.slot(OPKILN_SLOT_SHARD_ORIGIN), Offset)};
  }

  Values lower(WholeSizeOp) { return {E.slot(OPKILN_SLOT_SHARD_WHOLE)}; }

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
      return {viewFor(Op).loadAt(Op.getIndices())};
    });
  }

  Values lower(StoreOp Op) {
    return guarded(Op.getGuard(), {}, [&] {
      viewFor(Op).storeAt(Op.getValue(), Op.getIndices());
      return Values();
    });
  }

  Values lower(AtomicOp Op) {
    return guarded(Op.getGuard(), {}, [&] {
      View Tensor = view(Op.getTensor());
      Value Offset = Tensor.offset(Op.getIndices());
      // On the CPU, one thread runs a whole tile.
      if (!GPU && Arrays.contains(Op.getTensor()))
        Tensor.store(arith::getReductionOp(Op.getKind(), E, E.getLoc(),
                                           Tensor.load(Offset), Op.getValue()),
                     Offset);
      else
        LLVM::AtomicRMWOp::create(
            E, getAtomicKind(Op.getKind()),
            addressOf(E, Tensor.base(), Op.getValue().getType(), Offset),
            Op.getValue(), LLVM::AtomicOrdering::monotonic);
      return Values();
    });
  }

  Values lower(LoadLanesOp Op) {
    View Tensor = viewFor(Op);
    return {emitLoadLanes(E, Tensor, Op)};
  }

  Values lower(StoreLanesOp Op) {
    View Tensor = viewFor(Op);
    emitStoreLanes(E, Tensor, Op);
    return {};
  }

  void lower(const GatherGroup &Group) {
    emitGathers(E, Group, [&](Value Tensor) { return view(Tensor); });
  }

  Values lower(CopyRowsOp Op) {
    emitCopyRows(E, Op, [&](Value Tensor) { return view(Tensor).base(); });
    return {};
  }

  Values lower(PrefetchOp Op) {
    View Tensor = view(Op.getTensor());
    Value Offset = Tensor.denseOffset(Op.getIndices(), std::nullopt);
    Value Size = Tensor.forEachStorage([&](const Storage &Stored) {
      return Values{E.i64(Stored.getBytes())};
    })[0];
    Value Base = LLVM::PtrToIntOp::create(E, E.getI64Type(), Tensor.base());
    Value Row = E.add(Base, E.mul(Offset, Size));
    if (matchPattern(Op.getCount(), m_One()))
      emitLineHint(E, Row);
    else
      emitRowHint(E, Row, E.mul(Op.getCount(), Size));
    return {};
  }

private:
  View view(Value Tensor) { return {E, Tensor, Arrays.lookup(Tensor), GPU}; }

  template <typename AccessOp> View viewFor(AccessOp Access) {
    View Tensor = view(Access.getTensor());
    Tensor.assumeFactsOf(Access);
    return Tensor;
  }

  Values guarded(Value Guard, TypeRange Results, Emitter::Body Access) {
    if (!Guard)
      return Access();
    return E.ifElse(Guard, Access, [&] { return E.zeros(Results); });
  }

  Emitter E;
  const DenseMap<Value, Value> &Arrays;
  bool GPU;
};

/// Lets arrays that are never live together share their part of the stack.
void markLifetime(ScratchOp Scratch, Value Address) {
  SmallVector<Operation *> Users;
  for (Operation *User : Scratch->getUsers())
    Users.push_back(Scratch->getBlock()->findAncestorOpInBlock(*User));
  if (Users.empty())
    return;
  auto [First, Last] = std::ranges::minmax(Users, &Operation::isBeforeInBlock);
  Emitter E(First);
  LLVM::LifetimeStartOp::create(E, Address);
  E.setInsertionPointAfter(Last);
  LLVM::LifetimeEndOp::create(E, Address);
}

/// On a GPU, the arrays of a whole tile go to shared memory.
Value allocate(ScratchOp Scratch, bool GPU) {
  Emitter E(Scratch);
  bool IsShared = GPU && !Scratch.getPerThread();
  Storage Stored(Scratch.getType().getElementType(), OPKILN_DTYPE_UNKNOWN);
  // On the CPU, a whole vector may start at the last element.
  constexpr uint64_t MostLanes = 16;
  Type Array = LLVM::LLVMArrayType::get(
      Stored.getType(), Scratch.getSize() + (GPU ? 0 : MostLanes));
  Value Address =
      LLVM::AllocaOp::create(E, getPointerType(E, IsShared ? SharedSpace : 0),
                             Array, E.i64(1), CacheLine);
  if (!GPU)
    markLifetime(Scratch, Address);
  return Address;
}

/// Nothing else orders such stores before the news that a tile is done.
void fenceStreams(KernelOp Kernel) {
  if (llvm::none_of(collect<StoreLanesOp>(Kernel), [](StoreLanesOp Store) {
        return Store->hasAttr(StreamsAttr);
      }))
    return;
  Emitter E(Kernel);
  E.setInsertionPointToEnd(Kernel.getBody());
  LLVM::FenceOp::create(E, LLVM::AtomicOrdering::seq_cst);
}

struct LowerAccesses : impl::LowerAccessesBase<LowerAccesses> {
  using Base::Base;

  void runOnOperation() override {
    llvm::for_each(collect<KernelOp>(getOperation()), fenceStreams);
    SmallVector<GatherGroup> Gathers = groupGathers(getOperation());
    DenseMap<Value, Value> Arrays;
    for (ScratchOp Scratch : collect<ScratchOp>(getOperation()))
      Arrays[Scratch] = allocate(Scratch, GPU);
    for (GatherGroup &Group : Gathers) {
      AccessLowering(Group.back(), Arrays, GPU).lower(Group);
      for (GatherOp Op : Group)
        Op.erase();
    }

    getOperation().walk([&](Operation *Op) {
      llvm::TypeSwitch<Operation *>(Op)
          .Case<DataOp, DTypeOp, StrideOp, IsDenseOp, IsContiguousOp,
                PositionOp, WholeSizeOp, RngStateOp, LoadOp, StoreOp,
                LoadLanesOp, StoreLanesOp, AtomicOp, CopyRowsOp, PrefetchOp>(
              [&](auto Typed) {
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
