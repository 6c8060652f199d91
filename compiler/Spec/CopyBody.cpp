// Copies the IR of a called operator onto the caller's tensors and dimensions.
#include "compiler/Spec/OperatorCall.h"

#include "compiler/Spec/Message.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

SmallVector<Value> getValues(ArrayRef<Scalar> Extents) {
  return llvm::map_to_vector(Extents, std::mem_fn(&Scalar::IR));
}

} // namespace

auto Builder::OperatorCall::getRun(Value Extent) const -> Run {
  auto Found = DimensionNumbers.find(Extent);
  if (Found != DimensionNumbers.end())
    return *Runs[Found->second];
  return {{ScalarType::Int64, Copies.lookup(Extent)}};
}

SmallVector<Value> Builder::OperatorCall::getExtents(Value Array) const {
  if (auto Temporary = Array.getDefiningOp<TemporaryOp>())
    return Temporary.getExtents();
  Block *Body = Array.getParentBlock();
  return llvm::map_to_vector(Callee.Tensors[TensorNumbers.at(Array)].Dimensions,
                             [&](int32_t Dimension) -> Value {
                               return Body->getArgument(Callee.Params.size() +
                                                        Dimension);
                             });
}

SmallVector<Value> Builder::OperatorCall::getIndices(Value Array,
                                                     ValueRange Indices) {
  if (Array.getDefiningOp<ScratchOp>())
    return {Copies.lookup(Indices[0])};
  SmallVector<Value> Own;
  for (auto [Index, Extent] : llvm::zip(Indices, getExtents(Array))) {
    if (auto [Over, Spliced] = Splices.lookup(Index); Over == Extent) {
      llvm::append_range(Own, Spliced);
      continue;
    }
    Own.append(split(Copies.lookup(Index), getRun(Extent)));
  }
  return Own;
}

SmallVector<Value> Builder::OperatorCall::split(Value Flat,
                                                ArrayRef<Scalar> Extents) {
  SmallVector<Value> Indices(Extents.size(), Flat);
  for (size_t I = Extents.size(); I-- > 1;) {
    auto Apply = [&](BinaryOp Op) {
      return Ops.apply(Op, ScalarType::UInt64, Indices[0], Extents[I].IR);
    };
    Indices[I] = Apply(BinaryOp::Remainder);
    Indices[0] = Apply(BinaryOp::Divide);
  }
  return Indices;
}

auto Builder::OperatorCall::getWhole(size_t Number) const -> Run {
  Run Whole;
  for (int32_t Dimension : Callee.Tensors[Number].Dimensions)
    Whole.append(*Runs[Dimension]);
  return Whole;
}

std::vector<Value> Builder::OperatorCall::shrink(size_t Number,
                                                 ArrayRef<Value> Indices) {
  if (!Callee.Tensors[Number].Broadcasts)
    return Indices.vec();
  ArrayRef<Scalar> Extents = Tensors[Number]->Extents;
  Run Whole = getWhole(Number);
  std::vector<Value> Own = Indices.take_back(Extents.size()).vec();
  for (auto [Index, Part, Full] :
       llvm::zip_equal(Own, Extents, ArrayRef(Whole).take_back(Own.size())))
    if (Part.IR != Full.IR)
      Index = Ops.select(
          Ops.apply(BinaryOp::Equal, ScalarType::Int64, Part.IR, Ops.index(1)),
          Ops.index(0), Index);
  return Own;
}

Value Builder::OperatorCall::toCallee(Value Element, size_t Number) {
  int32_t Variable = Callee.Tensors[Number].TypeVariable;
  ScalarType Own = Callee.VariantTypes[VariantNumber][Variable].Compute;
  Scalar Read{Tensors[Number]->Element, Element};
  if (!isOpaque(Own))
    return Ops.convert(Read, Own);
  ScalarType Carrier = Types[Variable]->Compute;
  Read = {Carrier, Ops.convert(Read, Carrier)};
  return isFloat(Carrier)
             ? Ops.fold<arith::BitcastOp>(Ops.getIRType(Own), Read.IR)
             : Ops.convert(Read, Own);
}

// A temp holds computed values, so it gets the rounding that memory would do.
Value Builder::OperatorCall::toCaller(Value Element, size_t Number) {
  int32_t Variable = Callee.Tensors[Number].TypeVariable;
  const Tensor &Array = *Tensors[Number];
  Scalar Written{Callee.VariantTypes[VariantNumber][Variable].Compute, Element};
  bool IsExact =
      Array.Type.DTypes == getOwnDType(Written.Type) ||
      (Array.Is == Tensor::Kind::Output && Array.Element == Written.Type);
  if (isOpaque(Written.Type)) {
    ScalarType Carrier = Types[Variable]->Compute;
    Written = {Carrier, isFloat(Carrier) ? Ops.fold<arith::BitcastOp>(
                                               Ops.getIRType(Carrier), Element)
                                         : Ops.convert(Written, Carrier)};
  } else if (!IsExact) {
    Written = Caller.narrow(Written, Array);
  }
  return Ops.convert(Written, Array.Element);
}

void Builder::OperatorCall::copy(arith::ConstantOp Op) {
  Copies.map(Op.getResult(), Ops.constant(Op.getValue()));
}

void Builder::OperatorCall::copy(TemporaryOp Op) {
  SmallVector<Value> Extents;
  for (Value Extent : Op.getExtents())
    Extents.append(getValues(getRun(Extent)));
  auto Type = TensorType::get(Ops.getContext(), Op.getType().getElementType(),
                              Extents.size(), 0);
  auto Copy = TemporaryOp::create(Ops, Op.getLoc(), Type, Extents);
  Copies.map(Op.getResult(), Copy.getResult());
  Caller.Stages.push_back(Copy);
}

void Builder::OperatorCall::copy(MapOp Op) {
  Run Extents;
  for (Value Extent : Op.getExtents())
    Extents.append(getRun(Extent));
  if (Extents.size() > OPKILN_MAX_RANK)
    return fail("a map has " + Twine(Extents.size()) +
                " dimensions, but the limit is " + Twine(int{OPKILN_MAX_RANK}));
  IsOverFirstOutput =
      getValues(Extents) ==
      getValues(Caller.Tensors[Caller.Result.NumInputs].Extents);
  Caller.buildMap(Extents, {Tensors[Callee.NumInputs]},
                  [&](ValueRange Indices) {
                    for (auto [Index, Extent] :
                         llvm::zip(Op.getIndices(), Op.getExtents())) {
                      Run Own = getRun(Extent);
                      Splices[Index] = {Extent, Indices.take_front(Own.size())};
                      Copies.map(Index, Ops.flatten(Own, Indices));
                      Indices = Indices.drop_front(Own.size());
                    }
                    Copies.map(Op.getFlatIndex(), Caller.Here.Element);
                    copyBlock(*Op.getBody());
                  });
}

void Builder::OperatorCall::copy(LoadOp Op) {
  SmallVector<Value> Indices = getIndices(Op.getTensor(), Op.getIndices());
  Value Guard = Copies.lookupOrNull(Op.getGuard());
  auto Found = TensorNumbers.find(Op.getTensor());
  if (Found == TensorNumbers.end())
    return Copies.map(Op.getResult(),
                      LoadOp::create(Ops, Op.getLoc(), Op.getType(),
                                     Copies.lookup(Op.getTensor()), Indices,
                                     Guard));
  size_t Number = Found->second;
  Tensor *Array = Tensors[Number];
  Array->IsRead = true;
  Value Read;
  if (Array->IR)
    Read = Caller.emitLoad({Array, shrink(Number, Indices), Guard});
  else // An element of a count is its index.
    Read = Scalars.contains(Number) ? Scalars[Number].IR : Indices[0];
  Copies.map(Op.getResult(), toCallee(Read, Number));
}

// The callee then takes its branch that loads, and that load is the caller's.
void Builder::OperatorCall::copy(DataOp Op) {
  Copies.map(Op.getResult(), Ops.index(1));
}

void Builder::OperatorCall::copy(StoreOp Op) {
  Value Written = Copies.lookup(Op.getValue());
  if (auto Found = TensorNumbers.find(Op.getTensor());
      Found != TensorNumbers.end()) {
    const Tensor &Array = *Tensors[Found->second];
    if (Array.Role == OPKILN_TENSOR_ACCUMULATED &&
        Callee.Tensors[Found->second].Role != Array.Role &&
        Op->getParentOfType<KernelOp>())
      fail("a kernel would overwrite '" + Array.Name +
           "', which accumulates; write a temp, and copy it with a map");
    Written = toCaller(Written, Found->second);
  }
  StoreOp::create(Ops, Op.getLoc(), Written, Copies.lookup(Op.getTensor()),
                  getIndices(Op.getTensor(), Op.getIndices()),
                  Copies.lookupOrNull(Op.getGuard()));
}

void Builder::OperatorCall::copy(AtomicOp Op) {
  AtomicOp::create(Ops, Op.getLoc(), Op.getKind(), Copies.lookup(Op.getValue()),
                   Copies.lookup(Op.getTensor()),
                   getIndices(Op.getTensor(), Op.getIndices()),
                   Copies.lookupOrNull(Op.getGuard()));
}

void Builder::OperatorCall::copy(DTypeOp Op) {
  const Tensor &Array = *Tensors[TensorNumbers.at(Op.getTensor())];
  Copies.map(Op.getResult(), Caller.getDTypeCode(Array.Type));
}

void Builder::OperatorCall::copy(RngStateOp Op) {
  auto Copy = RngStateOp::create(Ops, Op.getLoc());
  Copies.map(Op.getSeed(), Copy.getSeed());
  Copies.map(
      Op.getOffset(),
      Ops.fold<arith::AddIOp>(Copy.getOffset(), Ops.index(Caller.DrawSites)));
}

void Builder::OperatorCall::copy(PositionOp Op) {
  if (IsOverFirstOutput)
    return copy(Op.getOperation());
  Copies.map(Op.getResult(), Copies.lookup(Op.getFlat()));
  Caller.Result.Shardable = false;
}

// The message names the caller's parameters, axes and elements where the
// callee's stand for them.
void Builder::OperatorCall::copy(CheckOp Op) {
  const Check &Source = Callee.Checks[Op.getNumber()];
  Message Text;
  Text.IsLimit = Source.IsLimit;
  Text.IsRuledOut = Source.IsRuledOut;
  Text.addText(Callee.getPublicName() + ": " + Source.Text.front());
  ValueRange Values = Op.getValues();
  for (auto [Number, Subject] : llvm::enumerate(Source.Subjects)) {
    Value Shown = Copies.lookup(Values.front());
    if (Subject.kind == OPKILN_SUBJECT_PARAM) {
      Caller.addSubject(Text, Callee.Params[Subject.index].Name,
                        *Params[Subject.index], false);
    } else if (Subject.kind == OPKILN_SUBJECT_DIMENSION) {
      const Run &Own = *Runs[Subject.index];
      Caller.addSubject(
          Text, Callee.Dimensions[Subject.index].Name,
          Own.size() == 1 ? Own[0] : Scalar{ScalarType::Int64, Shown}, false);
    } else if (Subject.kind == OPKILN_SUBJECT_ELEMENT &&
               Scalars.contains(Subject.index)) {
      Caller.addSubject(Text, Callee.Tensors[Subject.index].Name,
                        Scalars[Subject.index], false);
      Values = Values.drop_front();
    } else {
      opkiln_subject Own{OPKILN_SUBJECT_VALUE, Subject.format, -1};
      if (Subject.kind == OPKILN_SUBJECT_ELEMENT) {
        if (const Tensor &Array = *Tensors[Subject.index];
            Array.Is == Tensor::Kind::Input) {
          Own = {Subject.kind, Subject.format, Array.Index};
          if (Callee.Tensors[Subject.index].Broadcasts)
            Shown = Ops.flatten(
                Array.Extents,
                shrink(Subject.index, split(Shown, getWhole(Subject.index))));
          Text.Values.push_back(Shown);
        } else {
          Text.addText("an element of '" + Callee.Tensors[Subject.index].Name +
                       "' is ");
        }
        Values = Values.drop_front();
      }
      Text.Values.push_back(Copies.lookup(Values.front()));
      Text.addSubject(Own);
    }
    Values = Values.drop_front();
    Text.addText(Source.Text[Number + 1]);
  }

  Value Holds = Copies.lookup(Op.getCondition());
  Value WasAlive = Caller.State.Alive;
  Caller.emitCheck(Holds, Source.Name, "", std::move(Text),
                   Copies.lookup(Op.getPosition()));
  // The callee orders its own checks, and a value cannot leave its region.
  if (!isa<OperatorOp>(Op->getParentOp()))
    Caller.State.Alive = WasAlive;
}

void Builder::OperatorCall::copy(Operation *Op) {
  Operation *Copy = Ops.insert(Op->cloneWithoutRegions(Copies));
  if (isa<KernelOp>(Op))
    Caller.Stages.push_back(Copy);
  for (auto [From, To] : llvm::zip(Op->getRegions(), Copy->getRegions())) {
    for (Block &Source : From) {
      OpBuilder::InsertionGuard Guard(Ops);
      Block *Target = Ops.createBlock(&To, To.end());
      for (BlockArgument Argument : Source.getArguments())
        Copies.map(Argument,
                   Target->addArgument(Argument.getType(), Argument.getLoc()));
      copyBlock(Source);
    }
  }
}

void Builder::OperatorCall::copyBlock(Block &Source) {
  for (Operation &Op : Source) {
    // A faulty copy is never verified, so it may stay unfinished.
    if (!Caller.admitNode())
      return;
    llvm::TypeSwitch<Operation *>(&Op)
        .Case<arith::ConstantOp, TemporaryOp, MapOp, LoadOp, StoreOp, DataOp,
              AtomicOp, DTypeOp, RngStateOp, PositionOp, CheckOp>(
            [&](auto Known) { copy(Known); })
        // The caller's tensor may be a temp, or have other dimensions.
        .Case([](PrefetchOp) {})
        .Default([&](Operation *Other) { copy(Other); });
  }
}

void Builder::OperatorCall::copyBody() {
  ModuleOp Module = *Callee.Module;
  Block *Body = (*std::next(Module.getOps<OperatorOp>().begin(),
                            static_cast<ptrdiff_t>(VariantNumber)))
                    .getBody();
  const BlockArgument *Argument = Body->args_begin();
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params))
    Copies.map(*Argument++, encodeParam(Declared, Given.value_or(Item())));
  for (auto [Number, Own] : llvm::enumerate(Runs)) {
    DimensionNumbers[*Argument] = Number;
    Copies.map(*Argument++, Ops.multiply(*Own));
  }
  for (auto [Number, Array] : llvm::enumerate(Tensors)) {
    TensorNumbers[*Argument] = Number;
    Copies.map(*Argument++, Array->IR);
  }
  copyBlock(*Body);
  Caller.DrawSites += Callee.DrawSites;
  if (Callee.DrawSites > 0 && !Callee.Shardable)
    Caller.Result.Shardable = false;
}

} // namespace opkiln::spec
