include "pipeline/ir/Pass.td"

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
