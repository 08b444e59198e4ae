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
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    /// Finds a target by name, or gives null. Whoever knows the targets sets it.
    const Target *(*findTarget)(StringRef name) = nullptr;
    /// Whether passes say what they decide: see Remarks.h.
    bool explains = false;
    /// Whether per-thread code asserts that its indices are in range, for the simulator.
    bool checksIndices = false;
    /// The target's passes that the user has left out, and on which no schedule may count.
    std::vector<std::string> disabledPasses;
    /// The names of the variants that have failed to compile, and are not to be made again.
    std::vector<std::string> abandonedVariants;
  }];
}

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits>;

def BlockWide : NativeTypeTrait<"BlockWide"> { let cppNamespace = "::mlir::tile"; }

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

def Tile_BufferType : TypeDef<Tile_Dialect, "Buffer", [BlockWide]> {
  let mnemonic = "buffer";
  let summary = "Room for a tile in shared memory, or a ring of such slots";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `slots` | The number of buffers in a ring. The default is 1. |
    | `swizzle` | The width in bytes of the panels in which the tile is stored, or 0 for plain rows. `infer-swizzles` chooses it if it is left out. |
    | `within` | For a view: the whole tile that it is part of. `infer-swizzles` sets it. |
    | `transposed` | For a view: whether it is transposed from how that tile is stored. `infer-swizzles` sets it. |
    | `flips` | A custom swizzle, for when the usual one would have bank conflicts. For each bit of the number of a 128-byte line, it gives the bits of the byte offset that this bit flips. |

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
    I32EnumCase<"Threads", 0, "threads">, // cp.async, or AMD's loads to LDS
    I32EnumCase<"Tensor", 1, "tensor">]> { // TMA
  let cppNamespace = "::mlir::tile";
}

def Tile_QueueType : TypeDef<Tile_Dialect, "Queue", [BlockWide]> {
  let mnemonic = "queue";
  let summary = "Tracks up to `slots` groups of asynchronous copies";
  let description = [{
    ```mlir
    !tile.queue<threads, 2>
    ```
  }];
  let parameters = (ins EnumParameter<Tile_Engine>:$engine, "unsigned":$slots);
  let assemblyFormat = "`<` $engine `,` $slots `>`";
}

def Tile_ChannelType : TypeDef<Tile_Dialect, "Channel", [BlockWide]> {
  let mnemonic = "channel";
  let summary = "Carries tiles from one role to others, through rings of `slots` buffers";
  let description = [{
    A slot has one buffer for each type of tile. It is free again once the receiving roles of
    `blocks` blocks of the cluster have released it. One with no tiles only keeps its roles in step.

    ```mlir
    !tile.channel<4, [vector<128x64xf16>, vector<64x256xf16>], blocks = 2>
    ```
  }];
  let parameters = (ins "unsigned":$slots, OptionalArrayRefParameter<"Type">:$tiles,
                        DefaultValuedParameter<"unsigned", "1">:$blocks);
  let assemblyFormat = "`<` $slots `,` ` ` `[` (`]`) : ($tiles^ `]`)? (`,` `blocks` `=` $blocks^)? `>`";
  let genVerifyDecl = 1;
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

#endif
