include "mlir/Pass/PassBase.td"

class OpkilnPass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def GPUOption : Option<"GPU", "gpu", "bool", "false", "Compile for a GPU">;

def SpecializeKernels : OpkilnPass<"specialize-kernels"> {
  let summary = "Settle what a spec's kernels leave to the device";
  let description = [{
    Turns `on_gpu` into a constant, so that cleaning up drops the kernels of the
    other device. Marks the scratch arrays of an iteration `per_thread`. On the
    CPU, a parallel loop with such an array or an atomic becomes a scalar loop.
  }];
  let options = [GPUOption];
}

def GuardEmptyMaps : OpkilnPass<"guard-empty-maps"> {
  let summary = "Check tensor values that an empty map would never visit";
  let description = [{
    Needs maps. Where a check on loaded values uses only some of a map's
    indices, adds a cold map that runs what `MapSources` says an empty map runs.
    It is empty unless the original is.
  }];
}

def FuseMaps : OpkilnPass<"fuse-maps"> {
  let summary = "Remove the temporaries between maps";
  let description = [{
    Needs `--guard-empty-maps`, so that errors do not depend on fusion. A map
    that neither checks nor draws is computed wherever its temporary is read.
    Neighbouring maps over the same extents become one, in which each element is
    computed once. Each stage that is left says why, in `opkiln.apart`.
  }];
}

def PlanWorkspace : OpkilnPass<"plan-workspace"> {
  let summary = "Place temporaries in the workspace";
  let description = [{
    Turns each `temporary` into a `slice`, and adds one `reserve`. Temporaries
    that are never live together share their bytes.
  }];
}

def PeelFirstTrips : OpkilnPass<"peel-first-trips"> {
  let summary = "Take the first attempt out of rejection loops";
  let description = [{
    Copies the part before the test of each innermost `scf.while` that draws,
    and runs the loop only if that test passes. The copy's draws are then first
    attempts, which `--expand-draws` can share.
  }];
}

def TileMaps : OpkilnPass<"tile-maps"> {
  let summary = "Turn maps into kernels";
  let description = [{
    Leaves no map, and marks with `lanes` each loop to vectorise. On the CPU a
    tile walks a run of elements in batches of rows. On a GPU each thread takes a few
    neighbours. Where the last dimension is a group, a second kernel serves an
    extent of 1 by running along the dimension before it. On the CPU another
    serves short rows that draw, by running across them.
  }];
  let options = [GPUOption,
                 Option<"Lanes", "lanes", "unsigned", "8", "Lanes on the CPU">];
}

def HoistUniform : OpkilnPass<"hoist-uniform"> {
  let summary = "Compute each value in the outermost place that knows its inputs";
  let description = [{
    Needs kernels. Moves pure ops out of parallel loops, also from inside
    branches. For a GPU they go on out to the host, which passes the results by
    value. Checks, and loads of tensors that a kernel never writes, leave one
    loop.
  }];
  let options = [GPUOption];
}

def PrefetchRows : OpkilnPass<"prefetch-rows"> {
  let summary = "Fetch gathered rows a few rows ahead";
  let description = [{
    Needs maps. Where the row that a map reads depends on loaded values, repeats
    that computation for a later row, and adds a `prefetch` of it.
  }];
}

def StageRows : OpkilnPass<"stage-rows"> {
  let summary = "Set up a batch of rows across vector lanes";
  let description = [{
    Needs the CPU's tiles after `--hoist-uniform`. What each row of a batch
    loads, checks and computes before its elements moves to a parallel loop over
    the rows, which leaves its results in scratch arrays.
  }];
  let options = [Option<"Lanes", "lanes", "unsigned", "8", "Lanes of a vector">];
}

def SplitDenseLoops : OpkilnPass<"split-dense-loops"> {
  let summary = "Give loops a version for whole vectors of plain layouts";
  let description = [{
    Splits a loop with `lanes` into a `dense` loop, which needs neither masks
    nor tests of layout, and a loop for the rest. On the CPU, long bodies stay
    whole, and the rest of a short gather is a scalar loop. So is that of a copy,
    if it has strides or masks are slow. Only the last loop keeps the guards
    that all iterations share. A short scalar loop gets a copy for plain layouts
    and the usual dtypes.

    On a GPU the dense loop also has aligned accesses
    and whole blocks of draws, and the rest is a scalar loop.
  }];
  let options = [GPUOption];
}

def ExpandDraws : OpkilnPass<"expand-draws"> {
  let summary = "Turn draws into Philox blocks, shared among neighbours";
  let description = [{
    Needs kernels after `--hoist-uniform`, and leaves no draw. A loop with
    `lanes` is cut into chunks. For each chunk, a loop over blocks puts the
    values of first attempts in a scratch array, which the elements then read.
    Any other draw computes a block for its element alone.
  }];
}

def ExpandPhilox : OpkilnPass<"expand-philox"> {
  let summary = "Turn Philox blocks into integer arithmetic";
  let description = [{
    In the CPU's vectors the even and the odd lanes multiply apart, as `i64`.
  }];
  let options = [GPUOption,
    Option<"MostLanes", "most-lanes", "int64_t", "64",
           "The blocks whose state fits the registers">];
}

def Vectorize : OpkilnPass<"vectorize"> {
  let summary = "Run the iterations of loops across vector lanes";
  let description = [{
    Needs no draw and no `scf.for` in loops with `lanes`, and
    leaves no such loop. Values that all lanes share stay scalar. Branches and
    loops on which lanes disagree run under masks.
  }];
  let options = [GPUOption];
}

def LowerAccesses : OpkilnPass<"lower-accesses"> {
  let summary = "Turn tensor accesses into addresses and conversions";
  let description = [{
    Needs no parallel loop and no collective, and leaves no use of a tensor.
    Layout and dtype become branches on the frame's slots. Rare layouts and
    dtypes call functions that the module's kernels share.
  }];
  let options = [GPUOption];
}

def LowerChecks : OpkilnPass<"lower-checks"> {
  let summary = "Turn checks into calls that record the earliest failure";
  let description = [{
    Leaves no check, and marks each kernel that had one with `can_fail`. A GPU
    launches every kernel, so there each returns at once if an earlier stage of
    its call has failed.
  }];
  let options = [GPUOption];
}

def OutlineKernels : OpkilnPass<"outline-kernels"> {
  let summary = "Split operators into host functions, kernels and plans";
  let description = [{
    Needs accesses and checks lowered. Leaves functions of the frame, and one
    `plan` for each operator. Host values reach kernels through local slots.
  }];
}

def MergeKernels : OpkilnPass<"merge-kernels"> {
  let summary = "Keep one of each set of equal kernels";
  let description = [{
    Needs outlined kernels. Variants then share the stages that do not depend
    on their types. All plans get frames of one size, which a GPU kernel fixes.
  }];
}

def LegalizeArithmetic : Pass<"legalize-arithmetic"> {
  let summary = "Keep arithmetic exact, and free of library calls";
  let description = [{
    Leaves no `math` op and no conversion that LLVM would give to a helper
    library. It skips nested modules, whose target may differ.
  }];
  let options = [Option<"Baseline", "baseline", "bool", "false",
                        "The processor has no fma, floor or float16">];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::vector::VectorDialect"];
}
