// Ops that passes introduce. The front end and the interpreter know none.

def PhiloxOp : Opkiln_Op<"philox", [Pure]> {
  let summary = "One block of Philox4x32-10";
  let description = [{
    The key is the seed. As a 128-bit number, the counter is
    `block + (attempt << 44) + (offset << 64)`. Words go from low to high.
    Requires `block < 2^44` and `attempt < 2^20`.
    Example: `%w:4 = opkiln.philox %seed, %offset, %block, %attempt`.
  }];
  let arguments = (ins I64:$seed, I64:$offset, I64:$block, I32:$attempt);
  let results = (outs I32:$word0, I32:$word1, I32:$word2, I32:$word3);
  let assemblyFormat = "$seed `,` $offset `,` $block `,` $attempt attr-dict";
}
