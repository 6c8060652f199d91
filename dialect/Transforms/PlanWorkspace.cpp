#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_PLANWORKSPACE
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// Sizes stop growing here, where no caller can meet them, so that an overflow
/// never passes for a small size.
constexpr int64_t SizeLimit = int64_t{1} << 56;

/// A part of the workspace that temporaries take in turn.
struct Share {
  SmallVector<TemporaryOp> Tenants;
  Operation *BusyUntil = nullptr;
};

/// A later trip may need what an earlier one wrote, so a loop counts as a
/// whole.
Operation *findEndOfLoop(Operation *Stage, bool Last) {
  auto Kernel = dyn_cast<KernelOp>(Stage);
  if (!Kernel || !Kernel.getLoop())
    return Stage;
  for (Operation *Member : Kernel.getLoop().getUsers())
    if (Member != Stage && Stage->isBeforeInBlock(Member) == Last)
      Stage = Member;
  return Stage;
}

/// The first and last ops of the operator's body that use a temporary.
std::pair<Operation *, Operation *> findLifetime(TemporaryOp Temporary) {
  SmallVector<Operation *> Stages;
  for (Operation *User : Temporary->getUsers())
    Stages.push_back(Temporary->getBlock()->findAncestorOpInBlock(*User));
  if (Stages.empty())
    return {Temporary, Temporary};
  llvm::sort(Stages,
             [](Operation *A, Operation *B) { return A->isBeforeInBlock(B); });
  return {findEndOfLoop(Stages.front(), /*Last=*/false),
          findEndOfLoop(Stages.back(), /*Last=*/true)};
}

SmallVector<Share> assignShares(OperatorOp Operator) {
  SmallVector<Share> Shares;
  for (TemporaryOp Temporary : Operator.getBody()->getOps<TemporaryOp>()) {
    auto [First, Last] = findLifetime(Temporary);
    Share *Free = llvm::find_if(Shares, [&](const Share &Candidate) {
      return Candidate.BusyUntil->isBeforeInBlock(First);
    });
    if (Free == Shares.end())
      Free = &Shares.emplace_back();
    Free->Tenants.push_back(Temporary);
    Free->BusyUntil = Last;
  }
  return Shares;
}

Value emitByteSize(Emitter &E, TemporaryOp Temporary) {
  unsigned Bits = Temporary.getType().getElementType().getIntOrFloatBitWidth();
  Value Size = E.i64(llvm::divideCeil(Bits, 8));
  for (Value Extent : Temporary.getExtents()) {
    auto Product = arith::MulUIExtendedOp::create(E, Size, Extent);
    Value Fits = E.both(E.eq(Product.getHigh(), 0),
                        E.below(Product.getLow(), SizeLimit));
    Size = E.select(Fits, Product.getLow(), SizeLimit);
  }
  return E.roundUp(Size, OPKILN_WORKSPACE_ALIGNMENT);
}

void planWorkspace(OperatorOp Operator) {
  SmallVector<Share> Shares = assignShares(Operator);
  if (Shares.empty())
    return;

  // Offsets need every size. Host code never waits for a stage, so the stages
  // can all move behind it.
  Block *Body = Operator.getBody();
  SmallVector<Operation *> Stages;
  for (Operation &Op : *Body)
    if (isa<MapOp, KernelOp>(Op))
      Stages.push_back(&Op);

  Emitter E(Operator);
  E.setInsertionPointToEnd(Body);
  Value Offset = E.i64(0);
  for (const Share &Part : Shares) {
    Value Size = E.i64(0);
    for (TemporaryOp Tenant : Part.Tenants) {
      Size = E.max(emitByteSize(E, Tenant), Size);
      replaceOp(Tenant, SliceOp::create(E, Tenant.getType(), Offset,
                                        Tenant.getExtents())
                            .getResult());
    }
    Offset = E.min(E.add(Size, Offset), SizeLimit);
  }
  ReserveOp::create(E, Offset);
  for (Operation *Stage : Stages)
    Stage->moveBefore(Body, Body->end());
}

struct PlanWorkspace : impl::PlanWorkspaceBase<PlanWorkspace> {
  void runOnOperation() override {
    for (OperatorOp Operator : getOperation().getOps<OperatorOp>())
      planWorkspace(Operator);
  }
};

} // namespace
} // namespace opkiln
