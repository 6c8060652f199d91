// What the scalar programs of maps and kernels do besides arithmetic.

class HasElementType<string value> : TypesMatchWith<
    "the value has the element type", "tensor", value,
    "::llvm::cast<::opkiln::TensorType>($_self).getElementType()">;

def LoadOp : Opkiln_Op<"load",
    [AttrSizedOperandSegments, HasElementType<"result">]> {
  let summary = "Read one element";
  let description = [{
    With a false guard it gives 0, on which no code from a spec depends.
    Otherwise it requires indices in range.
    Example: `%x = opkiln.load %a[%i, %j] if %ok : <f32, 2>`.
  }];
  let arguments = (ins Arg<Opkiln_TensorType, "", [MemRead]>:$tensor,
                       Variadic<I64>:$indices, Optional<I1>:$guard);
  let results = (outs Opkiln_Scalar:$result);
  let assemblyFormat = [{
    $tensor `[` $indices `]` (`if` $guard^)? attr-dict `:` type($tensor)
  }];
  let hasVerifier = 1;
}

def StoreOp : Opkiln_Op<"store",
    [AttrSizedOperandSegments, HasElementType<"value">]> {
  let summary = "Write one element";
  let description = [{
    With a false guard it writes nothing. Otherwise it requires indices in
    range. Floats round to the nearest stored value, and integers wrap.
    Example: `opkiln.store %x, %out[%i] if %ok : <f32, 1>`.
  }];
  let arguments = (ins Opkiln_Scalar:$value,
                       Arg<Opkiln_TensorType, "", [MemWrite]>:$tensor,
                       Variadic<I64>:$indices, Optional<I1>:$guard);
  let assemblyFormat = [{
    $value `,` $tensor `[` $indices `]` (`if` $guard^)? attr-dict `:`
    type($tensor)
  }];
  let hasVerifier = 1;
}

def CheckOp : Opkiln_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Record a failure unless a condition holds";
  let description = [{
    Of all failures, the lowest (stage, position, number) is kept with its
    values. `number` is a place in the operator's table of checks. Execution
    goes on, so the code after a check guards its own loads and loops.
    Example: `opkiln.check %ok, 3 stage 1 at %flat (%index : i64)`.
  }];
  let arguments = (ins I1:$condition, I32Attr:$number, I32Attr:$stage,
                       I64:$position, Variadic<AnyTypeOf<[I64, F64]>>:$values);
  let assemblyFormat = [{
    $condition `,` $number `stage` $stage `at` $position
    (` ` `(` $values^ `:` type($values) `)`)? attr-dict
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def RarelyOp : Opkiln_Op<"rarely", [Pure]> {
  let summary = "A condition that is hardly ever true";
  let description = [{
    Gives its operand. A branch on it costs the other elements nothing but the
    test: it gets no queue, and its draws are made only where it is taken.
    Example: `%seldom = opkiln.rarely %in_doubt`.
  }];
  let arguments = (ins I1:$condition);
  let results = (outs I1:$result);
  let assemblyFormat = "$condition attr-dict";
  let hasFolder = 1;
}

def RngStateOp : Opkiln_Op<"rng_state", [Pure]> {
  let summary = "The seed and offset of the call";
  let description = [{
    The state may be in device memory, so this stays inside maps and kernels.
    Example: `%seed, %offset = opkiln.rng_state`.
  }];
  let results = (outs I64:$seed, I64:$offset);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def PositionOp : Opkiln_Op<"position", [Pure]> {
  let summary = "The logical index of an element of the first output";
  let description = [{
    Under a shard it is the element's flat index in the whole; otherwise it is
    `flat`. Example: `%element = opkiln.position %flat`.
  }];
  let arguments = (ins I64:$flat);
  let results = (outs I64:$result);
  let assemblyFormat = "$flat attr-dict";
}

def WholeSizeOp : Opkiln_Op<"whole_size", [Pure]> {
  let summary = "The number of elements of the whole, or 0 without a shard";
  let description = [{
    Example: `%whole = opkiln.whole_size`.
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def DrawOp : Opkiln_Op<"draw", [Pure, SingleBlock]> {
  let summary = "One element's share of a block of random bits";
  let description = [{
    The region maps the four words of a block to k values, where k is a power
    of two, and uses nothing else but constants. The result is value
    `element mod k` of block `element / k`, which is under 2^44. The counter of
    `opkiln.philox` is `block + (attempt << 44) + (offset << 64)`, where `offset`
    includes the number of the site.
    ```mlir
    %x = opkiln.draw %seed, %offset, %element, %attempt : i32 {
    ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
      opkiln.yield %a, %b, %c, %d : i32, i32, i32, i32
    }
    ```
  }];
  let arguments = (ins I64:$seed, I64:$offset, I64:$element, I32:$attempt);
  let results = (outs Opkiln_Scalar:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $seed `,` $offset `,` $element `,` $attempt `:` type($result)
    attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    unsigned getValuesPerBlock() {
      return getBody()->getTerminator()->getNumOperands();
    }
  }];
  let hasRegionVerifier = 1;
}

def YieldOp : Opkiln_Op<"yield", [Pure, Terminator, HasParent<"DrawOp">]> {
  let summary = "The values that a draw makes of one block";
  let arguments = (ins Variadic<Opkiln_Scalar>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
