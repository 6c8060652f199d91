// Builds what the iterations of a tile do together: collectives and atomics.
#include "compiler/Spec/Builder.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

/// `How` is "min", "max", or else a sum.
arith::AtomicRMWKind getKind(StringRef How, ScalarType Type) {
  using enum arith::AtomicRMWKind;
  if (How == "min")
    return isFloat(Type) ? minimumf : isSigned(Type) ? mins : minu;
  if (How == "max")
    return isFloat(Type) ? maximumf : isSigned(Type) ? maxs : maxu;
  return isFloat(Type) ? addf : addi;
}

} // namespace

Tensor *Builder::getScratch(StringRef Name, const Item &Given,
                            bool TakesFloats) {
  Tensor *Array = getTensor(Given, "the array of '" + Name + "'");
  if (Here.Is != Level::Tile)
    fail("'" + Name + "' belongs in a kernel, outside parallel loops");
  else if (Array && (Array->Is != Tensor::Kind::Scratch ||
                     !(TakesFloats ? isNumber : isInteger)(Array->Element)))
    fail("'" + Name + "' takes a scratch array of " +
         (TakesFloats ? "numbers" : "integers"));
  return Diag.failed() ? nullptr : Array;
}

Value Builder::checkFits(StringRef Name, const Tensor &Array,
                         const Item &Count) {
  Value Used = coerce(Count, ScalarType::Int64, "a count");
  const Scalar &Length = Array.Extents[0];
  std::optional<int64_t> Ceiling = getCeiling(Used);
  if (Tiles.Spans.contains(Used) && Ceiling &&
      Ceiling <= getConstant(Length.IR))
    return Ops.select(State.Alive, Used, Ops.index(0));
  addCheck(Ops.apply(BinaryOp::LessEqual, ScalarType::UInt64, Used, Length.IR),
           "count_fits_scratch",
           "the count of '" + Name + "' is {}, but '" + Array.Name +
               "' has {} elements",
           {Scalar{ScalarType::Int64, Used}, Length});
  return Ops.select(State.Alive, Used, Ops.index(0));
}

Item Builder::buildReduce(StringRef Name, const Items &Arguments) {
  const auto *Given = std::get_if<std::string>(&Arguments.back());
  StringRef How = Given ? StringRef(*Given) : "sum";
  if (Arguments.size() != (Given ? 3 : 2) ||
      !llvm::is_contained<StringRef>({"sum", "min", "max"}, How))
    return fail("after its count, 'reduce' takes \"sum\", \"min\" or \"max\"");
  Tensor *Array = getScratch(Name, Arguments[0], /*TakesFloats=*/true);
  if (!Array)
    return {};
  Value Count = checkFits(Name, *Array, Arguments[1]);
  return Scalar{Array->Element,
                ReduceOp::create(Ops, Ops.loc(), Ops.getIRType(Array->Element),
                                 getKind(How, Array->Element), Array->IR,
                                 Count)};
}

Item Builder::buildScan(StringRef Name, const Items &Arguments) {
  Tensor *Array = getScratch(Name, Arguments[0], /*TakesFloats=*/false);
  if (!Array)
    return {};
  Value Count = checkFits(Name, *Array, Arguments[1]);
  return Scalar{Array->Element,
                ScanOp::create(Ops, Ops.loc(), Ops.getIRType(Array->Element),
                               Array->IR, Count)};
}

Items Builder::buildRank(StringRef Name, const Items &Arguments) {
  Tensor *Digits = getScratch(Name, Arguments[0], /*TakesFloats=*/false);
  Tensor *Next = getScratch(Name, Arguments[2], /*TakesFloats=*/false);
  if (!Digits || !Next)
    return {};
  if (Digits == Next || Digits->Element != Next->Element ||
      !llvm::isPowerOf2_64(*getConstant(Next->Extents[0].IR)))
    return {fail("'rank_digits' takes two arrays of one type, and the size of "
                 "the second is a power of two")};
  Value Count = checkFits(Name, *Digits, Arguments[1]);
  RankOp::create(Ops, Ops.loc(), Digits->IR, Count, Next->IR);
  return {};
}

Items Builder::buildAtomic(StringRef Name, const Items &Arguments) {
  Access Element{getTensor(Arguments[0], "the array of '" + Name + "'")};
  if (Here.Is != Level::Tile && Here.Is != Level::Parallel)
    fail("'" + Name + "' belongs in a kernel");
  if (Diag.failed())
    return {};
  const Tensor &Array = *Element.Array;
  if ((Array.Is != Tensor::Kind::Temp && Array.Is != Tensor::Kind::Scratch) ||
      !isInteger(Array.Element))
    return {fail("'" + Name + "' takes a temp or a scratch array of integers")};
  if (Arguments.size() != Array.Extents.size() + 2)
    return {fail("'" + Name + "' takes '" + Array.Name + "', " +
                 countOf(Array.Extents.size(), "index", "indices") +
                 " and a value")};
  if (!Array.IsWritten)
    return {fail("'" + Array.Name + "' is read before anything writes it")};
  for (const Item &Index : ArrayRef(Arguments).drop_front().drop_back())
    Element.Indices.push_back(coerce(Index, ScalarType::Int64, "an index"));
  checkIndices(Element);
  Value Given = coerce(Arguments.back(), Array.Element,
                       "the value for '" + Array.Name + "'");
  AtomicOp::create(Ops, Ops.loc(),
                   getKind(Name.rsplit('_').second, Array.Element), Given,
                   Array.IR, Element.Indices, Element.Guard);
  return {};
}

Items Builder::buildPrefetch(StringRef /*Name*/, const Items &Arguments) {
  const Tensor *Array = getTensor(Arguments[0], "the tensor of 'prefetch'");
  if (Here.Is != Level::Tile && Here.Is != Level::Parallel)
    fail("'prefetch' belongs in a kernel");
  if (Diag.failed())
    return {};
  if (!isa<BlockArgument>(Array->IR) ||
      Arguments.size() != Array->Extents.size() + 2)
    return {fail("'prefetch' takes an input or an output, an index for each of "
                 "its dimensions, and a count")};
  SmallVector<Value> Numbers;
  for (const Item &Given : ArrayRef(Arguments).drop_front())
    Numbers.push_back(coerce(Given, ScalarType::Int64, "an index or a count"));
  PrefetchOp::create(Ops, Ops.loc(), Array->IR, ArrayRef(Numbers).drop_back(),
                     Numbers.back());
  return {};
}

} // namespace opkiln::spec
