#include "compiler/Spec/Json.h"

#include "compiler/Spec/Limits.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"

#include <nlohmann/json.hpp>

using namespace llvm;

namespace opkiln::spec {
namespace {

/// The parser reports no places, so a cursor follows it over each token that it
/// has accepted.
class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
public:
  TreeBuilder(StringRef File, Diagnostics &Diag)
      : File(File), Rest(File), Diag(Diag) {}

  bool null() override { return addWord(Json::Kind::Null); }
  bool boolean(bool /*Value*/) override { return addWord(Json::Kind::Bool); }
  bool number_integer(int64_t /*Value*/) override {
    return addWord(Json::Kind::Number);
  }
  bool number_unsigned(uint64_t /*Value*/) override {
    return addWord(Json::Kind::Number);
  }
  bool number_float(double /*Value*/, const std::string & /*Text*/) override {
    return addWord(Json::Kind::Number);
  }
  bool binary(binary_t & /*Value*/) override { return false; }
  bool start_object(size_t /*Size*/) override {
    return open(Json::Kind::Object);
  }
  bool start_array(size_t /*Size*/) override { return open(Json::Kind::List); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool string(std::string &Text) override {
    Json &Value = add(Json::Kind::String);
    Value.Content = passString(Text);
    return true;
  }

  bool key(std::string &Text) override {
    skipToToken();
    Key = Text;
    KeyPlace = here();
    passString(Text);
    if (!Open.back().Keys.insert(Key).second)
      Diag.error(KeyPlace, "duplicate key '" + Key + "'",
                 Open.back().Value->find(Key)->KeyPlace, "first given here");
    return !Diag.failed();
  }

  bool parse_error(size_t End, const std::string &Token,
                   const nlohmann::detail::exception &Problem) override {
    // The library's text starts with its own error code and position.
    StringRef Text = StringRef(Problem.what()).split("] ").second;
    if (Text.contains(" - "))
      Text = Text.split(" - ").second;
    std::string Message = Text.str();
    std::string Echo = "; last read: '" + Token + "'";
    if (size_t Start = Message.find(Echo); Start != std::string::npos)
      Message.erase(Start, Echo.size());
    size_t Offset = std::min(std::max<size_t>(End, 1) - 1, File.size());
    // An unexpected token is valid in itself, and is shown from its start.
    skipToToken();
    const char *Place = File.begin() + Offset;
    if (Text.starts_with("unexpected"))
      Place = std::min(Place, Rest.begin());
    Diag.error(SMLoc::getFromPointer(Place), "invalid JSON: " + Message);
    return false;
  }

  Json Root;

private:
  SMLoc here() const { return SMLoc::getFromPointer(Rest.begin()); }

  void skipToToken() {
    for (;;) {
      Rest = Rest.ltrim(" \t\r\n,:");
      if (Rest.starts_with("//"))
        Rest = Rest.substr(Rest.find_first_of("\r\n"));
      else if (Rest.consume_front("/*"))
        Rest = Rest.substr(Rest.find("*/")).substr(2);
      else
        return;
    }
  }

  SourceText passString(const std::string &Decoded) {
    SourceText Result{Decoded, {}};
    Rest = Rest.drop_front();
    while (Result.Places.size() < Decoded.size()) {
      size_t Bytes = getNumBytesForUTF8(Decoded[Result.Places.size()]);
      Result.Places.insert(Result.Places.end(), Bytes, here());
      if (Rest.starts_with("\\u"))
        Rest = Rest.substr(Bytes == 4 ? 12 : 6);
      else
        Rest = Rest.substr(Rest.starts_with("\\") ? 2 : Bytes);
    }
    Result.Places.push_back(here());
    Rest = Rest.drop_front();
    return Result;
  }

  Json &add(Json::Kind Kind) {
    skipToToken();
    Json &Value =
        Open.empty() ? Root : Open.back().Value->Children.emplace_back();
    Value.Is = Kind;
    Value.Place = here();
    Value.Key = std::exchange(Key, "");
    Value.KeyPlace = std::exchange(KeyPlace, SMLoc());
    return Value;
  }

  bool addWord(Json::Kind Kind) {
    Json &Value = add(Kind);
    Value.Content.Text = Rest.take_while(
        [](char C) { return isAlnum(C) || StringRef("+-.").contains(C); });
    Rest = Rest.substr(Value.text().size());
    return true;
  }

  bool open(Json::Kind Kind) {
    Open.push_back({&add(Kind), {}});
    if (Open.size() > MaxNesting)
      Diag.error(here(), "JSON is nested more than " + Twine(MaxNesting) +
                             " levels deep");
    Rest = Rest.substr(1);
    return !Diag.failed();
  }

  bool close() {
    skipToToken();
    Rest = Rest.substr(1);
    Open.pop_back();
    return true;
  }

  struct Container {
    Json *Value;
    StringSet<> Keys;
  };

  StringRef File;
  StringRef Rest;
  Diagnostics &Diag;
  std::vector<Container> Open;
  std::string Key;
  SMLoc KeyPlace;
};

} // namespace

const Json *Json::find(StringRef Name) const {
  auto Found = find_if(Children, [&](const Json &C) { return C.Key == Name; });
  return Found == Children.end() ? nullptr : &*Found;
}

std::string Json::dump() const {
  if (Is == Kind::String)
    return nlohmann::json(text()).dump();
  if (Is != Kind::List && Is != Kind::Object)
    return text();
  std::vector<std::string> Parts;
  Parts.reserve(Children.size());
  for (const Json &Child : Children)
    Parts.push_back(Is == Kind::List ? Child.dump()
                                     : nlohmann::json(Child.Key).dump() + ": " +
                                           Child.dump());
  std::string Inner = join(Parts, ", ");
  return Is == Kind::List ? "[" + Inner + "]" : "{" + Inner + "}";
}

Json parseJson(StringRef Text, Diagnostics &Diag) {
  TreeBuilder Builder(Text, Diag);
  nlohmann::json::sax_parse(Text.begin(), Text.end(), &Builder,
                            nlohmann::json::input_format_t::json,
                            /*strict=*/true, /*ignore_comments=*/true);
  return std::move(Builder.Root);
}

} // namespace opkiln::spec
