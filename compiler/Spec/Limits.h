// What a spec may not pass. docs/spec-language.md lists the same numbers.
#ifndef OPKILN_COMPILER_SPEC_LIMITS_H
#define OPKILN_COMPILER_SPEC_LIMITS_H

#include <cstdint>

namespace opkiln::spec {

constexpr uint64_t MaxFileBytes = uint64_t{1} << 20;
/// Of arguments, indices, names and values, of the choices of an enum, of the
/// terms of a size, of imports, and of the overloads of a function.
constexpr unsigned MaxListLength = 256;
/// Those that one statement sees, but for the definitions of modules.
constexpr unsigned MaxLocalNames = 2048;
/// Of JSON values, of imports, and of brackets and blocks in one file.
constexpr unsigned MaxNesting = 64;
/// Of expressions and statements after inlining. It protects the stack.
constexpr unsigned MaxInlinedNesting = 400;
/// Expressions and statements in one variant, after inlining.
constexpr unsigned MaxInlinedSize = 200'000;
/// Of operators that call operators. It protects the stack too.
constexpr unsigned MaxCallDepth = 8;
constexpr unsigned MaxVariants = 64;
/// The trips of a loop, and the attempts that a Philox counter can tell apart.
constexpr int64_t MaxTrips = int64_t{1} << 20;
/// A GPU block has 48 KiB of shared memory, and collectives need some of it.
constexpr int64_t MaxScratchBytes = int64_t{44} * 1024;
/// The elements of a temporary, so that sizes in bytes cannot overflow.
constexpr double MaxTempElements = 0x1p48;

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_LIMITS_H
