// Ops that passes introduce. The front end and the interpreter know none.

def PhiloxOp : Opkiln_Op<"philox",
    [Pure, AllTypesMatch<["word0", "word1", "word2", "word3"]>]> {
  let summary = "One block of Philox4x32-10";
  let description = [{
    The key is the seed. As a 128-bit number, the counter is
    `low + (high << 32) + (offset << 64)`. Words go from low to high.
    It makes a block for each lane of its results; a scalar operand serves all.
    ```mlir
    %w:4 = opkiln.philox %seed, %offset, %low, %high : i64, i64, i32, i32 -> i32
    ```
  }];
  let arguments = (ins Opkiln_IndexLanes:$seed, Opkiln_IndexLanes:$offset,
                       Opkiln_WordLanes:$low, Opkiln_WordLanes:$high);
  let results = (outs Opkiln_WordLanes:$word0, Opkiln_WordLanes:$word1,
                      Opkiln_WordLanes:$word2, Opkiln_WordLanes:$word3);
  let assemblyFormat = [{
    $seed `,` $offset `,` $low `,` $high attr-dict `:` type(operands) `->`
    type($word0)
  }];
}

def SlotOp : Opkiln_Op<"slot", [Pure]> {
  let summary = "Read a slot of the call's frame";
  let description = [{
    The slots are those of `plan.h`. Example: `%run = opkiln.slot %index`.
  }];
  let arguments = (ins I64:$index);
  let results = (outs I64:$result);
  let assemblyFormat = "$index attr-dict";
}

def SliceOp : Opkiln_Op<"slice", [Pure]> {
  let summary = "A contiguous tensor at a byte offset of the workspace";
  let description = [{
    Example: `%t = opkiln.slice %offset [%rows, %n] : <i64, 2>`.
  }];
  let arguments = (ins I64:$offset, Variadic<I64>:$extents);
  let results = (outs Opkiln_TensorType:$result);
  let assemblyFormat = "$offset `[` $extents `]` attr-dict `:` type($result)";
}

def ReserveOp : Opkiln_Op<"reserve",
    [HasParent<"OperatorOp">, MemoryEffects<[MemWrite]>]> {
  let summary = "State the size of the workspace";
  let description = [{
    Example: `opkiln.reserve %bytes`.
  }];
  let arguments = (ins I64:$bytes);
  let assemblyFormat = "$bytes attr-dict";
}

def IsDenseOp : Opkiln_Op<"is_dense", [Pure]> {
  let summary = "Whether one stride for each dimension describes a tensor";
  let description = [{
    With `along`, that dimension's stride must be 1 as well. With a `multiple`,
    each of its rows must also start at a multiple of that many elements.
    Example: `%fast = opkiln.is_dense %out {along = 1 : i32} : <f32, 2>`.
  }];
  let arguments = (ins Opkiln_TensorType:$tensor, OptionalAttr<I32Attr>:$along,
                       OptionalAttr<I32Attr>:$multiple);
  let results = (outs I1:$result);
  let assemblyFormat = "$tensor attr-dict `:` type($tensor)";
}

def IsContiguousOp : Opkiln_Op<"is_contiguous", [Pure]> {
  let summary = "Whether a tensor of these extents is packed in row-major order";
  let description = [{
    Its element with flat index f is then also `[0, ..., 0, f]`.
    Example: `%packed = opkiln.is_contiguous %out [%rows, %n] : <f32, 2>`.
  }];
  let arguments = (ins Opkiln_TensorType:$tensor, Variadic<I64>:$extents);
  let results = (outs I1:$result);
  let assemblyFormat = "$tensor `[` $extents `]` attr-dict `:` type($tensor)";
}

def StoreGroupOp : Opkiln_Op<"store_group"> {
  let summary = "Write k neighbours of a scratch array";
  let description = [{
    Value j goes to `group * k + j`.
    Example: `opkiln.store_group %a, %b : f32, f32 to %s[%group] : <f32, 1>`.
  }];
  let arguments = (ins Variadic<Opkiln_Scalar>:$values,
                       Arg<Opkiln_TensorType, "", [MemWrite]>:$scratch,
                       I64:$group);
  let assemblyFormat = [{
    $values `:` type($values) `to` $scratch `[` $group `]` attr-dict `:`
    type($scratch)
  }];
}

defvar LaneAccess = (ins Variadic<Opkiln_IndexLanes>:$indices,
                         Optional<FixedVectorOfRankAndType<[1], [I1]>>:$mask,
                         OptionalAttr<I32Attr>:$along, UnitAttr:$dense,
                         UnitAttr:$aligned);

def LoadLanesOp : Opkiln_Op<"load_lanes", [AttrSizedOperandSegments]> {
  let summary = "Read one element for each lane";
  let description = [{
    A scalar index serves all lanes, but that of dimension `along` grows by one
    with each lane. Lanes outside the mask read nothing and give 0. `dense`
    promises `opkiln.is_dense`, and `aligned` an address that is a multiple of
    the size of all the lanes.
    ```mlir
    %x = opkiln.load_lanes %a[%i, %j : i64, i64] {along = 1 : i32}
        : <f32, 2> -> vector<8xf32>
    ```
  }];
  let arguments = !con((ins Arg<Opkiln_TensorType, "", [MemRead]>:$tensor),
                       LaneAccess);
  let results = (outs FixedVectorOfRankAndType<[1], [Opkiln_Scalar]>:$result);
  let assemblyFormat = [{
    $tensor `[` ($indices^ `:` type($indices))? `]`
    (`if` $mask^ `:` type($mask))? attr-dict `:` type($tensor) `->` type($result)
  }];
}

def StoreLanesOp : Opkiln_Op<"store_lanes", [AttrSizedOperandSegments]> {
  let summary = "Write one element for each lane";
  let description = [{
    The counterpart of `opkiln.load_lanes`.
  }];
  let arguments = !con((ins FixedVectorOfRankAndType<[1], [Opkiln_Scalar]>:$value,
                            Arg<Opkiln_TensorType, "", [MemWrite]>:$tensor),
                       LaneAccess);
  let assemblyFormat = [{
    $value `,` $tensor `[` ($indices^ `:` type($indices))? `]`
    (`if` $mask^ `:` type($mask))? attr-dict `:` type($value) `->` type($tensor)
  }];
}

def EnqueueOp : Opkiln_Op<"enqueue"> {
  let summary = "Take the next place of a queue, if a condition holds";
  let description = [{
    Gives element 0 of `length`, and adds the condition to it. Iterations take
    their places in order. A place serves only as the index of a `padded` array,
    in an access that has the condition for its guard.
    Example: `%place = opkiln.enqueue %length if %rejected : <i64, 1>`.
  }];
  let arguments = (ins Arg<Opkiln_TensorType, "", [MemRead, MemWrite]>:$length,
                       I1:$condition);
  let results = (outs I64:$place);
  let assemblyFormat = "$length `if` $condition attr-dict `:` type($length)";
}

def PackOp : Opkiln_Op<"pack"> {
  let summary = "Write the lanes of a mask side by side";
  let description = [{
    It may overwrite a whole vector of elements from `first` on.
    ```mlir
    opkiln.pack %x, %s[%first] if %mask : vector<8xf32>, vector<8xi1>, <f32, 1>
    ```
  }];
  let arguments = (ins FixedVectorOfRankAndType<[1], [I32, I64, F32, F64]>:$value,
                       Arg<Opkiln_TensorType, "", [MemWrite]>:$scratch,
                       I64:$first, FixedVectorOfRankAndType<[1], [I1]>:$mask);
  let assemblyFormat = [{
    $value `,` $scratch `[` $first `]` `if` $mask attr-dict `:` type($value) `,`
    type($mask) `,` type($scratch)
  }];
}

def UnpackOp : Opkiln_Op<"unpack"> {
  let summary = "Read neighbours into the lanes of a mask";
  let description = [{
    The counterpart of `opkiln.pack`. The other lanes are unspecified.
  }];
  let arguments = (ins Arg<Opkiln_TensorType, "", [MemRead]>:$scratch,
                       I64:$first, FixedVectorOfRankAndType<[1], [I1]>:$mask);
  let results = (outs FixedVectorOfRankAndType<[1], [I32, I64, F32, F64]>:$result);
  let assemblyFormat = [{
    $scratch `[` $first `]` `if` $mask attr-dict `:` type($result) `,`
    type($mask) `,` type($scratch)
  }];
}

def GatherOp : Opkiln_Op<"gather"> {
  let summary = "Read scattered elements into a scratch array";
  let description = [{
    An index is a scalar, or a scratch array with one for each element. Requires
    indices in range. Elements under 32 bits fill the low bits of an `i32`.
    ```mlir
    opkiln.gather %a[%row, %columns : i64, !opkiln.tensor<i64, 1>], %count
        to %s : <f32, 2>, <f32, 1>
    ```
  }];
  let arguments = (ins Arg<Opkiln_TensorType, "", [MemRead]>:$tensor,
                       Arg<Variadic<AnyTypeOf<[I64, Opkiln_TensorType]>>, "",
                           [MemRead]>:$indices,
                       I64:$count, Arg<Opkiln_TensorType, "", [MemWrite]>:$scratch);
  let assemblyFormat = [{
    $tensor `[` $indices `:` type($indices) `]` `,` $count `to` $scratch attr-dict
    `:` type($tensor) `,` type($scratch)
  }];
}

def StrideOp : Opkiln_Op<"stride", [Pure]> {
  let summary = "The elements between neighbours along a dimension";
  let description = [{
    Means nothing unless `opkiln.is_dense` holds for the tensor.
    Example: `%step = opkiln.stride %a along 1 : <f32, 2>`.
  }];
  let arguments = (ins Opkiln_TensorType:$tensor, I32Attr:$along);
  let results = (outs I64:$stride);
  let assemblyFormat = "$tensor `along` $along attr-dict `:` type($tensor)";
}

def CopyRowsOp : Opkiln_Op<"copy_rows"> {
  let summary = "Copy scattered runs of elements to evenly spaced places";
  let description = [{
    For each k under `layers` and j under `count`, copies `width` neighbours from
    byte `source_start + k * source_layer + offsets[j]` of the source to byte
    `target_start + k * target_layer + j * target_step` of the target. `whole` is
    the number of elements that all tiles copy. Requires positive sizes, and
    tensors that store one type without conversion.
    ```mlir
    opkiln.copy_rows [%layers, %count, %width] of %whole
        from %a[%first, %a_layer, %offsets] to %out[%start, %out_layer, %step]
        : <f32, 3>, <i64, 1>, <f32, 3>
    ```
  }];
  let arguments = (ins I64:$layers, I64:$count, I64:$width, I64:$whole,
                       Arg<Opkiln_TensorType, "", [MemRead]>:$source,
                       I64:$source_start, I64:$source_layer,
                       Arg<Opkiln_TensorType, "", [MemRead]>:$offsets,
                       Arg<Opkiln_TensorType, "", [MemWrite]>:$target,
                       I64:$target_start, I64:$target_layer, I64:$target_step);
  let assemblyFormat = [{
    ` ` `[` $layers `,` $count `,` $width `]` `of` $whole
    `from` $source `[` $source_start `,` $source_layer `,` $offsets `]`
    `to` $target `[` $target_start `,` $target_layer `,` $target_step `]` attr-dict
    `:` type($source) `,` type($offsets) `,` type($target)
  }];
}

def PrefetchOp : Opkiln_Op<"prefetch", [MemoryEffects<[MemWrite]>]> {
  let summary = "Start to fetch a row that will soon be read";
  let description = [{
    A hint, so any indices are safe. The row is `count` elements from `indices`.
    Example: `opkiln.prefetch %a[%row, %first], %count : <f32, 2>`.
  }];
  let arguments = (ins Opkiln_TensorType:$tensor, Variadic<I64>:$indices,
                       I64:$count);
  let assemblyFormat = [{
    $tensor `[` $indices `]` `,` $count attr-dict `:` type($tensor)
  }];
}

def FrameOp : Opkiln_Op<"frame", [Pure]> {
  let summary = "The address of the call's frame";
  let description = [{
    Example: `%frame = opkiln.frame : !llvm.ptr`.
  }];
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def PlanOp : Opkiln_Op<"plan"> {
  let summary = "The launch plan of one variant, as data";
  let description = [{
    The fields are those of `opkiln_plan`, with a tiles slot for each kernel.
    `loops` has two numbers for each too: its `loop_steps` and `loop_slot`.
    ```mlir
    opkiln.plan @prepare, [@kernel0] {tiles_slots = array<i32: 20>,
                                      pool_slot = 21 : i32, num_slots = 99 : i32}
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$prepare, FlatSymbolRefArrayAttr:$kernels,
                       DenseI32ArrayAttr:$tiles_slots, I32Attr:$pool_slot,
                       I32Attr:$num_slots, UnitAttr:$kernels_can_fail,
                       OptionalAttr<DenseI32ArrayAttr>:$loops);
  let assemblyFormat = "$prepare `,` $kernels attr-dict";
}
