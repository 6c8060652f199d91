// What generated C++ headers are made of. It needs C++17. See docs/cpp-api.md.
#ifndef OPKILN_OPKILN_HPP
#define OPKILN_OPKILN_HPP

#include "opkiln/opkiln.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

namespace opkiln {

/// What a call gives. It owns its message, so later calls do not change it.
class [[nodiscard]] status {
public:
  status(opkiln_status code, const opkiln_context &context) : value(code) {
    if (failed())
      text = context.error;
  }

  bool ok() const { return value == OPKILN_OK; }
  /// Inference that is incomplete is neither ok nor failed.
  bool failed() const { return !ok() && value != OPKILN_INCOMPLETE; }
  opkiln_status code() const { return value; }
  const std::string &message() const { return text; }

private:
  opkiln_status value;
  std::string text;
};

/// An opkiln_context that initialises and releases itself.
struct context : opkiln_context {
  context() { opkiln_context_init(this); }
  context(const context &) = delete;
  context &operator=(const context &) = delete;
  ~context() { opkiln_context_release(this); }

  status wait() { return {opkiln_context_wait(this), *this}; }
};

/// A shape parameter that owns its sizes. The default leaves it out.
class shape {
public:
  shape() = default;
  shape(std::initializer_list<int64_t> sizes)
      : shape(sizes.begin(), sizes.size()) {}
  /// A call refuses a rank that is too high before it reads any size.
  shape(const int64_t *first, size_t count)
      : rank(static_cast<int32_t>(std::min<size_t>(count, INT32_MAX))) {
    std::copy_n(first, std::min<size_t>(count, OPKILN_MAX_RANK), sizes.data());
  }
  static shape scalar() { return {nullptr, 0}; }

  opkiln_shape view() const { return {rank, sizes.data()}; }

private:
  int32_t rank = OPKILN_UNKNOWN;
  std::array<int64_t, OPKILN_MAX_RANK> sizes = {};
};

/// A parameter that has no default, so that leaving it out does not compile.
template <typename Value> struct required {
  required(Value value) : value(value) {}
  Value value;
};

namespace detail {

template <typename Value> opkiln_value to_value(const Value &given) {
  opkiln_value result = {};
  if constexpr (std::is_same_v<Value, shape>)
    result.shape = given.view();
  else if constexpr (std::is_same_v<Value, double>)
    result.real = given;
  else
    result.integer = static_cast<int64_t>(given);
  return result;
}

template <typename Value> opkiln_value to_value(const required<Value> &given) {
  return to_value(given.value);
}

template <typename... Values>
std::array<opkiln_value, sizeof...(Values)> pack(const Values &...given) {
  return {to_value(given)...};
}

} // namespace detail
} // namespace opkiln

#endif // OPKILN_OPKILN_HPP
