include "pipeline/ir/Pass.td"

def SplitSums : TileKernelPass<"split-sums"> {
  let summary = "Shares a loop of products among the blocks of a cluster, if the schedule has `sum_blocks`";
  let description = [{
    Each block takes a run of the trips, and only the first starts from the initial value. If the totals reach
    memory element by element, each block then finishes some of their rows. Otherwise the first block gets them
    all, and alone runs what follows the loop. A variant also gets the rule by which its launch chooses the
    cluster's size.

    ```mlir
    // Before
    %sum = scf.for %k = %c0 to %trips step %c1 iter_args(%acc = %zero) { tile.mma ... }
    tile.store %sum, ...

    // After
    %part = scf.for %k = %first to %last step %c1 iter_args(%acc = %zero) { tile.mma ... }
    tile.store_shared %part, %buffer
    tile.cluster_sum by_rows %buffer
    %sum = tile.load_shared %buffer
    tile.store %sum, ... mask %own_rows
    ```
  }];
}

def LongestFirst : TileKernelPass<"longest-first"> {
  let summary = "Reverses the grid axes along which a loop gets longer, if the schedule has `longest_first`";
  let description = [{
    The short iterations then start last, and fill the gaps that the long ones leave.

    ```mlir
    // Before
    ^bb0(%i: index):
      scf.for %j = %c0 to %i ...

    // After
    ^bb0(%n: index):
      %i = ...                        // %count - 1 - %n
      scf.for %j = %c0 to %i ...
    ```
  }];
}

def PersistBlocks : TileKernelPass<"persist-blocks"> {
  let summary = "Makes the blocks persistent, if the schedule says so";
  let description = [{
    Each block then runs many iterations of the grid, and its producer loads for the next one while its
    consumers finish the current one.

    ```mlir
    // Before
    tile.grid(%m, %n) { ... }

    // After
    tile.grid(%m, %n) { ... } {persistent}
    ```
  }];
}

def MapGrid : TileKernelPass<"map-grid"> {
  let summary = "Assigns the grid's iterations to blocks";
  let description = [{
    Blocks are numbered in one sequence, which is folded over the launch's three axes. The sequence walks
    the grid's last two axes in bands of the schedule's `band_rows`, so that the blocks in flight cover a
    square and share their reads in the L2 cache.

    ```mlir
    // Before
    tile.grid(%count) { ^bb0(%i: index): ... }

    // After
    tile.launch %x, %y, %z
    %i = ...                          // from gpu.block_id
    scf.if %exists { ... }
    ```
  }];
  let options = [
    Option<"bandRows", "band-rows", "unsigned", "0",
           "The rows in a band, in place of the schedule's; 1 walks row by row">
  ];
}

def DelayReads : TileKernelPass<"delay-reads"> {
  let summary = "Moves each read that the schedule marks as `late` down to its first use";
  let description = [{
    The operands of a loop's products then take turns in one buffer. That costs two barriers for
    each, and may let one more block share an SM. A read passes no write, branch or loop.

    ```mlir
    // Before
    %k = tile.load ...
    %v = tile.load ...
    %s = tile.mma %q, %k, ...
    %o = tile.mma %p, %v, ...

    // After
    %k = tile.load ...
    %s = tile.mma %q, %k, ...
    %v = tile.load ...
    %o = tile.mma %p, %v, ...
    ```
  }];
}

def StageOperands : TileKernelPass<"stage-operands"> {
  let summary = "Gives each product its scheduled instruction, and puts its operands in shared buffers";
  let description = [{
    The source of a `tile.take` gets a buffer too.

    ```mlir
    // Before
    %a = tile.load ...
    %d = tile.mma %a, %b, %c

    // After
    %a = tile.load ...
    %buffer = tile.alloc
    tile.store_shared %a, %buffer
    %staged = tile.load_shared %buffer
    %d = tile.mma "mma.m16n8k16.f16" %staged, ...
    ```
  }];
}

def ExpandMath : KernelPass<"expand-math"> {
  let summary = "Expands the arithmetic that chips lack into arithmetic that they all have";
  let description = [{
    `math` functions become polynomials. bf16 and f8 are computed in f32, and rounded with integer
    operations where the chip cannot convert.

    ```mlir
    // Before
    %y = math.exp %x : vector<128xf32>

    // After
    %r = ...                          // %x, reduced to a small interval
    %p = math.fma ...                 // a polynomial in %r
    %y = ...                          // %p, scaled by a power of two
    ```
  }];
}

def CopyAsync : TileKernelPass<"copy-async"> {
  let summary = "Turns each read whose route is `threads` or `tensor` into an asynchronous copy";
  let description = [{
    `threads` is `cp.async` or a load to LDS, and `tensor` is TMA. The copy is awaited at once; `pipeline-loops` moves it
    earlier. A row that the producer is to bring gets a buffer here, which threads read at its first use.

    ```mlir
    // Before
    %a = tile.load ...
    tile.store_shared %a, %buffer

    // After
    tile.copy_async ... to %buffer on %queue[%c0]
    tile.commit %queue[%c0]
    tile.await %queue[%c0] pending 0 (%buffer)
    ```
  }];
}

def SpecializeWarps : TileKernelPass<"specialize-warps"> {
  let summary = "Moves the copies that the schedule gives to role 1 into a producer";
  let description = [{
    The producer gets its own copy of the loops, branches and address arithmetic around those reads.
    One thread starts TMA copies, and a whole warpgroup makes those of `cp.async`. If the consumers have `teams`,
    each takes the turn before its first `tile.receive` of an iteration, and passes it after its last.

    ```mlir
    // Before
    scf.for ... {
      tile.copy_async ... on %queue[%c0]
      tile.await ...
      tile.mma_async ...
    }

    // After
    tile.roles [...] {
      scf.for ... { tile.receive ...  tile.mma_async ...  tile.release ... }
    }, {
      scf.for ... { tile.acquire ...  tile.copy_async ... on %channel[%slot]  tile.send ... }
    }
    ```
  }];
}

def PipelineLoops : TileKernelPass<"pipeline-loops"> {
  let summary = "Software-pipelines each loop to the depth that the schedule gives its reads";
  let description = [{
    With N stages, a prologue issues the loads of the first N - 1 iterations, and iteration i issues those
    of iteration i + N - 1 if it exists. Shared buffers become rings. Other values wait in registers.

    ```mlir
    // Before
    scf.for %i = 0 to %n { load(%i)  compute(%i) }

    // After
    load(0)                           // the prologue, for N = 2
    scf.for %i = 0 to %n { scf.if %i + 1 < %n { load(%i + 1) }  compute(%i) }
    ```
  }];
}

def SplitLoops : TileKernelPass<"split-loops"> {
  let summary = "Gives a loop's first iterations a copy of the loop with no bounds checks, masks or guards";
  let description = [{
    It runs if the schedule has `split_loops`. It can remove any comparison between sums of the loop's
    counter, loop invariants and tile coordinates.

    ```mlir
    // Before
    scf.for %i = 0 to %n { tile.load ... in_bounds [false] }

    // After
    scf.for %i = 0 to %whole { tile.load ... in_bounds [true] }
    scf.for %i = %whole to %n { tile.load ... in_bounds [false] }
    ```
  }];
}

def InferLayouts : TileKernelPass<"infer-layouts"> {
  let summary = "Gives every tile a layout, and inserts a conversion where two layouts meet";
  let description = [{
    Each conversion goes where it costs least. If recomputing a tile in the other layout is cheaper, it is
    recomputed instead.

    ```mlir
    // Before
    %d = tile.mma ...
    tile.store %d, ...

    // After
    %d = tile.mma ... {tile.layout = #accumulator}
    %e = tile.convert_layout %d {tile.layout = #coalesced}
    tile.store %e, ...
    ```
  }];
}

def ExposeScratch : TileKernelPass<"expose-scratch"> {
  let summary = "Gives a shared buffer to each conversion and reduction that crosses warps";
  let description = [{
    ```mlir
    // Before
    %sum = tile.reduce <add> %x

    // After
    %parts = tile.reduce partial <add> %x
    %all = tile.convert_layout %parts via %scratch
    %sum = tile.reduce <add> %all
    ```
  }];
}

def InferSwizzles : TileKernelPass<"infer-swizzles"> {
  let summary = "Gives each shared buffer, and its views, the widest swizzle that all uses allow";
  let description = [{
    ```mlir
    // Before
    %buffer = tile.alloc : !tile.buffer<vector<64x64xf16>>

    // After
    %buffer = tile.alloc : !tile.buffer<vector<64x64xf16>, swizzle = 128>
    ```
  }];
}

def AllocateShared : KernelPass<"allocate-shared"> {
  let summary = "Places shared buffers by their lifetimes, and checks that they fit the chip";
  let description = [{
    Buffers whose lifetimes do not overlap may get the same bytes.

    ```mlir
    // Before
    %buffer = tile.alloc : ...

    // After
    %buffer = tile.alloc at 8192 : ...
    ```
  }];
}

def InsertBarriers : TileKernelPass<"insert-barriers"> {
  let summary = "Inserts a barrier wherever different threads may access the same memory and one writes";
  let description = [{
    ```mlir
    // Before
    tile.store_shared %a, %buffer
    %b = tile.load_shared %buffer

    // After
    tile.store_shared %a, %buffer
    tile.barrier
    %b = tile.load_shared %buffer
    ```
  }];
}

def ExplainChoices : KernelPass<"explain-choices"> {
  let summary = "Describes each layout, instruction, conversion and buffer, for `--explain`";
  let description = [{
    It leaves the IR unchanged. `--explain` inserts it before `distribute`.

    ```text
    matmul.mlir:30: product: wgmma.m64k16.f16
    ```
  }];
}

def DrawLayouts : KernelPass<"draw-layouts"> {
  let summary = "Prints each layout as a table of the warp and the lane that hold each element";
  let description = [{
    It leaves the IR unchanged, and is in no target's pipeline: run it with `tilec-opt`.

    ```text
    vector<8x8xf32>: coalesced in runs of 1 along dimension 1, 4x8 lanes, 2x1 warps
      0:0   0:1   0:2   0:3   0:4   0:5   0:6   0:7
      ...
    ```
  }];
}
