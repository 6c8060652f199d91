#include "dialect/Transforms/GatherLoop.h"

using namespace mlir;

namespace opkiln {
namespace {

constexpr int64_t ElementsAhead = 128;
/// A hint for an element in a near cache costs as much as three loads.
constexpr int64_t MostCachedBytes = int64_t{1} << 18;

class GatherLoop {
public:
  GatherLoop(Emitter &E, GatherOp Op, function_ref<View(Value)> GetView)
      : E(E), Op(Op), GetView(GetView), Tensor(GetView(Op.getTensor())) {}

  void emit() {
    auto Plain = [&](const Storage &Stored) { return emitPlain(Stored); };
    auto AnyLayout = [&] {
      return repeat(E.i64(0), Op.getCount(),
                    [&](Value J) { write(Tensor.loadAt(getIndices(J)), J); });
    };
    Tensor.forInlineStorage(View::Inline::Usual, Tensor.isDense(std::nullopt),
                            Plain, AnyLayout);
  }

private:
  Values repeat(Value Begin, Value End, function_ref<void(Value)> Trip) {
    return E.forLoop(Begin, End, 1, {}, [&](Value J, ValueRange) {
      Trip(J);
      return Values();
    });
  }

  Values getIndices(Value J) {
    return llvm::map_to_vector(Op.getIndices(), [&](Value Index) {
      return isa<TensorType>(Index.getType()) ? GetView(Index).loadAt(J)
                                              : Index;
    });
  }

  Value getOffset(Value J) {
    return Tensor.denseOffset(getIndices(J), std::nullopt);
  }

  void write(Value Element, Value J) {
    unsigned Bits = Element.getType().getIntOrFloatBitWidth();
    if (Bits < 32)
      Element = E.resize(E.bitcast(Element, E.getIntegerType(Bits)), 32);
    GetView(Op.getScratch()).storeAt(Element, J);
  }

  /// A guess from the first element and two others.
  Value areFarApart(const Storage &Stored) {
    Value First = getOffset(E.i64(0));
    Value Differences =
        E.bitOr(E.bitXor(First, getOffset(E.i64(1))),
                E.bitXor(First, getOffset(E.i64(ElementsAhead))));
    return E.gt(Differences, MostCachedBytes / Stored.getBytes());
  }

  Values emitPlain(const Storage &Stored) {
    auto Read = [&](Value J) {
      Value Address = Tensor.address(Stored, getOffset(J));
      write(Stored.decode(
                E, LLVM::LoadOp::create(E, Stored.getType(), Address, 1)),
            J);
    };
    auto Hint = [&](Value J) {
      emitPrefetch(E, Tensor.address(Stored, getOffset(J)));
    };
    // Each gives the number of elements that it has read.
    auto None = [&] { return Values{E.i64(0)}; };
    auto MostWithHints = [&]() -> Values {
      Value Most = E.sub(Op.getCount(), ElementsAhead);
      repeat(E.i64(0), E.i64(ElementsAhead), Hint);
      repeat(E.i64(0), Most, [&](Value J) {
        Hint(E.add(J, ElementsAhead));
        Read(J);
      });
      return {Most};
    };
    auto IfFarApart = [&] {
      return E.ifElse(areFarApart(Stored), MostWithHints, None);
    };
    Value Done =
        E.ifElse(E.gt(Op.getCount(), ElementsAhead), IfFarApart, None)[0];
    return repeat(Done, Op.getCount(), Read);
  }

  Emitter &E;
  GatherOp Op;
  function_ref<View(Value)> GetView;
  View Tensor;
};

} // namespace

void emitGather(Emitter &E, GatherOp Op, function_ref<View(Value)> GetView) {
  GatherLoop(E, Op, GetView).emit();
}

void emitPrefetch(Emitter &E, Value Address) {
  LLVM::Prefetch::create(E, Address, /*rw=*/0U, /*hint=*/1U, /*cache=*/1U);
}

} // namespace opkiln
