// Descriptors and kernels as the compiler would emit them, written by hand so
// that the runtime's tests need no compiler.
#ifndef OPKILN_TEST_RUNTIME_OPERATORS_H
#define OPKILN_TEST_RUNTIME_OPERATORS_H

#include "opkiln/plan.h"

#include <functional>
#include <initializer_list>
#include <vector>

namespace opkiln::test {

using Frame = const uint64_t *;

/// One variant, with two steps, on x86-64 and cuda-sim. A test may change any
/// part. Kernels find their hooks through a global, so one lives at a time.
struct Operator {
  static constexpr int32_t TilesSlot = 100;
  static constexpr int32_t Threads = 4;

  explicit Operator(const opkiln_operator &Signature,
                    void (*Rules)(opkiln_unifier *));
  Operator(const Operator &) = delete;
  Operator &operator=(const Operator &) = delete;

  void setTargets(std::vector<opkiln_target> Replacement);
  void setChecks(std::vector<opkiln_check> Replacement);

  uint64_t param(Frame Slots, int Index) const;
  int64_t extent(Frame Slots, int Dimension) const;
  Frame view(Frame Slots, int Tensor) const;
  char *address(Frame Slots, int Tensor,
                std::initializer_list<int64_t> Indices) const;

  /// Runs after each step has been given no tiles.
  std::function<void(uint64_t *)> Prepare = [](uint64_t *) {};
  std::function<void(Frame, int Step, int64_t Tile)> RunTile;

  opkiln_operator Descriptor;
  opkiln_implementation Implementation{};
  opkiln_plan Plan{};
  std::vector<opkiln_dtype_set> Served;
  std::vector<opkiln_target> Targets;
  std::vector<opkiln_check> Checks;
};

/// The offset of index I under a stride slot and the nest slot that follows it.
int64_t offsetOf(Frame Slots, Frame StrideAndNest, int64_t I);

/// What generated code does when a check fails.
void recordFailure(Frame Slots, int Check, int Stage, int64_t Position,
                   std::initializer_list<uint64_t> Values);

/// a: T[outer..., n, inner...], indices: I[picks...], out: T[outer...,
/// picks..., inner...]; axis, mode. The kernel reads int32 indices.
struct Take : Operator {
  Take();
};

/// mu, sigma: P[batch...], out: T[batch..., draws...]; shape, dtype.
struct Sample : Operator {
  Sample();
};

/// data, out: T[size...], for floats.
struct Like : Operator {
  Like();
};

/// out: int64[size...]; scale (required, at least 0), flag. It has two draw
/// sites, and writes 1000 * offset + the logical index.
struct Draw : Operator {
  Draw();
};

/// x: float32[size..., size...], out: float32[first..., second...].
struct Square : Operator {
  Square();
};

} // namespace opkiln::test

#endif // OPKILN_TEST_RUNTIME_OPERATORS_H
