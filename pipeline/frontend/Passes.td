include "pipeline/ir/Pass.td"

def PlanPrograms : Pass<"plan-programs", "ModuleOp"> {
  let summary = "Places each program's intermediates in its workspace, and records its steps";
  let description = [{
    Intermediates that are never alive at once share memory. The program's function gives way to its
    metadata, and its constants to one list on the module, so later passes see only kernels.

    ```mlir
    // Before
    func.func @f(...) attributes {tile.program} {
      %t = memref.alloc() : memref<64xf32>
      tile.step [@f_0](%x, %t) ...

    // After
    module attributes {tile.programs = ["{\"name\":\"f\", ..."], tile.constants = [...]}
    ```
  }];
  let dependentDialects = ["TileDialect"];
}

def ImportTriton : Pass<"import-triton", "ModuleOp"> {
  let summary = "Turns each Triton kernel into a tile kernel";
  let description = [{
    A pointer becomes an offset from the argument that it comes from, and the caller's grid becomes three more
    arguments. Every access is then a gather or a scatter, in which `normalize` finds the strides and bounds.

    ```mlir
    // Before
    %p = tt.addptr %x_splat, %offsets : tensor<64x!tt.ptr<f32>>, tensor<64xi32>
    %t = tt.load %p, %mask : tensor<64x!tt.ptr<f32>>

    // After
    %v = tile.view %x[%c0] sizes [] strides [] : memref<f32> to memref<f32, strided<[], offset: ?>>
    %t = tile.load %v[] dims [-1] in_bounds [true] offsets %wide : vector<64xindex> mask %mask ...
    ```
  }];
  let dependentDialects = ["TileDialect"];
}

def CheckSource : Pass<"check-source", "ModuleOp"> {
  let summary = "Checks the hints, the types and the form of each kernel";
  let description = [{
    A source that breaks a rule of the language is refused here, at the line that breaks it.

    ```mlir
    // Before
    func.func @f(...) attributes {tile.wraps = 4}

    // After
    // error: unknown hint tile.wraps; the hints are ...
    ```
  }];
  let dependentDialects = ["TileDialect"];
}

def ImportSchedules : Pass<"import-schedules", "ModuleOp"> {
  let summary = "Checks the `tile.stage` marks of each loop, and moves them into the ops' locations";
  let description = [{
    Rewrites drop attributes, but pass a location on to the ops that they create. The loop records its
    highest mark.

    ```mlir
    // Before
    scf.for ... {
      %x = vector.transfer_read ... {tile.stage = 0}
      %y = vector.contract ... {tile.stage = 2}
    }

    // After
    scf.for ... {
      %x = vector.transfer_read ... loc(...)
      %y = vector.contract ... loc(...)
    } {tile.last_stage = 2}
    ```
  }];
}

def InlineHelpers : Pass<"inline-helpers", "ModuleOp"> {
  let summary = "Inlines each private function into its callers";
  let description = [{
    The body of a `no_inline` helper is kept apart in an `scf.execute_region`, which the last pass turns
    back into a function. That function takes only the values that the body uses.

    ```mlir
    // Before
    %y = func.call @twice(%x) : (f32) -> f32

    // After
    %y = arith.addf %x, %x : f32
    ```
  }];
  let dependentDialects = ["scf::SCFDialect"];
}

def ImportState : Pass<"import-state", "ModuleOp"> {
  let summary = "Gives each kernel the state, hidden arguments and memory that it reaches";
  let description = [{
    Only kernels remain in the module afterwards.

    ```mlir
    // Before
    func.func @f() {
      %seed = func.call @seed() : () -> i32
      %table = memref.get_global @table : memref<16xf32>

    // After
    func.func @f(%seed: i32 {tile.name = "seed", tile.origin = "state"}) {
      %table = tile.memory constant "table" ...
    ```
  }];
  let dependentDialects = ["TileDialect", "arith::ArithDialect"];
}

def ImportGrid : TileKernelPass<"import-grid"> {
  let summary = "Turns the grid and its preconditions into tile ops";
  let description = [{
    ```mlir
    // Before
    cf.assert %ok, "too long"
    scf.forall (%i) = (0) to (%m) step (64) { ... }

    // After
    tile.require %ok, "too long"
    tile.grid(%count) {               // %m / 64, rounded up
    ^bb0(%n: index):
      %i = arith.muli %n, %c64 : index
      ...
    }
    ```
  }];
}

def ExpandCollectives : ThreadKernelPass<"expand-collectives"> {
  let summary = "Expands a thread kernel's collective ops into those that the chip has";
  let description = [{
    Reductions become shuffles and shared memory. `subgroup_mma` becomes the chip's matrix instruction or
    multiply-adds. A shuffle that the chip lacks goes through shared memory.

    ```mlir
    // Before
    %sum = gpu.subgroup_reduce add %x uniform : (f32) -> f32

    // After
    %other, %valid = gpu.shuffle xor %x, ...
    %pair = arith.addf %x, %other : f32
    ...                               // once for each bit of the lane's number
    ```
  }];
}

def Normalize : KernelPass<"normalize"> {
  let summary = "Rewrites a kernel into the core ops, and refuses what cannot be expressed in them";
  let description = [{
    The core is elementwise `arith` and `math`; `scf.for`, `scf.if` and `scf.while`; `vector`'s
    broadcast, transpose, shape_cast, step, extract and from_elements; and the `tile` dialect.

    Each read and write is brought to one canonical form, however the source spelled it. A grid that has
    only scalars gets a tile of iterations for each block.

    ```mlir
    // Before
    vector.transfer_read, vector.gather, memref.load
    vector.contract, vector.outerproduct
    vector.extract_strided_slice, vector.shuffle
    a loop nest around memref.atomic_rmw

    // After
    tile.load, through a tile.view
    tile.mma
    tile.slice or tile.take
    tile.atomic
    ```
  }];
}

class KindPass<string kind> : Pass<kind # "-kernels", "func::FuncOp"> {
  let summary = "Runs a list of passes on " # kind # " kernels alone";
  let description = [{
    It leaves kernels of the other kind unchanged. A target's pipeline uses it to give each kind its own
    list of passes.

    ```text
    func.func(tile-kernels{run=import-grid}),func.func(thread-kernels{run=expand-collectives})
    ```
  }];
  let options = [Option<"passes", "run", "std::string", "", "The passes, in MLIR's syntax">];
}
def TileKernels : KindPass<"tile">;
def ThreadKernels : KindPass<"thread">;
