// Each op becomes a closure over the cells that hold its operands and results.
// Running an op therefore looks nothing up.
#include "compiler/Interpreter/Interpreter.h"

#include "compiler/Interpreter/Arithmetic.h"
#include "compiler/Interpreter/Collectives.h"
#include "compiler/Interpreter/Memory.h"
#include "compiler/Interpreter/Philox.h"
#include "dialect/IR/MapSources.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace mlir;

namespace opkiln::interpreter {
namespace {

using Step = std::function<void()>;
using Cells = SmallVector<Bits *>;
using Values = SmallVector<int64_t>;

Values read(ArrayRef<Bits *> Sources) {
  return llvm::map_to_vector<6>(
      Sources, [](const Bits *Cell) { return static_cast<int64_t>(*Cell); });
}

void write(ArrayRef<Bits *> Targets, ArrayRef<int64_t> Contents) {
  for (auto [Cell, Content] : llvm::zip_equal(Targets, Contents))
    *Cell = Content;
}

bool hasCheck(Operation &Op, function_ref<bool(CheckOp)> Matches) {
  bool Found = false;
  Op.walk([&](CheckOp Check) { Found |= Matches(Check); });
  return Found;
}

/// A block, as a function from its arguments to its terminator's operands.
struct Body {
  Cells Arguments;
  std::vector<Step> Steps;
  Cells Yielded;

  Values operator()(ArrayRef<int64_t> Given) const {
    write(Arguments, Given);
    for (const Step &Run : Steps)
      Run();
    return read(Yielded);
  }
};

class Interpreter {
public:
  explicit Interpreter(const uint64_t *Frame)
      : Frame(Frame),
        Record(*std::bit_cast<opkiln_record *>(Frame[OPKILN_SLOT_RECORD])) {}

  void run(const Spec &Signature, OperatorOp Variant) {
    bindArguments(Signature, Variant.getBody()->getArguments());
    for (Operation &Op : *Variant.getBody())
      if (!followsFailedStage(Op))
        translate(Op)();
  }

private:
  Bits *cell(Value V) { return &Scalars[V.getAsOpaquePointer()]; }
  Cells cells(ValueRange Range) {
    return llvm::map_to_vector<6>(Range, [&](Value V) { return cell(V); });
  }
  /// An absent guard is true.
  const Bits *guard(Value V) { return V ? cell(V) : &True; }
  std::optional<Tensor> &tensor(Value V) {
    return Tensors[V.getAsOpaquePointer()];
  }

  void bindArguments(const Spec &Signature, ValueRange Arguments) {
    size_t FirstExtent = OPKILN_HEADER_SLOTS + Signature.Params.size();
    size_t Slot = OPKILN_HEADER_SLOTS;
    for (Value Scalar : Arguments.drop_back(Signature.Tensors.size()))
      *cell(Scalar) = Frame[Slot++];
    for (auto [Argument, Decl] :
         llvm::zip_equal(Arguments.take_back(Signature.Tensors.size()),
                         Signature.Tensors)) {
      Values Extents;
      for (int32_t Dimension : Decl.Dimensions)
        Extents.push_back(static_cast<int64_t>(Frame[FirstExtent + Dimension]));
      tensor(Argument).emplace(cast<TensorType>(Argument.getType()), Frame,
                               Slot, Extents);
      Slot += OPKILN_VIEW_DIMENSIONS +
              OPKILN_VIEW_SLOTS_PER_DIMENSION * Extents.size();
    }
  }

  /// After a failure, only work that checks the same stage still runs.
  bool followsFailedStage(Operation &Op) const {
    if (!FailedStage || !isa<MapOp, KernelOp, TemporaryOp>(Op))
      return false;
    return !hasCheck(
        Op, [&](CheckOp Check) { return Check.getStage() <= FailedStage; });
  }

  void fail(CheckOp Op, uint64_t Position, ArrayRef<int64_t> Subjects) {
    FailedStage = std::min(FailedStage.value_or(UINT32_MAX), Op.getStage());
    uint64_t Key = Op.getStage();
    Key = Key << OPKILN_KEY_POSITION_BITS |
          std::min(Position, llvm::maxUIntN(OPKILN_KEY_POSITION_BITS));
    Key = Key << OPKILN_KEY_CHECK_BITS | Op.getNumber();
    uint64_t Call = Frame[OPKILN_SLOT_CALL];
    if (Key >= Record.key || (Record.call != 0 && Record.call != Call))
      return;
    Record.key = Key;
    Record.call = Call;
    llvm::copy(Subjects, Record.values);
    std::copy(Frame + Frame[OPKILN_SLOT_NOTE_BEGIN],
              Frame + Frame[OPKILN_SLOT_NOTE_END], Record.note);
  }

  Body translate(Region &Code) {
    Body Result;
    if (Code.empty())
      return Result;
    Result.Arguments = cells(Code.getArguments());
    for (Operation &Op : Code.front()) {
      if (Op.hasTrait<OpTrait::IsTerminator>())
        Result.Yielded = cells(Op.getOperands());
      else if (!Skipped.contains(&Op))
        Result.Steps.push_back(translate(Op));
    }
    return Result;
  }

  Step translate(Operation &Op) {
    return TypeSwitch<Operation *, Step>(&Op)
        .Case<scf::IfOp, scf::ForOp, scf::WhileOp, MapOp, TemporaryOp, DTypeOp,
              WholeSizeOp, DataOp, KernelOp, LaunchLoopOp, OnGPUOp, ParallelOp,
              ScratchOp, ReduceOp, ScanOp, RankOp, AtomicOp, LoadOp, StoreOp,
              CheckOp, RngStateOp, PositionOp, DrawOp>(
            [&](auto Known) { return step(Known); })
        .Case([](PrefetchOp) { return [] {}; })
        .Default([&](Operation *Other) { return computeResults(Other); });
  }

  Step computeResults(Operation *Op) {
    SmallVector<std::pair<Bits *, Formula>, 1> Results;
    for (OpResult Result : Op->getResults())
      Results.emplace_back(cell(Result), getFormula(Result));
    if (Results.empty())
      llvm::reportFatalInternalError("the interpreter cannot run " +
                                     Op->getName().getStringRef());
    return [Results, Sources = cells(Op->getOperands())] {
      std::array<Bits, MaxOperands> Operands{};
      for (size_t I = 0; I < Sources.size(); ++I)
        Operands[I] = *Sources[I];
      for (const auto &[Cell, Compute] : Results)
        *Cell = Compute(Operands.data());
    };
  }

  Step step(scf::IfOp Op) {
    return
        [Condition = cell(Op.getCondition()), Results = cells(Op.getResults()),
         Then = translate(Op.getThenRegion()),
         Else = translate(Op.getElseRegion())] {
          write(Results, *Condition ? Then({}) : Else({}));
        };
  }

  Step step(scf::ForOp Op) {
    unsigned Width = Op.getLowerBound().getType().getIntOrFloatBitWidth();
    return [Bounds =
                cells({Op.getLowerBound(), Op.getUpperBound(), Op.getStep()}),
            Initial = cells(Op.getInitArgs()), Results = cells(Op.getResults()),
            Trip = translate(Op.getRegion()), Width,
            IsUnsigned = Op.getUnsignedCmp()] {
      Values Carried = read(Initial);
      APInt End(Width, *Bounds[1]);
      for (APInt I(Width, *Bounds[0]); IsUnsigned ? I.ult(End) : I.slt(End);
           I += *Bounds[2]) {
        Carried.insert(Carried.begin(), static_cast<int64_t>(I.getZExtValue()));
        Carried = Trip(Carried);
      }
      write(Results, Carried);
    };
  }

  Step step(scf::WhileOp Op) {
    return
        [Initial = cells(Op.getInits()), Results = cells(Op.getResults()),
         Before = translate(Op.getBefore()), After = translate(Op.getAfter())] {
          // The condition comes first.
          Values Passed = Before(read(Initial));
          while (Passed.front())
            Passed = Before(After(ArrayRef(Passed).drop_front()));
          write(Results, ArrayRef(Passed).drop_front());
        };
  }

  /// The host's ops are translated as they run, so the extents are known.
  Step step(MapOp Op) {
    Values Extents = read(cells(Op.getExtents()));
    if (llvm::is_contained(Extents, 0)) {
      Skipped = MapSources(Op).findSkipped(Extents);
      if (!hasCheck(*Op,
                    [&](CheckOp Check) { return !Skipped.contains(Check); }))
        return [] {};
      llvm::replace(Extents, int64_t{0}, int64_t{1});
    }
    return [this, Op, Extents, Element = translate(Op.getRegion())] {
      Values Indices(Extents.size() + 1);
      for (int64_t Flat : llvm::seq(llvm::product_of(Extents))) {
        Indices.back() = Flat;
        for (size_t I : llvm::reverse(llvm::seq(Extents.size()))) {
          Indices[I] = Flat % Extents[I];
          Flat /= Extents[I];
        }
        bool HadFailed = FailedStage.has_value();
        Element(Indices);
        // A map ranks failures by element, so no later one of this stage can
        // win. Stopping spares the others' endless loops.
        if (!HadFailed && FailedStage && !hasCheck(*Op, [&](CheckOp Check) {
              return Check.getStage() < FailedStage;
            }))
          return;
      }
    };
  }

  Step repeat(Value Count, Region &Code) {
    return [Count = cell(Count), Iteration = translate(Code)] {
      for (int64_t I = 0; I < static_cast<int64_t>(*Count); ++I)
        Iteration(I);
    };
  }
  Step step(ParallelOp Op) { return repeat(Op.getCount(), Op.getRegion()); }

  /// The first kernel of a loop runs all of it.
  Step step(KernelOp Op) {
    if (!Op.getLoop())
      return repeat(Op.getTiles(), Op.getRegion());
    if (!StartedLoops.insert(Op.getLoop()).second)
      return [] {};
    return [this, Op, Loop = Op.getLoop()] {
      for (int64_t Trip : llvm::seq(std::max(read(cell(Loop))[0], int64_t{0})))
        for (KernelOp Member : Op->getBlock()->getOps<KernelOp>()) {
          if (Member.getLoop() != Loop || FailedStage)
            continue;
          Body Tile = translate(Member.getRegion());
          for (int64_t I = 0; I < read(cell(Member.getTiles()))[0]; ++I)
            Tile({I, Trip});
        }
    };
  }

  Step step(LaunchLoopOp Op) {
    return
        [Trips = cell(Op.getTrips()), Result = cell(Op)] { *Result = *Trips; };
  }

  Step step(OnGPUOp Op) {
    return [Result = cell(Op)] { *Result = 0; };
  }

  Step step(TemporaryOp Op) {
    return [&Result = tensor(Op), Type = Op.getType(),
            Extents = cells(Op.getExtents())] {
      Result.emplace(Type, read(Extents));
    };
  }

  Step step(ScratchOp Op) {
    return [&Result = tensor(Op), Type = Op.getType(), Size = Op.getSize()] {
      Result.emplace(Type, static_cast<int64_t>(Size));
    };
  }

  Step step(DataOp Op) {
    return [&Subject = tensor(Op.getTensor()), Result = cell(Op)] {
      *Result = Subject->getData();
    };
  }

  Step step(DTypeOp Op) {
    return [&Subject = tensor(Op.getTensor()), Result = cell(Op)] {
      *Result = Subject->getDType();
    };
  }

  Step step(ReduceOp Op) {
    return [Op, &Array = tensor(Op.getScratch()), Count = cell(Op.getCount()),
            Total = cell(Op)] { *Total = reduce(Op, *Array, *Count); };
  }

  Step step(ScanOp Op) {
    return [&Array = tensor(Op.getScratch()), Count = cell(Op.getCount()),
            Total = cell(Op)] { *Total = scan(*Array, *Count); };
  }

  Step step(RankOp Op) {
    return [&Digits = tensor(Op.getDigits()), Count = cell(Op.getCount()),
            &Next = tensor(Op.getNext()),
            Bins = Op.getBins()] { rank(*Digits, *Count, *Next, Bins); };
  }

  Step step(AtomicOp Op) {
    return [&Target = tensor(Op.getTensor()), Indices = cells(Op.getIndices()),
            Guard = guard(Op.getGuard()), Given = cell(Op.getValue()),
            Kind = Op.getKind(), Type = Op.getValue().getType()] {
      if (*Guard)
        Target->store(combine(Kind, Type, Target->load(read(Indices)), *Given),
                      read(Indices));
    };
  }

  Step step(LoadOp Op) {
    return [&Source = tensor(Op.getTensor()), Indices = cells(Op.getIndices()),
            Guard = guard(Op.getGuard()), Result = cell(Op)] {
      *Result = *Guard ? Source->load(read(Indices)) : 0;
    };
  }

  Step step(StoreOp Op) {
    return [&Target = tensor(Op.getTensor()), Indices = cells(Op.getIndices()),
            Guard = guard(Op.getGuard()), Content = cell(Op.getValue())] {
      if (*Guard)
        Target->store(*Content, read(Indices));
    };
  }

  Step step(CheckOp Op) {
    return
        [this, Op, Condition = cell(Op.getCondition()),
         Position = cell(Op.getPosition()), Subjects = cells(Op.getValues())] {
          if (!*Condition)
            fail(Op, *Position, read(Subjects));
        };
  }

  Step step(RngStateOp Op) {
    return [this, Seed = cell(Op.getSeed()), Offset = cell(Op.getOffset())] {
      *Seed = Frame[OPKILN_SLOT_SEED];
      *Offset = Frame[OPKILN_SLOT_OFFSET];
    };
  }

  Step step(PositionOp Op) {
    return [Origin = Frame[OPKILN_SLOT_SHARD_ORIGIN],
            Shard = Nest(Frame, OPKILN_SLOT_SHARD_STRIDE, INT64_MAX),
            Flat = cell(Op.getFlat()), Result = cell(Op)] {
      *Result = Origin + Shard.getOffset(static_cast<int64_t>(*Flat));
    };
  }

  Step step(WholeSizeOp Op) {
    return [Whole = Frame[OPKILN_SLOT_SHARD_WHOLE], Result = cell(Op)] {
      *Result = Whole;
    };
  }

  Step step(DrawOp Op) {
    return [Seed = cell(Op.getSeed()), Offset = cell(Op.getOffset()),
            Element = cell(Op.getElement()), Attempt = cell(Op.getAttempt()),
            Transform = translate(Op.getRegion()), Result = cell(Op),
            Count = Op.getValuesPerBlock()] {
      auto [A, B, C, D] = philox(*Seed, *Offset, *Element / Count, *Attempt);
      *Result = Transform({A, B, C, D})[*Element % Count];
    };
  }

  static constexpr Bits True = 1;

  const uint64_t *Frame;
  opkiln_record &Record;
  std::optional<uint32_t> FailedStage;
  DenseSet<Operation *> Skipped;
  DenseSet<Value> StartedLoops;
  /// Keyed by value. The entries of a std::map never move.
  std::map<const void *, Bits> Scalars;
  std::map<const void *, std::optional<Tensor>> Tensors;
};

} // namespace
} // namespace opkiln::interpreter

void opkiln::interpret(const Spec &Signature, OperatorOp Variant,
                       const uint64_t *Frame) {
  interpreter::Interpreter(Frame).run(Signature, Variant);
}
