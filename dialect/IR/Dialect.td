#ifndef OPKILN_DIALECT_TD
#define OPKILN_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Opkiln_Dialect : Dialect {
  let name = "opkiln";
  let cppNamespace = "::opkiln";
  let summary = "Operators as maps over tensors and as kernels over tiles";
  let description = [{
    The tensor level (`operator`, `map`) says what each element is. The tile
    level (`kernel`, `parallel`, collectives) says how work is grouped. Scalar
    code on both is `arith`, `scf` and the exact ops of `math` (`fma`, `sqrt`,
    `floor`, `absf`, `ctlz`).

    Scalar code is total: whoever builds it guards divisors, shift amounts and
    float-to-integer conversions. It may therefore run for idle vector lanes.
    Indices and extents are `i64`.
  }];
  let useDefaultTypePrinterParser = 1;
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def Opkiln_TensorType : TypeDef<Opkiln_Dialect, "Tensor"> {
  let mnemonic = "tensor";
  let summary = "A strided array with one flat index for each dimension";
  let description = [{
    Loads and stores carry the element type. A list of dtypes says that memory
    holds one of them, known at run time, and that accesses convert. Without a
    list, memory holds the element type (`i1` as a byte).
    Example: `!opkiln.tensor<f32, 2, [float16, float32]>`.
  }];
  let parameters = (ins "::mlir::Type":$elementType, "unsigned":$rank,
                        "opkiln_dtype_set":$storage);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Opkiln_Scalar : AnyTypeOf<[I1, I8, I16, I32, I64, F32, F64], "scalar">;
def Opkiln_IndexLanes : AnyTypeOf<[I64, FixedVectorOfRankAndType<[1], [I64]>]>;
def Opkiln_WordLanes : AnyTypeOf<[I32, FixedVectorOfRankAndType<[1], [I32]>]>;

class Opkiln_Op<string mnemonic, list<Trait> traits = []>
    : Op<Opkiln_Dialect, mnemonic, traits>;

#endif // OPKILN_DIALECT_TD
