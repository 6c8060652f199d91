// Draws that a spec keys by a stream and an element of its own choice.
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
  SmallVector<unsigned> &Sites = Streams[Keyed->Stream];
  if (Keyed->SitesTaken == Sites.size())
    Sites.push_back(DrawSites++);
  return Sites[Keyed->SitesTaken++];
}

Items Builder::buildDrawAt(StringRef /*Name*/, const Items &Arguments) {
  // The block field of a Philox counter.
  constexpr int64_t Elements = int64_t{1} << 44;
  const auto *Source = std::get_if<Stream>(Arguments.data());
  if (!Source)
    return {fail("the first argument of 'draw_at' must be a stream, but is " +
                 describe(Arguments[0]))};
  if (Here.Is == Level::Host)
    return {fail("'draw_at' belongs in a map or a kernel")};
  Value Element = coerce(Arguments[1], ScalarType::Int64, "an element");
  addCheck(Ops.apply(BinaryOp::Less, ScalarType::UInt64, Element,
                     Ops.index(Elements)),
           "element_fits_stream",
           "a draw is for element {}, but a stream has 0 to 2^44 - 1",
           Scalar{ScalarType::Int64, Element});
  // The loops outside count no attempts, so that the call is a pure function.
  SaveAndRestore Key(Keyed, {KeyedDraws{Source->Number, Element}});
  SaveAndRestore Outside(Loops, {});
  SaveAndRestore Attempts(State.Attempts, {});
  return call(Arguments[2], {});
}

} // namespace opkiln::spec
