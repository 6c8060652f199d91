// The operator's arguments, its names, and the order of its body.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Limits.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace opkiln::spec {

Item Builder::fail(const Twine &Message) {
  Diag.error(Ops.Place, Message);
  return {};
}

bool Builder::admitNode() {
  if (Nesting > MaxInlinedNesting)
    fail("after inlining, code is nested more than " +
         Twine(MaxInlinedNesting) + " levels deep");
  if (++Size > MaxInlinedSize)
    fail("after inlining, the body has more than " + Twine(MaxInlinedSize) +
         " expressions and statements");
  return !Diag.failed();
}

void Builder::bind(StringRef Name, Item Content) {
  unsigned Count = Current.Names ? Current.Names->Count + 1 : 1;
  if (Count > MaxLocalNames)
    fail("more than " + Twine(MaxLocalNames) +
         " names are declared up to here");
  Current.Names = &Bindings.emplace_back(
      Binding{Name, std::move(Content), std::nullopt, Current.Names, Count});
}

const Builder::Binding *Builder::findLocal(StringRef Name) const {
  const Binding *Local = Name == "_" ? nullptr : Current.Names;
  while (Local && Local->Name != Name)
    Local = Local->Outer;
  return Local;
}

Item Builder::lookUp(StringRef Name) {
  if (const Binding *Local = findLocal(Name))
    return Local->Variable ? State.Local.Variables[*Local->Variable]
                           : Local->Content;
  const auto &Visible = Current.Home->Visible;
  if (auto Found = Visible.find(Name); Found != Visible.end()) {
    if (const Definition &First = *Found->second.front(); First.Value)
      return inlineDefinition(First, {}).front();
    return Callee{Name, &Found->second};
  }
  if (std::optional<TypeValue> Type = TypeValue::parse(Name))
    return *Type;
  if (llvm::is_contained(getBuiltinNames(), Name))
    return Callee{Name};

  for (const Param &Declared : Result.Params)
    if (Declared.Name == Name && Current.Home == &Code.Home)
      return fail("the parameter '" + Name +
                  "' serves inference only, and has no value here");
  return failUnknown(Name);
}

Item Builder::failUnknown(StringRef Name, ArrayRef<std::string> AlsoKnown) {
  SmallVector<StringRef> Known = getBuiltinNames();
  for (const Binding *Local = Current.Names; Local; Local = Local->Outer)
    Known.insert(Known.begin(), Local->Name);
  llvm::append_range(Known, llvm::make_first_range(Current.Home->Visible));
  llvm::append_range(Known, AlsoKnown);
  llvm::append_range(Known, getTypeNames());
  llvm::erase(Known, "_");
  return fail("unknown name '" + Name + "'" + suggest(Name, Known));
}

Tensor &Builder::declareTensor(const TensorDecl &Declared,
                               ArrayRef<Scalar> Extents) {
  const TypeValue &Type = Types[Declared.TypeVariable];
  bool Converts =
      !isOpaque(Type.Compute) && Type.DTypes != getOwnDType(Type.Compute);
  auto IRType =
      TensorType::get(Ops.getContext(), Ops.getIRType(Type.Compute),
                      Declared.Dimensions.size(), Converts ? Type.DTypes : 0);
  bool IsInput = Tensors.size() < Result.NumInputs;
  Tensor Array{IsInput ? Tensor::Kind::Input : Tensor::Kind::Output,
               Declared.Name, Type.Compute,
               Operator.getBody()->addArgument(IRType, Ops.loc())};
  for (int32_t Dimension : Declared.Dimensions)
    Array.Extents.push_back(Extents[Dimension]);
  Array.Index = static_cast<int32_t>(Tensors.size());
  Array.IsWritten = IsInput;
  Array.Type = Type;
  Array.Role = Declared.Role;
  Array.IsAbsent = isAbsent(Absent, Tensors.size());
  return Tensors.emplace_back(std::move(Array));
}

void Builder::declareArguments() {
  auto AddScalar = [&](ScalarType Type, opkiln_subject_kind Kind,
                       size_t Index) {
    return Scalar{
        Type, Operator.getBody()->addArgument(Ops.getIRType(Type), Ops.loc()),
        Origin{Kind, static_cast<int32_t>(Index)}};
  };
  for (auto [Index, Declared] : llvm::enumerate(Result.Params)) {
    Scalar Given =
        AddScalar(Declared.Kind == OPKILN_PARAM_FLOAT ? ScalarType::Float64
                                                      : ScalarType::Int64,
                  OPKILN_SUBJECT_PARAM, Index);
    if (Declared.Kind == OPKILN_PARAM_BOOL)
      Given = {ScalarType::Bool, Ops.convert(Given, ScalarType::Bool),
               Given.From};
    // The variant knows whether an output was asked for.
    for (auto [Number, Output] : llvm::enumerate(Result.Tensors))
      if (Output.isOnRequest() && std::cmp_equal(Output.Partner, Index))
        Given.IR = Ops.flag(!isAbsent(Absent, Number));
    if (Declared.Kind == OPKILN_PARAM_ENUM)
      bind(Declared.Name, EnumValue{Given.From.Index, Given.IR});
    else if (Declared.Kind <= OPKILN_PARAM_BOOL)
      bind(Declared.Name, Given);
  }
  std::vector<Scalar> Extents;
  for (auto [Index, Declared] : llvm::enumerate(Result.Dimensions)) {
    Extents.push_back(
        AddScalar(ScalarType::Int64, OPKILN_SUBJECT_DIMENSION, Index));
    bind(Declared.Name, Extents.back());
  }
  for (const TensorDecl &Declared : Result.Tensors)
    bind(Declared.Name, &declareTensor(Declared, Extents));
  for (auto [Declared, Type] : llvm::zip(Result.TypeVariables, Types))
    if (!parseDType(Declared.Name))
      bind(Declared.Name, Type);
  OperatorNames = Current.Names;
}

// Host code reads no tensor, so all of it can go first. Its checks then fail
// before any stage runs, on every back end.
void Builder::finishOperator() {
  Block *Body = Operator.getBody();
  uint32_t Number = 0;
  for (Operation *Op : Stages) {
    Op->moveBefore(Body, Body->end());
    Number += !isa<TemporaryOp>(Op);
    Op->walk([&](CheckOp Check) { Check.setStage(Number); });
  }
  if (!llvm::isUInt<OPKILN_KEY_STAGE_BITS>(Number))
    fail("the body has " + Twine(Number) +
         " maps and kernels, but the limit is " +
         Twine(llvm::maxUIntN(OPKILN_KEY_STAGE_BITS)));
  // Folding alone removes what dropped loop arguments and unused values left.
  GreedyRewriteConfig FoldOnly;
  FoldOnly.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  if (failed(applyPatternsGreedily(Operator, {}, FoldOnly)))
    fail("internal error: folding did not settle");
}

void Builder::buildOperator() {
  Ops.Place = Code.Place;
  Ops.setInsertionPointToEnd(Result.Module->getBody());
  Operator = OperatorOp::create(Ops, Ops.loc(),
                                Result.Name + "_" +
                                    std::to_string(Result.Variants.size()));
  Here.Body = Ops.ConstantBlock = &Operator.getRegion().emplaceBlock();
  Ops.setInsertionPointToEnd(Here.Body);
  Current.Home = &Code.Home;
  State = {startLocalFlow({}), Ops.flag(true)};
  declareArguments();

  for (const Constraint &Required : Code.Requires) {
    SmallVector<Tensor *> Inputs = findInputs(Required);
    if (Inputs.empty())
      executeRequire(Required);
    else if (llvm::none_of(Inputs, std::mem_fn(&Tensor::IsAbsent)))
      PendingRequires.push_back(&Required);
  }
  run(Code.Body);
  placeRemainingRequires();

  for (auto [Array, Place] : llvm::zip(Tensors, Code.TensorPlaces))
    if (!Array.IsWritten && !Array.IsAbsent)
      Diag.error(Place, "no statement writes the output '" + Array.Name + "'");
  checkCoverage();
  liftStages();
  Result.DrawSites = std::max(Result.DrawSites, DrawSites);
  if (!Diag.failed())
    guardUpdates();
  if (!Diag.failed())
    finishOperator();
}

} // namespace opkiln::spec
