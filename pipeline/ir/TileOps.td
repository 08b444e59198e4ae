include "pipeline/ir/ScheduleAttrs.td"
include "pipeline/ir/TileInterfaces.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/Dialect/LLVMIR/LLVMOpBase.td"
include "mlir/Dialect/Vector/IR/VectorAttributes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

defvar Tile = AnyVectorOfAnyRank;
defvar SynchronizingUser = DeclareOpInterfaceMethods<Tile_SharedUser, ["synchronizes"]>;
def OneBuffer : ConfinedType<Tile_BufferType, [CPred<"::llvm::cast<::mlir::tile::BufferType>($_self).getSlots() == 1">],
                             "one buffer, such as a tile.slot of a ring", "::mlir::tile::BufferType">;

//===----------------------------------------------------------------------===//
// The launch
//===----------------------------------------------------------------------===//

def Tile_GridOp : Tile_Op<"grid", [SingleBlock, NoTerminator]> {
  let summary = "Runs its body once for each point of a grid, in any order";
  let description = [{
    The body's arguments count from zero up to `counts`, which are not negative. Each block of a
    `persistent` grid runs many points. The points of an `uneven` grid differ in how much work they are.

    ```mlir
    tile.grid(%rows, %columns) {
    ^bb0(%i: index, %j: index):
      %row = arith.muli %i, %c64 : index
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$counts, UnitAttr:$persistent, UnitAttr:$uneven);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`(` $counts `)` $region attr-dict";
  let hasVerifier = 1;
}

def Tile_StepOp : Tile_Op<"step", [AttrSizedOperandSegments]> {
  let summary = "In a program: launches the first of these kernels that takes the arguments";
  let description = [{
    A function with steps is a [program](programs.md#reading-and-editing-the-kernels) that has been tiled. A
    memref is an argument of the program, a `memref.alloc` or a constant global. The kernels' types for it
    may differ as a `memref.cast` allows. With `if %condition` after its arguments, it runs only where that holds.

    ```mlir
    %hidden = memref.alloc(%rows) : memref<?x64xf16>
    tile.step [@layer_aligned, @layer](%x, %hidden) : memref<?x64xf16>, memref<?x64xf16>
    ```
  }];
  let arguments = (ins ConfinedAttr<FlatSymbolRefArrayAttr, [ArrayMinCount<1>]>:$kernels,
                       Variadic<AnyType>:$arguments, Optional<I1>:$condition);
  let assemblyFormat = [{
    $kernels `` `(` $arguments `)` (`if` $condition^)? attr-dict (`:` type($arguments)^)?
  }];
}

def Tile_LaunchOp : Tile_Op<"launch"> {
  let summary = "Tells the launcher how many blocks to start along each axis";
  let description = [{
    ```mlir
    tile.launch %blocks, %c1, %c1
    ```
  }];
  let arguments = (ins Index:$x, Index:$y, Index:$z);
  let assemblyFormat = "$x `,` $y `,` $z attr-dict";
}

def Tile_ClusterOp : Tile_Op<"cluster"> {
  let summary = "Tells the launcher how many blocks make a cluster, where the object does not fix that";
  let description = [{
    Only a variant may have one, since a host that ignores variants gives its launches no cluster.

    ```mlir
    tile.cluster %blocks
    ```
  }];
  let arguments = (ins Index:$blocks);
  let assemblyFormat = "$blocks attr-dict";
}

def Tile_CapacityOp : Tile_Op<"capacity", [Pure]> {
  let summary = "How many of this kernel's blocks the device holds at once, which only the launcher knows";
  let description = [{
    ```mlir
    %blocks = tile.capacity
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_RequireOp : Tile_Op<"require"> {
  let summary = "A precondition, which the launcher checks";
  let description = [{
    ```mlir
    tile.require %fits, "a row of x is too long"
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}

//===----------------------------------------------------------------------===//
// Memref arguments, and views of them
//===----------------------------------------------------------------------===//

def Tile_MemoryOp : Tile_Op<"memory", [SharedOwner]> {
  let summary = "Memory that belongs to the kernel, and that other ops use like a memref argument";
  let description = [{
    It stands at the top of the kernel. Shared memory may have a `length` that the launcher knows, and
    gets its `byte_offset` from `allocate-shared`. Constant memory has `contents`.

    ```mlir
    %m = tile.memory shared "partial" align 16 : memref<128xf32, 3>
    ```
  }];
  let arguments = (ins Tile_Space:$space, StrAttr:$name, I64Attr:$alignment, Optional<Index>:$length,
                       OptionalAttr<DenseI8ArrayAttr>:$contents, OptionalAttr<I64Attr>:$byte_offset);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $space $name (`[` $length^ `]`)? `align` $alignment (`at` $byte_offset^)? attr-dict `:` type($result)
  }];
  let extraClassDeclaration = [{
    /// The bytes that it spans, or 0 if it has a `length`.
    int64_t getStaticBytes();
    std::optional<Footprint> getFootprint();
  }];
  let hasVerifier = 1;
}

class Tile_ExtentOp<string mnemonic> : Tile_Op<mnemonic, [Pure]> {
  let arguments = (ins AnyMemRef:$argument, I64Attr:$dim);
  let results = (outs Index:$result);
  let assemblyFormat = "$argument `[` $dim `]` attr-dict `:` type($argument)";
  let hasVerifier = 1;
}

def Tile_SizeOp : Tile_ExtentOp<"size"> {
  let summary = "A size of a memref argument";
  let description = [{
    ```mlir
    %rows = tile.size %a[0] : memref<?x?xf16>
    ```
  }];
}
def Tile_StrideOp : Tile_ExtentOp<"stride"> {
  let summary = "A stride of a memref argument, in elements";
  let description = [{
    ```mlir
    %pitch = tile.stride %a[0] : memref<?x?xf16, strided<[?, 1]>>
    ```
  }];
}

def Tile_OffsetOp : Tile_Op<"offset", [Pure]> {
  let summary = "The offset of a memref argument, in elements";
  let description = [{
    ```mlir
    %offset = tile.offset %a : memref<?xf16, strided<[1], offset: ?>>
    ```
  }];
  let arguments = (ins AnyMemRef:$argument);
  let results = (outs Index:$result);
  let assemblyFormat = "$argument attr-dict `:` type($argument)";
}

def Tile_PointerOp : Tile_Op<"pointer", [Pure]> {
  let summary = "The address of an argument's first element";
  let description = [{
    ```mlir
    %p = tile.pointer %a : memref<?x?xf16> to !llvm.ptr<1>
    ```
  }];
  let arguments = (ins AnyMemRef:$argument);
  let results = (outs LLVM_AnyPointer:$result);
  let builders = [OpBuilder<(ins "Value":$argument)>];
  let assemblyFormat = "$argument attr-dict `:` type($argument) `to` qualified(type($result))";
}

def Tile_AddressOfOp : Tile_Op<"address_of", [Pure]> {
  let summary = "The address of an argument's first element, as a number";
  let description = [{
    With it, an access through another argument can reach this one's memory. So the metadata says that
    this argument is read, and with `written` that it is written too. One that is `at_launch` serves only
    in preconditions, and reaches nothing.

    ```mlir
    %address = tile.address_of %a : memref<f32>
    ```
  }];
  let arguments = (ins AnyMemRef:$argument, UnitAttr:$written, UnitAttr:$at_launch);
  let results = (outs Index:$result);
  let assemblyFormat = "$argument attr-dict `:` type($argument)";
}

def Tile_ViewOp : Tile_Op<"view", [Pure, SameVariadicOperandSize]> {
  let summary = "A strided window on an argument";
  let description = [{
    After `normalize`, every access goes through one of these. `offset` counts elements from the
    argument's first. The last dimensions of a `cropped` view are its argument's with other sizes,
    so the simulator holds accesses to the argument's sizes too. A `far` view's tiles were made by
    the compiler, so the launcher may not refuse one for spanning over 2 GiB.

    ```mlir
    %v = tile.view %a[%c0] sizes [%m, %n] strides [%pitch, %c1] : memref<?x?xf16> to memref<?x?xf16>
    ```
  }];
  let arguments = (ins AnyMemRef:$argument, Index:$offset, Variadic<Index>:$sizes,
                       Variadic<Index>:$strides, UnitAttr:$cropped, UnitAttr:$far);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = [{
    $argument `[` $offset `]` `sizes` ` ` `[` $sizes `]` `strides` ` ` `[` $strides `]` attr-dict
    `:` type($argument) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_CheckIndicesOp : Tile_Op<"check_indices", [FollowsOperand, SameTypeOperands,
                                  SameVariadicOperandSize, MemoryEffects<[MemWrite]>]> {
  let summary = "The bounds of an access as the source wrote it, for the simulator";
  let description = [{
    `normalize` leaves this op, in tilec-sim only, where it rewrites an access into one that has
    lost its memref's sizes. Each element of the tiles describes a box, with a start and a count in
    each dimension. Unless some count is zero or less, the box must lie within `sizes`.

    ```mlir
    tile.check_indices "x" starts [%i] counts [%one] sizes [%n]
        : (vector<64xindex>) (vector<64xindex>) (vector<64xindex>)
    ```
  }];
  let arguments = (ins StrAttr:$memref, Variadic<VectorOfAnyRankOf<[Index]>>:$starts,
                       Variadic<VectorOfAnyRankOf<[Index]>>:$counts,
                       Variadic<VectorOfAnyRankOf<[Index]>>:$sizes);
  let assemblyFormat = [{
    $memref `starts` ` ` `[` $starts `]` `counts` ` ` `[` $counts `]` `sizes` ` ` `[` $sizes `]`
    attr-dict `:` `(` type($starts) `)` `(` type($counts) `)` `(` type($sizes) `)`
  }];
}

def Tile_TensorMapOp : Tile_Op<"tensor_map", [Pure]> {
  let summary = "A TMA descriptor of a view, which the launcher encodes";
  let description = [{
    `box` is the shape that one TMA instruction moves, and `swizzle` is in bytes. Reads through a map that is
    marked `to_tf32` round as `tile.to_tf32` does.

    ```mlir
    %map = tile.tensor_map %v box [64, 64] swizzle 128 : memref<?x?xf16>
    ```
  }];
  let arguments = (ins AnyMemRef:$view, DenseI64ArrayAttr:$box, I64Attr:$swizzle, UnitAttr:$written,
                       UnitAttr:$to_tf32);
  let results = (outs LLVM_PointerInAddressSpace<0>:$result);
  let assemblyFormat = "$view `box` $box `swizzle` $swizzle attr-dict `:` type($view)";
}

//===----------------------------------------------------------------------===//
// Global memory
//===----------------------------------------------------------------------===//

class Tile_AccessOp<string mnemonic, list<SideEffect> effects, dag own, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [Tile_AccessInterface, AttrSizedOperandSegments]> {
  let arguments = !con(own, (ins Arg<AnyMemRef, "", effects>:$memref, Variadic<Index>:$indices,
                                 DenseI64ArrayAttr:$dims, DenseBoolArrayAttr:$in_bounds,
                                 Optional<Tile>:$offsets, Optional<Tile>:$mask));
  string place = [{
    $memref `[` $indices `]` `dims` $dims `in_bounds` $in_bounds
    (`offsets` $offsets^ `:` type($offsets))? (`mask` $mask^ `:` type($mask))?
  }];
}

def Tile_LoadOp : Tile_AccessOp<"load", [MemRead], (ins Tile:$other),
                                [AllTypesMatch<["other", "result"]>]> {
  let summary = "Reads a tile, with `other` in place of elements that are out of bounds or masked off";
  let description = [{
    ```mlir
    %t = tile.load %v[%i, %j] dims [0, 1] in_bounds [false, true] else %zero
        : memref<?x64xf16>, vector<16x64xf16>
    ```
  }];
  let results = (outs Tile:$result);
  let assemblyFormat = place # "`else` $other attr-dict `:` type($memref) `,` type($result)";
  let extraClassDeclaration = "VectorType getTileType() { return getType(); }";
}

def Tile_StoreOp : Tile_AccessOp<"store", [MemWrite], (ins Tile:$value), [FollowsOperand]> {
  let summary = "Writes a tile, except for elements that are out of bounds or masked off";
  let description = [{
    ```mlir
    tile.store %t, %v[%i, %j] dims [0, 1] in_bounds [false, true] : memref<?x64xf16>, vector<16x64xf16>
    ```
  }];
  let assemblyFormat = "$value `,`" # place # "attr-dict `:` type($memref) `,` type($value)";
  let extraClassDeclaration = "VectorType getTileType() { return getValue().getType(); }";
}

def Tile_AtomicOp : Tile_AccessOp<"atomic", [MemRead, MemWrite],
                                  (ins AtomicRMWKindAttr:$kind, Tile:$value, Optional<Tile>:$expected),
                                  [AllTypesMatch<["value", "result"]>]> {
  let summary = "Combines each element of a tile into memory, once, and gives the old values";
  let description = [{
    An `assign` with `if %expected : type` changes only the elements that hold those bits.

    ```mlir
    %old = tile.atomic addf %t, %v[%i] dims [0] in_bounds [false] : memref<?xf32>, vector<128xf32>
    ```
  }];
  let results = (outs Tile:$result);
  let assemblyFormat = "$kind $value (`if` $expected^ `:` type($expected))? `,`" # place #
                       "attr-dict `:` type($memref) `,` type($value)";
  let extraClassDeclaration = "VectorType getTileType() { return getType(); }";
}

def Tile_FenceOp : Tile_Op<"fence", [SynchronizingUser]> {
  let summary = "Orders the block's accesses to global memory, for the other blocks too";
  let description = [{
    Let one block write, fence and make an atomic. Another, whose atomic sees that one, and which then
    fences with `acquires`, can read what was written. `for_scalar` says that the atomic is of one element.

    ```mlir
    tile.fence {acquires}
    ```
  }];
  let arguments = (ins UnitAttr:$acquires, UnitAttr:$for_scalar);
  let assemblyFormat = "attr-dict";
}

def Tile_ExpectOp : Tile_Op<"expect", [FollowsOperand, MemoryEffects<[MemWrite]>]> {
  let summary = "Stops the launch unless every element is true";
  let description = [{
    A chip that cannot stop a launch makes no check, and tilec warns of that.

    ```mlir
    tile.expect %inside, "a token is outside the table" : vector<64xi1>
    ```
  }];
  let arguments = (ins VectorOfAnyRankOf<[I1]>:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
}

def Tile_AssemblyOp : Tile_Op<"assembly", [Pure, Elementwise]> {
  let summary = "Runs the chip's own assembly, which has no effects, on each element of some tiles";
  let description = [{
    `constraints` are those of LLVM's inline assembly. Each run takes any `pack` elements of each tile, and
    elements of under 32 bits share their registers.

    ```mlir
    %y = tile.assembly "tanh.approx.f32 $0, $1;", "=f,f" pack 1 (%x) : (vector<64xf32>) -> vector<64xf32>
    ```
  }];
  let arguments = (ins StrAttr:$text, StrAttr:$constraints, ConfinedAttr<I32Attr, [IntPositive]>:$pack,
                       Variadic<Tile>:$operands);
  let results = (outs Variadic<Tile>:$results);
  let assemblyFormat = [{
    $text `,` $constraints `pack` $pack ` ` `(` $operands `)` attr-dict `:` functional-type($operands, $results)
  }];
}

def Tile_PrefetchOp : Tile_Op<"prefetch"> {
  let summary = "Starts to bring `count` elements that follow one another into the L2 cache";
  let description = [{
    It is only a hint, and does nothing on a target that has no such instruction.

    ```mlir
    tile.prefetch %v[%row, %c0] count %n : memref<?x?xf16>
    ```
  }];
  let arguments = (ins AnyMemRef:$memref, Variadic<Index>:$indices, Index:$count);
  let assemblyFormat = "$memref `[` $indices `]` `count` $count attr-dict `:` type($memref)";
  let hasVerifier = 1;
}

class Tile_BufferAccessOp<string mnemonic, SideEffect effect, dag own, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits> {
  let description = [{
    Each element of `lanes` names one aligned access of 1 to 16 bytes. Its distance in bytes from the
    memref's first element is the sum of `uniform`, that element and `immediate`. The tile has the shape
    of `lanes`, and one more dimension for what each access moves. No offset is negative, and the elements
    of `lanes` are below 2^31 - 2^24. Where `mask` is false nothing is touched, and a read gives zeros.

    ```mlir
    %t = tile.buffer_load %x[%row + %lanes + 64] mask %live : vector<256xi1> cache streaming
        : memref<?xf16>, vector<256xi32> to vector<256x8xf16>
    tile.buffer_store %t, %y[%row + %lanes + 0] : memref<?xf16>, vector<256xi32> from vector<256x8xf16>
    ```
  }];
  let arguments = !con(own, (ins Arg<AnyMemRef, "", [effect]>:$memref, Index:$uniform,
                                 VectorOfAnyRankOf<[I32]>:$lanes, SI64Attr:$immediate,
                                 Optional<VectorOfAnyRankOf<[I1]>>:$mask,
                                 OptionalAttr<Tile_CachePolicy>:$cache));
  string place = [{
    $memref `[` $uniform `+` $lanes `+` $immediate `]` (`mask` $mask^ `:` type($mask))?
    (`cache` $cache^)? attr-dict `:` type($memref) `,` type($lanes)
  }];
  let hasVerifier = 1;
}

def Tile_BufferLoadOp : Tile_BufferAccessOp<"buffer_load", MemRead, (ins)> {
  let summary = "Reads with the three offsets of AMD's buffer instructions";
  let results = (outs Tile:$result);
  let assemblyFormat = place # "`to` type($result)";
}

def Tile_BufferStoreOp : Tile_BufferAccessOp<"buffer_store", MemWrite, (ins Tile:$value)> {
  let summary = "Writes with the three offsets of AMD's buffer instructions";
  let assemblyFormat = "$value `,`" # place # "`from` type($value)";
}

//===----------------------------------------------------------------------===//
// Shared memory
//===----------------------------------------------------------------------===//

def Tile_AllocOp : Tile_Op<"alloc", [SharedOwner]> {
  let summary = "A shared buffer, which lives until its last use";
  let description = [{
    `allocate-shared` gives it a place, which is printed as `at BYTES`.

    ```mlir
    %buffer = tile.alloc : !tile.buffer<vector<64x64xf16>>
    ```
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$byte_offset);
  let results = (outs Res<Tile_BufferType, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "BufferType":$type), "$_state.addTypes(type);">];
  let assemblyFormat = "(`at` $byte_offset^)? attr-dict `:` qualified(type($result))";
  let extraClassDeclaration = declareFootprint;
}

def Tile_SlotOp : Tile_Op<"slot", [BufferView, Pure, InferTypeOpAdaptor]> {
  let summary = "One slot of a ring";
  let description = [{
    It is slot number `slot` plus the constant `ahead`, wrapping around at the ring's end.

    ```mlir
    %next = tile.slot %ring[%slot + 1] : !tile.buffer<vector<64x64xf16>, slots = 2>
    ```
  }];
  let arguments = (ins Tile_BufferType:$ring, I32:$slot, DefaultValuedAttr<I32Attr, "0">:$ahead);
  let results = (outs Tile_BufferType:$result);
  let assemblyFormat = "$ring `[` $slot (`+` $ahead^)? `]` attr-dict `:` qualified(type($ring))";
  let hasVerifier = 1;
}

def Tile_PartOp : Tile_Op<"part", [BufferView, Pure]> {
  let summary = "A view of a part of a buffer";
  let description = [{
    It is *aligned* if each coordinate of `start` is visibly a multiple of the part's size in that
    dimension, rounded up to a power of two. One that is not can only be read by `tile.load_shared`,
    an element at a time.

    ```mlir
    %part = tile.part %buffer[%c0, %k] : !tile.buffer<vector<64x64xf16>> to !tile.buffer<vector<64x16xf16>>
    ```
  }];
  let arguments = (ins OneBuffer:$source, Variadic<I32>:$start);
  let results = (outs Tile_BufferType:$result);
  let assemblyFormat = [{
    $source `[` $start `]` attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_TransposedOp : Tile_Op<"transposed", [BufferView, Pure]> {
  let summary = "A view of a buffer with its last two dimensions swapped";
  let description = [{
    ```mlir
    %turned = tile.transposed %buffer
        : !tile.buffer<vector<16x64xf16>> to !tile.buffer<vector<64x16xf16>>
    ```
  }];
  let arguments = (ins OneBuffer:$source);
  let results = (outs Tile_BufferType:$result);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source)) `to` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_StoreSharedOp : Tile_Op<"store_shared", [FollowsOperand, SharedUser,
    TypesMatchWith<"the tile fills the buffer", "buffer", "value",
                   "::llvm::cast<BufferType>($_self).getTile()">]> {
  let summary = "Fills a buffer from registers";
  let description = [{
    ```mlir
    tile.store_shared %t, %buffer : !tile.buffer<vector<64x64xf16>>
    ```
  }];
  let arguments = (ins Tile:$value, Arg<OneBuffer, "", [MemWrite]>:$buffer);
  let assemblyFormat = "$value `,` $buffer attr-dict `:` qualified(type($buffer))";
}

def Tile_LoadSharedOp : Tile_Op<"load_shared", [SharedUser,
    TypesMatchWith<"the tile fills the buffer", "buffer", "result",
                   "::llvm::cast<BufferType>($_self).getTile()">]> {
  let summary = "Reads a buffer into registers";
  let description = [{
    ```mlir
    %t = tile.load_shared %buffer : !tile.buffer<vector<64x64xf16>>
    ```
  }];
  let arguments = (ins Arg<OneBuffer, "", [MemRead]>:$buffer);
  let results = (outs Tile:$result);
  let assemblyFormat = "$buffer attr-dict `:` qualified(type($buffer))";
}

def Tile_GatherSharedOp : Tile_Op<"gather_shared", [SharedUser, AllShapesMatch<["places", "result"]>]> {
  let summary = "Reads a buffer's elements at a tile of places, as `tile.take` numbers them";
  let description = [{
    ```mlir
    %t = tile.gather_shared %buffer[%places : vector<32xi32>]
        : !tile.buffer<vector<64x64xf16>> to vector<32xf16>
    ```
  }];
  let arguments = (ins Arg<OneBuffer, "", [MemRead]>:$buffer,
                       VectorOfAnyRankOf<[I32]>:$places);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    $buffer `[` $places `:` type($places) `]` attr-dict `:` qualified(type($buffer)) `to` type($result)
  }];
}

def Tile_ClusterSumOp : Tile_Op<"cluster_sum", [SynchronizingUser]> {
  let summary = "Adds up the cluster's copies of each buffer, and leaves each total in one block";
  let description = [{
    Every thread of the cluster must reach it. Each element is summed in the order of the blocks' ranks, so
    the result repeats bit for bit. Once a block is past it, no other touches that block's buffers.

    The first block gets all the totals. With `by_rows`, block r of s gets those from row R x r / s up to the next
    block's, where R is the buffer's first size. A block's other elements are unspecified.

    ```mlir
    tile.cluster_sum %partial : !tile.buffer<vector<64x64xf32>>
    ```
  }];
  let arguments = (ins Arg<Variadic<OneBuffer>, "", [MemRead, MemWrite]>:$buffers, UnitAttr:$by_rows);
  let assemblyFormat = "(`by_rows` $by_rows^)? $buffers attr-dict `:` qualified(type($buffers))";
}

def Tile_ClusterGatherOp : Tile_Op<"cluster_gather", [SharedUser, SharedOwner]> {
  let summary = "Gives every block of the cluster the row that each has put in its own copy of a buffer";
  let description = [{
    A buffer's first dimension counts the blocks, and block r has filled row r. Elements have 32 or 64 bits.
    Every thread of the cluster must reach the op, once. Another block's row may arrive at any time before
    that, so the buffers stand at the top of the kernel. The op takes shared memory for one mbarrier.

    ```mlir
    tile.cluster_gather %parts : !tile.buffer<vector<8x16xf32>>
    ```
  }];
  let arguments = (ins Arg<Variadic<OneBuffer>, "", [MemRead, MemWrite]>:$buffers,
                       OptionalAttr<I64Attr>:$byte_offset);
  let assemblyFormat = "$buffers (`at` $byte_offset^)? attr-dict `:` qualified(type($buffers))";
  let extraClassDeclaration = declareFootprint;
}

def Tile_BarrierOp : Tile_Op<"barrier", [SynchronizingUser]> {
  let summary = "Waits for all threads of the block, and orders their accesses to memory";
  let description = [{
    With `cluster`, it does so for all blocks of the cluster.

    ```mlir
    tile.barrier
    ```
  }];
  let arguments = (ins UnitAttr:$cluster);
  let assemblyFormat = "(`cluster` $cluster^)? attr-dict";
}

//===----------------------------------------------------------------------===//
// Asynchronous copies
//===----------------------------------------------------------------------===//

def Tile_QueueOp : Tile_Op<"queue", [SharedOwner]> {
  let summary = "A queue of asynchronous copies";
  let description = [{
    It stands at the top of the kernel, and lives until the kernel ends. Copies join the group in a slot,
    `tile.commit` closes the group, and `tile.await` frees the slot again. Every group is awaited once, in
    the order of the commits.

    ```mlir
    %queue = tile.queue : !tile.queue<threads, 2>
    ```
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$byte_offset);
  let results = (outs Res<Tile_QueueType, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "QueueType":$type), "$_state.addTypes(type);">];
  let assemblyFormat = "(`at` $byte_offset^)? attr-dict `:` qualified(type($result))";
  let extraClassDeclaration = declareFootprint;
}

def Tile_CopyAsyncOp : Tile_Op<"copy_async", [SharedUser, Tile_AccessInterface, AttrSizedOperandSegments]> {
  let summary = "Starts to copy a tile from global memory into a buffer, with zeros where it is out of bounds";
  let description = [{
    The copy belongs to a slot of a queue or of a channel. On a channel it is made by TMA, unless it is marked
    `by_threads`. Only threads can follow `offsets` and a `mask`. Where the `multicast` operand is true,
    all blocks of the cluster make this same copy and share the work. Only TMA makes a copy that is marked
    `to_tf32`, which rounds its f32 elements as `tile.to_tf32` does.

    ```mlir
    tile.copy_async %v[%i, %j] dims [0, 1] in_bounds [false, false] to %buffer on %queue[%slot]
        : memref<?x?xf16>, !tile.buffer<vector<64x64xf16>>, !tile.queue<threads, 2>
    ```
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$memref, Variadic<Index>:$indices,
                       DenseI64ArrayAttr:$dims, DenseBoolArrayAttr:$in_bounds,
                       Arg<OneBuffer, "", [MemWrite]>:$buffer,
                       AnyTypeOf<[Tile_QueueType, Tile_ChannelType]>:$queue, I32:$slot,
                       Optional<I1>:$multicast, Optional<Tile>:$offsets, Optional<Tile>:$mask,
                       UnitAttr:$by_threads, UnitAttr:$to_tf32);
  let assemblyFormat = [{
    $memref `[` $indices `]` `dims` $dims `in_bounds` $in_bounds
    (`offsets` $offsets^ `:` type($offsets))? (`mask` $mask^ `:` type($mask))? `to` $buffer `on` $queue `[` $slot `]`
    (`multicast` $multicast^)? attr-dict `:` type($memref) `,` qualified(type($buffer)) `,` qualified(type($queue))
  }];
  let extraClassDeclaration = [{
    VectorType getTileType() { return getBuffer().getType().getTile(); }
    Engine getEngine();
  }];
}

def Tile_CommitOp : Tile_Op<"commit", [SharedUser]> {
  let summary = "Closes a group of copies, which may be empty";
  let description = [{
    ```mlir
    tile.commit %queue[%slot] : !tile.queue<threads, 2>
    ```
  }];
  let arguments = (ins Arg<Tile_QueueType, "", [MemWrite]>:$queue, I32:$slot);
  let assemblyFormat = "$queue `[` $slot `]` attr-dict `:` qualified(type($queue))";
}

def Tile_AwaitOp : Tile_Op<"await", [SharedUser]> {
  let summary = "Waits for a group of copies";
  let description = [{
    It names the buffers that the group filled. At least `pending` other groups have been committed since
    this one, and may stay in flight.

    ```mlir
    tile.await %queue[%slot] pending 1 (%buffer) : !tile.queue<threads, 2>, !tile.buffer<vector<64x64xf16>>
    ```
  }];
  let arguments = (ins Arg<Tile_QueueType, "", [MemWrite]>:$queue, I32:$slot, I64Attr:$pending,
                       Arg<Variadic<Tile_BufferType>, "what it filled", [MemWrite]>:$buffers);
  let assemblyFormat = [{
    $queue `[` $slot `]` `pending` $pending ` ` `(` $buffers `)` attr-dict
    `:` qualified(type($queue)) (`,` qualified(type($buffers))^)?
  }];
}

def Tile_StoreAsyncOp : Tile_Op<"store_async", [FollowsOperand, SharedUser, Tile_AccessInterface]> {
  let summary = "Starts a TMA store of a tile, through the shared buffer `scratch`";
  let description = [{
    The tile has the layout of the named instruction's result. Nothing orders the store with other
    accesses. It is complete when the kernel ends.

    ```mlir
    tile.store_async "wgmma.m64k16.f16" %t, %v[%i, %j] dims [0, 1] in_bounds [false, false] via %scratch
        : memref<?x?xf16>, vector<64x64xf16>, !tile.buffer<vector<64x64xf16>>
    ```
  }];
  let arguments = (ins Tile:$value, Arg<AnyMemRef, "", [MemWrite]>:$memref, Variadic<Index>:$indices,
                       DenseI64ArrayAttr:$dims, DenseBoolArrayAttr:$in_bounds,
                       Arg<Tile_BufferType, "", [MemWrite]>:$scratch, StrAttr:$instruction);
  let assemblyFormat = [{
    $instruction $value `,` $memref `[` $indices `]` `dims` $dims `in_bounds` $in_bounds `via` $scratch
    attr-dict `:` type($memref) `,` type($value) `,` qualified(type($scratch))
  }];
  let extraClassDeclaration = [{
    Value getOffsets() { return {}; }
    Value getMask() { return {}; }
    VectorType getTileType() { return getValue().getType(); }
  }];
}

def Tile_AwaitStoresOp : Tile_Op<"await_stores", [SharedUser]> {
  let summary = "Waits until no `tile.store_async` needs its scratch";
  let description = [{
    ```mlir
    tile.await_stores %scratch : !tile.buffer<vector<64x64xf16>>
    ```
  }];
  let arguments = (ins Arg<Tile_BufferType, "", [MemWrite]>:$scratch);
  let assemblyFormat = "$scratch attr-dict `:` qualified(type($scratch))";
}

//===----------------------------------------------------------------------===//
// Warp roles
//===----------------------------------------------------------------------===//

def Tile_RolesOp : Tile_Op<"roles", [SingleBlock, NoTerminator]> {
  let summary = "Runs its regions at the same time, each on its own warps";
  let description = [{
    The first role has the block's first warps, and so on. No op may follow this one, and it may not stand in
    a loop. Roles share the scalars and buffers that are defined before it, and pass tiles through channels.

    ```mlir
    tile.roles [#tile.role<warps = 12>, #tile.role<warps = 1, one_thread = true>] {
      %full = tile.receive %channel (%ring)
          : !tile.channel<2, [vector<64x64xf16>]>, !tile.buffer<vector<64x64xf16>, slots = 2>
      // Use the slot.
      tile.release %channel : !tile.channel<2, [vector<64x64xf16>]>
    }, {
      %free = tile.acquire %channel : !tile.channel<2, [vector<64x64xf16>]>
      // Start a tile.copy_async into the slot.
      tile.send %channel[%free] : !tile.channel<2, [vector<64x64xf16>]>
    }
    ```
  }];
  let arguments = (ins TypedArrayAttrBase<Tile_RoleAttr, "roles">:$roles);
  let regions = (region VariadicRegion<SizedRegion<1>>:$bodies);
  let assemblyFormat = "$roles $bodies attr-dict";
  let extraClassDeclaration = [{
    RoleAttr getRole(unsigned number) { return cast<RoleAttr>(getRoles()[number]); }
    /// The warps of the roles before this one; by default, of all.
    unsigned countWarps(unsigned before = ~0U);
  }];
  let hasRegionVerifier = 1;
}

def Tile_ChannelOp : Tile_Op<"channel", [SharedOwner]> {
  let summary = "A channel between roles";
  let description = [{
    It stands at the top of the kernel, and lives until the kernel ends. One role acquires, fills and sends
    its slots in turn. Every receiving role gets every slot, in that order, and releases it.

    ```mlir
    %channel = tile.channel : !tile.channel<2, [vector<64x64xf16>]>
    ```
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$byte_offset);
  let results = (outs Res<Tile_ChannelType, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "ChannelType":$type), "$_state.addTypes(type);">];
  let assemblyFormat = "(`at` $byte_offset^)? attr-dict `:` qualified(type($result))";
  let extraClassDeclaration = declareFootprint # [{
    bool isSharedByTeams();
    /// Whether any of its copies is a cp.async.
    bool isFilledByThreads();
  }];
  let hasVerifier = 1;
}

def Tile_AcquireOp : Tile_Op<"acquire"> {
  let summary = "Waits until the channel's next slot is free, and gives its number";
  let description = [{
    ```mlir
    %slot = tile.acquire %channel : !tile.channel<2, [vector<64x64xf16>]>
    ```
  }];
  let arguments = (ins Arg<Tile_ChannelType, "", [MemWrite]>:$channel);
  let results = (outs I32:$slot);
  let assemblyFormat = "$channel attr-dict `:` qualified(type($channel))";
}

def Tile_SendOp : Tile_Op<"send"> {
  let summary = "Hands a slot to the receivers, who get it once its copies have landed";
  let description = [{
    ```mlir
    tile.send %channel[%slot] : !tile.channel<2, [vector<64x64xf16>]>
    ```
  }];
  let arguments = (ins Arg<Tile_ChannelType, "", [MemWrite]>:$channel, I32:$slot);
  let assemblyFormat = "$channel `[` $slot `]` attr-dict `:` qualified(type($channel))";
}

def Tile_ReceiveOp : Tile_Op<"receive", [SharedUser]> {
  let summary = "Waits until the channel's next slot is full in each of `rings`, and gives its number";
  let description = [{
    ```mlir
    %slot = tile.receive %channel (%ring)
        : !tile.channel<2, [vector<64x64xf16>]>, !tile.buffer<vector<64x64xf16>, slots = 2>
    ```
  }];
  let arguments = (ins Arg<Tile_ChannelType, "", [MemWrite]>:$channel,
                       Arg<Variadic<Tile_BufferType>, "", [MemWrite]>:$rings);
  let results = (outs I32:$slot);
  let assemblyFormat = [{
    $channel ` ` `(` $rings `)` attr-dict `:` qualified(type($channel)) (`,` qualified(type($rings))^)?
  }];
  let hasVerifier = 1;
}

def Tile_ReleaseOp : Tile_Op<"release"> {
  let summary = "Gives back the oldest slot that was received";
  let description = [{
    ```mlir
    tile.release %channel : !tile.channel<2, [vector<64x64xf16>]>
    ```
  }];
  let arguments = (ins Arg<Tile_ChannelType, "", [MemWrite]>:$channel, Optional<I1>:$condition);
  let assemblyFormat = "$channel (`if` $condition^)? attr-dict `:` qualified(type($channel))";
}

def Tile_TurnOp : Tile_Op<"turn"> {
  let summary = "Makes two teams alternate, or the two warpgroups of a role with no teams";
  let description = [{
    `take` waits for this one's turn, and `pass` gives the turn to the other. `begin` gives the first
    its first turn. Teams share the slots of the channels that they name: each receives, during its turn,
    from where the other left off. A team releases all its slots before it takes the turn again.

    ```mlir
    tile.turn take
    ```
  }];
  let arguments = (ins Tile_Turn:$turn, Variadic<Tile_ChannelType>:$channels);
  let assemblyFormat = "$turn (`(` $channels^ `:` qualified(type($channels)) `)`)? attr-dict";
  let hasVerifier = 1;
}

def Tile_TeamOp : Tile_Op<"team", [Pure]> {
  let summary = "The number of this team in its role";
  let description = [{
    ```mlir
    %team = tile.team
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// Arithmetic and movement
//===----------------------------------------------------------------------===//

def Tile_MmaOp : Tile_Op<"mma", [Tile_Product, Pure, AllTypesMatch<["acc", "result"]>]> {
  let summary = "acc + a x b, for matrices or batches of them";
  let description = [{
    Operands narrower than the accumulator are extended, integers by their sign. With no
    instruction, the schedule names one. An instruction for tf32 takes f32, and ignores its low 13 bits.

    Operands of 8 bits or fewer may have `scales`: a tile of f32 or `f8E8M0FNU` for each, of its shape but with fewer
    elements along k. Each of those multiplies a *stretch* of the operand's elements. If such a product is marked
    `packed`, its operands are i8, and each byte holds two `f4E2M1FN` that follow one another along k, the low half first.

    ```mlir
    %d = tile.mma "mma.m16n8k16.f16" %a, %b, %c : vector<64x32xf16>, vector<32x64xf16>, vector<64x64xf32>
    ```
  }];
  let arguments = (ins Tile:$a, Tile:$b, Tile:$acc, Variadic<VectorOfAnyRankOf<[F32, F8E8M0FNU]>>:$scales,
                       OptionalAttr<StrAttr>:$instruction, UnitAttr:$packed);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    ($instruction^)? $a `,` $b `,` $acc (`scales` `(` $scales^ `:` type($scales) `)`)? attr-dict
    `:` type($a) `,` type($b) `,` type($acc)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// How much of k shares its scales, or all of it if there are none.
    int64_t getStretch();
    /// Whether it has scales, and `instruction` applies them itself.
    bool isScaledBy(const MatrixInstruction &instruction);
    /// How much of k that instruction can sum before anything else must be done.
    int64_t getDepthFor(const MatrixInstruction &instruction);
  }];
}

def Tile_MmaAsyncOp : Tile_Op<"mma_async", [Tile_Product, SharedUser,
    AllTypesMatch<["acc", "result"]>, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Starts a product that has one operand, or both, in shared memory";
  let description = [{
    Until a `tile.mma_wait` has covered it, the result may only be another `tile.mma_async`'s
    accumulator. The left operand may be a tile, or with a swapped instruction the right one.

    One that goes `by_panels` has an accumulator of zeros. It finishes up to 128 columns of each warp's rows
    before it starts the next, so that the ops which use those can free their registers.

    It has `scales`, and is `packed`, as a `tile.mma` is, if its instruction applies them.

    ```mlir
    %started = tile.mma_async "wgmma.m64k16.f16" %a, %b, %acc
        : vector<64x64xf16>, !tile.buffer<vector<64x64xf16>>, vector<64x64xf32>
    ```
  }];
  let arguments = (ins AnyTypeOf<[Tile, OneBuffer]>:$a, AnyTypeOf<[Tile, OneBuffer]>:$b, Tile:$acc,
                       Variadic<VectorOfAnyRankOf<[F8E8M0FNU]>>:$scales, StrAttr:$instruction,
                       UnitAttr:$by_panels, UnitAttr:$packed);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    $instruction $a `,` $b `,` $acc (`scales` `(` $scales^ `:` type($scales) `)`)? attr-dict
    `:` type($a) `,` type($b) `,` type($acc)
  }];
  let hasVerifier = 1;
}

def Tile_MmaWaitOp : Tile_Op<"mma_wait", [SharedUser,
    AttrSizedOperandSegments, MemoryEffects<[MemRead, MemWrite]>,
    RangedTypesMatchWith<"the accumulators pass through", "accs", "results", "$_self">]> {
  let summary = "Waits until at most `pending` products are in flight";
  let description = [{
    It passes on their accumulators, so that nothing can use them early, and names the buffers that
    they read, so that nothing can reuse those.

    ```mlir
    %sum = tile.mma_wait %started pending 0 (%b) : vector<64x64xf32> (!tile.buffer<vector<64x64xf16>>)
    ```
  }];
  let arguments = (ins Variadic<Tile>:$accs, I64Attr:$pending, Variadic<Tile_BufferType>:$buffers);
  let results = (outs Variadic<Tile>:$results);
  let assemblyFormat = [{
    $accs `pending` $pending ` ` `(` $buffers `)` attr-dict `:` type($accs)
    `(` qualified(type($buffers)) `)`
  }];
}

def Tile_ReduceOp : Tile_Op<"reduce", [FollowsOperand, Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Combines a tile's elements along some dimensions";
  let description = [{
    A `partial` reduction leaves out what would need shared memory. Its result has one more
    dimension, last, that holds the partial results.

    ```mlir
    %top = tile.reduce <maxnumf> %scores dims [1] : vector<64x32xf32> to vector<64xf32>
    ```
  }];
  let arguments = (ins Vector_CombiningKindAttr:$kind, Tile:$source, DenseI64ArrayAttr:$dims,
                       UnitAttr:$partial);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    (`partial` $partial^)? $kind $source `dims` $dims attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Takes an index of the source to that of the result which it goes into.
    LinearMap getResultMap();
  }];
}

def Tile_ScanOp : Tile_Op<"scan", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "Combines each of a tile's elements with those before it along one dimension";
  let description = [{
    An `exclusive` scan leaves out the element itself, and so starts with the kind's identity.

    ```mlir
    %sums = tile.scan <add> %terms dim 1 : vector<8x1024xf32>
    ```
  }];
  let arguments = (ins Vector_CombiningKindAttr:$kind, Tile:$source, I32Attr:$dim, UnitAttr:$exclusive);
  let results = (outs Tile:$result);
  let assemblyFormat = "(`exclusive` $exclusive^)? $kind $source `dim` $dim attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def Tile_ToTf32Op : Tile_Op<"to_tf32", [Pure, Elementwise, Scalarizable, Vectorizable, Tensorizable]> {
  let summary = "Rounds floats to tf32, and holds them as f32";
  let description = [{
    It stands for an `arith.truncf` to tf32. A product of two such tiles may use an instruction for tf32.

    ```mlir
    %rounded = tile.to_tf32 %x : vector<64x32xf32> to vector<64x32xf32>
    ```
  }];
  let arguments = (ins TypeOrValueSemanticsContainer<AnyTypeOf<[F32, F64]>, "f32 or f64">:$source,
                       DefaultValuedAttr<Arith_RoundingModeAttr,
                                         "::mlir::arith::RoundingMode::to_nearest_even">:$mode);
  let results = (outs TypeOrValueSemanticsContainer<F32, "f32">:$result);
  let assemblyFormat = "$source ($mode^)? attr-dict `:` type($source) `to` type($result)";
}

def Tile_TakeOp : Tile_Op<"take", [
    Pure, AllShapesMatch<["places", "result"]>, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Picks any elements of a tile";
  let description = [{
    Each of `places` is the number of an element of the source. Elements are numbered in row-major order,
    with each size rounded up to a power of two. A place that is out of range gives an unspecified value.

    ```mlir
    %picked = tile.take %t[%places : vector<32xi32>] : vector<8x16xf32> to vector<32xf32>
    ```
  }];
  let arguments = (ins Tile:$source, VectorOfAnyRankOf<[I32]>:$places);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    $source `[` $places `:` type($places) `]` attr-dict `:` type($source) `to` type($result)
  }];
}

def Tile_SliceOp : Tile_Op<"slice", [FollowsOperand, Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "A part of a tile, whose start is aligned like that of an aligned `tile.part`";
  let description = [{
    ```mlir
    %right = tile.slice %t [0, 32] : vector<64x64xf32> to vector<64x32xf32>
    ```
  }];
  let arguments = (ins Tile:$source, DenseI64ArrayAttr:$start);
  let results = (outs Tile:$result);
  let assemblyFormat = "$source $start attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
}

def Tile_PinOp : Tile_Op<"pin", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "The same tile, which must have this layout";
  let description = [{
    Tiles that are computed from it keep that layout too. Where two different pinned layouts meet, the source
    must put a `tile.convert_layout` between them.

    ```mlir
    %pinned = tile.pin %t : vector<8x8xf32>
        as #tile.layout<lanes = [[0, 1], [0, 2], [0, 4], [1, 0], [2, 0]], warps = [[4, 0]]>
    ```
  }];
  let arguments = (ins Tile:$source, Tile_LayoutAttr:$layout);
  let results = (outs Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `as` qualified($layout)";
}

def Tile_ConvertLayoutOp : Tile_Op<"convert_layout", [FollowsOperand, SynchronizingUser, AllTypesMatch<["source", "result"]>]> {
  let summary = "The same tile, in the layout of this op's `tile.layout`";
  let description = [{
    Inference supplies the layout if it is left out. `expose-scratch` adds a buffer if elements must cross
    warps.

    ```mlir
    %moved = tile.convert_layout %t : vector<8x8xf32>
    ```
  }];
  let arguments = (ins Tile:$source,
                       Arg<Optional<Tile_BufferType>, "", [MemRead, MemWrite]>:$scratch);
  let results = (outs Tile:$result);
  let assemblyFormat = [{
    $source (`via` $scratch^ `:` qualified(type($scratch)))? attr-dict `:` type($source)
  }];
}
