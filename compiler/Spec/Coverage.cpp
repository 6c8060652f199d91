// Cuts extents into tiles, and proves that kernels write all of an output.
#include "compiler/Spec/Builder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace opkiln::spec {

// The counts here are never folded, so that no other meaning shares their
// value.
Item Builder::buildTileCount(StringRef /*Name*/, const Items &Arguments) {
  Value Extent = coerce(Arguments[0], ScalarType::Int64, "an extent");
  Value One = Ops.index(1);
  Value Size = Ops.fold<arith::MaxSIOp>(
      coerce(Arguments[1], ScalarType::Int64, "the size of a tile"), One);
  Value Last =
      Ops.fold<arith::DivUIOp>(Ops.fold<arith::SubIOp>(Extent, One), Size);
  Value Count = arith::SelectOp::create(
      Ops, Ops.loc(),
      Ops.apply(BinaryOp::GreaterEqual, ScalarType::Int64, Extent, One),
      Ops.fold<arith::AddIOp>(Last, One), Ops.index(0));
  Tiles.Cuts[Count] = {Extent, Size};
  return Scalar{ScalarType::Int64, Count};
}

Items Builder::buildTileSpan(StringRef Name, const Items &Arguments) {
  auto AddSpan = [&](Tilings::Span Span, Value Left, Value Size,
                     std::optional<int64_t> Ceiling) -> Items {
    Value Count = arith::MinSIOp::create(Ops, Ops.loc(), Left, Size);
    if (Ceiling)
      Ceilings[Count] = std::max<int64_t>(*Ceiling, 0);
    Tiles.Spans[Count] = Span;
    return {Scalar{ScalarType::Int64, Span.First},
            Scalar{ScalarType::Int64, Count}};
  };
  if (Name == "span") {
    Value First = coerce(Arguments[0], ScalarType::Int64, "a first element");
    Value Size = coerce(Arguments[1], ScalarType::Int64, "a size");
    Value Extent = coerce(Arguments[2], ScalarType::Int64, "an extent");
    Value Zero = Ops.index(0);
    Value IsInside = Ops.apply(BinaryOp::Less, ScalarType::UInt64, First,
                               Ops.fold<arith::MaxSIOp>(Extent, Zero));
    Value Left =
        Ops.select(IsInside, Ops.fold<arith::SubIOp>(Extent, First), Zero);
    return AddSpan({Value(), First, Extent}, Left,
                   Ops.fold<arith::MaxSIOp>(Size, Zero), getCeiling(Size));
  }
  Value Tile = coerce(Arguments[0], ScalarType::Int64, "a tile");
  auto Found = Tiles.Cuts.find(IndexEnds.lookup(Tile));
  if (Found == Tiles.Cuts.end())
    return {fail("'tile_span' takes the index of a kernel or loop whose count "
                 "is a 'tile_count'")};
  auto [Extent, Size] = Found->second;
  Value First = Ops.fold<arith::MulIOp>(Tile, Size);
  return AddSpan({Tile, First, Extent}, Ops.fold<arith::SubIOp>(Extent, First),
                 Size, getCeiling(Size));
}

void Builder::noteTileIndex(Value Index) {
  if (!Index.getType().isInteger(64))
    return;
  if (auto Masked = Index.getDefiningOp<arith::AndIOp>())
    if (std::optional<int64_t> Mask = getConstant(Masked.getRhs());
        Mask >= 0 && Mask < INT64_MAX)
      IndexEnds.try_emplace(Index, Ops.index(*Mask + 1));
  auto Sum = Index.getDefiningOp<arith::AddIOp>();
  if (!Sum)
    return;
  for (unsigned Side : {0, 1}) {
    Value Place = Sum->getOperand(Side);
    auto Found = Tiles.Spans.find(IndexEnds.lookup(Place));
    if (Found == Tiles.Spans.end() ||
        Found->second.First != Sum->getOperand(1 - Side))
      continue;
    IndexEnds[Index] = Found->second.Extent;
    Tiles.Elements[Index] = {Found->second.Tile, Place};
  }
}

/// Looks for a store that runs for every element of one output.
class Builder::Coverage {
public:
  Coverage(const Builder &Owner, const Tensor &Output)
      : Owner(Owner), Output(Output) {}

  /// `Open` holds the indices of the loops around the block.
  bool isIn(Block &Code, ArrayRef<Value> Open) const {
    return llvm::any_of(Code, [&](Operation &Op) { return isBy(&Op, Open); });
  }

private:
  SmallVector<StoreOp> findStores(Operation *Scope) const {
    SmallVector<StoreOp> Found;
    for (Operation *User : Output.IR.getUsers())
      if (isa<StoreOp>(User) && Scope->isAncestor(User))
        Found.push_back(cast<StoreOp>(User));
    return Found;
  }

  bool isBy(Operation *Op, ArrayRef<Value> Open) const {
    if (findStores(Op).empty())
      return false;
    if (isa<MapOp>(Op))
      return true;
    if (auto Store = dyn_cast<StoreOp>(Op))
      return reachesAll(Store, llvm::to_vector(Open));
    if (auto If = dyn_cast<scf::IfOp>(Op))
      return isByBothArms(If, Open);
    if (!isa<KernelOp, ParallelOp, scf::ForOp>(Op))
      return false;
    Block &Body = Op->getRegion(0).front();
    SmallVector<Value> Inner(Open);
    if (isa<KernelOp>(Op))
      Inner.append(Owner.Tiles.Grids.lookup(Op));
    else
      Inner.push_back(Body.getArgument(0));
    return isIn(Body, Inner);
  }

  /// If iterations may take different arms, those must write the same element.
  bool isByBothArms(scf::IfOp If, ArrayRef<Value> Open) const {
    SmallVector<StoreOp> Stores = findStores(If);
    bool IsSteady =
        Open.empty() ||
        isa<OperatorOp>(If.getCondition().getParentBlock()->getParentOp());
    bool AreAlike = llvm::all_of(Stores, [&](StoreOp Store) {
      return llvm::equal(Store.getIndices(), Stores[0].getIndices());
    });
    return (IsSteady || AreAlike) && If.elseBlock() &&
           isIn(*If.thenBlock(), Open) && isIn(*If.elseBlock(), Open);
  }

  /// Takes from `Open` the loops that make an index visit all below its end.
  bool takeLoops(Value Index, SmallVector<Value> &Open) const {
    if (auto Found = Owner.Tiles.Elements.find(Index);
        Found != Owner.Tiles.Elements.end())
      return takeLoops(Found->second.Tile, Open) &&
             takeLoops(Found->second.Place, Open);
    bool IsOpen = llvm::is_contained(Open, Index);
    llvm::erase(Open, Index);
    return IsOpen;
  }

  bool reachesAll(StoreOp Store, SmallVector<Value> Open) const {
    for (auto [Index, Extent] : llvm::zip(Store.getIndices(), Output.Extents))
      if (Owner.IndexEnds.lookup(Index) != Extent.IR || !takeLoops(Index, Open))
        return false;
    // Any other loop must be sure to run.
    return llvm::all_of(Open, [&](Value Index) {
      Value End = Owner.IndexEnds.lookup(Index);
      return End && getConstant(End) > 0;
    });
  }

  const Builder &Owner;
  const Tensor &Output;
};

void Builder::checkCoverage() {
  for (auto [Array, Place] : llvm::zip(Tensors, Code.TensorPlaces))
    if (!Diag.failed() && Array.IsWrittenByKernel &&
        Array.Role != OPKILN_TENSOR_ACCUMULATED &&
        !Coverage(*this, Array).isIn(*Operator.getBody(), {}))
      Diag.error(Place,
                 "a kernel may leave elements of the output '" + Array.Name +
                     "' unwritten; index it by whole loops or by 'tile_span', "
                     "fill it with a map first, or copy it from a temp");
}

} // namespace opkiln::spec
