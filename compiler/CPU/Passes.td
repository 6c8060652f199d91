include "mlir/Pass/PassBase.td"

def FlattenMaps : Pass<"flatten-maps", "::mlir::ModuleOp"> {
  let summary = "Run short elementwise maps over packed tensors as one row";
  let description = [{
    Needs fused maps. Puts a copy with one dimension before each such map, and
    gives the elements to the copy if all its tensors are contiguous. A large
    fill goes to another copy, whose stores bypass the caches, and a fill of a
    transposed tensor to a third.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def TileGathers : Pass<"tile-gathers", "::mlir::ModuleOp"> {
  let summary = "Give maps that only copy picked rows a kernel that moves bytes";
  let description = [{
    Needs fused maps. The kernel takes a map's place if the neighbours of each
    row are adjacent on both sides, as they are in a row of one. It checks a
    chunk of picks across lanes, and leaves their offsets to a `copy_rows`, which
    serves all the layers that share those picks.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def TileCopies : Pass<"tile-copies", "::mlir::ModuleOp"> {
  let summary = "Give maps that only move elements a kernel of scalar loops";
  let description = [{
    Needs fused maps. The kernel takes a map's place if the rows are short, the
    output is transposed, or several rows share their picks. Its innermost loop
    runs along the first or second dimension, a chunk at a time. What depends on
    that index alone is computed once, into scratch arrays.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def VectorizeCollectives : Pass<"vectorize-collectives", "::mlir::ModuleOp"> {
  let summary = "Turn a tile's collectives into vector loops";
  let description = [{
    Leaves no collective. A reduction halves its numbers until one is left, the
    last four vectors in registers. A scan takes each vector in log2(lanes)
    shifts, and carries its last lane into the next. A rank is a scalar loop.
  }];
  let options = [Option<"Lanes", "lanes", "unsigned", "8", "Lanes of a vector">];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def UnswitchLoops : Pass<"unswitch-loops", "::mlir::ModuleOp"> {
  let summary = "Give each side of a costly uniform branch a loop of its own";
  let description = [{
    Applies to a loop with `lanes` that does little else. A quick method then
    pays nothing for the queues and masks of the slow one beside it.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def CompactLanes : Pass<"compact-lanes", "::mlir::ModuleOp"> {
  let summary = "Run costly branches on full vectors of the lanes that take them";
  let description = [{
    Needs `--expand-draws`. Cuts a loop with `lanes` in three at such a branch.
    The first part queues the inputs of the iterations that take it, the second
    runs the branch over the queue, and the third takes the results back. The
    parts are cut in turn. A retry is such a branch, by `--peel-first-trips`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def LowerPacks : Pass<"lower-packs", "::mlir::ModuleOp"> {
  let summary = "Turn packing of lanes into the processor's permutations";
  let description = [{
    Leaves no `pack` and no `unpack`. Each goes a register at a time: by
    AVX-512's own instructions, or by a permutation from a table of masks.
  }];
  let options = [Option<"AVX512", "avx512", "bool", "false", "Not just AVX2">];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def ExpandHighProducts : Pass<"expand-high-products", "::mlir::ModuleOp"> {
  let summary = "Build the upper halves of vector products from 32-bit products";
  let description = [{
    Needs `--vectorize`, and leaves no `arith.mului_extended` of vectors. LLVM
    would widen and narrow 32-bit lanes, and take 64-bit ones one by one.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::vector::VectorDialect"];
}

def StageGathers : Pass<"stage-gathers", "::mlir::ModuleOp"> {
  let summary = "Give each gather a tight scalar loop";
  let description = [{
    Needs `--expand-draws`. Cuts a loop with `lanes` at each load of a tensor
    whose index depends on loaded values. The vector code before it leaves the
    indices in arrays, and that after it finds the elements where a `gather` has
    put them. A loop that does nothing else keeps many cache misses in flight.
    Under a false guard the result is then any value, not 0.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def LocalizeTables : Pass<"localize-tables", "::mlir::ModuleOp"> {
  let summary = "Let short loops look small tables up in scratch arrays";
  let description = [{
    Needs `--plan-workspace`. A loop that gathers 32-bit elements from a
    temporary gets a copy for when that is small. The copy reads an array that
    each tile fills once, and that `--permute-look-ups` can keep in registers.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def PermuteLookUps : Pass<"permute-look-ups", "::mlir::ModuleOp"> {
  let summary = "Gather from small scratch arrays by permuting registers";
  let description = [{
    Needs `--vectorize`, and AVX-512. Applies to an array of 32-bit elements
    whose size is a power of two, where it beats a load for each lane.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::vector::VectorDialect"];
}

def InterleaveChains : Pass<"interleave-chains", "::mlir::ModuleOp"> {
  let summary = "Run long chains of arithmetic on several vectors at once";
  let description = [{
    Needs `--expand-draws`. Moves each such chain of a loop with `lanes` to a
    loop with more lanes, which touches only scratch arrays. One vector alone
    would leave the processor waiting for each result of a polynomial.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def StopFailedTiles : Pass<"stop-failed-tiles", "::mlir::ModuleOp"> {
  let summary = "End a tile at a failed check of its own code";
  let description = [{
    Needs the front end's kernels, in which nothing after such a failure can
    report another. Adds a trap after each, and lets the code that follows assume
    that the check held. Scalar loops then keep one branch for each check, in
    place of a chain of guards.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

def ReturnAtTraps : Pass<"return-at-traps", "::mlir::ModuleOp"> {
  let summary = "Turn the traps of --stop-failed-tiles into returns";
  let description = [{
    Needs `--convert-scf-to-cf`, since `scf` has no early exit. The tiles that a
    return skips come later, so their failures could not rank first.
  }];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}
