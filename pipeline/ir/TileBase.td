#ifndef TILEC_TILE_BASE
#define TILEC_TILE_BASE

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::tile";
  let summary = "What a block of threads does with whole tiles";
  let description = [{
    The level between a tile kernel and per-thread code. A tile in registers is a `vector`; the op
    that defines it gets a `tile.layout` attribute from `infer-layouts`. Scalars have the same value
    in every thread of the block.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    /// Finds a target by name, or gives null. Whoever knows the targets sets it.
    const Target *(*findTarget)(StringRef name) = nullptr;
    /// Whether passes say what they decide: see Explain.h.
    bool explains = false;
    /// Whether per-thread code asserts that its indices are in range, for the simulator.
    bool checksIndices = false;
  }];
}

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits>;

def Tile_LayoutAttr : AttrDef<Tile_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "Which thread holds which element";
  let description = [{
    For each bit of the lane's and of the warp's number, the coordinates that it adds. A thread's
    registers cover the rest. Each entry is all zeros, or has one power of two.

    ```mlir
    #tile.layout<lanes = [[0, 8], [0, 16], [0, 32], [1, 0], [2, 0]], warps = [[4, 0], [8, 0]]>
    ```
  }];
  let parameters = (ins "ArrayAttr":$lanes, "ArrayAttr":$warps);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Tile_BufferType : TypeDef<Tile_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "Room for a tile in shared memory, or a ring of such slots";
  let description = [{
    `swizzle` is the width of the tile's panels in bytes, or 0 for plain rows. `infer-swizzles`
    chooses it where it is left out. It also gives a view the tile that it lies `within`, and says
    whether the view is `transposed` from how that is stored. Where the usual swizzle would not fit
    the banks, it gives `flips`: the bits of a byte's offset that each bit of its 128-byte line's
    number flips.

    ```mlir
    !tile.buffer<vector<128x64xf16>, slots = 4, swizzle = 128>
    ```
  }];
  let parameters = (ins "VectorType":$tile,
                        DefaultValuedParameter<"unsigned", "1">:$slots,
                        OptionalParameter<"std::optional<unsigned>">:$swizzle,
                        OptionalParameter<"VectorType">:$within,
                        DefaultValuedParameter<"bool", "false">:$transposed,
                        OptionalParameter<"DenseI64ArrayAttr">:$flips);
  let builders = [TypeBuilderWithInferredContext<(ins "VectorType":$tile, CArg<"unsigned", "1">:$slots,
                                                      CArg<"std::optional<unsigned>", "{}">:$swizzle),
    "return $_get(tile.getContext(), tile, slots, swizzle, VectorType(), false, nullptr);">];
  let assemblyFormat = "`<` $tile (`,` struct($slots, $swizzle, $within, $transposed, $flips)^)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    VectorType getStored() const { return getWithin() ? getWithin() : getTile(); }
    /// Takes an index of the tile to its offset in a slot, in elements.
    LinearMap getOffsets() const;
    int64_t getSlotBytes() const;
    int64_t getAlignment() const;
  }];
}

def Tile_Engine : I32Enum<"Engine", "what carries out an asynchronous copy", [
    I32EnumCase<"Threads", 0, "threads">, // cp.async
    I32EnumCase<"Tensor", 1, "tensor">]> { // TMA
  let cppNamespace = "::mlir::tile";
}

def Tile_QueueType : TypeDef<Tile_Dialect, "Queue"> {
  let mnemonic = "queue";
  let summary = "Tracks up to `slots` groups of asynchronous copies";
  let description = [{
    A queue from a producer to consumers has `blocks`: how many blocks' consumers release each slot.
  }];
  let parameters = (ins EnumParameter<Tile_Engine>:$engine, "unsigned":$slots,
                        DefaultValuedParameter<"unsigned", "0">:$blocks);
  let assemblyFormat = "`<` $engine `,` $slots (`,` `blocks` `=` $blocks^)? `>`";
}

def Tile_CachePolicy : I32EnumAttr<"CachePolicy", "how an access uses the caches", [
    I32EnumAttrCase<"Cached", 0, "cached">,
    I32EnumAttrCase<"Streaming", 1, "streaming">,  // It will not be needed again soon.
    I32EnumAttrCase<"Coherent", 2, "coherent">]> { // It passes the processor's own cache by.
  let cppNamespace = "::mlir::tile";
}

// The numbers are the simt dialect's address spaces.
def Tile_Space : I32EnumAttr<"Space", "where memory lies", [
    I32EnumAttrCase<"Global", 1, "global">, I32EnumAttrCase<"Shared", 3, "shared">,
    I32EnumAttrCase<"Constant", 4, "constant">, I32EnumAttrCase<"Private", 5, "private">,
    I32EnumAttrCase<"Foreign", 7, "foreign">]> { // Behind one of AMD's descriptors.
  let cppNamespace = "::mlir::tile";
}

def Tile_Turn : I32EnumAttr<"Turn", "what a warpgroup does with its turn", [
    I32EnumAttrCase<"Begin", 0, "begin">, I32EnumAttrCase<"Take", 1, "take">,
    I32EnumAttrCase<"Pass", 2, "pass">]> {
  let cppNamespace = "::mlir::tile";
}

def Tile_AccessInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    An op that touches a tile of global memory. The element at coordinates c is the memref's at
    `indices`, moved by c[d] along the memref's dimension `dims[d]` where that is not negative, and
    then by `offsets[c]` elements. It is left alone where `mask` is false, and past the end of a
    dimension that is not marked `in_bounds`.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::MemRefType>", "getMemref">,
    InterfaceMethod<"", "::mlir::Operation::operand_range", "getIndices">,
    InterfaceMethod<"", "::llvm::ArrayRef<int64_t>", "getDims">,
    InterfaceMethod<"", "::llvm::ArrayRef<bool>", "getInBounds">,
    InterfaceMethod<"", "::mlir::Value", "getOffsets">,
    InterfaceMethod<"", "::mlir::Value", "getMask">,
    InterfaceMethod<"", "::mlir::VectorType", "getTileType">,
  ];
  let verify = "return ::mlir::tile::verifyAccess($_op);";
}

#endif
