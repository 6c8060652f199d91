#include "compiler/Spec/Signature.h"

#include "compiler/Spec/Limits.h"
#include "compiler/Spec/Modules.h"
#include "compiler/Spec/Parser.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

constexpr opkiln_dtype_set Ints = setOf(OPKILN_INT8) | setOf(OPKILN_UINT8) |
                                  setOf(OPKILN_INT32) | setOf(OPKILN_INT64);
constexpr opkiln_dtype_set Numbers = AllDTypes & ~setOf(OPKILN_BOOL);

} // namespace

void SignatureReader::declare(const Identifier &Name) {
  checkNewName(Name, Diag);
  auto [Entry, IsNew] = Declared.try_emplace(Name.Text, Name.Place);
  if (!IsNew)
    Diag.error(Name.Place, "the name '" + Name.Text + "' is already taken",
               Entry->second, "declared here");
}

int32_t SignatureReader::resolve(const Identifier &Name,
                                 ArrayRef<StringRef> Names, StringRef What) {
  if (const auto *Found = find(Names, Name.Text); Found != Names.end())
    return static_cast<int32_t>(Found - Names.begin());
  std::string Hint = suggest(Name.Text, Names);
  if (Hint.empty() && !Names.empty())
    Hint = "; choose from " + join(Names, ", ");
  Diag.error(Name.Place, "unknown " + What + " '" + Name.Text + "'" + Hint);
  return -1;
}

opkiln_dtype SignatureReader::readDType(const Json &Value) {
  SmallVector<opkiln_dtype> All = getMembers(AllDTypes);
  int32_t Found =
      resolve(getName(Value), map_to_vector(All, getDTypeName), "dtype");
  return All[std::max(Found, 0)];
}

opkiln_dtype_set SignatureReader::readDTypeSet(const Json &Value) {
  if (Value.Is == Json::Kind::String) {
    constexpr std::array Sets = {Numbers & ~Ints, Ints, Numbers, AllDTypes};
    return Sets[std::max(0, resolve(getName(Value),
                                    {"float", "int", "number", "any"},
                                    "set of dtypes"))];
  }
  opkiln_dtype_set Set = 0;
  if (expect(Value, Json::Kind::List) && Value.Children.empty())
    Diag.error(Value.Place, "a type variable needs at least one dtype");
  for (const Json &Member : Value.Children) {
    opkiln_dtype_set Added = setOf(readDType(Member));
    if (Set & Added)
      Diag.error(Member.Place, "duplicate dtype '" + Member.text() + "'");
    Set |= Added;
  }
  return Set;
}

void SignatureReader::addTypeVariable(const TypeVariable &Variable, bool IsAny,
                                      const Json *Compute) {
  SmallVector<ScalarType> Offered;
  if (Compute && IsAny)
    Diag.error(Compute->KeyPlace, "an \"any\" variable has no compute types");
  bool Rounds = Compute && Compute->Is == Json::Kind::String &&
                Compute->text() == "float64";
  if (Compute && !Rounds && expect(*Compute, Json::Kind::List))
    for (const Json &Member : Compute->Children) {
      if (std::optional<ScalarType> Type = parseScalarType(getString(Member)))
        Offered.push_back(*Type);
      else
        Diag.error(Member.Place, "'" + Member.text() +
                                     "' is not a type of values, so a body "
                                     "cannot compute in it");
    }

  auto Index = static_cast<int32_t>(Result.TypeVariables.size());
  Result.TypeVariables.push_back(Variable);
  SmallVector<TypeValue> &Own = Classes.emplace_back();
  for (opkiln_dtype DType : getMembers(Variable.Allowed)) {
    ScalarType Type =
        IsAny ? getOpaqueType(DType) : getDefaultComputeType(DType);
    const auto *First = find_if(
        Offered, [&](ScalarType Offer) { return holdsExactly(Offer, DType); });
    if (Rounds)
      Type = ScalarType::Float64;
    else if (First != Offered.end())
      Type = *First;
    else if (Compute)
      Diag.error(Compute->Place, "no compute type of '" + Variable.Name +
                                     "' holds every " + getDTypeName(DType));
    auto *Class =
        find_if(Own, [&](const TypeValue &C) { return C.Compute == Type; });
    if (Class == Own.end())
      Class = &Own.emplace_back(TypeValue{Type, 0, Index});
    Class->DTypes |= setOf(DType);
  }
}

void SignatureReader::readTypeVariable(const Json &Member) {
  declare({Member.Key, Member.KeyPlace});
  const Json *Set = &Member;
  if (Member.Is == Json::Kind::Object) {
    expectKeys(Member, {"dtypes", "default", "compute"});
    Set = &getRequired(Member, "dtypes");
  }
  TypeVariable Variable{Member.Key, readDTypeSet(*Set)};
  if (const Json *Default = Member.find("default")) {
    Variable.Fallback = readDType(*Default);
    if (!(Variable.Allowed & setOf(Variable.Fallback)))
      Diag.error(Default->Place, "the default " + Default->text() +
                                     " is not a dtype of '" + Member.Key + "'");
  }
  addTypeVariable(Variable, Set->text() == "any", Member.find("compute"));
}

int32_t SignatureReader::findTensorType(const Identifier &Name) {
  std::optional<opkiln_dtype> DType = parseDType(Name.Text);
  if (DType && none_of(Result.TypeVariables, [&](const TypeVariable &Known) {
        return Known.Name == Name.Text;
      }))
    addTypeVariable({Name.Text, setOf(*DType), *DType}, false, nullptr);
  SmallVector<StringRef> Names;
  for (const TypeVariable &Known : Result.TypeVariables)
    Names.push_back(Known.Name);
  for (opkiln_dtype Known : getMembers(AllDTypes))
    if (!is_contained(Names, getDTypeName(Known)))
      Names.push_back(getDTypeName(Known));
  return resolve(Name, Names, "type");
}

void SignatureReader::readTensor(const Json &Member) {
  declare({Member.Key, Member.KeyPlace});
  const Json *Text = &Member;
  if (Member.Is == Json::Kind::Object) {
    expectKeys(Member, {"type", "broadcast", "optional", "or_count",
                        "accumulate", "in_place", "doc"});
    Text = &getRequired(Member, "type");
  }
  if (!expect(*Text, Json::Kind::String))
    return;
  SyntaxArena Arena;
  ShapeRule Rule = Parser(Text->Content, Arena, Diag).parseShapeRule();
  if (Diag.failed())
    return;
  if (Rule.Dimensions.size() > OPKILN_MAX_RANK)
    return Diag.error(Text->Place, "'" + Member.Key + "' has " +
                                       Twine(Rule.Dimensions.size()) +
                                       " dimensions, but the limit is " +
                                       Twine(int{OPKILN_MAX_RANK}));
  TensorDecl Tensor{Member.Key, getDoc(Member), findTensorType(Rule.Type)};
  for (const ShapeRule::Entry &Entry : Rule.Dimensions)
    Tensor.Dimensions.push_back(findDimension(Entry));
  Tensor.Broadcasts = getFlag(Member, "broadcast");
  Result.Tensors.push_back(std::move(Tensor));
  checkFrame(Member.KeyPlace);
}

void SignatureReader::checkBroadcasts() {
  for (auto [Index, Tensor] : enumerate(Result.Tensors)) {
    if (!Tensor.Broadcasts)
      continue;
    SMLoc Place = getPlace(Tensor.Name);
    if (Index >= Result.NumInputs)
      Diag.error(Place, "the output '" + Tensor.Name + "' cannot broadcast");
    for (const Param &P : Result.Params)
      if (std::cmp_equal(P.Tensor, Index))
        Diag.error(Place, "'" + Tensor.Name + "' broadcasts, so '" + P.Name +
                              "' cannot count its axes");
    // A real tensor bounds the extent, which could otherwise overflow.
    for (int32_t D : Tensor.Dimensions)
      if (none_of(Result.Tensors, [&](const TensorDecl &Other) {
            return !Other.Broadcasts && !Other.isOptional() &&
                   !Other.isOnRequest() && is_contained(Other.Dimensions, D);
          }))
        Diag.error(Place, "'" + Tensor.Name + "' broadcasts to '" +
                              Result.Dimensions[D].Name +
                              "', so a tensor that does not broadcast must "
                              "have that dimension");
  }
}

void SignatureReader::checkFrame(SMLoc Place) {
  size_t Slots =
      OPKILN_HEADER_SLOTS + Result.Params.size() + Result.Dimensions.size();
  for (const TensorDecl &Tensor : Result.Tensors)
    Slots += OPKILN_VIEW_DIMENSIONS +
             (OPKILN_VIEW_SLOTS_PER_DIMENSION * Tensor.Dimensions.size());
  if (Slots > OPKILN_MAX_SLOTS)
    Diag.error(Place, "the arguments up to here take " + Twine(Slots) +
                          " slots of a kernel's frame, but the limit is " +
                          Twine(int{OPKILN_MAX_SLOTS}));
}

std::vector<Variant> SignatureReader::listVariants(SMLoc Place) {
  std::vector<Variant> Variants;
  for (uint64_t Absent : listAbsences())
    Variants.push_back({{}, Absent});
  for (ArrayRef<TypeValue> Own : Classes) {
    std::vector<Variant> Longer;
    for (const Variant &Start : Variants)
      for (const TypeValue &Class :
           isUsed(Result, Own[0].Variable, Start.Absent) ? Own
                                                         : Own.take_front())
        Longer.emplace_back(Start).Types.push_back(Class);
    if (Longer.size() > MaxVariants) {
      Diag.error(Place, "the compute types make more than " +
                            Twine(MaxVariants) +
                            " variants; name fewer with \"compute\"");
      return {};
    }
    Variants = std::move(Longer);
  }
  return Variants;
}

std::vector<Variant> SignatureReader::read(const Json &Root) {
  auto ReadEach = [&](StringRef Key,
                      void (SignatureReader::*Read)(const Json &)) {
    for (const Json &Member : getChildren(Root, Key, Json::Kind::Object))
      if (!Diag.failed())
        (this->*Read)(Member);
  };
  ReadEach("types", &SignatureReader::readTypeVariable);
  ReadEach("inputs", &SignatureReader::readTensor);
  Result.NumInputs = Result.Tensors.size();
  ReadEach("outputs", &SignatureReader::readTensor);
  if (Result.Tensors.size() == Result.NumInputs)
    Diag.error(getRequired(Root, "outputs").Place,
               "an operator needs at least one output");
  ReadEach("params", &SignatureReader::readParam);
  int32_t Number = 0;
  for (StringRef Key : {"inputs", "outputs"})
    for (const Json &Member : getChildren(Root, Key, Json::Kind::Object))
      if (!Diag.failed())
        readRole(Member, Number++);
  if (!Diag.failed())
    checkBroadcasts();

  for (auto [Index, Variable] : enumerate(Result.TypeVariables))
    if (none_of(Result.Tensors, [Index = Index](const TensorDecl &Tensor) {
          return std::cmp_equal(Tensor.TypeVariable, Index);
        }))
      Diag.error(getPlace(Variable.Name),
                 "no tensor has the type '" + Variable.Name + "'");
  if (Diag.failed())
    return {};
  const Json *Types = Root.find("types");
  return listVariants(Types ? Types->KeyPlace : Root.Place);
}

} // namespace opkiln::spec
