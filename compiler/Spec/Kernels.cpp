// Builds the tile level: temporaries, kernels and scratch arrays.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Limits.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace opkiln::spec {

void Builder::executeKernel(const Stmt &Node) {
  if (Node.Names.size() != Node.Values.size())
    fail("this kernel has " + countOf(Node.Names.size(), "index", "indices") +
         ", but " + countOf(Node.Values.size(), "count"));
  if (Here.Is != Level::Host)
    checkAtTop("a kernel");
  if (Diag.failed())
    return;
  SmallVector<Value> Counts;
  Value Total = Ops.index(1);
  for (auto [Name, Given] : llvm::zip(Node.Names, Node.Values)) {
    checkNewName(Name, Diag);
    Counts.push_back(evaluateAs(*Given, ScalarType::Int64, "a count"));
    Total =
        Node.Names.size() == 1
            ? Counts.back()
            : Ops.fold<arith::MulIOp>(
                  Ops.fold<arith::MaxSIOp>(Counts.back(), Ops.index(0)), Total);
  }
  auto Kernel = KernelOp::create(Ops, Ops.loc(), Total);
  Stages.push_back(Kernel);
  llvm::SaveAndRestore OfTheHost(Loops, {});
  buildInside({Level::Tile, Kernel.getBody(), Value(), Kernel.getTile()}, [&] {
    // Nothing is folded, so that each index is a value of its own.
    SmallVector<Value> Indices(Counts.size(), Kernel.getTile());
    for (size_t D = Counts.size() - 1; D > 0; --D) {
      Value Divisor = Ops.fold<arith::MaxSIOp>(Counts[D], Ops.index(1));
      Indices[D] = arith::RemUIOp::create(Ops, Ops.loc(), Indices[0], Divisor);
      Indices[0] = arith::DivUIOp::create(Ops, Ops.loc(), Indices[0], Divisor);
    }
    for (auto [Name, Index, Count] : llvm::zip(Node.Names, Indices, Counts)) {
      IndexEnds[Index] = Count;
      bind(Name.Text, Scalar{ScalarType::Int64, Index});
    }
    Tiles.Grids[Kernel] = Indices;
    run(Node.Body);
  });
}

// Failures rank by this too, so that the first is the same for any size of
// tile.
Value Builder::countEarlierIterations(Value Count) {
  auto Widen = [&](Value End) {
    std::optional<int64_t> Ceiling = getCeiling(End);
    return Ceiling ? Ops.index(*Ceiling) : End;
  };
  Value Trips = Ops.index(0);
  for (const OpenLoop *Loop : Loops)
    for (Value Index : Loop->Head->getArguments().take_front())
      if (Value End = IndexEnds.lookup(Index))
        Trips = Ops.fold<arith::AddIOp>(
            Ops.fold<arith::MulIOp>(Trips, Widen(End)), Index);
  return Ops.fold<arith::MulIOp>(Trips, Widen(Count));
}

void Builder::executeParallel(const Stmt &Node) {
  if (Here.Is != Level::Tile) {
    fail("'parallel' belongs in a kernel, outside other parallel loops");
    return;
  }
  Value Count = evaluateCount(Node);
  auto Parallel = ParallelOp::create(
      Ops, Ops.loc(), Ops.select(State.Alive, Count, Ops.index(0)));
  Value Index = Parallel.getIndex();
  IndexEnds[Index] = Count;
  buildInside({Level::Parallel, Parallel.getBody(), Index, Here.Tile}, [&] {
    Here.Element =
        Ops.fold<arith::AddIOp>(countEarlierIterations(Count), Index);
    bind(Node.Names[0].Text, Scalar{ScalarType::Int64, Index});
    run(Node.Body);
  });
  Here.FollowsParallel = true;
}

Tensor &Builder::declareArray(const Stmt &Node, Tensor::Kind Kind) {
  checkNewName(Node.Names[0], Diag);
  const Expr &Shape = *Node.Values[0];
  Item Type = evaluate(Shape.head());
  Tensor Array{Kind, Node.Names[0].Text,
               getValueType(Type, "the type of an array")};
  if (isOpaque(Array.Element))
    Array.Type = std::get<TypeValue>(Type);
  for (const Expr *Extent : Shape.arguments())
    Array.Extents.append(toShape(evaluate(*Extent)).Extents);
  bind(Node.Names[0].Text, &Tensors.emplace_back(std::move(Array)));
  return Tensors.back();
}

void Builder::executeTemp(const Stmt &Node) {
  if (Here.Is == Level::Host || checkAtTop("a temp"))
    allocate(declareArray(Node, Tensor::Kind::Temp));
}

void Builder::allocate(Tensor &Array) {
  if (Array.Extents.size() > OPKILN_MAX_RANK)
    fail("'" + Array.Name + "' has " + Twine(Array.Extents.size()) +
         " dimensions, but the limit is " + Twine(int{OPKILN_MAX_RANK}));
  Type Real = Ops.getF64Type();
  Value Elements = Ops.real(Real, 1);
  for (const Scalar &Extent : Array.Extents) {
    if (Extent.From.Kind != OPKILN_SUBJECT_DIMENSION)
      addCheck(Ops.apply(BinaryOp::GreaterEqual, Extent.Type, Extent.IR,
                         Ops.index(0)),
               "extent_not_negative",
               "the temporary '" + Array.Name + "' has the extent {}", Extent);
    Elements = Ops.fold<arith::MulFOp>(
        Elements, Ops.convert(Extent, ScalarType::Float64));
  }
  addCheck(Ops.apply(BinaryOp::LessEqual, ScalarType::Float64, Elements,
                     Ops.real(Real, MaxTempElements)),
           "temporary_fits",
           "the temporary '" + Array.Name +
               "' has {} elements, but the limit is 2^48",
           Scalar{ScalarType::Float64, Elements});

  auto Type = TensorType::get(Ops.getContext(), Ops.getIRType(Array.Element),
                              Array.Extents.size(), 0);
  Array.IR = TemporaryOp::create(
      Ops, Ops.loc(), Type,
      llvm::map_to_vector(Array.Extents, std::mem_fn(&Scalar::IR)));
  Stages.push_back(Array.IR.getDefiningOp());
}

void Builder::executeScratch(const Stmt &Node) {
  if (Here.Is != Level::Tile && Here.Is != Level::Parallel) {
    fail("'scratch' belongs in a kernel");
    return;
  }
  Tensor &Array = declareArray(Node, Tensor::Kind::Scratch);
  int64_t Length = Array.Extents.size() == 1
                       ? getConstant(Array.Extents[0].IR).value_or(0)
                       : 0;
  if (Length <= 0)
    fail("a scratch array has one extent, which is positive and known at "
         "compile time");
  Here.ScratchBytes += std::clamp<int64_t>(Length, 0, MaxScratchBytes + 1) *
                       std::max(getWidth(Array.Element) / 8, 1U);
  if (Here.ScratchBytes > MaxScratchBytes)
    fail("the scratch arrays up to here take more than " +
         Twine(MaxScratchBytes) + " bytes");

  // A later trip of a loop may read what an earlier one wrote.
  Array.IsWritten = true;
  OpBuilder Top = OpBuilder::atBlockBegin(Here.Body);
  Array.IR = ScratchOp::create(
      Top, Ops.loc(),
      TensorType::get(Ops.getContext(), Ops.getIRType(Array.Element), 1, 0),
      Length);
}

Item Builder::buildOnGPU(StringRef /*Name*/, const Items & /*Arguments*/) {
  if (Here.Is == Level::Sealed)
    return fail("a constant or the function of a draw cannot call 'on_gpu'");
  // On the host, so that every use in a kernel is known to be uniform.
  OpBuilder Top = OpBuilder::atBlockBegin(Operator.getBody());
  return Scalar{ScalarType::Bool, OnGPUOp::create(Top, Ops.loc())};
}

} // namespace opkiln::spec
