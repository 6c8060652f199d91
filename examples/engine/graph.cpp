// Reads the format that lookup.graph describes.
#include "graph.h"

#include "elements.h"

#include <algorithm>
#include <iomanip>
#include <map>
#include <sstream>

namespace engine {
namespace {

template <typename Number> Number parse_number(const std::string &word) {
  std::istringstream text(word);
  // A stream would read an 8-bit integer as a character.
  decltype(+Number{}) value = 0;
  if (!(text >> value) || !text.eof() || static_cast<Number>(value) != value)
    throw std::runtime_error("'" + word + "' is no number of the type needed");
  return static_cast<Number>(value);
}

opkiln_dtype parse_dtype(const std::string &word) {
  for (int code = 0; code < OPKILN_NUM_DTYPES; ++code)
    if (word == opkiln_dtype_name(code))
      return static_cast<opkiln_dtype>(code);
  throw std::runtime_error("'" + word + "' is neither ? nor a dtype");
}

void parse_sizes(const std::string &word, opkiln_type &type) {
  if (word == "?")
    return;
  if (word.size() < 2 || word.front() != '[' || word.back() != ']' ||
      std::count(word.begin(), word.end(), ',') >= OPKILN_MAX_RANK)
    throw std::runtime_error("'" + word + "' is neither ? nor like [2,?]");
  std::istringstream list(word.substr(1, word.size() - 2));
  type.rank = 0;
  for (std::string size; std::getline(list, size, ',');)
    type.sizes[type.rank++] =
        size == "?" ? int64_t{OPKILN_UNKNOWN} : parse_number<int64_t>(size);
}

/// The next word, or the key of the next KEY=VALUE. Empty at the line's end.
std::string read_word(std::istream &line) {
  std::string word;
  line >> std::ws;
  while (line.peek() != EOF && line.peek() != '=' && !std::isspace(line.peek()))
    word += static_cast<char>(line.get());
  return word;
}

class loader {
public:
  loader(graph &result, const opkiln_library &library)
      : result(result), library(library) {}

  void read_line(std::istream &line) {
    std::string keyword = read_word(line);
    if (keyword == "tensor")
      read_tensor(line);
    else if (keyword == "node")
      read_node(line);
    else if (keyword == "print")
      for (std::string name; line >> name;)
        result.results.push_back(&use(name));
    else if (!keyword.empty() && keyword.front() != '#')
      throw std::runtime_error("a line starts with '" + keyword +
                               "', not with tensor, node or print");
  }

private:
  tensor &find(const std::string &name) {
    tensor *&known = by_name[name];
    if (!known) {
      known = &result.tensors.emplace_back();
      known->name = name;
    }
    return *known;
  }

  tensor &use(const std::string &name) {
    if (!find(name).is_defined)
      throw std::runtime_error("'" + name + "' has no values yet");
    return find(name);
  }

  tensor &define(const std::string &name) {
    if (find(name).is_defined)
      throw std::runtime_error("'" + name + "' already has values");
    find(name).is_defined = true;
    return find(name);
  }

  void read_tensor(std::istream &line) {
    tensor &declared = find(read_word(line));
    declared.type.dtype = parse_dtype(read_word(line));
    parse_sizes(read_word(line), declared.type);
    std::vector<char> bytes;
    for (std::string word; line >> word;)
      visit(declared.type.dtype, [&](auto zero) {
        auto value = parse_number<decltype(zero)>(word);
        const auto *first = reinterpret_cast<const char *>(&value);
        bytes.insert(bytes.end(), first, first + sizeof value);
      });
    if (bytes.empty() && declared.bytes.empty())
      return;
    if (declared.type.rank < 0 || bytes.size() != count_bytes(declared.type))
      throw std::runtime_error("the values do not fill the tensor's shape");
    define(declared.name).bytes = bytes;
  }

  const opkiln_operator *find_operator(const std::string &name) const {
    for (int32_t i = 0; i < library.num_operators; ++i)
      if (name == library.operators[i]->name)
        return library.operators[i];
    throw std::runtime_error("there is no operator '" + name + "'; see --list");
  }

  tensor *find_input(const opkiln_tensor &declared, const std::string &word) {
    if (word == "None")
      return nullptr;
    if (declared.role != OPKILN_TENSOR_OR_COUNT ||
        word.find_first_not_of("0123456789") != std::string::npos)
      return &use(word);
    tensor &count = result.tensors.emplace_back();
    count.type = {OPKILN_INT64, 1, {parse_number<int64_t>(word)}};
    count.is_count = true;
    return &count;
  }

  /// Tensors at the end of either list may be left out.
  void connect(node &added, std::vector<std::string> inputs,
               std::vector<std::string> outputs) {
    // Further inputs are parameters that are given as tensors.
    if (added.op->tensor_form && inputs.size() > size_t(added.op->num_inputs))
      added.op = added.op->tensor_form;
    const opkiln_operator &op = *added.op;
    if (inputs.size() > size_t(op.num_inputs) ||
        outputs.size() > size_t(op.num_outputs))
      throw std::runtime_error("the node has more tensors than its operator");
    inputs.resize(op.num_inputs, "None");
    outputs.resize(op.num_outputs, "None");
    for (int32_t i = 0; i < op.num_inputs; ++i)
      added.tensors.push_back(find_input(op.tensors[i], inputs[i]));
    for (const std::string &name : outputs)
      added.tensors.push_back(name == "None" ? nullptr : &define(name));
  }

  void read_node(std::istream &line) {
    node &added = result.nodes.emplace_back();
    added.op = find_operator(read_word(line));
    std::vector<std::string> inputs, outputs, *names = &inputs;
    std::vector<std::pair<std::string, std::string>> texts;
    while ((line >> std::ws).peek() != EOF) {
      std::string word = read_word(line);
      if (line.peek() == '=')
        line.ignore() >> std::quoted(texts.emplace_back(word, "").second);
      else if (word == "->")
        names = &outputs;
      else
        names->push_back(word);
    }
    connect(added, inputs, outputs);

    std::vector<opkiln_attribute> attributes;
    for (const auto &[key, value] : texts)
      attributes.push_back({key.c_str(), value.c_str()});
    opkiln_context context;
    opkiln_context_init(&context);
    check(opkiln_parse_attributes(added.op, &context, attributes.data(),
                                  attributes.size(), &added.params),
          context);
  }

  graph &result;
  const opkiln_library &library;
  std::map<std::string, tensor *> by_name;
};

} // namespace

graph load_graph(std::istream &text, const opkiln_library &library) {
  const std::string byte_order_mark = "\xef\xbb\xbf";
  graph result;
  loader reader(result, library);
  int number = 1;
  for (std::string line; std::getline(text, line); ++number) {
    if (line.rfind(byte_order_mark, 0) == 0)
      line.erase(0, byte_order_mark.size());
    std::istringstream words(line);
    try {
      reader.read_line(words);
    } catch (const std::runtime_error &error) {
      throw std::runtime_error("line " + std::to_string(number) + ": " +
                               error.what());
    }
  }
  return result;
}

std::vector<opkiln_type> types_of(const node &step) {
  const opkiln_type absent = {OPKILN_DTYPE_UNKNOWN, OPKILN_ABSENT, {}};
  std::vector<opkiln_type> types;
  for (const tensor *each : step.tensors)
    types.push_back(each ? each->type : absent);
  return types;
}

} // namespace engine
