#include "print.h"

#include "elements.h"

#include <algorithm>
#include <iostream>

namespace engine {
namespace {

void print_rule(const opkiln_operator &op, const opkiln_tensor &tensor) {
  std::cout << op.type_variables[tensor.type_variable].name << "[";
  for (int32_t i = 0; i < tensor.num_dimensions; ++i) {
    const opkiln_dimension &dimension = op.dimensions[tensor.dimensions[i]];
    std::cout << (i ? ", " : "") << dimension.name
              << (dimension.is_group ? "..." : "");
  }
  std::cout << "]\n";
}

uint64_t fnv1a(const void *data, size_t bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < bytes; ++i)
    hash = (hash ^ static_cast<const uint8_t *>(data)[i]) * 0x100000001b3;
  return hash;
}

} // namespace

std::string format_type(const opkiln_type &type) {
  std::string text = opkiln_dtype_name(type.dtype);
  if (type.rank == OPKILN_UNKNOWN)
    return text + "*";
  text += "[";
  for (int32_t axis = 0; axis < type.rank; ++axis) {
    int64_t size = type.sizes[axis];
    text += axis ? "," : "";
    text += size == OPKILN_UNKNOWN ? "?" : std::to_string(size);
  }
  return text + "]";
}

void print_operator(const opkiln_operator &op) {
  std::cout << op.name << ": " << op.summary << "\n";
  for (int32_t i = 0; i < op.num_inputs + op.num_outputs; ++i) {
    std::cout << (i < op.num_inputs ? "  input " : "  output ")
              << op.tensors[i].name << ": ";
    print_rule(op, op.tensors[i]);
  }
  for (int32_t i = 0; i < op.num_params; ++i)
    std::cout << (op.params[i].required ? "  required " : "  attribute ")
              << op.params[i].name << ": " << op.params[i].doc << "\n";
}

void print_tensor(const std::string &name, const opkiln_type &type,
                  const void *data) {
  const size_t most_shown = 6;
  size_t bytes = count_bytes(type);
  std::cout << name << ": " << format_type(type) << " =";
  visit(type.dtype, [&](auto zero) {
    size_t count = bytes / sizeof zero;
    for (size_t i = 0; i < std::min(count, most_shown); ++i)
      std::cout << " " << +static_cast<const decltype(zero) *>(data)[i];
    std::cout << (count > most_shown ? " ..." : "");
  });
  std::cout << " (hash " << std::hex << fnv1a(data, bytes) << std::dec << ")\n";
}

} // namespace engine
