// Builds the tile level: temporaries, kernels, scratch arrays and collectives.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Limits.h"

using namespace mlir;

namespace opkiln::spec {

void Builder::executeKernel(const Stmt &Node) {
  Value Tiles = evaluateCount(Node);
  if (!checkAtTop("a kernel"))
    return;
  auto Kernel = KernelOp::create(Ops, Ops.loc(), Tiles);
  Stages.push_back(Kernel);
  IndexEnds[Kernel.getTile()] = Tiles;
  buildInside({Level::Tile, Kernel.getBody(), Value(), Kernel.getTile()}, [&] {
    bind(Node.Names[0].Text, Scalar{ScalarType::Int64, Kernel.getTile()});
    run(Node.Body);
  });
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
  if (checkAtTop("a temp"))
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

Item Builder::buildCollective(StringRef Name, const Items &Arguments) {
  Tensor *Array =
      getTensor(Arguments[0], "the first argument of '" + Name + "'");
  Value Count = coerce(Arguments[1], ScalarType::Int64, "a count");
  if (Here.Is != Level::Tile)
    return fail("'" + Name + "' belongs in a kernel, outside parallel loops");
  if (!Array || Array->Is != Tensor::Kind::Scratch ||
      !isInteger(Array->Element))
    return fail("'" + Name + "' takes a scratch array of integers");
  const Scalar &Length = Array->Extents[0];
  addCheck(Ops.apply(BinaryOp::LessEqual, ScalarType::UInt64, Count, Length.IR),
           "count_fits_scratch",
           "the count of '" + Name + "' is {}, but '" + Array->Name +
               "' has {} elements",
           {Scalar{ScalarType::Int64, Count}, Length});
  Count = Ops.select(State.Alive, Count, Ops.index(0));
  Type Total = Ops.getIRType(Array->Element);
  if (Name == "scan")
    return Scalar{Array->Element,
                  ScanOp::create(Ops, Ops.loc(), Total, Array->IR, Count)};
  return Scalar{Array->Element,
                ReduceOp::create(Ops, Ops.loc(), Total, Array->IR, Count)};
}

} // namespace opkiln::spec
