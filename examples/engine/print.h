// Operators, types and tensors as text.
#ifndef ENGINE_PRINT_H
#define ENGINE_PRINT_H

#include <opkiln/opkiln.h>

#include <string>

namespace engine {

/// "float32[2,?]"
std::string format_type(const opkiln_type &type);

/// Its tensors' rules, its parameters and its summary.
void print_operator(const opkiln_operator &op);

/// Its type, its first values, and a hash of all its bytes.
void print_tensor(const std::string &name, const opkiln_type &type,
                  const void *data);

} // namespace engine

#endif // ENGINE_PRINT_H
