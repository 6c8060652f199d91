// A small inference engine with no code for any operator. See docs/engine.md.
#include "engine_ops.h"
#include "execute.h"
#include "infer.h"
#include "print.h"

#include <charconv>
#include <fstream>
#include <iostream>

namespace engine {
namespace {

constexpr const char *usage =
    "usage: engine --list | engine GRAPH [--cuda] [--threads N] [--seed N]";

struct options {
  std::string path;
  bool lists = false;
  bool uses_cuda = false;
  int threads = 2;
  uint64_t seed = 0;
};

template <typename Number> Number parse_option(const std::string &word) {
  Number value = 0;
  auto [end, error] =
      std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || *end)
    throw std::runtime_error(usage);
  return value;
}

options parse_options(const std::vector<std::string> &words) {
  options given;
  for (size_t i = 0; i < words.size(); ++i) {
    bool has_value = i + 1 < words.size();
    if (words[i] == "--list")
      given.lists = true;
    else if (words[i] == "--cuda")
      given.uses_cuda = true;
    else if (words[i] == "--threads" && has_value)
      given.threads = parse_option<uint8_t>(words[++i]);
    else if (words[i] == "--seed" && has_value)
      given.seed = parse_option<uint64_t>(words[++i]);
    else if (given.path.empty())
      given.path = words[i];
    else
      throw std::runtime_error(usage);
  }
  if (given.lists != given.path.empty())
    throw std::runtime_error(usage);
  return given;
}

void run(const options &given, statistics &counts) {
  const opkiln_library &library = *engine_ops_library();
  if (given.lists) {
    for (int32_t i = 0; i < library.num_operators; ++i)
      print_operator(*library.operators[i]);
    return;
  }
  std::ifstream file(given.path);
  if (!file)
    throw std::runtime_error("cannot read '" + given.path + "'");
  graph model = load_graph(file, library);
  infer(model, OPKILN_INFER_SHAPES);
  infer(model, OPKILN_INFER_DTYPES);

  std::unique_ptr<device> where = given.uses_cuda ? open_cuda() : open_cpu();
  thread_pool threads(given.threads);
  opkiln_rng rng = {given.seed, 0};
  execute(model, *where, threads, rng, counts);
  for (const tensor *result : model.results)
    print_tensor(result->name, result->type, result->bytes.data());
  std::cerr << counts.nodes_issued << " nodes, " << counts.workspace_bytes
            << " bytes of workspace, " << threads.count_loops()
            << " parallel loops\n";
}

} // namespace
} // namespace engine

int main(int count, char **words) {
  engine::statistics counts;
  try {
    engine::run(engine::parse_options({words + 1, words + count}), counts);
  } catch (const std::exception &error) {
    std::cerr << "error";
    if (counts.nodes_issued)
      std::cerr << " after " << counts.nodes_issued << " nodes";
    std::cerr << ": " << error.what() << "\n";
    return 1;
  }
}
