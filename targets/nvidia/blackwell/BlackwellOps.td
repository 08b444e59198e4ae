include "pipeline/ir/TileBase.td"
include "pipeline/ir/TileInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Blackwell_Dialect : Dialect {
  let name = "blackwell";
  let cppNamespace = "::mlir::blackwell";
  let summary = "What a block of `sm_100a` does with tensor memory";
  let description = [{
    These ops stand beside those of the tile dialect, until `distribute`. Tensor memory has 128 *lanes* of 512 *columns*,
    and each *cell* is a word.
  }];
  let dependentDialects = ["tile::TileDialect"];
  let useDefaultTypePrinterParser = 1;
}

class Blackwell_Op<string mnemonic, list<Trait> traits = []> : Op<Blackwell_Dialect, mnemonic, traits>;

def Blackwell_MemoryType : TypeDef<Blackwell_Dialect, "Memory", [BlockWide]> {
  let mnemonic = "memory";
  let summary = "A block's share of tensor memory";
  let description = [{
    ```mlir
    !blackwell.memory
    ```
  }];
}

def Blackwell_CellsType : TypeDef<Blackwell_Dialect, "Cells", [BlockWide]> {
  let mnemonic = "cells";
  let summary = "Room for a matrix in tensor memory, or for several";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `rows` | How many rows lie across the lanes: 128 or 64, as an instruction takes them. With 32 the matrix holds scales, and each quarter of the lanes has a copy. |
    | `transposed` | Whether the matrix's columns take the place of its rows. |
    | `slots` | The number of matrices. The default is 1. |

    ```mlir
    !blackwell.cells<vector<128x256xf32>, rows = 128, slots = 2>
    ```
  }];
  let parameters = (ins "VectorType":$tile, "unsigned":$rows,
                        DefaultValuedParameter<"bool", "false">:$transposed,
                        DefaultValuedParameter<"unsigned", "1">:$slots);
  let assemblyFormat = "`<` $tile `,` struct($rows, $transposed, $slots) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    CellLayout getLayout() const;
    CellsType withSlots(unsigned slots) const {
      return get(getContext(), getTile(), getRows(), getTransposed(), slots);
    }
    /// Those of all its slots.
    int64_t getColumns() const { return getSlots() * getLayout().columns(); }
  }];
}

def OneMatrix : ConfinedType<Blackwell_CellsType,
    [CPred<"::llvm::cast<::mlir::blackwell::CellsType>($_self).getSlots() == 1">], "the cells of one matrix",
    "::mlir::blackwell::CellsType">;

class FillsCells<string tile> : TypesMatchWith<"the tile fills the cells", "cells", tile,
                                               "::llvm::cast<CellsType>($_self).getTile()">;

def Blackwell_MemoryOp : Blackwell_Op<"memory", [SharedOwner]> {
  let summary = "Takes the block's share of tensor memory";
  let description = [{
    It stands at the top of the kernel. `allocate-tensor-memory` gives it its `columns`, and names the `warp` that asks
    for them and returns them. If it is `paired`, the two blocks of the cluster share every product.

    ```mlir
    %memory = blackwell.memory {columns = 512, warp = 0}
    ```
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$columns, DefaultValuedAttr<I64Attr, "0">:$warp, UnitAttr:$paired,
                       OptionalAttr<I64Attr>:$byte_offset);
  let results = (outs Res<Blackwell_MemoryType, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins), "$_state.addTypes($_builder.getType<MemoryType>());">];
  let assemblyFormat = "(`at` $byte_offset^)? attr-dict";
  let extraClassDeclaration = declareFootprint;
}

def Blackwell_FreeOp : Blackwell_Op<"free"> {
  let summary = "Says that these warps are done with tensor memory";
  let description = [{
    Every warp reaches one. The memory goes back once all have, in both blocks of a pair.

    ```mlir
    blackwell.free %memory
    ```
  }];
  let arguments = (ins Blackwell_MemoryType:$memory);
  let assemblyFormat = "$memory attr-dict";
}

def Blackwell_AllocOp : Blackwell_Op<"alloc"> {
  let summary = "Cells, which live until their last use";
  let description = [{
    ```mlir
    %sums = blackwell.alloc %memory at 128 : !blackwell.cells<vector<128x128xf32>, rows = 128>
    ```
  }];
  let arguments = (ins Blackwell_MemoryType:$memory, OptionalAttr<I64Attr>:$column);
  let results = (outs Res<Blackwell_CellsType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$memory (`at` $column^)? attr-dict `:` qualified(type($result))";
}

def Blackwell_SlotOp : Blackwell_Op<"slot", [Pure,
    TypesMatchWith<"it is one of them", "cells", "result", "::llvm::cast<CellsType>($_self).withSlots(1)">]> {
  let summary = "One of several matrices";
  let description = [{
    ```mlir
    %own = blackwell.slot %sums[%slot] : !blackwell.cells<vector<128x128xf32>, rows = 128, slots = 2>
    ```
  }];
  let arguments = (ins Blackwell_CellsType:$cells, I32:$slot);
  let results = (outs Blackwell_CellsType:$result);
  let builders = [OpBuilder<(ins "Value":$cells, "Value":$slot),
      "build($_builder, $_state, ::llvm::cast<CellsType>(cells.getType()).withSlots(1), cells, slot);">];
  let assemblyFormat = "$cells `[` $slot `]` attr-dict `:` qualified(type($cells))";
}

def Blackwell_LoadOp : Blackwell_Op<"load", [Tile_FixedLayout, FillsCells<"result">]> {
  let summary = "Reads cells into registers";
  let description = [{
    The layout gives each warp lanes of its own quarter, in one of the patterns of `tcgen05.ld`.

    ```mlir
    %t = blackwell.load %sums : !blackwell.cells<vector<128x128xf32>, rows = 128>
        as #tile.layout<lanes = [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]], warps = [[32, 0], [64, 0]]>
    ```
  }];
  let arguments = (ins Arg<OneMatrix, "", [MemRead]>:$cells, Tile_LayoutAttr:$layout);
  let results = (outs AnyVectorOfNonZeroRank:$result);
  let assemblyFormat = "$cells attr-dict `:` qualified(type($cells)) `as` qualified($layout)";
}

def Blackwell_StoreOp : Blackwell_Op<"store", [FollowsOperand, Tile_FixedLayout, FillsCells<"value">]> {
  let summary = "Fills cells from registers";
  let description = [{
    ```mlir
    blackwell.store %t, %sums : !blackwell.cells<vector<128x128xf32>, rows = 128>
        as #tile.layout<lanes = [[0, 2], [0, 4], [1, 0], [2, 0], [4, 0]], warps = [[32, 0], [64, 0]]>
    ```
  }];
  let arguments = (ins AnyVectorOfNonZeroRank:$value, Arg<OneMatrix, "", [MemWrite]>:$cells,
                       Tile_LayoutAttr:$layout);
  let assemblyFormat = "$value `,` $cells attr-dict `:` qualified(type($cells)) `as` qualified($layout)";
}

def Blackwell_MmaOp : Blackwell_Op<"mma", [Tile_Multiplies, SharedUser, AttrSizedOperandSegments, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Has one thread start to add a x b to `sums`, or to replace them unless it `accumulates`";
  let description = [{
    On a queue, which has four slots, a `blackwell.wait` sees it end. A barrier then comes before it. A multiplier
    has no queue: its `tile.release` and `tile.send` take effect when its products have ended.

    In a pair of blocks only the first has this op, which adds to the sums of both. Each holds half of b's columns.

    ```mlir
    blackwell.mma "tcgen05.m128k16.f16" %a, %b into %sums if %later on %queue : !tile.queue<tensor, 4>
        : !tile.buffer<vector<128x64xf16>>, !tile.buffer<vector<64x128xf16>>,
          !blackwell.cells<vector<128x128xf32>, rows = 128>
    ```
  }];
  let arguments = (ins AnyTypeOf<[Tile_BufferType, OneMatrix]>:$a, AnyTypeOf<[Tile_BufferType, OneMatrix]>:$b,
                       OneMatrix:$sums, I1:$accumulates, Variadic<OneMatrix>:$scales,
                       Optional<Tile_QueueType>:$queue, StrAttr:$instruction);
  let assemblyFormat = [{
    $instruction $a `,` $b `into` $sums `if` $accumulates
    (`scales` `(` $scales^ `:` qualified(type($scales)) `)`)? (`on` $queue^ `:` qualified(type($queue)))? attr-dict
    `:` type($a) `,` type($b) `,` qualified(type($sums))
  }];
}

def Blackwell_WaitOp : Blackwell_Op<"wait", [SharedUser, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits until at most `pending` of the queue's products are in flight";
  let description = [{
    It names the buffers and the cells that the others used, so that nothing can reuse those.

    ```mlir
    blackwell.wait %queue : !tile.queue<tensor, 4> pending 0 (%b : !tile.buffer<vector<64x128xf16>>)
    ```
  }];
  let arguments = (ins Tile_QueueType:$queue, I64Attr:$pending,
                       Variadic<AnyTypeOf<[Tile_BufferType, Blackwell_CellsType]>>:$used);
  let assemblyFormat = [{
    $queue `:` qualified(type($queue)) `pending` $pending (` ` `(` $used^ `:` type($used) `)`)? attr-dict
  }];
}
