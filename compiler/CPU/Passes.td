include "mlir/Pass/PassBase.td"

def VectorizeCollectives : Pass<"vectorize-collectives", "::mlir::ModuleOp"> {
  let summary = "Turn a tile's collectives into vector loops";
  let description = [{
    Leaves no `reduce` and no `scan`. A scan takes each vector in log2(lanes)
    shifts, and carries its last lane into the next.
  }];
  let options = [Option<"Lanes", "lanes", "unsigned", "8", "Lanes of a vector">];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}
