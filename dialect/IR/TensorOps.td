// The tensor level.

def OperatorOp : Opkiln_Op<"operator", OpenBlock # [IsolatedFromAbove, Symbol]> {
  let summary = "One variant of an operator";
  let description = [{
    The arguments follow the frame: each parameter (`f64` or `i64`), the extent
    of each dimension (`i64`), the inputs, then the outputs. The body runs on
    the host, in order; only its maps and kernels read or write tensors. It
    stops after the first stage in which a check fails. `overwritten` lists the
    arguments that may share their memory with an output.
    ```mlir
    opkiln.operator @fill {
    ^bb0(%value: f64, %n: i64, %out: !opkiln.tensor<f64, 1>):
      ...
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       DefaultValuedOptionalAttr<DenseI32ArrayAttr, "{}">:$overwritten);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def TemporaryOp : Opkiln_Op<"temporary", [HasParent<"OperatorOp">]> {
  let summary = "An uninitialised, contiguous tensor in the workspace";
  let description = [{
    Requires extents that are not negative.
    Example: `%t = opkiln.temporary [%rows, %n] : <i64, 2>`.
  }];
  let arguments = (ins Variadic<I64>:$extents);
  let results = (outs Res<Opkiln_TensorType, "", [MemAlloc]>:$result);
  let assemblyFormat = "` ` `[` $extents `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def MapOp : Opkiln_Op<"map",
    OpenBlock # [HasParent<"OperatorOp">, RecursiveMemoryEffects]> {
  let summary = "Run a scalar program for each element of an index space";
  let description = [{
    The block takes one index for each extent, then the element's row-major
    flat index. Elements are independent, and may run in any order. `groups`
    lists the dimensions that may cover no axis at all, so that an extent of 1
    is common. A `cold` map rarely runs, and is compiled for size. One that
    `commits` overwrites the caller's values, so each element runs only once,
    and only after every earlier check has passed.
    ```mlir
    opkiln.map [%rows, %n] {
    ^bb0(%row: i64, %i: i64, %flat: i64):
      opkiln.store %value, %out[%row, %i] : <f64, 2>
    }
    ```
  }];
  let arguments = (ins Variadic<I64>:$extents,
                       DefaultValuedOptionalAttr<DenseI32ArrayAttr, "{}">:$groups,
                       UnitAttr:$cold, UnitAttr:$commits);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$extents)>];
  let assemblyFormat = "` ` `[` $extents `]` attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    ::mlir::ValueRange getIndices() {
      return getBody()->getArguments().drop_back();
    }
    ::mlir::Value getFlatIndex() { return getBody()->getArguments().back(); }
  }];
  let hasVerifier = 1;
}

def DataOp : Opkiln_Op<"data", [Pure]> {
  let summary = "The word that stands for an input's address";
  let description = [{
    It is 0 for a count, and the bits of a scalar that is passed by value.
    Example: `%bits = opkiln.data %scale : <f64, 1, [float32, float64]>`.
  }];
  let arguments = (ins Opkiln_TensorType:$tensor);
  let results = (outs I64:$result);
  let assemblyFormat = "$tensor attr-dict `:` type($tensor)";
}

def DTypeOp : Opkiln_Op<"dtype", [Pure]> {
  let summary = "The opkiln_dtype of an input or output";
  let description = [{
    Example: `%code = opkiln.dtype %out : <f32, 1, [float16, float32]>`.
  }];
  let arguments = (ins Opkiln_TensorType:$tensor);
  let results = (outs I64:$result);
  let assemblyFormat = "$tensor attr-dict `:` type($tensor)";
}
