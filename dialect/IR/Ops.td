#ifndef OPKILN_OPS_TD
#define OPKILN_OPS_TD

include "dialect/IR/Dialect.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar OpenBlock = [NoTerminator, SingleBlock];

include "dialect/IR/TensorOps.td"
include "dialect/IR/TileOps.td"
include "dialect/IR/ElementOps.td"
include "dialect/IR/LoweredOps.td"
include "dialect/IR/InferenceOps.td"

#endif // OPKILN_OPS_TD
