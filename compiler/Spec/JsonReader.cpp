#include "compiler/Spec/JsonReader.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

StringRef describe(Json::Kind Kind) {
  constexpr std::array<StringLiteral, 6> Names = {
      "null", "true or false", "a number", "a string", "a list", "an object"};
  return Names[static_cast<size_t>(Kind)];
}

} // namespace

bool JsonReader::expect(const Json &Value, Json::Kind Kind) {
  if (Value.Is == Kind)
    return true;
  std::string Subject =
      Value.Key.empty() ? "this value" : "'" + Value.Key + "'";
  Diag.error(Value.Place,
             Subject + " must be " + describe(Kind) + ", but is " +
                 (Value.Is == Json::Kind::Bool ? StringRef(Value.text())
                                               : describe(Value.Is)));
  return false;
}

void JsonReader::expectKeys(const Json &Object, ArrayRef<StringRef> Known) {
  if (!expect(Object, Json::Kind::Object))
    return;
  for (const Json &Member : Object.Children) {
    if (is_contained(Known, Member.Key))
      continue;
    std::string Hint = suggest(Member.Key, Known);
    Diag.error(
        Member.KeyPlace,
        "unknown key '" + Member.Key + "'" +
            (Hint.empty() ? "; the keys are " + join(Known, ", ") : Hint));
    return;
  }
}

const Json &JsonReader::getRequired(const Json &Object, StringRef Key) {
  static const Json Absent;
  if (const Json *Member = Object.find(Key))
    return *Member;
  Diag.error(Object.Place, "the key '" + Key + "' is missing");
  return Absent;
}

ArrayRef<Json> JsonReader::getChildren(const Json &Object, StringRef Key,
                                       Json::Kind Kind) {
  const Json *Member = Object.find(Key);
  if (!Member || !expect(*Member, Kind))
    return {};
  return Member->Children;
}

StringRef JsonReader::getString(const Json &Value) {
  return expect(Value, Json::Kind::String) ? StringRef(Value.text()) : "";
}

int64_t JsonReader::getInteger(const Json &Value) {
  int64_t Result = 0;
  if (expect(Value, Json::Kind::Number) &&
      StringRef(Value.text()).getAsInteger(10, Result))
    Diag.error(Value.Place, Value.text() + " is not an int64");
  return Result;
}

double JsonReader::getReal(const Json &Value) {
  double Result = 0;
  if (expect(Value, Json::Kind::Number) &&
      StringRef(Value.text()).getAsDouble(Result))
    Diag.error(Value.Place, Value.text() + " is outside the range of float64");
  return Result;
}

SourceText JsonReader::getLines(const Json &Value) {
  SourceText Result;
  for (const Json &Line :
       Value.Is == Json::Kind::List ? ArrayRef(Value.Children) : Value) {
    if (!expect(Line, Json::Kind::String))
      break;
    if (!Result.Places.empty())
      Result.Text += '\n';
    Result.Text += Line.text();
    append_range(Result.Places, Line.Content.Places);
  }
  if (Result.Places.empty())
    Result.Places.push_back(Value.Place);
  return Result;
}

bool JsonReader::getFlag(const Json &Object, StringRef Key) {
  const Json *Flag = Object.find(Key);
  return Flag && expect(*Flag, Json::Kind::Bool) && Flag->text() == "true";
}

std::string JsonReader::getDoc(const Json &Object) {
  const Json *Doc = Object.find("doc");
  return Doc ? getLines(*Doc).Text : "";
}

} // namespace opkiln::spec
