// The tile level.

def KernelOp : Opkiln_Op<"kernel",
    OpenBlock # [HasParent<"OperatorOp">, RecursiveMemoryEffects]> {
  let summary = "Run a grid of independent tiles";
  let description = [{
    A tile is a CPU task or a GPU block. Code outside `parallel` runs once for
    the tile. A count under 1 runs nothing. A `cold` kernel rarely runs, and is
    compiled for size.
    ```mlir
    opkiln.kernel %tiles {
    ^bb0(%tile: i64):
      ...
    }
    ```
  }];
  let arguments = (ins I64:$tiles, UnitAttr:$cold);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Value":$tiles)>];
  let assemblyFormat = "$tiles attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    ::mlir::Value getTile() { return getBody()->getArgument(0); }
  }];
  let hasVerifier = 1;
}

def ScratchOp : Opkiln_Op<"scratch"> {
  let summary = "An uninitialised array that lives as long as its tile";
  let description = [{
    The whole tile shares it, unless a pass has made it `per_thread`.
    Example: `%s = opkiln.scratch 1024 : <i64, 1>`.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$size,
                       UnitAttr:$per_thread);
  let results = (outs Res<Opkiln_TensorType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$size attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def ParallelOp : Opkiln_Op<"parallel", OpenBlock # [RecursiveMemoryEffects]> {
  let summary = "Run independent iterations, then wait for all of them";
  let description = [{
    Iterations are numbered from 0 to `count`. Passes add the attributes. A loop
    with `lanes` runs that many iterations at once as one vector. A `dense` loop
    promises a count that is a multiple of its lanes, and tensors for which
    `opkiln.is_dense` holds.
    ```mlir
    opkiln.parallel %count {
    ^bb0(%j: i64):
      ...
    }
    ```
  }];
  let arguments = (ins I64:$count, OptionalAttr<I32Attr>:$lanes, UnitAttr:$dense);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Value":$count)>];
  let assemblyFormat = "$count attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    ::mlir::Value getIndex() { return getBody()->getArgument(0); }
  }];
  let hasVerifier = 1;
}

class Opkiln_CollectiveOp<string mnemonic, list<MemoryEffect> effects>
    : Opkiln_Op<mnemonic, [TypesMatchWith<
          "the total has the element type", "scratch", "total",
          "::llvm::cast<::opkiln::TensorType>($_self).getElementType()">]> {
  let arguments = (ins Arg<Opkiln_TensorType, "", effects>:$scratch, I64:$count);
  let results = (outs AnyTypeOf<[I32, I64]>:$total);
  let assemblyFormat = "$scratch `,` $count attr-dict `:` type($scratch)";
  let hasVerifier = 1;
}

def ReduceOp : Opkiln_CollectiveOp<"reduce", [MemRead]> {
  let summary = "Sum the first integers of a scratch array";
  let description = [{
    The sum wraps. Requires `0 <= count <= size`, and a place outside
    `parallel`. Example: `%sum = opkiln.reduce %s, %count : <i64, 1>`.
  }];
}

def ScanOp : Opkiln_CollectiveOp<"scan", [MemRead, MemWrite]> {
  let summary = "Replace the first integers of a scratch array by running sums";
  let description = [{
    Turns [1, 2, 3] into [1, 3, 6] and returns 6; otherwise as `reduce`.
    Example: `%sum = opkiln.scan %s, %count : <i64, 1>`.
  }];
}
