// Gives each dimension of a called operator a run of the caller's dimensions.
#include "compiler/Spec/OperatorCall.h"

#include "compiler/Spec/ShapeParams.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

int64_t getAxis(const Item &Given) {
  return static_cast<int64_t>(std::get<Literal>(Given).getInteger());
}

int64_t countPassed(int64_t Axis) { return Axis < 0 ? -Axis - 1 : Axis; }

} // namespace

/// Finds how long each run is, from sums of those lengths.
class Builder::OperatorCall::Lengths {
public:
  explicit Lengths(ArrayRef<Dimension> Dimensions) {
    for (const Dimension &Declared : Dimensions)
      Known.push_back(Declared.IsGroup && !Declared.IsRow
                          ? std::nullopt
                          : std::optional(Declared.IsRow ? 0 : 1));
  }

  void addSum(ArrayRef<int32_t> Dimensions, int64_t Total) {
    Sums.emplace_back(Dimensions, Total);
    while (llvm::any_of(Sums, [&](const Sum &Each) { return solve(Each); })) {
    }
  }

  /// Empty while one of the lengths is unknown.
  std::optional<int64_t> getTotal(ArrayRef<int32_t> Dimensions) const {
    int64_t Total = 0;
    for (int32_t Dimension : Dimensions) {
      if (!Known[Dimension])
        return std::nullopt;
      Total += *Known[Dimension];
    }
    return Total;
  }

private:
  using Sum = std::pair<ArrayRef<int32_t>, int64_t>;

  /// True if it has learnt a length. One that fits no sum is found later.
  bool solve(const Sum &Given) {
    auto [Dimensions, Left] = Given;
    SmallVector<int32_t> Unknown;
    for (int32_t Dimension : Dimensions) {
      if (Known[Dimension])
        Left -= *Known[Dimension];
      else
        Unknown.push_back(Dimension);
    }
    if (Unknown.empty() || (Left > 0 && !llvm::all_equal(Unknown)))
      return false;
    Known[Unknown[0]] = std::max<int64_t>(Left, 0) / std::ssize(Unknown);
    return true;
  }

  SmallVector<std::optional<int64_t>> Known;
  SmallVector<Sum> Sums;
};

std::string Builder::OperatorCall::describeRule(ArrayRef<int32_t> Rule) const {
  auto Describe = [&](int32_t Number) {
    const Dimension &Declared = Callee.Dimensions[Number];
    return Declared.Name + (Declared.IsGroup ? "..." : "");
  };
  return "[" + llvm::join(llvm::map_to_vector(Rule, Describe), ", ") + "]";
}

std::string Builder::OperatorCall::describeRun(ArrayRef<Scalar> Extents) const {
  auto Describe = [&](const Scalar &Extent) {
    if (Extent.From.Kind == OPKILN_SUBJECT_DIMENSION)
      return Caller.Result.Dimensions[Extent.From.Index].Name +
             (Caller.isGroup(Extent) ? "..." : "");
    std::optional<int64_t> Size = getConstant(Extent.IR);
    return Size ? std::to_string(*Size) : "?";
  };
  return "[" + llvm::join(llvm::map_to_vector(Extents, Describe), ", ") + "]";
}

// Outputs come first, so that the maps that write them run over their extents.
auto Builder::OperatorCall::listGivenShapes() const -> std::vector<GivenShape> {
  std::vector<GivenShape> Shapes;
  for (size_t Step = 0; Step < Tensors.size(); ++Step) {
    size_t Number = (Callee.NumInputs + Step) % Tensors.size();
    if (const Tensor *Array = Tensors[Number];
        Array && !Array->IsAbsent && !Callee.Tensors[Number].Broadcasts)
      Shapes.push_back(
          {Array->Name, Callee.Tensors[Number].Dimensions, Array->Extents});
  }
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params))
    if (Given && Declared.Kind == OPKILN_PARAM_SHAPE)
      Shapes.push_back({Declared.Name, getGivenDimensions(Callee, Declared),
                        std::get<Shape>(*Given).Extents});
  return Shapes;
}

ArrayRef<int32_t> Builder::OperatorCall::getPassed(const Param &Axis,
                                                   int64_t Position) const {
  ArrayRef<int32_t> Rule = Callee.Tensors[Axis.Tensor].Dimensions;
  size_t At = llvm::find(Rule, Axis.Binds) - Rule.begin();
  return Position < 0 ? Rule.drop_front(At + 1) : Rule.take_front(At);
}

void Builder::OperatorCall::bindRun(int32_t Dimension, ArrayRef<Scalar> Extents,
                                    StringRef Source) {
  const std::string &Name = Callee.Dimensions[Dimension].Name;
  if (!Callee.Dimensions[Dimension].IsGroup && Caller.isGroup(Extents[0]))
    return fail("'" + Name + "' is one axis, but in '" + Source +
                "' it meets the group " + describeRun(Extents));
  std::optional<Run> &Known = Runs[Dimension];
  if (!Known)
    Known.emplace(Extents);
  for (auto [First, Again] : llvm::zip(*Known, Extents)) {
    if (First.IR == Again.IR)
      continue;
    Value Same =
        Ops.apply(BinaryOp::Equal, ScalarType::Int64, First.IR, Again.IR);
    // Groups with as many elements can still differ in their axes.
    if (Caller.isGroup(First) || Caller.isGroup(Again) || isFalse(Same))
      return fail("'" + Name + "' is " + describeRun(*Known) + ", but " +
                  describeRun(Extents) + " in '" + Source + "'");
    Caller.checkSameExtent(Same, Callee.getPublicName(), Name, First, Again);
  }
}

void Builder::OperatorCall::bindDimensions() {
  if (llvm::any_of(Callee.Dimensions, [&](const Dimension &Declared) {
        return Declared.measuresGroup(Callee.Dimensions);
      }))
    return fail("a shape rule has the rank of a group, which a call from a "
                "body cannot give");
  Lengths Solved(Callee.Dimensions);
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params)) {
    if (!Declared.keepsAxis())
      continue;
    Value Keeps =
        Caller.coerce(*Given, ScalarType::Bool, "'" + Declared.Name + "'");
    if (!isTrue(Keeps) && !isFalse(Keeps))
      return fail("'" + Declared.Name + "' must be known at compile time");
    Solved.addSum(Declared.Binds, isTrue(Keeps));
    Runs[Declared.Binds] =
        Run(isTrue(Keeps), {ScalarType::Int64, Ops.index(1)});
  }
  for (const GivenShape &Given : listGivenShapes())
    Solved.addSum(Given.Rule, std::ssize(Given.Extents));
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params))
    if (Declared.Kind == OPKILN_PARAM_AXIS)
      Solved.addSum(getPassed(Declared, getAxis(*Given)),
                    countPassed(getAxis(*Given)));
  for (size_t Number : listBroadcasts())
    if (ArrayRef<int32_t> Rule = Callee.Tensors[Number].Dimensions;
        !Solved.getTotal(Rule))
      Solved.addSum(Rule, std::ssize(Tensors[Number]->Extents));
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params)) {
    const auto *Sizes = std::get_if<std::vector<int64_t>>(&Declared.Default);
    if (!Sizes || Solved.getTotal(Declared.Binds))
      continue;
    Shape Default;
    for (int64_t Size : *Sizes)
      Default.Extents.push_back({ScalarType::Int64, Ops.index(Size)});
    Given = Default;
    Solved.addSum(Declared.Binds, std::ssize(*Sizes));
  }

  for (auto [Name, Rule, Extents] : listGivenShapes()) {
    std::optional<int64_t> Total = Solved.getTotal(Rule);
    if (Total != std::ssize(Extents))
      return fail("'" + Name + "' has the shape " + describeRun(Extents) +
                  (Total ? ", which does not fit " : ", which fits ") +
                  describeRule(Rule) +
                  (Total ? " with these arguments" : " in several ways"));
    for (int32_t Dimension : Rule) {
      size_t Length = Solved.getTotal(Dimension).value_or(0);
      bindRun(Dimension, Extents.take_front(Length), Name);
      Extents = Extents.drop_front(Length);
    }
  }
  if (!Diag.failed())
    bindSizes(Solved);
}

SmallVector<size_t> Builder::OperatorCall::listBroadcasts() const {
  auto Inputs = llvm::filter_to_vector(
      llvm::seq<size_t>(Callee.NumInputs), [&](size_t Number) {
        return Callee.Tensors[Number].Broadcasts && !Tensors[Number]->IsAbsent;
      });
  llvm::sort(Inputs, [&](size_t A, size_t B) {
    return std::pair(Tensors[B]->Extents.size(), A) <
           std::pair(Tensors[A]->Extents.size(), B);
  });
  return Inputs;
}

void Builder::OperatorCall::bindBroadcasts(const Lengths &Solved) {
  Scalar One{ScalarType::Int64, Ops.index(1)};
  auto IsOne = [](const Scalar &Extent) { return getConstant(Extent.IR) == 1; };
  auto AreEqual = [&](const Scalar &A, const Scalar &B) {
    return Ops.apply(BinaryOp::Equal, ScalarType::Int64, A.IR, B.IR);
  };
  std::vector<std::optional<Run>> Fixed = Runs;
  for (size_t Number : listBroadcasts()) {
    const Tensor &Array = *Tensors[Number];
    ArrayRef<int32_t> Rule = Callee.Tensors[Number].Dimensions;
    std::string Start =
        "'" + Array.Name + "' has the shape " + describeRun(Array.Extents);
    std::optional<int64_t> Total = Solved.getTotal(Rule);
    if (Total < std::ssize(Array.Extents))
      return fail(Start + ", which does not broadcast to " +
                  describeRule(Rule) + " with these arguments");
    Run Padded(*Total - Array.Extents.size(), One);
    Padded.append(Array.Extents);
    ArrayRef<Scalar> Rest = Padded;
    for (int32_t Dimension : Rule) {
      ArrayRef<Scalar> Own = Rest.take_front(*Solved.getTotal(Dimension));
      Rest = Rest.drop_front(Own.size());
      if (!Runs[Dimension])
        bindRun(Dimension, Own, Array.Name);
      if (Diag.failed())
        return;
      for (auto [Whole, Part] : llvm::zip(*Runs[Dimension], Own)) {
        if (IsOne(Whole) && !Fixed[Dimension] &&
            (Callee.Dimensions[Dimension].IsGroup || !Caller.isGroup(Part)))
          Whole = Part;
        if (Whole.IR == Part.IR || IsOne(Part))
          continue;
        Value Fits = Ops.either(AreEqual(Part, Whole), AreEqual(Part, One));
        if (Caller.isGroup(Whole) || Caller.isGroup(Part) || isFalse(Fits))
          return fail(Start + ", which does not broadcast to " +
                      describeRun(*Runs[Dimension]));
        Caller.checkSameExtent(Fits, Callee.getPublicName(),
                               Callee.Dimensions[Dimension].Name, Whole, Part);
      }
    }
  }
}

bool Builder::OperatorCall::solveSum(int32_t Number) {
  const Dimension &Sum = Callee.Dimensions[Number];
  if (!Sum.IsSum)
    return false;
  // These terms and the constant add up to 0.
  std::vector<opkiln_term> Terms = Sum.Terms;
  Terms.push_back({-1, Number});
  auto IsUnknown = [&](const opkiln_term &Term) {
    return !Runs[Term.dimension];
  };
  if (llvm::count_if(Terms, IsUnknown) != 1)
    return false;
  opkiln_term Unknown = *llvm::find_if(Terms, IsUnknown);
  Value Rest = Ops.index(Sum.Constant);
  for (auto [Factor, Known, Axis] : Terms)
    if (Known != Unknown.dimension)
      Rest = Ops.fold<arith::AddIOp>(
          Ops.fold<arith::MulIOp>(Runs[Known]->front().IR, Ops.index(Factor)),
          Rest);
  Runs[Unknown.dimension] =
      Run{{ScalarType::Int64, Ops.apply(BinaryOp::Divide, ScalarType::Int64,
                                        Rest, Ops.index(-Unknown.factor))}};
  return true;
}

void Builder::OperatorCall::bindSizes(const Lengths &Solved) {
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params)) {
    if (!Declared.givesSize())
      continue;
    bindRun(Declared.Binds, Caller.toAxis(*Given, "a size"), Declared.Name);
  }
  auto SolveSums = [&] {
    while (llvm::any_of(llvm::seq(static_cast<int32_t>(Runs.size())),
                        [&](int32_t Number) { return solveSum(Number); })) {
    }
  };
  SolveSums();
  bindBroadcasts(Solved);
  SolveSums();
  for (auto [Declared, Array] : llvm::zip(Callee.Tensors, Tensors))
    for (int32_t Dimension : Declared.Dimensions) {
      if (!Runs[Dimension] && Callee.Dimensions[Dimension].IsRow)
        Runs[Dimension].emplace();
      auto IsNeeded = [&](const auto &Both) {
        auto [Other, Given] = Both;
        return (!Given || !Given->IsAbsent) &&
               llvm::is_contained(Other.Dimensions, Dimension);
      };
      if (!Runs[Dimension] &&
          llvm::none_of(llvm::zip(Callee.Tensors, Tensors), IsNeeded))
        Runs[Dimension] = Run{{ScalarType::Int64, Ops.index(0)}};
    }
  for (auto [Declared, Known] : llvm::zip(Callee.Dimensions, Runs))
    if (!Known)
      fail("nothing gives the dimension '" + Declared.Name + "'");
}

// The callee's code relies on what inference would have checked.
void Builder::OperatorCall::checkSums() {
  auto Is = [&](BinaryOp Op, Value A, Value B) {
    return Ops.apply(Op, ScalarType::Int64, A, B);
  };
  for (auto [Declared, Known] : llvm::zip(Callee.Dimensions, Runs)) {
    if (Declared.IsGroup)
      continue;
    const Scalar &Size = Known->front();
    std::string Start = Callee.Name + ": the size " + Declared.Name + " is {}";
    if (Size.From.Kind != OPKILN_SUBJECT_DIMENSION)
      Caller.addCheck(Is(BinaryOp::GreaterEqual, Size.IR, Ops.index(0)),
                      "extent_not_negative", Start, Size);
    if (!Declared.IsSum)
      continue;
    Scalar Total{ScalarType::Int64, Ops.index(Declared.Constant)};
    for (auto [Factor, Named, Axis] : Declared.Terms) {
      const Scalar &Term = Runs[Named]->front();
      int64_t Most =
          INT64_MAX / 2 / std::ssize(Declared.Terms) / std::abs(Factor);
      Caller.addCheck(
          Is(BinaryOp::LessEqual, Term.IR, Ops.index(Most)), "sizes_match",
          Callee.Name + ": the size {} is too large for " + Declared.Name,
          Term);
      Total.IR = Ops.fold<arith::AddIOp>(
          Ops.fold<arith::MulIOp>(Term.IR, Ops.index(Factor)), Total.IR);
    }
    Caller.addCheck(Is(BinaryOp::Equal, Size.IR, Total.IR), "sizes_match",
                    Start + ", but its terms add up to {}", {Size, Total});
  }
}

void Builder::OperatorCall::checkAxes() {
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params)) {
    if (Declared.Kind != OPKILN_PARAM_AXIS)
      continue;
    int64_t Axis = getAxis(*Given);
    Run Passed;
    for (int32_t Dimension : getPassed(Declared, Axis))
      Passed.append(*Runs[Dimension]);
    std::string Start = "'" + Declared.Name + "' is " + std::to_string(Axis);
    if (std::ssize(Passed) != countPassed(Axis))
      fail(Start + ", which does not fit the shapes");
    for (const Scalar &Extent : Passed)
      if (Caller.isGroup(Extent))
        fail(Start + ", but it counts past the group " + describeRun(Extent) +
             ", whose number of axes is known only at run time");
  }
}

} // namespace opkiln::spec
