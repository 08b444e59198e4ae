include "pipeline/ir/Pass.td"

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

def AllocateShared : KernelPass<"allocate-shared"> {
  let summary = "Places shared buffers by their lifetimes, and checks that they fit the chip";
}

def InsertBarriers : TileKernelPass<"insert-barriers"> {
  let summary = "Puts a barrier between accesses that different threads may make to one place";
}

def ExplainChoices : KernelPass<"explain-choices"> {
  let summary = "Describes each layout, instruction, conversion and buffer, for `--explain`";
}

def DrawLayouts : KernelPass<"draw-layouts"> {
  let summary = "Prints each layout as a table of the warp and the lane that hold each element";
}
