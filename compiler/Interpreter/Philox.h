// Philox4x32-10, one block at a time.
#ifndef OPKILN_COMPILER_INTERPRETER_PHILOX_H
#define OPKILN_COMPILER_INTERPRETER_PHILOX_H

#include <array>
#include <cstdint>

namespace opkiln::interpreter {

/// The words of `opkiln.philox`, from low to high.
std::array<uint32_t, 4> philox(uint64_t Seed, uint64_t Offset, uint64_t Block,
                               uint64_t Attempt);

} // namespace opkiln::interpreter

#endif // OPKILN_COMPILER_INTERPRETER_PHILOX_H
