#include "compiler/Spec/Spec.h"

#include "compiler/Spec/Builder.h"
#include "compiler/Spec/Forms.h"
#include "compiler/Spec/Gradients.h"
#include "compiler/Spec/Parser.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"

using namespace llvm;

namespace opkiln {
namespace spec {
namespace {

void readDescription(const Json &Root, JsonReader &Reader, Spec &Result) {
  const Json &Name = Reader.getRequired(Root, "name");
  Result.Name = Reader.getString(Name);
  checkNewName({Result.Name, Name.Place}, Reader.Diag);
  const Json &Summary = Reader.getRequired(Root, "summary");
  Result.Summary = Reader.getString(Summary);
  if (StringRef(Result.Summary).find_first_of("\r\n") != StringRef::npos)
    Reader.Diag.error(Summary.Place,
                      "the summary is one line; put the rest in \"doc\"");
  Result.Doc = Reader.getDoc(Root);
  Result.StaysWithinLimits = Reader.getFlag(Root, "within_limits");
}

void readExamples(const Json &Root, JsonReader &Reader, Spec &Result) {
  SmallVector<std::string> Earlier;
  SmallVector<StringRef> Keys;
  for (const TensorDecl &Tensor : Result.Tensors) {
    Keys.push_back(Tensor.Name);
    if (Tensor.Role == OPKILN_TENSOR_ACCUMULATED)
      Earlier.push_back(Tensor.Name + BeforeSuffix.str());
  }
  append_range(Keys, Earlier);
  for (const Param &Known : Result.Params)
    Keys.push_back(Known.Name);
  Keys.push_back("seed");
  for (const Json &Entry :
       Reader.getChildren(Root, "examples", Json::Kind::List)) {
    Reader.expectKeys(Entry, Keys);
    Example &Values = Result.Examples.emplace_back();
    for (const Json &Member : Entry.Children)
      Values.emplace_back(Member.Key, Member.dump());
  }
}

Constraint readConstraint(const Json &Member, JsonReader &Reader,
                          SyntaxArena &Arena) {
  const Json *Rule = &Member;
  if (Member.Is == Json::Kind::Object) {
    Reader.expectKeys(Member, {"rule", "message"});
    Rule = &Reader.getRequired(Member, "rule");
  }
  Constraint Result =
      Parser(Reader.getLines(*Rule), Arena, Reader.Diag).parseRule();
  Result.Name = {Member.Key, Member.KeyPlace};
  checkNewName(Result.Name, Reader.Diag);
  if (const Json *Message = Member.find("message"))
    Result.Message =
        Identifier{Reader.getString(*Message).str(), Message->Place};
  return Result;
}

Program readProgram(const Json &Root, JsonReader &Reader, SyntaxArena &Arena) {
  Program Result;
  for (const Json &Name : Reader.getChildren(Root, "imports", Json::Kind::List))
    Result.Home.Syntax.Imports.push_back(
        {Reader.getString(Name).str(), Name.Place});
  for (const Json &Member :
       Reader.getChildren(Root, "requires", Json::Kind::Object))
    Result.Requires.push_back(readConstraint(Member, Reader, Arena));
  const Json &Body = Reader.getRequired(Root, "body");
  Result.Place = Body.KeyPlace;
  Result.Body = Parser(Reader.getLines(Body), Arena, Reader.Diag).parseBody();
  return Result;
}

/// A failure here is a fault of the front end, not of the spec.
Error verifyModule(mlir::ModuleOp Module) {
  std::string Report;
  mlir::ScopedDiagnosticHandler Handler(
      Module.getContext(), [&](mlir::Diagnostic &Problem) {
        raw_string_ostream(Report)
            << Problem.getLocation() << ": internal error: " << Problem;
      });
  if (mlir::failed(mlir::verify(Module)))
    return createStringError(Report);
  return Error::success();
}

/// The operators of a file; check `Diag` first.
std::vector<Form> readForms(StringRef Path, Diagnostics &Diag) {
  std::optional<StringRef> Text = Diag.open(Path);
  if (!Text)
    return {};
  Json Root = parseJson(*Text, Diag);
  JsonReader Reader(Diag);
  Reader.expectKeys(Root,
                    {"name", "summary", "doc", "imports", "types", "inputs",
                     "outputs", "params", "requires", "body", "gradient",
                     "examples", "forms", "within_limits", "$schema"});
  return listForms(Root, Reader);
}

Expected<Spec> build(mlir::MLIRContext &Context, StringRef Path,
                     const Form &Source, ArrayRef<std::string> ImportDirs,
                     OperatorLoader &Operators, Diagnostics &Diag) {
  const Json &Root = Source.Root;
  JsonReader Reader(Diag);
  Spec Result;
  readDescription(Root, Reader, Result);
  SignatureReader Signature(Result, Diag);
  std::vector<Variant> Variants = Signature.read(Root);
  finishSignature(Source, Result, Diag);
  SyntaxArena Arena;
  Program Code = readProgram(Root, Reader, Arena);
  liftParams(Source, Code.Requires, Code.Body, Arena, Diag);
  readExamples(Root, Reader, Result);
  ModuleLoader Loader(ImportDirs, Arena, Diag);
  Code.Home.Path = Path;
  Loader.link(Code.Home);
  if (Diag.failed())
    return Diag.takeError();
  Result.Files = {Path.str()};
  append_range(Result.Files, Loader.Files);
  readGradients(Root, Reader, Operators, Result);
  if (Diag.failed())
    return Diag.takeError();
  for (const TensorDecl &Tensor : Result.Tensors)
    Code.TensorPlaces.push_back(Signature.getPlace(Tensor.Name));

  Result.Module =
      mlir::ModuleOp::create(Diag.getLocation(&Context, Root.Place));
  Result.Shardable = true;
  for (const Variant &Chosen : Variants) {
    Builder(Result, Code, Chosen, Operators, Diag).buildOperator();
    if (Diag.failed())
      return Diag.takeError();
    std::vector<opkiln_dtype_set> &Sets = Result.Variants.emplace_back();
    for (const TypeValue &Type : Chosen.Types)
      Sets.push_back(isUsed(Result, Type.Variable, Chosen.Absent)
                         ? Type.DTypes
                         : AllDTypes | setOf(OPKILN_DTYPE_UNKNOWN));
    Result.VariantTypes.push_back(Chosen.Types);
    Result.VariantAbsences.push_back(Chosen.Absent);
  }
  Result.Shardable &= Result.DrawSites > 0;
  if (Error Problem = verifyModule(*Result.Module))
    return Problem;
  return Result;
}

Error reportUnknownForm(ArrayRef<Form> Forms, StringRef Name,
                        Diagnostics &Diag) {
  Diag.error(Forms.front().Root.find("name")->Place,
             "this file has no operator '" + Name + "'; choose from " +
                 join(map_to_vector(Forms, std::mem_fn(&Form::Name)), ", "));
  return Diag.takeError();
}

void attachTensorForm(Spec &Plain, Spec Lifted) {
  for (Param &Declared : Plain.Params)
    for (TensorDecl &Input : Lifted.Tensors)
      if (Input.Name == Declared.Name) {
        Declared.MayBeTensor = true;
        Input.Default = Declared.Default;
      }
  Lifted.FormOf = Plain.Name;
  Lifted.Examples = Plain.Examples;
  // A call advances the offset alike, whatever its arguments.
  Plain.DrawSites = Lifted.DrawSites =
      std::max(Plain.DrawSites, Lifted.DrawSites);
  Plain.addFiles(Lifted.Files);
  Plain.TensorForm = std::make_unique<Spec>(std::move(Lifted));
}

} // namespace

Expected<std::vector<Spec>> load(mlir::MLIRContext &Context, StringRef Path,
                                 ArrayRef<std::string> ImportDirs,
                                 OperatorLoader &Operators, StringRef Only) {
  Diagnostics Diag;
  std::vector<Form> Forms = readForms(Path, Diag);
  if (Diag.failed())
    return Diag.takeError();
  std::vector<Spec> Specs;
  for (const Form &Each : Forms) {
    bool WantsTensorForm = Only == Each.Name + TensorFormSuffix.str();
    if (!Only.empty() && Each.Name != Only && !WantsTensorForm)
      continue;
    Spec Plain, Lifted;
    if (Error Problem = build(Context, Path, Each, ImportDirs, Operators, Diag)
                            .moveInto(Plain))
      return Problem;
    if (Each.TensorForm) {
      if (Error Problem = build(Context, Path, *Each.TensorForm, ImportDirs,
                                Operators, Diag)
                              .moveInto(Lifted))
        return Problem;
      attachTensorForm(Plain, std::move(Lifted));
    }
    if (!WantsTensorForm)
      Specs.push_back(std::move(Plain));
    else if (Plain.TensorForm)
      Specs.push_back(std::move(*Plain.TensorForm));
  }
  if (Specs.empty())
    return reportUnknownForm(Forms, Only, Diag);
  return Specs;
}

Expected<Spec> loadSignature(StringRef Path, StringRef Only) {
  Diagnostics Diag;
  std::vector<Form> Forms = readForms(Path, Diag);
  if (Diag.failed())
    return Diag.takeError();
  auto Found = find_if(Forms, [&](const Form &Each) {
    return Only.empty() || Each.Name == Only;
  });
  if (Found == Forms.end())
    return reportUnknownForm(Forms, Only, Diag);
  Spec Result{.Name = Found->Name, .Files = {Path.str()}};
  SignatureReader(Result, Diag).read(Found->Root);
  if (Diag.failed())
    return Diag.takeError();
  return Result;
}

} // namespace spec

void Spec::addFiles(ArrayRef<std::string> Used) {
  for (const std::string &File : Used)
    if (!is_contained(Files, File))
      Files.push_back(File);
}

SmallVector<StringRef> Spec::getArgumentNames() const {
  SmallVector<StringRef> Names, Optional;
  for (const TensorDecl &Input : getInputs())
    (Input.isOptional() ? Optional : Names).push_back(Input.Name);
  for (const Param &Declared : Params)
    Names.push_back(Declared.Name);
  Names.append(Optional);
  return Names;
}

std::vector<Spec> unfoldTensorForms(std::vector<Spec> Operators) {
  std::vector<Spec> Unfolded;
  for (Spec &Operator : Operators) {
    std::unique_ptr<Spec> Form = std::move(Operator.TensorForm);
    Operator.PrecedesTensorForm = Form != nullptr;
    Unfolded.push_back(std::move(Operator));
    if (Form)
      Unfolded.push_back(std::move(*Form));
  }
  return Unfolded;
}

Expected<std::vector<ListedOperator>> listOperators(StringRef Path) {
  spec::Diagnostics Diag;
  spec::JsonReader Reader(Diag);
  std::vector<ListedOperator> Listed;
  for (const spec::Form &Each : spec::readForms(Path, Diag))
    Listed.push_back(
        {Each.Name,
         Reader.getString(Reader.getRequired(Each.Root, "summary")).str()});
  if (Diag.failed())
    return Diag.takeError();
  return Listed;
}

Expected<std::vector<Spec>> loadSpecs(mlir::MLIRContext &Context,
                                      StringRef Path,
                                      ArrayRef<std::string> ImportDirs,
                                      StringRef Only) {
  Context.loadDialect<OpkilnDialect, mlir::arith::ArithDialect,
                      mlir::math::MathDialect, mlir::scf::SCFDialect>();
  spec::OperatorLoader Operators(Context, ImportDirs);
  return spec::load(Context, Path, ImportDirs, Operators, Only);
}

} // namespace opkiln
