// The ops that Triton 3.2 and later print, as far as reading them needs. Nothing here is printed
// again, or rewritten in place: `import-triton` is their only reader.
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Triton_Dialect : Dialect {
  let name = "tt";
  let cppNamespace = "::mlir::tile::tt";
  let summary = "Triton's kernels, before it has chosen their layouts";
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect", "func::FuncDialect",
                           "gpu::GPUDialect", "math::MathDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "ub::UBDialect", "vector::VectorDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

//===----------------------------------------------------------------------===//
// Keywords. A dictionary of attributes spells them as these numbers.
//===----------------------------------------------------------------------===//

class Keywords<string name, list<string> cases, list<string> words, int first = 0>
    : I32EnumAttr<name, name, !foreach(n, !range(cases), I32EnumAttrCase<cases[n], !add(n, first), words[n]>)> {
  let cppNamespace = "::mlir::tile::tt";
}

def Axis : Keywords<"Axis", ["X", "Y", "Z"], ["x", "y", "z"]>;
def Caching : Keywords<"Caching", ["None", "All", "Global", "WriteBack", "Streaming", "WriteThrough", "Volatile"],
                       ["none", "ca", "cg", "wb", "cs", "wt", "cv"], 1>;
def Eviction : Keywords<"Eviction", ["Normal", "First", "Last"], ["evict_normal", "evict_first", "evict_last"], 1>;
def Padding : Keywords<"Padding", ["Zero", "NaN"], ["zero", "nan"], 1>;
def Ordering : Keywords<"Ordering", ["Relaxed", "Acquire", "Release", "Both"],
                        ["relaxed", "acquire", "release", "acq_rel"], 1>;
def Scope : Keywords<"Scope", ["Device", "Block", "System"], ["gpu", "cta", "sys"], 1>;
def Update : Keywords<"Update", ["And", "Or", "Xor", "Add", "FloatAdd", "Max", "Min", "UnsignedMax", "UnsignedMin", "Exchange"],
                      ["and", "or", "xor", "add", "fadd", "max", "min", "umax", "umin", "exch"], 1>;
def Rounding : Keywords<"Rounding", ["TowardZero", "ToNearestEven"], ["rtz", "rtne"]>;
def NaNs : Keywords<"NaNs", ["Dropped", "Kept"], ["none", "all"]>;
def Precision : Keywords<"Precision", ["Tf32", "ThreeTf32", "Ieee", "ThreeBf16", "SixBf16"],
                         ["tf32", "tf32x3", "ieee", "bf16x3", "bf16x6"]>;
def Format : Keywords<"Format", ["E4M3", "E5M2", "E2M3", "E3M2", "E2M1", "Bf16", "F16"],
                      ["e4m3", "e5m2", "e2m3", "e3m2", "e2m1", "bf16", "fp16"]>;

def Triton_CachePolicyAttr : AttrDef<Triton_Dialect, "CachePolicy"> {
  let mnemonic = "cache_policy";
  let summary = "What versions before 3.9 spell as `cacheModifier` and `evictionPolicy`";
  let parameters = (ins EnumParameter<Caching>:$cache_modifier, EnumParameter<Eviction>:$eviction_policy);
  let assemblyFormat = "`<` struct(params) `>`";
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

def Pointer : TypeDef<Triton_Dialect, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "The address of a scalar. One of a tensor is a block pointer: a box that moves over a strided array";
  let parameters = (ins "Type":$pointee, DefaultValuedParameter<"int", "1">:$space);
  let assemblyFormat = "`<` $pointee (`,` $space^)? `>`";
}

def Descriptor : TypeDef<Triton_Dialect, "Descriptor"> {
  let mnemonic = "tensordesc";
  let summary = "A strided array, of which boxes of one shape are read and written";
  let parameters = (ins "RankedTensorType":$box);
  let assemblyFormat = "`<` custom<Box>($box) `>`";
}

defvar Number = AnyTypeOf<[AnySignlessInteger, AnyFloat]>;
defvar ScalarPointer = ConfinedType<Pointer, [CPred<"::llvm::cast<::mlir::tile::tt::PointerType>($_self).getPointee().isIntOrFloat()">],
                                    "a pointer to a number">;
defvar BlockPointer = ConfinedType<Pointer, [CPred<"::mlir::tile::tt::isBlock($_self)">], "a block pointer">;
class TensorOfAny<list<Type> elements> : StaticShapeTensorOf<elements>;
class OneOrMany<list<Type> elements> : AnyTypeOf<elements # [TensorOfAny<elements>]>;
defvar Pointers = OneOrMany<[ScalarPointer]>;
defvar Numbers = OneOrMany<[Number]>;
defvar Floats = OneOrMany<[AnyFloat]>;
defvar Integers = OneOrMany<[AnySignlessInteger]>;
defvar Truths = OneOrMany<[I1]>;
defvar Values = OneOrMany<[Number, ScalarPointer]>;
defvar Tensor = TensorOfAny<[Number, ScalarPointer]>;
defvar NumberTensor = TensorOfAny<[Number]>;

class Follows<string from, string to, string function>
    : OptionalTypesMatchWith<"the type of " # to # " follows from that of " # from, from, to, function # "($_self)">;

class Triton_Op<string mnemonic, string text, list<Trait> traits = []> : Op<Triton_Dialect, mnemonic, traits> {
  let summary = text;
}

/// An op whose one operand has another type than its result.
class Triton_UnaryOp<string mnemonic, string text, Type from, Type to, list<Trait> traits = [], dag attributes = (ins)>
    : Triton_Op<mnemonic, text, traits # [Pure]> {
  let arguments = !con((ins from:$source), attributes);
  let results = (outs to:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

//===----------------------------------------------------------------------===//
// Functions and the grid
//===----------------------------------------------------------------------===//

def Triton_FuncOp : Triton_Op<"func", "A kernel if it is public, and otherwise a helper", [FunctionOpInterface, IsolatedFromAbove]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<StrAttr>:$sym_visibility, OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region AnyRegion:$body);
  let extraClassDeclaration = [{
    Region *getCallableRegion() { return isExternal() ? nullptr : &getBody(); }
    ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
  let hasCustomAssemblyFormat = 1;
}

def Triton_ReturnOp : Triton_Op<"return", "Leaves a function", [Terminator, HasParent<"FuncOp">]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Triton_CallOp : Triton_Op<"call", "Calls a helper"> {
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$values);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat = "$callee `(` $values `)` attr-dict `:` functional-type($values, results)";
}

class Triton_GridOp<string mnemonic, string text> : Triton_Op<mnemonic, text, [Pure]> {
  let arguments = (ins Axis:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict `:` type($result)";
}
def Triton_ProgramIdOp : Triton_GridOp<"get_program_id", "This program's place along an axis of the grid">;
def Triton_ProgramCountOp : Triton_GridOp<"get_num_programs", "The grid's size along an axis">;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

defvar KeepsElements = [SameOperandsAndResultElementType];

def Triton_RangeOp : Triton_Op<"make_range", "The numbers from `start` up to `end`", [Pure]> {
  let arguments = (ins I32Attr:$start, I32Attr:$end);
  let results = (outs 1DTensorOf<[I32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Triton_SplatOp : Triton_UnaryOp<"splat", "Repeats a scalar", AnyTypeOf<[Number, ScalarPointer]>, Tensor, KeepsElements>;
def Triton_UnsplatOp : Triton_Op<"unsplat", "The only element of a tensor", [Pure, Follows<"source", "result", "getElementTypeOrSelf">]> {
  let arguments = (ins Tensor:$source);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}
def Triton_BroadcastOp : Triton_UnaryOp<"broadcast", "Stretches dimensions of size 1", Tensor, Tensor, KeepsElements>;
def Triton_ExpandDimsOp : Triton_UnaryOp<"expand_dims", "Adds a dimension of size 1", Tensor, Tensor,
    KeepsElements # [AllElementCountsMatch<["source", "result"]>], (ins I32Attr:$axis)>;
def Triton_TransposeOp : Triton_UnaryOp<"trans", "Permutes the dimensions", Tensor, Tensor, KeepsElements,
                                        (ins DenseI32ArrayAttr:$order)> {
  let hasVerifier = 1;
}
def Triton_ReshapeOp : Triton_UnaryOp<"reshape", "The same elements, in row-major order, in another shape", Tensor, Tensor,
    KeepsElements # [AllElementCountsMatch<["source", "result"]>],
    (ins UnitAttr:$allow_reorder, UnitAttr:$efficient_layout)> {
  let assemblyFormat = [{
    $source (`allow_reorder` $allow_reorder^)? (`efficient_layout` $efficient_layout^)? attr-dict
    `:` type($source) `->` type($result)
  }];
}

class Triton_PairOp<string mnemonic, string text> : Triton_Op<mnemonic, text, KeepsElements # [Pure, SameTypeOperands,
    PredOpTrait<"the result has the elements of both", CPred<"2 * " # ElementCount<"first">.result # " == " # ElementCount<"result">.result>>]> {
  let arguments = (ins NumberTensor:$first, NumberTensor:$second);
  let results = (outs NumberTensor:$result);
  let assemblyFormat = "$first `,` $second attr-dict `:` type($first) `->` type($result)";
}
def Triton_JoinOp : Triton_PairOp<"join", "Pairs the elements of two tensors, along a new last dimension">;
def Triton_CatOp : Triton_PairOp<"cat", "The elements of two tensors, in any order">;

def Triton_SplitOp : Triton_Op<"split", "Undoes a `tt.join`", KeepsElements # [Pure, AllTypesMatch<["first", "second"]>]> {
  let arguments = (ins NumberTensor:$source);
  let results = (outs Numbers:$first, Numbers:$second);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($first)";
  let hasVerifier = 1;
}

def Triton_GatherOp : Triton_Op<"gather", "Picks elements along one dimension of a tensor",
    [Pure, AllRanksMatch<["source", "indices"]>, AllShapesMatch<["indices", "result"]>, AllElementTypesMatch<["source", "result"]>]> {
  let arguments = (ins NumberTensor:$source, TensorOfAny<[AnySignlessInteger]>:$indices, I32Attr:$axis, UnitAttr:$efficient_layout);
  let results = (outs NumberTensor:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` (`efficient_layout` $efficient_layout^)? attr-dict `:` functional-type(operands, results)
  }];
}

//===----------------------------------------------------------------------===//
// Arithmetic that upstream lacks
//===----------------------------------------------------------------------===//

def Triton_BitcastOp : Triton_UnaryOp<"bitcast", "The same bits, or the same address, with another type", Values, Values,
                                      [SameOperandsAndResultShape]> {
  let hasVerifier = 1;
}

def Triton_ConvertOp : Triton_UnaryOp<"fp_to_fp", "Converts between floats. One of 8 bits saturates", Floats, Floats,
                                      [SameOperandsAndResultShape], (ins OptionalAttr<Rounding>:$rounding)> {
  let assemblyFormat = "$source attr-dict (`,` `rounding` `=` $rounding^)? `:` type($source) `->` type($result)";
}

class Triton_MathOp<string mnemonic, string text, dag inputs, string format>
    : Triton_Op<mnemonic, text, [Pure, SameOperandsAndResultType]> {
  let arguments = inputs;
  let results = (outs Numbers:$result);
  let assemblyFormat = format # " attr-dict `:` type($result)";
}
def Triton_ClampOp : Triton_MathOp<"clampf", "Holds floats between two bounds",
    (ins Floats:$x, Floats:$low, Floats:$high, NaNs:$nans), "$x `,` $low `,` $high `,` `propagateNan` `=` $nans">;
def Triton_SqrtOp : Triton_MathOp<"precise_sqrt", "A square root that is rounded correctly", (ins Floats:$x), "$x">;
def Triton_DivideOp : Triton_MathOp<"precise_divf", "A quotient that is rounded correctly", (ins Floats:$x, Floats:$y), "$x `,` $y">;
def Triton_HighProductOp : Triton_MathOp<"mulhiui", "The upper half of an unsigned product", (ins Integers:$x, Integers:$y), "$x `,` $y">;

def Triton_LibraryOp : Triton_Op<"extern_elementwise", "Calls a function of the vendor's library on each element",
                                 [SameOperandsAndResultShape]> {
  let arguments = (ins Variadic<Numbers>:$values, StrAttr:$symbol);
  let results = (outs Numbers:$result);
  let assemblyFormat = "$values attr-dict `:` functional-type($values, $result)";
}

def Triton_AssemblyOp : Triton_Op<"elementwise_inline_asm", "Runs a vendor's assembly on packs of elements"> {
  let arguments = (ins StrAttr:$text, StrAttr:$constraints, BoolAttr:$pure,
                       ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<64>]>:$packed_element, Variadic<AnyType>:$values);
  let results = (outs Variadic<Numbers>:$outputs);
  let assemblyFormat = "$text attr-dict ($values^ `:` type($values))? `->` type($outputs)";
}

//===----------------------------------------------------------------------===//
// Products, reductions and scans
//===----------------------------------------------------------------------===//

defvar Matrices = ConfinedType<NumberTensor, [HasAnyRankOfPred<[2, 3]>], "a matrix, or a batch of them">;
defvar AddsToAcc = [Pure, AllTypesMatch<["acc", "result"]>, AllRanksMatch<["a", "b", "acc"]>];

def Triton_DotOp : Triton_Op<"dot", "acc + a x b. The precision is that with which f32 is multiplied", AddsToAcc> {
  let arguments = (ins Matrices:$a, Matrices:$b, Matrices:$acc, DefaultValuedAttr<Precision, "Precision::Ieee">:$precision);
  let results = (outs Matrices:$result);
  let assemblyFormat = [{
    $a `,` $b `,` $acc (`,` `inputPrecision` `=` $precision^)? attr-dict `:` type($a) `*` type($b) `->` type($result)
  }];
}

def Triton_ScaledDotOp : Triton_Op<"dot_scaled", "The same, of narrow floats that share a scale with their neighbours along k",
                                   AddsToAcc # [AttrSizedOperandSegments]> {
  let arguments = (ins Matrices:$a, Matrices:$b, Matrices:$acc, Optional<Matrices>:$a_scales, Optional<Matrices>:$b_scales,
                       Format:$a_format, Format:$b_format, DefaultValuedAttr<BoolAttr, "true">:$lhs_k_pack,
                       DefaultValuedAttr<BoolAttr, "true">:$rhs_k_pack);
  let results = (outs Matrices:$result);
  let assemblyFormat = [{
    $a (`scale` $a_scales^)? `,` $b (`scale` $b_scales^)? `,` $acc `lhs` `=` $a_format `rhs` `=` $b_format attr-dict
    `:` type($a) (`,` type($a_scales)^)? `*` type($b) (`,` type($b_scales)^)? `->` type($result)
  }];
}

/// Its region takes an element of each source, then another of each, and combines the two sets.
class Triton_CombiningOp<string mnemonic, string text, dag attributes = (ins)>
    : Triton_Op<mnemonic, text, [RecursiveMemoryEffects, SameOperandsShape]> {
  let arguments = !con((ins Variadic<AnyShaped>:$sources, I32Attr:$axis), attributes);
  let results = (outs Variadic<AnyType>);
  let regions = (region SizedRegion<1>:$combiner);
  let hasRegionVerifier = 1;
}
def Triton_ReduceOp : Triton_CombiningOp<"reduce", "Combines the elements along a dimension, in any order">;
def Triton_ScanOp : Triton_CombiningOp<"scan", "Combines each element with those before it, or after it", (ins BoolAttr:$reverse)>;

class Triton_YieldOp<string parent> : Triton_Op<parent # ".return", "Gives what two sets of elements combine to", [Pure, Terminator]> {
  let arguments = (ins Variadic<Number>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
def Triton_ReduceReturnOp : Triton_YieldOp<"reduce">;
def Triton_ScanReturnOp : Triton_YieldOp<"scan">;

def Triton_HistogramOp : Triton_Op<"histogram", "How often each number from zero on occurs", [Pure, Follows<"source", "mask", "maskTypeOf">]> {
  let arguments = (ins 1DTensorOf<[AnySignlessInteger]>:$source, Optional<Truths>:$mask);
  let results = (outs 1DTensorOf<[I32]>:$result);
  let assemblyFormat = "$source (`,` $mask^)? attr-dict `:` type($source) `->` type($result)";
}

//===----------------------------------------------------------------------===//
// Pointers and memory
//===----------------------------------------------------------------------===//

def Triton_AddPointerOp : Triton_Op<"addptr", "Moves pointers on by signed numbers of elements",
                                    [Pure, SameOperandsAndResultShape, AllTypesMatch<["pointers", "result"]>]> {
  let arguments = (ins Pointers:$pointers, Integers:$offsets);
  let results = (outs Pointers:$result);
  let assemblyFormat = "$pointers `,` $offsets attr-dict `:` type($result) `,` type($offsets)";
}
def Triton_ToPointerOp : Triton_UnaryOp<"int_to_ptr", "The pointer at an address", OneOrMany<[I64]>, Pointers, [SameOperandsAndResultShape]>;
def Triton_ToAddressOp : Triton_UnaryOp<"ptr_to_int", "The address of a pointer", Pointers, OneOrMany<[I64]>, [SameOperandsAndResultShape]>;

class Triton_AccessOp<string mnemonic, string text, dag values, string format, list<Trait> traits>
    : Triton_Op<mnemonic, text, traits # [Follows<"pointers", "mask", "maskTypeOf">]> {
  let arguments = !con((ins AnyTypeOf<[Pointers, BlockPointer]>:$pointers), values,
                       (ins DefaultValuedAttr<DenseI32ArrayAttr, "{}">:$boundaryCheck, OptionalAttr<Padding>:$padding,
                            OptionalAttr<Caching>:$cache, OptionalAttr<Eviction>:$evict,
                            OptionalAttr<Triton_CachePolicyAttr>:$cachePolicy, DefaultValuedAttr<BoolAttr, "false">:$isVolatile));
  let assemblyFormat = format # [{
    oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict) attr-dict `:` type($pointers)
  }];
}

def Triton_LoadOp : Triton_AccessOp<"load", "Reads where the mask is true, and gives `other` elsewhere",
    (ins Optional<Truths>:$mask, Optional<Numbers>:$other), "$pointers (`,` $mask^)? (`,` $other^)?",
    [AttrSizedOperandSegments, Follows<"pointers", "result", "valueTypeOf">, Follows<"pointers", "other", "valueTypeOf">]> {
  let results = (outs Numbers:$result);
}

def Triton_StoreOp : Triton_AccessOp<"store", "Writes where the mask is true",
    (ins Numbers:$value, Optional<Truths>:$mask), "$pointers `,` $value (`,` $mask^)?",
    [Follows<"pointers", "value", "valueTypeOf">]>;

defvar UpdatesValues = [Follows<"pointers", "value", "valueTypeOf">, AllTypesMatch<["value", "result"]>];

def Triton_AtomicOp : Triton_Op<"atomic_rmw", "Combines values into memory, and gives what that held",
                                UpdatesValues # [Follows<"pointers", "mask", "maskTypeOf">]> {
  let arguments = (ins Update:$update, Ordering:$ordering, Scope:$scope, Pointers:$pointers, Numbers:$value, Optional<Truths>:$mask);
  let results = (outs Numbers:$result);
  let assemblyFormat = [{
    $update `,` $ordering `,` $scope `,` $pointers `,` $value (`,` $mask^)? attr-dict `:` functional-type(operands, $result)
  }];
}

def Triton_ExchangeOp : Triton_Op<"atomic_cas", "Writes values where memory holds those expected, and gives what it held",
                                  UpdatesValues # [AllTypesMatch<["value", "expected"]>]> {
  let arguments = (ins Ordering:$ordering, Scope:$scope, Pointers:$pointers, Numbers:$expected, Numbers:$value);
  let results = (outs Numbers:$result);
  let assemblyFormat = [{
    $ordering `,` $scope `,` $pointers `,` $expected `,` $value attr-dict `:` functional-type(operands, $result)
  }];
}

//===----------------------------------------------------------------------===//
// Boxes of strided arrays
//===----------------------------------------------------------------------===//

def Triton_BlockOp : Triton_Op<"make_tensor_ptr", "A block pointer, from an array's sizes and strides and the box's start",
                               [Pure, SameVariadicOperandSize, Follows<"result", "base", "pointerTypeOf">]> {
  let arguments = (ins ScalarPointer:$base, Variadic<I64>:$sizes, Variadic<I64>:$strides, Variadic<I32>:$starts);
  let results = (outs BlockPointer:$result);
  let assemblyFormat = "$base `,` `[` $sizes `]` `,` `[` $strides `]` `,` `[` $starts `]` attr-dict `:` custom<Block>(type($result))";
}

def Triton_AdvanceOp : Triton_Op<"advance", "Moves a block pointer's box", [Pure, AllTypesMatch<["block", "result"]>]> {
  let arguments = (ins BlockPointer:$block, Variadic<I32>:$steps);
  let results = (outs BlockPointer:$result);
  let assemblyFormat = "$block `,` `[` $steps `]` attr-dict `:` custom<Block>(type($result))";
}

def Triton_DescriptorOp : Triton_Op<"make_tensor_descriptor", "A descriptor, from an array's sizes and strides",
                                    [Pure, SameVariadicOperandSize]> {
  let arguments = (ins Pointer:$base, Variadic<I32>:$sizes, Variadic<I64>:$strides, OptionalAttr<Padding>:$padding);
  let results = (outs Descriptor:$result);
  let assemblyFormat = "$base `,` `[` $sizes `]` `,` `[` $strides `]` attr-dict `:` type($base) `,` type($result)";
}

def Triton_ReadBoxOp : Triton_Op<"descriptor_load", "Reads a box, with padding outside the array"> {
  let arguments = (ins Descriptor:$descriptor, Variadic<I32>:$starts, OptionalAttr<Caching>:$cache, OptionalAttr<Eviction>:$evict);
  let results = (outs NumberTensor:$result);
  let assemblyFormat = [{
    $descriptor `[` $starts `]` oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict) attr-dict
    `:` qualified(type($descriptor)) `->` type($result)
  }];
}

class Triton_ChangeBoxOp<string mnemonic, string text, dag kind = (ins), string format = ""> : Triton_Op<mnemonic, text> {
  let arguments = !con(kind, (ins Descriptor:$descriptor, Variadic<I32>:$starts, NumberTensor:$value));
  let assemblyFormat = format # "$descriptor `[` $starts `]` `,` $value attr-dict `:` qualified(type($descriptor)) `,` type($value)";
}
def Triton_WriteBoxOp : Triton_ChangeBoxOp<"descriptor_store", "Writes the part of a box that is inside the array">;
def Triton_UpdateBoxOp : Triton_ChangeBoxOp<"descriptor_reduce", "Combines it into memory, atomically", (ins Update:$update), "$update `,`">;

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

def Triton_PrintOp : Triton_Op<"print", "Prints a line for each element"> {
  let arguments = (ins StrAttr:$prefix, Variadic<AnyType>:$values, BoolAttr:$hex, DefaultValuedAttr<DenseI32ArrayAttr, "{}">:$isSigned);
  let assemblyFormat = "$prefix attr-dict (`:` $values^ `:` type($values))?";
}

def Triton_AssertOp : Triton_Op<"assert", "Stops the launch unless every element is true"> {
  let arguments = (ins Truths:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
}
