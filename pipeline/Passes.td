include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "func::FuncOp"> {
  let dependentDialects = ["TileDialect", "gpu::GPUDialect", "math::MathDialect",
                           "memref::MemRefDialect", "scf::SCFDialect", "simt::SimtDialect",
                           "vector::VectorDialect"];
}

// One that passes over thread kernels.
class TileKernelPass<string name> : KernelPass<name> {
  let baseClass = "TileKernelPass";
}

//===----------------------------------------------------------------------===//
// Import
//===----------------------------------------------------------------------===//

def CheckSource : Pass<"check-source", "ModuleOp"> {
  let summary = "Checks the hints, the types and each kernel's form";
  let dependentDialects = ["TileDialect"];
}

def ImportSchedules : Pass<"import-schedules", "ModuleOp"> {
  let summary = "Checks each hand-written schedule, and moves its marks to where rewrites keep them";
}

def InlineHelpers : Pass<"inline-helpers", "ModuleOp"> {
  let summary = "Copies each private function into its callers";
  let description = [{
    A `no_inline` helper's body stays apart, in an `scf.execute_region`, which the last pass makes a
    function again. That function takes just the values that the body uses.
  }];
  let dependentDialects = ["scf::SCFDialect"];
}

def ImportState : Pass<"import-state", "ModuleOp"> {
  let summary = "Gives each kernel the state, hidden arguments and memory that it reaches, and leaves only kernels";
  let description = [{
    ```mlir
    func.call @seed()            ->   an argument with tile.origin = "state"
    memref.alloc, get_global     ->   tile.memory
    ```
  }];
  let dependentDialects = ["TileDialect", "arith::ArithDialect"];
}

def ImportGrid : TileKernelPass<"import-grid"> {
  let summary = "Turns the grid and its preconditions into tile ops";
  let description = [{
    ```mlir
    cf.assert %ok, "too long"                     tile.require %ok, "too long"
    scf.forall (%i) = (0) to (%m) step (64)  ->   tile.grid(ceil(%m / 64)) { ^bb0(%n): %i = %n * 64
    ```
    
  }];
}

//===----------------------------------------------------------------------===//
// Normalize
//===----------------------------------------------------------------------===//

def ExpandCollectives : KernelPass<"expand-collectives"> {
  let summary = "Expresses what a thread kernel's threads do together in what the chip has";
  let description = [{
    Reductions become shuffles and shared memory, `subgroup_mma` becomes the chip's matrix instruction
    or multiply-adds, and a shuffle that the chip lacks goes through shared memory.
  }];
}

def Normalize : KernelPass<"normalize"> {
  let summary = "Leaves a small core of ops, and refuses what it cannot express in them";
  let description = [{
    The core is elementwise `arith` and `math`; `scf.for`, `scf.if` and `scf.while`; `vector`'s
    broadcast, transpose, shape_cast, step and from_elements; and the `tile` dialect.
    ```mlir
    vector.transfer_read, gather, memref.load   ->   tile.load through a tile.view
    vector.contract, outerproduct               ->   tile.mma
    vector.extract_strided_slice, shuffle       ->   tile.slice or tile.take
    a loop nest around memref.atomic_rmw        ->   tile.atomic
    ```
  }];
}

//===----------------------------------------------------------------------===//
// Map the grid
//===----------------------------------------------------------------------===//

def LongestFirst : KernelPass<"longest-first"> {
  let summary = "Reverses each axis of the grid along which a loop's trips grow";
  let description = [{ The short iterations then come last, and fill the gaps that the long ones leave. }];
}

def PersistBlocks : KernelPass<"persist-blocks"> {
  let summary = "Gives each block of a kernel that has a producer many points of the grid";
  let description = [{ The producer then loads for the next point while the consumers finish this one. }];
}

def MapGrid : KernelPass<"map-grid"> {
  let summary = "Gives each point of the grid a block";
  let description = [{
    Blocks are numbered in one sequence, folded over the launch's three axes. Where neighbours along
    each of the grid's last two axes read the same tiles, the sequence walks bands of rows, so that
    the blocks in flight cover a square and share their reads in the L2 cache.
  }];
  let options = [
    Option<"bandRows", "band-rows", "unsigned", "16", "The rows in a band; 1 walks row by row">
  ];
}

//===----------------------------------------------------------------------===//
// Stage
//===----------------------------------------------------------------------===//

def ChooseWarps : TileKernelPass<"choose-warps"> {
  let summary = "Sets tile.warps, where the user did not, from the sizes of the kernel's tiles";
}

def StageOperands : TileKernelPass<"stage-operands"> {
  let summary = "Chooses each product's instruction, and puts its operands in shared buffers";
  let description = [{
    ```mlir
    %a = tile.load ...            %buffer = tile.alloc
    tile.mma %a, %b, %c     ->    tile.store_shared %a, %buffer
                                  tile.mma "mma.m16n8k16.f16" (tile.load_shared %buffer), ...
    ```
    The source of a `tile.take` gets a buffer too.
  }];
}

def ExpandMath : KernelPass<"expand-math"> {
  let summary = "Rewrites the arithmetic that no chip has into arithmetic that all have";
  let description = [{
    `math` functions become polynomials, and bf16 and f8 are computed in f32 and rounded with integer
    operations.
  }];
}

def CopyAsync : KernelPass<"copy-async"> {
  let summary = "Lets a copy engine fill the buffers that come straight from global memory";
  let description = [{
    ```mlir
    %a = tile.load ...                  tile.copy_async ... to %buffer on %queue[%c0]
    tile.store_shared %a, %buffer  ->   tile.commit %queue[%c0]
                                        tile.await %queue[%c0] pending 0 (%buffer)
    ```
    The load must be unmasked, aligned and padded with zeros.
  }];
}

def StoreAsync : KernelPass<"store-async"> {
  let summary = "Writes the results of warpgroups' products through the tensor engine";
  let description = [{
    The write must be unmasked and aligned, stand in no loop, and overlap no other write and no
    later read.
  }];
}

//===----------------------------------------------------------------------===//
// Warp roles
//===----------------------------------------------------------------------===//

def SpecializeWarps : KernelPass<"specialize-warps"> {
  let summary = "Gives the tensor engine's copies to a producer warp";
  let description = [{
    It applies where such a copy, in a loop, feeds a warpgroup's product. It takes each copy whose
    address, and the loops and branches around it, depend only on scalars that the kernel does not
    write.
  }];
}

def Multicast : KernelPass<"multicast"> {
  let summary = "Pairs neighbouring blocks, and halves the copies that both would make";
  let description = [{
    The producer must have a copy that is the same along each of the grid's last two axes, and
    loops that are the same along both. Every write must follow the last copy.
  }];
}

def OverlapProducts : KernelPass<"overlap-products"> {
  let summary = "Runs the arithmetic between two chained products under the last trip's second one";
  let description = [{
    The second must take its left operand from registers and its right from the producer, and add
    to a carried tile that nothing else in the loop depends on.
  }];
}

def TakeTurns : KernelPass<"take-turns"> {
  let summary = "Makes two warpgroups start their pairs of products alternately";
  let description = [{ One's arithmetic then runs under the other's products. No barrier may part a pair. }];
}

//===----------------------------------------------------------------------===//
// Pipeline
//===----------------------------------------------------------------------===//

def PipelineLoops : TileKernelPass<"pipeline-loops"> {
  let summary = "Runs the early stages of a loop's body some iterations before the last one";
  let description = [{
    With N buffers, a prologue issues the loads of the first N - 1 iterations, and iteration i issues
    those of i + N - 1 if it exists. Shared buffers become rings; other values wait in registers.
  }];
}

def SettleProducts : KernelPass<"settle-products"> {
  let summary = "Waits for the products that a loop leaves in flight, on its way out";
  let description = [{
    Where a running accumulator meets the one of a loop that made no trip, ptxas would move it, and
    so would run every product of the kernel alone.
  }];
}

def SplitLoops : TileKernelPass<"split-loops"> {
  let summary = "Gives a loop's first steps a copy of it with no bounds, masks or guards";
  let description = [{
    ```mlir
    scf.for %i = 0 to %n {              scf.for %i = 0 to %whole { tile.load ... in_bounds [true] }
      tile.load ... in_bounds [false]   scf.for %i = %whole to %n { tile.load ... in_bounds [false] }
    }
    ```
    It applies to comparisons of sums of the loop's counter, invariants and tile coordinates.
  }];
}

//===----------------------------------------------------------------------===//
// Infer layouts
//===----------------------------------------------------------------------===//

def InferLayouts : TileKernelPass<"infer-layouts"> {
  let summary = "Puts a layout on every tile, and a conversion where two meet";
  let description = [{
    Each conversion goes where it costs least, or gives way to a second copy of a cheap computation.
  }];
}

def ExposeScratch : TileKernelPass<"expose-scratch"> {
  let summary = "Gives a shared buffer to each conversion and reduction that crosses warps";
  let description = [{
    ```mlir
                                 %parts = tile.reduce partial <add> %x
    tile.reduce <add> %x   ->    %all = tile.convert_layout %parts via %scratch
                                 tile.reduce <add> %all
    ```
  }];
}

def InferSwizzles : KernelPass<"infer-swizzles"> {
  let summary = "Gives each shared buffer, and its views, the widest swizzle that all uses allow";
}

//===----------------------------------------------------------------------===//
// Allocate
//===----------------------------------------------------------------------===//

def AllocateShared : KernelPass<"allocate-shared"> {
  let summary = "Places shared buffers by their lifetimes, and checks that they fit the chip";
}

def InsertBarriers : TileKernelPass<"insert-barriers"> {
  let summary = "Puts a barrier between accesses that different threads may make to one place";
}

//===----------------------------------------------------------------------===//
// Explain
//===----------------------------------------------------------------------===//

def ExplainChoices : KernelPass<"explain-choices"> {
  let summary = "Describes each layout, instruction, conversion and buffer, for `--explain`";
}

def DrawLayouts : KernelPass<"draw-layouts"> {
  let summary = "Prints each layout as a table of the warp and the lane that hold each element";
}

//===----------------------------------------------------------------------===//
// Per-thread code
//===----------------------------------------------------------------------===//

def Distribute : KernelPass<"distribute"> {
  let summary = "Turns each tile into the scalars that one thread holds";
}

def FoldOffsets : KernelPass<"fold-offsets"> {
  let summary = "Splits each address into a uniform part, a per-lane part and an immediate";
  let description = [{
    ```mlir
    simt.address %p + 0 + ((%row + %lane + 8) * 2) + 0   ->   simt.address %p + (%row * 2) + (%lane * 2) + 16
    ```
    Accesses that differ only in their other parts then share one per-lane register. A loop's steps
    go to the uniform part. Where the offsets provably fit in 32 bits, a chip that has buffer
    instructions gets those.
  }];
}

def LowerAbi : Pass<"lower-abi", "ModuleOp"> {
  let dependentDialects = ["simt::SimtDialect"];
  let summary = "Makes the entry point's parameters and the launch metadata from one description";
}

def Tidy : KernelPass<"tidy"> {
  let summary = "Merges repeated computations, folds constants, and orders arithmetic to need few registers";
  let description = [{ The rules of `distribute` each build all that they need, and leave this to it. }];
}
