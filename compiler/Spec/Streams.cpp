// Draws that a spec keys itself: by a stream and an element, or by a state.
#include "compiler/Spec/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {

Item Builder::buildNewStream(StringRef /*Name*/, const Items & /*Arguments*/) {
  Streams.emplace_back();
  return Stream{Streams.size() - 1};
}

unsigned Builder::takeSite() {
  if (!Keyed)
    return DrawSites++;
  if (Keyed->Seed)
    return Keyed->SitesTaken++;
  SmallVector<unsigned> &Sites = Streams[Keyed->Stream];
  if (Keyed->SitesTaken == Sites.size())
    Sites.push_back(DrawSites++);
  return Sites[Keyed->SitesTaken++];
}

Items Builder::buildDrawAt(StringRef Name, const Items &Arguments) {
  // The block field of a Philox counter.
  constexpr int64_t Elements = int64_t{1} << 44;
  const auto *Source = std::get_if<Stream>(Arguments.data());
  if (!Source)
    return {fail("the first argument of 'draw_at' must be a stream, but is " +
                 describe(Arguments[0]))};
  Value Element = coerce(Arguments[1], ScalarType::Int64, "an element");
  // The last element of a span answers for all its lanes.
  Value Checked = Element;
  if (auto Found = Tiles.Elements.find(Element);
      Found != Tiles.Elements.end()) {
    Value Count = IndexEnds.lookup(Found->second.Place);
    Checked =
        Ops.fold<arith::AddIOp>(Tiles.Spans.lookup(Count).First,
                                Ops.fold<arith::SubIOp>(Count, Ops.index(1)));
  }
  addCheck(Ops.apply(BinaryOp::Less, ScalarType::UInt64, Checked,
                     Ops.index(Elements)),
           "element_fits_stream",
           "a draw is for element {}, but a stream has 0 to 2^44 - 1",
           Scalar{ScalarType::Int64, Checked});
  return callKeyed(Name, {Source->Number, Element, {}, {}}, Arguments[2]);
}

Items Builder::buildDrawFrom(StringRef Name, const Items &Arguments) {
  Value Seed = coerce(Arguments[0], ScalarType::UInt64, "a seed");
  Value Offset = coerce(Arguments[1], ScalarType::UInt64, "an offset");
  return callKeyed(Name, {0, Ops.index(0), Seed, Offset}, Arguments[2]);
}

Items Builder::callKeyed(StringRef Name, const KeyedDraws &Key,
                         const Item &Function) {
  if (Here.Is == Level::Host)
    return {fail("'" + Name + "' belongs in a map or a kernel")};
  // The loops outside count no attempts, so that the call is a pure function.
  SaveAndRestore Keying(Keyed, {Key});
  SaveAndRestore Outside(Loops, {});
  SaveAndRestore Attempts(State.Attempts, {});
  return call(Function, {});
}

} // namespace opkiln::spec
