// The tile level.

def KernelOp : Opkiln_Op<"kernel",
    OpenBlock # [HasParent<"OperatorOp">, RecursiveMemoryEffects]> {
  let summary = "Run a grid of independent tiles";
  let description = [{
    A tile is a CPU task or a GPU block. Code outside `parallel` runs once for
    the tile. A count under 1 runs nothing. A `cold` kernel rarely runs, and is
    compiled for size. A kernel `in` a `launch_loop` takes the trip as a second
    argument.
    ```mlir
    opkiln.kernel %tiles {
    ^bb0(%tile: i64):
      ...
    }
    ```
  }];
  let arguments = (ins I64:$tiles, Optional<I64>:$loop, UnitAttr:$cold);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Value":$tiles)>];
  let assemblyFormat = "$tiles (`in` $loop^)? attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    ::mlir::Value getTile() { return getBody()->getArgument(0); }
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def LaunchLoopOp : Opkiln_Op<"launch_loop"> {
  let summary = "A loop over the kernels that name it";
  let description = [{
    No other stage lies between those kernels. They run in turn, `trips` times.
    Requires that they have no tiles if `trips` is under 1.
    Example: `%loop = opkiln.launch_loop %trips`.
  }];
  let arguments = (ins I64:$trips);
  let results = (outs Res<I64, "", [MemAlloc]>:$result);
  let assemblyFormat = "$trips attr-dict";
}

def OnGPUOp : Opkiln_Op<"on_gpu", [Pure]> {
  let summary = "Whether the kernels run on a GPU";
  let description = [{
    No result may depend on it. Example: `%gpu = opkiln.on_gpu`.
  }];
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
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

def AtomicOp : Opkiln_Op<"atomic", [AttrSizedOperandSegments, TypesMatchWith<
    "the value has the element type", "tensor", "value",
    "::llvm::cast<::opkiln::TensorType>($_self).getElementType()">]> {
  let summary = "Combine an integer into an element that others may update too";
  let description = [{
    The tensor is a scratch array or a temporary. There is no result, so the
    order of the updates cannot show. Otherwise as `store`.
    Example: `opkiln.atomic addi %one, %counts[%bin] if %ok : <i32, 1>`.
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind, AnyTypeOf<[I32, I64]>:$value,
                       Arg<Opkiln_TensorType, "", [MemRead, MemWrite]>:$tensor,
                       Variadic<I64>:$indices, Optional<I1>:$guard);
  let assemblyFormat = [{
    $kind $value `,` $tensor `[` $indices `]` (`if` $guard^)? attr-dict `:`
    type($tensor)
  }];
  let hasVerifier = 1;
}

class Opkiln_TotalOp<string mnemonic>
    : Opkiln_Op<mnemonic, [TypesMatchWith<
          "the total has the element type", "scratch", "total",
          "::llvm::cast<::opkiln::TensorType>($_self).getElementType()">]> {
  let hasVerifier = 1;
}

def ReduceOp : Opkiln_TotalOp<"reduce"> {
  let summary = "Combine the first numbers of a scratch array";
  let description = [{
    The order is fixed: pad the numbers to a power of two with the identity of
    `kind`, then combine the lower half with the upper half until one is left.
    Requires `0 <= count <= size`, and a place outside `parallel`.
    Example: `%sum = opkiln.reduce addf %s, %count : <f32, 1>`.
  }];
  let arguments = (ins AtomicRMWKindAttr:$kind,
                       Arg<Opkiln_TensorType, "", [MemRead]>:$scratch, I64:$count);
  let results = (outs AnyTypeOf<[I32, I64, F32, F64]>:$total);
  let assemblyFormat = "$kind $scratch `,` $count attr-dict `:` type($scratch)";
  let extraClassDeclaration = [{
    /// The result for a count of 0. For a sum of floats it is +0, and such a
    /// sum is never -0.
    ::mlir::TypedAttr getIdentity();
  }];
}

def ScanOp : Opkiln_TotalOp<"scan"> {
  let summary = "Replace the first integers of a scratch array by running sums";
  let description = [{
    Turns [1, 2, 3] into [1, 3, 6] and returns 6. Sums wrap. It requires what
    `reduce` does. Example: `%sum = opkiln.scan %s, %count : <i64, 1>`.
  }];
  let arguments = (ins Arg<Opkiln_TensorType, "", [MemRead, MemWrite]>:$scratch,
                       I64:$count);
  let results = (outs AnyTypeOf<[I32, I64]>:$total);
  let assemblyFormat = "$scratch `,` $count attr-dict `:` type($scratch)";
}

def RankOp : Opkiln_Op<"rank", [AllTypesMatch<["digits", "next"]>]> {
  let summary = "Replace the first digits of a scratch array by stable places";
  let description = [{
    Does `digits[j] = next[digits[j] mod size]++` for each j in turn, where the
    size of the scratch array `next` is a power of two. It requires what `reduce`
    does. Example: `opkiln.rank %digits, %count, %next : <i32, 1>`.
  }];
  let arguments = (ins Arg<Opkiln_TensorType, "", [MemRead, MemWrite]>:$digits,
                       I64:$count,
                       Arg<Opkiln_TensorType, "", [MemRead, MemWrite]>:$next);
  let assemblyFormat = "$digits `,` $count `,` $next attr-dict `:` type($digits)";
  let extraClassDeclaration = [{
    int64_t getBins();
  }];
  let hasVerifier = 1;
}
