#include "dialect/Transforms/GatherLoop.h"

#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {
namespace {

constexpr int64_t ElementsAhead = 64;
/// A hint for an element in a near cache costs as much as three loads.
constexpr int64_t MostCachedBytes = int64_t{1} << 18;
/// Each more would multiply the versions for their dtypes.
constexpr size_t MostInOneLoop = 2;

class GatherLoop {
public:
  GatherLoop(Emitter &E, ArrayRef<GatherOp> Ops,
             function_ref<View(Value)> GetView)
      : E(E), Ops(Ops), Count(this->Ops.front().getCount()), GetView(GetView) {}

  /// Branches on the dtype and layout of each tensor that is not yet `Known`.
  Values emit() {
    if (Known.size() == Ops.size())
      return emitPlain();
    View Tensor = GetView(Ops[Known.size()].getTensor());
    auto Plain = [&](const Storage &Stored) {
      Known.push_back(Stored);
      emit();
      Known.pop_back();
      return Values();
    };
    return Tensor.forInlineStorage(View::Inline::Usual,
                                   Tensor.isDense(std::nullopt), Plain,
                                   [&] { return emitForAnyLayout(); });
  }

private:
  Values repeat(Value Begin, Value End, function_ref<void(Value)> Trip) {
    return E.forLoop(Begin, End, 1, {}, [&](Value J, ValueRange) {
      Trip(J);
      return Values();
    });
  }

  Values getIndices(Value J) {
    return llvm::map_to_vector(Ops.front().getIndices(), [&](Value Index) {
      return isa<TensorType>(Index.getType())
                 ? E.resize(GetView(Index).loadAt(J), 64)
                 : Index;
    });
  }

  Values getAddresses(Value J) {
    Values Indices = getIndices(J), Addresses;
    for (auto [Op, Stored] : llvm::zip_equal(Ops, Known)) {
      View Tensor = GetView(Op.getTensor());
      Addresses.push_back(
          Tensor.address(Stored, Tensor.denseOffset(Indices, std::nullopt)));
    }
    return Addresses;
  }

  void write(GatherOp Op, Value Element, Value J) {
    unsigned Bits = Element.getType().getIntOrFloatBitWidth();
    if (Bits < 32)
      Element = E.resize(E.bitcast(Element, E.getIntegerType(Bits)), 32);
    GetView(Op.getScratch()).storeAt(Element, J);
  }

  Values emitForAnyLayout() {
    return repeat(E.i64(0), Count, [&](Value J) {
      for (GatherOp Op : Ops)
        write(Op, GetView(Op.getTensor()).loadAt(getIndices(J)), J);
    });
  }

  /// A guess from the first element and two others.
  Value areFarApart() {
    View Tensor = GetView(Ops.front().getTensor());
    auto Offset = [&](int64_t J) {
      return Tensor.denseOffset(getIndices(E.i64(J)), std::nullopt);
    };
    Value First = Offset(0);
    Value Differences = E.bitXor(First, Offset(1));
    Differences = E.bitOr(Differences, E.bitXor(First, Offset(ElementsAhead)));
    return E.gt(Differences, MostCachedBytes / Known.front().getBytes());
  }

  Values emitPlain() {
    auto Read = [&](Value J) {
      for (auto [Op, Stored, Address] :
           llvm::zip_equal(Ops, Known, getAddresses(J))) {
        Value Raw = LLVM::LoadOp::create(E, Stored.getType(), Address, 1);
        write(Op, Stored.decode(E, Raw), J);
      }
    };
    auto Hint = [&](Value J) {
      for (Value Address : getAddresses(J))
        E.prefetch(Address);
    };
    // Each gives the number of elements that it has read.
    auto None = [&] { return Values{E.i64(0)}; };
    auto MostWithHints = [&]() -> Values {
      Value Most = E.sub(Count, ElementsAhead);
      repeat(E.i64(0), E.i64(ElementsAhead), Hint);
      repeat(E.i64(0), Most, [&](Value J) {
        Hint(E.add(J, ElementsAhead));
        Read(J);
      });
      return {Most};
    };
    auto IfFarApart = [&] {
      return E.ifElse(areFarApart(), MostWithHints, None);
    };
    Value Done = E.ifElse(E.gt(Count, ElementsAhead), IfFarApart, None)[0];
    return repeat(Done, Count, Read);
  }

  Emitter &E;
  SmallVector<GatherOp> Ops;
  Value Count;
  function_ref<View(Value)> GetView;
  SmallVector<Storage> Known;
};

} // namespace

SmallVector<GatherGroup> groupGathers(Operation *Root) {
  SmallVector<GatherGroup> Groups;
  for (GatherOp Op : collect<GatherOp>(Root)) {
    GatherOp Last = Groups.empty() ? nullptr : Groups.back().back();
    if (!Last || Last->getNextNode() != Op ||
        Groups.back().size() == MostInOneLoop ||
        Last.getCount() != Op.getCount() ||
        !llvm::equal(Last.getIndices(), Op.getIndices()))
      Groups.emplace_back();
    Groups.back().push_back(Op);
  }
  return Groups;
}

void emitGathers(Emitter &E, const GatherGroup &Group,
                 function_ref<View(Value)> GetView) {
  GatherLoop(E, Group, GetView).emit();
}

} // namespace opkiln
