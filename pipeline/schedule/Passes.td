include "pipeline/ir/Pass.td"

def TilePrograms : Pass<"tile-programs", "ModuleOp"> {
  let summary = "Fuses and tiles each program into tile kernels";
  let description = [{
    The program becomes a function on memrefs that checks sizes, allocates intermediates and has a
    `tile.step` for each kernel. Steps that come to the same code share a kernel. What `--stop-after`
    prints here is a source like any other. See [programs.md](programs.md).

    ```mlir
    // Before
    func.func @f(%x: tensor<?x64xf32>) -> tensor<?x64xf32> {
      %y = linalg.softmax dimension(1) ins(%x ...

    // After
    func.func @f_0(%x: memref<?x64xf32> {tile.align = 16}, ...) {
      scf.forall ...
    func.func @f(%x: memref<?x64xf32>, %result0: memref<?x64xf32>) attributes {tile.program} {
      tile.step [@f_0, @f_0_unaligned](%x, %result0) ...
    ```
  }];
  let dependentDialects = ["TileDialect", "math::MathDialect", "memref::MemRefDialect",
                           "scf::SCFDialect"];
}

def ChooseSchedule : TileKernelPass<"choose-warps"> {
  let summary = "Chooses the kernel's whole schedule: warps, roles, instructions, routes and stages";
  let description = [{
    It ranks the legal schedules with a cost model, within the limits that hints, a hand-written schedule
    and disabled passes set. Later passes carry out the result. Given a complete schedule, it only checks
    it. The pass decides far more than warps, but keeps its name because released command lines use it.

    ```mlir
    // Before
    func.func @f(...) attributes {tile.warps = 8} {
      %a = tile.load ...

    // After
    func.func @f(...) attributes {tile.schedule = #tile.schedule<roles = [<warps = 8>], ...>} {
      %a = tile.load ... {tile.site = 0}
    ```
  }];
}

def SplitRows : TileKernelPass<"split-rows"> {
  let summary = "Cuts rows that are too long for a block's registers into parts";
  let description = [{
    Where the chip has clusters, each block takes a part, and they exchange what each reduction gives them.
    Elsewhere one block loops over the parts, once for each reduction that depends on the one before, and
    computes them anew each time. A sum of exponentials, or a search for the maximum, does not wait for that
    maximum: it uses the part's own, and is corrected afterwards.

    ```mlir
    // Before
    %row = tile.load ... : vector<131072xf32>
    %sum = tile.reduce <add> %row dims [0]

    // After
    %part = tile.load ... : vector<16384xf32>
    %own = tile.reduce <add> %part dims [0]
    tile.store_shared %own, %own_row_of_buffer
    tile.cluster_gather %buffer
    %all = tile.load_shared %buffer
    %sum = tile.reduce <add> %all dims [0]
    ```
  }];
  let dependentDialects = ["TileDialect", "gpu::GPUDialect", "scf::SCFDialect"];
}

def ShareHistograms : TileKernelPass<"share-histograms"> {
  let summary = "Combines in shared memory the atomics that scatter many integers over a few bins";
  let description = [{
    The old values must be unused. The bins stay in shared memory for as long as no other access may overlap them,
    and those that have changed then go to global memory, in one atomic each.

    ```mlir
    // Before
    scf.for ... { tile.atomic addi %ones, %bins[%c0] offsets %bytes }

    // After
    tile.store %zeros, %own[%c0]
    scf.for ... { tile.atomic addi %ones, %own[%c0] offsets %bytes }
    %counts = tile.load %own[%c0]
    tile.atomic addi %counts, %bins[%c0] offsets %numbers mask %changed
    ```
  }];
  let dependentDialects = ["TileDialect"];
}

def HalveSteps : TileKernelPass<"halve-steps"> {
  let summary = "Halves the depth of a loop's products, until a block has room for its operands";
  let description = [{
    The loop must do nothing but read its operands, one run of k after another, and add up their products.
    A number in `tile.stages` keeps it as it is. Where there are matrix units, it makes room for two of each.

    ```mlir
    // Before
    scf.for %k = %c0 to %depth step %c64 ... {
      %x = tile.load %a[%i, %k] ... vector<128x64xf16>

    // After
    scf.for %trip = %c0 to %twice step %c1 ... {
      %x = tile.load %a[%i, %k] ... vector<128x32xf16>
    ```
  }];
  let dependentDialects = ["TileDialect"];
}

def SinkReductions : TileKernelPass<"sink-reductions"> {
  let summary = "Has a loop that only accumulates a reduction carry the whole tile, and reduces that once";
  let description = [{
    The loop then has no shuffles or barriers. It must have no product, and the tiles that it gains may take
    32 registers of each thread.

    ```mlir
    // Before
    %sums = scf.for ... iter_args(%acc = %first) -> vector<64xf32> {
      %own = tile.reduce <add> %tile dims [0]
      %next = arith.addf %acc, %own fastmath<reassoc>

    // After
    %tiles = scf.for ... iter_args(%acc = %zeros) -> vector<64x64xf32> {
      %next = arith.addf %acc, %tile fastmath<reassoc>
    }
    %all = tile.reduce <add> %tiles dims [0]
    %sums = arith.addf %first, %all
    ```
  }];
  let dependentDialects = ["TileDialect"];
}

def TileStencils : TileKernelPass<"tile-stencils"> {
  let summary = "Aligns the tiles of a stencil, and makes each of its reads once";
  let description = [{
    Tiles move back along their rows until the writes are aligned. A read that is still a few elements off is
    spliced from the two aligned reads around it. A block takes four iterations in turn, along an axis on which
    they read the same tiles. Reads of the same tile become one.

    ```mlir
    // Before, where %x is 128 times the iteration, plus 1
    %left = tile.load %u[%x - 1]
    %own = tile.load %u[%x]
    tile.store %new, %v[%x]

    // After, where %x is 128 times the iteration
    %own = tile.load %u[%x]
    %before = tile.load %u[%x - 4]
    %left = ... // In each run of 4: the last of %before, and three of %own.
    tile.store %new, %v[%x] mask %from_1
    ```
  }];
  let dependentDialects = ["TileDialect", "scf::SCFDialect"];
}

def AddStridedVariants : Pass<"add-strided-variants", "ModuleOp"> {
  let summary = "Gives a Triton kernel a variant for the launches in which its 32-bit offsets cannot wrap";
  let description = [{
    There its matrices of offsets have strides, and their masks are bounds. A remainder that only keeps
    unused lanes inside an array becomes such a bound too. If a write keeps a loop from reading its operands
    early, a further variant serves the launches in which the two do not overlap.

    ```mlir
    // Before
    func.func @f(%a: memref<f16>, %stride: i32, ...) {
      %offsets = arith.muli %rows, %strides : vector<64x64xi32>
      %t = tile.load %v[] dims [-1, -1] in_bounds [true, true] offsets ...

    // After, beside that
    func.func @f.strided(...) attributes {tile.variant_of = "f", tile.leads} {
      tile.require %fits, "an index of 32 bits might be negative, or wrap"
      %t = tile.load %v[%i, %k] dims [0, 1] in_bounds [false, false] ...
    ```
  }];
}

def AddVariants : Pass<"add-variants", "ModuleOp"> {
  let summary = "Copies a kernel for each kind of launch that another schedule would serve better";
  let description = [{
    A copy promises more of its arguments, has shorter tiles, or fixes a part of its schedule. Later passes treat it as
    any kernel, and `lower-abi` lists it among its original's [variants](variants.md).

    ```mlir
    // Before
    func.func @f(%a: memref<?x?xf16>, ...)

    // After
    func.func @f(%a: memref<?x?xf16>, ...)
    func.func @f.aligned(%a: memref<?x?xf16> {tile.align = 16}, ...) attributes {tile.variant_of = "f"}
    ```
  }];
  let dependentDialects = ["TileDialect"];
}
