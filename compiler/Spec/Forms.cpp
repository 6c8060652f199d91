// The signatures of forms, as edits of the spec's JSON. So each form is read
// and checked like a spec that someone wrote.
#include "compiler/Spec/Forms.h"

#include "compiler/Spec/Parser.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

constexpr StringLiteral BasePrefix = "random_";
constexpr StringLiteral LikeSuffix = "_like";
constexpr StringLiteral SamplePrefix = "sample_";

void eraseMember(Json &Object, StringRef Key) {
  erase_if(Object.Children, [&](const Json &M) { return M.Key == Key; });
}

/// The rule `[batch...]` as that of a tensor.
Json prefixRule(const Json &Rule, StringRef Type) {
  Json Whole = Rule;
  Whole.Content.Text.insert(0, Type);
  Whole.Content.Places.insert(Whole.Content.Places.begin(), Type.size(),
                              Rule.Place);
  return Whole;
}

/// Empty for a parameter that cannot become an input.
std::optional<bool> isFloatParam(const Json &Param) {
  const Json *Kind = Param.find("type");
  if (!Kind || (Kind->text() != "float" && Kind->text() != "int"))
    return std::nullopt;
  return Kind->text() == "float";
}

class FormWriter {
public:
  FormWriter(const Json &Base, const Json &Options, JsonReader &Reader)
      : Base(Base), Options(Options), Reader(Reader), Result{"", Base} {
    eraseMember(Result.Root, "gradient");
  }

  Form write() {
    if (!readBase())
      return {};
    eraseMember(Result.Root, "examples");
    if (Options.Key == "like")
      writeLike();
    else
      writeSample();
    set(Result.Root, "name", makeString(Result.Name));
    for (StringRef Key : {"summary", "examples"})
      if (const Json *Own = Options.find(Key))
        set(Result.Root, Key, *Own);
    return std::move(Result);
  }

  /// The signature of `sample_X`, but the inputs broadcast to the whole output.
  /// The code is the same, so the two can share their kernels.
  Form writeBroadcastSample() {
    if (!readBase())
      return {};
    Result.RunsByRows = Result.SplitsRows = true;
    for (const Json &Param :
         Reader.getChildren(Base, "params", Json::Kind::Object))
      if (std::optional<bool> IsFloat = isFloatParam(Param))
        liftAlone(Param, *IsFloat, makeString("[batch...]"));
    addBatchedOutput();
    return finishTensorForm();
  }

  /// Lifts each parameter that has "or_tensor".
  Form writeTensorForm() {
    for (const Json &Param : Options.Children) {
      const Json *Rule = Param.find("or_tensor");
      if (!Rule || !Reader.expect(*Rule, Json::Kind::String))
        continue;
      if (std::optional<bool> IsFloat = isFloatParam(Param))
        liftAlone(Param, *IsFloat, *Rule);
      else
        Reader.Diag.error(Rule->KeyPlace,
                          "only a float or an int may be a tensor");
    }
    return finishTensorForm();
  }

private:
  /// Errors in what is made here point at the form's key.
  Json make(Json::Kind Kind, StringRef Text = "") const {
    return {Kind,
            Options.KeyPlace,
            {Text.str(), std::vector(Text.size() + 1, Options.KeyPlace)}};
  }
  Json makeString(const Twine &Text) const {
    return make(Json::Kind::String, Text.str());
  }

  Json &add(Json &Object, const Identifier &Key, Json Value) const {
    Value.Key = Key.Text;
    Value.KeyPlace = Key.Place;
    return Object.Children.emplace_back(std::move(Value));
  }
  Json &set(Json &Object, StringRef Key, Json Value) const {
    eraseMember(Object, Key);
    return add(Object, {Key.str(), Options.KeyPlace}, std::move(Value));
  }
  /// A member that is an object, made empty if it is absent.
  Json &open(Json &Object, StringRef Key) const {
    for (Json &Member : Object.Children)
      if (Member.Key == Key)
        return Member;
    return set(Object, Key, make(Json::Kind::Object));
  }

  Json &addTensor(StringRef List, const Identifier &Name, const Twine &Rule,
                  StringRef Doc) {
    Json &Tensor = add(open(Result.Root, List), Name, make(Json::Kind::Object));
    set(Tensor, "type", makeString(Rule));
    set(Tensor, "doc", makeString(Doc));
    return Tensor;
  }

  void extendSummary(StringRef Ending) {
    StringRef Summary = Reader.getString(Reader.getRequired(Base, "summary"));
    set(Result.Root, "summary", makeString(Summary.rtrim('.') + Ending));
  }

  bool readBase() {
    Diagnostics &Diag = Reader.Diag;
    const Json &Name = Reader.getRequired(Base, "name");
    Law = Reader.getString(Name);
    if (!Law.consume_front(BasePrefix))
      Diag.error(Name.Place,
                 "the name of an operator with forms starts with '" +
                     BasePrefix + "'");
    ArrayRef<Json> Outputs =
        Reader.getChildren(Base, "outputs", Json::Kind::Object);
    if (Outputs.size() != 1 ||
        !Reader.getChildren(Base, "inputs", Json::Kind::Object).empty())
      Diag.error(Options.KeyPlace,
                 "an operator with forms has one output and no input");
    for (StringRef Key : {"types", "params"})
      if (const Json *Member = Base.find(Key))
        Reader.expect(*Member, Json::Kind::Object);
    if (Diag.failed())
      return false;

    Output = &Outputs.front();
    const Json &Text = Output->Is == Json::Kind::Object
                           ? Reader.getRequired(*Output, "type")
                           : *Output;
    if (!Reader.expect(Text, Json::Kind::String))
      return false;
    SyntaxArena Arena;
    ShapeRule Rule = Parser(Text.Content, Arena, Diag).parseShapeRule();
    if (Rule.Dimensions.size() != 1 || !Rule.Dimensions[0].IsGroup)
      Diag.error(Text.Place, "the output of an operator with forms is one "
                             "group of axes, as in T[size...]");
    if (Diag.failed())
      return false;
    Type = Rule.Type.Text;
    Group = Rule.Dimensions[0].Size->Text;
    return true;
  }

  void writeLike() {
    Reader.expectKeys(Options, {"summary", "examples"});
    Result.Name = (BasePrefix + Law + LikeSuffix).str();
    extendSummary(", in the shape and dtype of `data`.");
    addTensor("inputs", {"data", Options.KeyPlace}, Type + "[" + Group + "...]",
              "Gives the shape and the dtype. Its values are not read.");
    erase_if(open(Result.Root, "params").Children, [](const Json &Param) {
      return Param.find("shape_of") || Param.find("dtype_of");
    });
    for (Json &Variable : open(Result.Root, "types").Children)
      if (Variable.Is == Json::Kind::Object)
        eraseMember(Variable, "default");
  }

  /// One variant serves every dtype of the inputs.
  void addInputType(StringRef Name, bool IsFloat) {
    Json &Variable =
        add(open(Result.Root, "types"), {Name.str(), Options.KeyPlace},
            make(Json::Kind::Object));
    set(Variable, "dtypes", makeString(IsFloat ? "number" : "int"));
    if (IsFloat)
      set(Variable, "compute", makeString("float64"));
    else
      set(Variable, "compute", make(Json::Kind::List))
          .Children.push_back(makeString("int64"));
  }

  void lift(const Json &Param, bool IsFloat) {
    const Json *Names = Options.find("names");
    const Json *Renamed = Names ? Names->find(Param.Key) : nullptr;
    Identifier Input{Param.Key, Param.KeyPlace};
    if (Renamed)
      Input = {Reader.getString(*Renamed).str(), Renamed->Place};
    StringRef Variable = IsFloat ? "P" : "N";
    if (none_of(Result.Inputs, [&](const Form::Lifted &Earlier) {
          return Earlier.IsFloat == IsFloat;
        }))
      addInputType(Variable, IsFloat);
    addTensor("inputs", Input, Variable + "[batch...]", Reader.getDoc(Param));
    eraseMember(open(Result.Root, "params"), Param.Key);
    Result.Inputs.push_back({Param.Key, Input, IsFloat});
  }

  /// The input has a dtype of its own, and broadcasts.
  void liftAlone(const Json &Param, bool IsFloat, const Json &Rule) {
    std::string Variable = Param.Key + "_dtype";
    Identifier Input{Param.Key, Param.KeyPlace};
    addInputType(Variable, IsFloat);
    Json &Tensor = addTensor("inputs", Input, "", Reader.getDoc(Param));
    set(Tensor, "type", prefixRule(Rule, Variable));
    set(Tensor, "broadcast", make(Json::Kind::Bool, "true"));
    eraseMember(open(Result.Root, "params"), Param.Key);
    Result.Inputs.push_back({Param.Key, Input, IsFloat});
  }

  Form finishTensorForm() {
    Result.Name =
        (Reader.getString(Reader.getRequired(Base, "name")) + TensorFormSuffix)
            .str();
    set(Result.Root, "name", makeString(Result.Name));
    return std::move(Result);
  }

  void addBatchedOutput() {
    std::string Rule = Type + "[batch..., " + Group + "...]";
    Json &Own = open(Result.Root, "outputs").Children.front();
    if (Own.Is == Json::Kind::Object)
      set(Own, "type", makeString(Rule));
    else
      Own.Content = makeString(Rule).Content;
  }

  void writeSample() {
    Result.RunsByRows = true;
    Reader.expectKeys(Options, {"summary", "names", "examples"});
    Result.Name = (SamplePrefix + Law).str();
    extendSummary(", for each element of the inputs.");
    SmallVector<StringRef> Lifted;
    for (const Json &Param :
         Reader.getChildren(Base, "params", Json::Kind::Object)) {
      if (std::optional<bool> IsFloat = isFloatParam(Param)) {
        lift(Param, *IsFloat);
        Lifted.push_back(Param.Key);
      }
    }
    if (Lifted.empty())
      Reader.Diag.error(Options.KeyPlace,
                        "the form \"sample\" needs a float or int parameter");
    if (const Json *Names = Options.find("names"))
      Reader.expectKeys(*Names, Lifted);
    for (Json &Param : open(Result.Root, "params").Children)
      if (Param.find("shape_of"))
        set(Param, "doc",
            makeString(
                "The shape of the draws for one element of the inputs."));
    addBatchedOutput();
  }

  const Json &Base;
  const Json &Options;
  JsonReader &Reader;
  Form Result;
  /// The X of `random_X`.
  StringRef Law;
  const Json *Output = nullptr;
  /// The output's rule is `Type[Group...]`.
  std::string Type, Group;
};

} // namespace

std::vector<Form> listForms(const Json &Root, JsonReader &Reader) {
  std::vector<Form> Forms;
  Forms.push_back(
      {Reader.getString(Reader.getRequired(Root, "name")).str(), Root});
  if (const Json *Wanted = Root.find("forms")) {
    Reader.expectKeys(*Wanted, {"like", "sample"});
    for (const Json &Options : Wanted->Children)
      if (!Reader.Diag.failed())
        Forms.push_back(FormWriter(Root, Options, Reader).write());
  }
  if (Reader.Diag.failed())
    return Forms;

  const Json *Params = Root.find("params");
  const Json *Sample =
      Forms.size() > 1 ? Root.find("forms")->find("sample") : nullptr;
  auto MayBeTensor = [](const Json &Param) { return Param.find("or_tensor"); };
  std::unique_ptr<Form> &Lifted = Forms.front().TensorForm;
  if (Params && any_of(Params->Children, MayBeTensor)) {
    if (Forms.size() > 1)
      Reader.Diag.error(Params->KeyPlace,
                        "an operator with forms has no \"or_tensor\": the form "
                        "\"sample\" lets each float and int be a tensor");
    Lifted = std::make_unique<Form>(
        FormWriter(Root, *Params, Reader).writeTensorForm());
  } else if (Sample) {
    Lifted = std::make_unique<Form>(
        FormWriter(Root, *Sample, Reader).writeBroadcastSample());
  }
  return Forms;
}

void finishSignature(const Form &Derived, Spec &Signature, Diagnostics &Diag) {
  if (Diag.failed())
    return;
  MutableArrayRef<TensorDecl> Inputs(Signature.Tensors.data(),
                                     Signature.NumInputs);
  for (auto [Input, Lifted] :
       zip_equal(Inputs.take_back(Derived.Inputs.size()), Derived.Inputs)) {
    Input.Role = OPKILN_TENSOR_OR_SCALAR;
    Input.Partner = Lifted.IsFloat ? OPKILN_FLOAT64 : OPKILN_INT64;
  }
  if (!Derived.SplitsRows)
    return;
  Signature.Dimensions.back().IsRow = true;
  for (Param &Shape : Signature.Params)
    if (Shape.Kind == OPKILN_PARAM_SHAPE)
      Shape.Binds = Inputs.front().Dimensions.front();
}

size_t countDimensions(const Json &Rule, JsonReader &Reader) {
  if (!Reader.expect(Rule, Json::Kind::String))
    return 0;
  if (!StringRef(Rule.text()).ltrim().starts_with("["))
    Reader.Diag.error(Rule.Place, "\"or_tensor\" holds dimensions without a "
                                  "type, such as [batch...]");
  SyntaxArena Arena;
  return Parser(prefixRule(Rule, "T").Content, Arena, Reader.Diag)
      .parseShapeRule()
      .Dimensions.size();
}

std::string getBaseName(StringRef Operator) {
  if (Operator.consume_front(SamplePrefix))
    return (BasePrefix + Operator).str();
  if (Operator.starts_with(BasePrefix))
    Operator.consume_back(LikeSuffix);
  return Operator.str();
}

} // namespace opkiln::spec
