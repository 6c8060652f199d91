// The names of unit attributes that the front end and the tools put on ops.
#ifndef OPKILN_DIALECT_IR_MARKS_H
#define OPKILN_DIALECT_IR_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace opkiln {

/// On a check that the compiler added, such as that of an index.
constexpr llvm::StringLiteral LimitMark = "limit";
/// On an operator whose maps must each stay a stage.
constexpr llvm::StringLiteral UnfusedMark = "unfused";

} // namespace opkiln

#endif // OPKILN_DIALECT_IR_MARKS_H
