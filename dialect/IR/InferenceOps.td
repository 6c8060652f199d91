// An operator's shape and type rules: one op for each primitive of unify.h.
// Numbers are positions in the descriptor's lists.

def InferenceOp : Opkiln_Op<"inference",
    OpenBlock # [IsolatedFromAbove, NoRegionArguments, Symbol]> {
  let summary = "The rules that relate an operator's shapes and dtypes";
  let description = [{
    Each rule refines both of its sides. The runtime repeats the rules until
    they teach it nothing, so their order affects speed alone.
    ```mlir
    opkiln.inference @copy_rules {
      opkiln.unify_shape tensor 0 = [0]
      opkiln.unify_shape tensor 1 = [0]
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $region";
}

class Opkiln_Rule<string mnemonic, list<Trait> traits = []>
    : Opkiln_Op<mnemonic, traits # [HasParent<"InferenceOp">]>;

defvar Position = ConfinedAttr<I32Attr, [IntNonNegative]>;
defvar Positions = ConfinedAttr<DenseI32ArrayAttr,
                                [DenseArrayNonNegative<DenseI32ArrayAttr>]>;

def UnifyDTypeOp : Opkiln_Rule<"unify_dtype"> {
  let summary = "A tensor's dtype is a type variable";
  let description = "Example: `opkiln.unify_dtype tensor 2 = variable 0`.";
  let arguments = (ins Position:$tensor, Position:$variable);
  let assemblyFormat = "`tensor` $tensor `=` `variable` $variable attr-dict";
}

def UnifyDTypeParamOp : Opkiln_Rule<"unify_dtype_param"> {
  let summary = "A dtype parameter, where given, is a type variable";
  let description = "Example: `opkiln.unify_dtype_param 3 = variable 0`.";
  let arguments = (ins Position:$param, Position:$variable);
  let assemblyFormat = "$param `=` `variable` $variable attr-dict";
}

def UnifyShapeOp : Opkiln_Rule<"unify_shape"> {
  let summary = "A tensor's shape is the given dimensions, joined";
  let description = "Example: `opkiln.unify_shape tensor 2 = [0, 3, 2]`.";
  let arguments = (ins Position:$tensor, Positions:$dimensions);
  let assemblyFormat = "`tensor` $tensor `=` $dimensions attr-dict";
}

def UnifyBroadcastOp : Opkiln_Rule<"unify_broadcast"> {
  let summary = "A tensor's shape broadcasts to its dimensions, joined";
  let description = "Example: `opkiln.unify_broadcast tensor 0`.";
  let arguments = (ins Position:$tensor);
  let assemblyFormat = "`tensor` $tensor attr-dict";
}

def UnifyKeepParamOp : Opkiln_Rule<"unify_keep_param"> {
  let summary = "A bool parameter makes a group one axis of size 1, or none";
  let description = "Example: `opkiln.unify_keep_param 1 = group 3`.";
  let arguments = (ins Position:$param, Position:$group);
  let assemblyFormat = "$param `=` `group` $group attr-dict";
}

def UnifyShapeParamOp : Opkiln_Rule<"unify_shape_param"> {
  let summary = "A shape parameter, where given, is a group";
  let description = "Example: `opkiln.unify_shape_param 2 = group 0`.";
  let arguments = (ins Position:$param, Position:$group);
  let assemblyFormat = "$param `=` `group` $group attr-dict";
}

def UnifySizeParamOp : Opkiln_Rule<"unify_size_param"> {
  let summary = "An int parameter is the size of one axis";
  let description = "Example: `opkiln.unify_size_param 0 = dimension 1`.";
  let arguments = (ins Position:$param, Position:$dimension);
  let assemblyFormat = "$param `=` `dimension` $dimension attr-dict";
}

def UnifySumOp : Opkiln_Rule<"unify_sum"> {
  let summary = "A dimension is the sum that the descriptor gives for it";
  let description = "Example: `opkiln.unify_sum dimension 1`.";
  let arguments = (ins Position:$dimension);
  let assemblyFormat = "`dimension` $dimension attr-dict";
}

def UnifyAxisOp : Opkiln_Rule<"unify_axis", [
    PredOpTrait<"`at` is a position in the dimensions",
                CPred<"getAt() < getDimensions().size()">>]> {
  let summary = "An axis parameter is the place of one dimension in a shape";
  let description = [{
    Example: `opkiln.unify_axis 0 = tensor 0 [0, 1, 2] at 1`.
  }];
  let arguments = (ins Position:$param, Position:$tensor, Positions:$dimensions,
                       Position:$at);
  let assemblyFormat =
      "$param `=` `tensor` $tensor $dimensions `at` $at attr-dict";
}

def DefaultDTypeOp : Opkiln_Rule<"default_dtype"> {
  let summary = "The opkiln_dtype of a type variable that no other rule decides";
  let description = "Example: `opkiln.default_dtype variable 0 = 8`.";
  let arguments = (ins Position:$variable, Position:$dtype);
  let assemblyFormat = "`variable` $variable `=` $dtype attr-dict";
}

def DefaultBroadcastOp : Opkiln_Rule<"default_broadcast"> {
  let summary = "The least sizes that inputs allow a dimension they broadcast to";
  let description = "Example: `opkiln.default_broadcast dimension 0`.";
  let arguments = (ins Position:$dimension);
  let assemblyFormat = "`dimension` $dimension attr-dict";
}

def DefaultGroupOp : Opkiln_Rule<"default_group"> {
  let summary = "The sizes of a group that no other rule decides";
  let description = "Example: `opkiln.default_group 0 = [2, 3]`.";
  let arguments = (ins Position:$group,
      ConfinedAttr<DenseI64ArrayAttr,
                   [DenseArrayNonNegative<DenseI64ArrayAttr>]>:$sizes);
  let assemblyFormat = "$group `=` $sizes attr-dict";
}
