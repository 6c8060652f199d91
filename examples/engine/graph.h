// A graph of operators, none of which the engine knows by name.
#ifndef ENGINE_GRAPH_H
#define ENGINE_GRAPH_H

#include <opkiln/attributes.h>

#include <deque>
#include <istream>
#include <stdexcept>
#include <string>
#include <vector>

namespace engine {

struct tensor {
  std::string name;
  opkiln_type type = {OPKILN_DTYPE_UNKNOWN, OPKILN_UNKNOWN, {}};
  /// It stands for the numbers below its size, and has no memory.
  bool is_count = false;
  /// The graph gives it values, or a node writes it.
  bool is_defined = false;
  /// Its values on the host: a constant's, and after the run a result's.
  std::vector<char> bytes;
};

struct node {
  const opkiln_operator *op = nullptr;
  /// The inputs, then the outputs. Null stands for one that is left out.
  std::vector<tensor *> tensors;
  opkiln_param_block params;
};

/// A deque never moves an element, which pointers and parameter blocks need.
struct graph {
  std::deque<tensor> tensors;
  std::deque<node> nodes;
  std::vector<tensor *> results;
};

graph load_graph(std::istream &text, const opkiln_library &library);

/// What the graph knows of a node's tensors, as its descriptor takes it.
std::vector<opkiln_type> types_of(const node &step);

/// This engine's errors are exceptions.
inline opkiln_status check(opkiln_status status,
                           const opkiln_context &context) {
  if (status != OPKILN_OK && status != OPKILN_INCOMPLETE)
    throw std::runtime_error(context.error);
  return status;
}

} // namespace engine

#endif // ENGINE_GRAPH_H
