// The opkiln dialect: its type and its ops.
#ifndef OPKILN_DIALECT_IR_OPS_H
#define OPKILN_DIALECT_IR_OPS_H

#include "dialect/IR/DTypes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialect/IR/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/IR/Types.h.inc"

#define GET_OP_CLASSES
#include "dialect/IR/Ops.h.inc"

#endif // OPKILN_DIALECT_IR_OPS_H
