include "pipeline/ir/Pass.td"

def Distribute : KernelPass<"distribute"> {
  let summary = "Turns each tile into the scalars that one thread holds";
  let description = [{
    The result is per-thread code. The target gets the first chance at each op, to use its own instructions.

    ```mlir
    // Before
    %x = tile.load ... : memref<?xf32>, vector<64xf32>     // on 32 threads
    %y = arith.negf %x : vector<64xf32>

    // After
    %p = simt.address ...
    %words:2 = simt.load %p ...
    %y0 = arith.negf %x0 : f32
    %y1 = arith.negf %x1 : f32
    ```
  }];
}

def FoldOffsets : KernelPass<"fold-offsets"> {
  let summary = "Splits each address into a uniform part, a per-lane part and an immediate";
  let description = [{
    Accesses that differ only in their uniform parts and immediates then share one per-lane register. What a
    loop adds in each iteration goes to the uniform part. Where the offsets provably fit in 32 bits, a chip
    that has buffer instructions uses them.

    ```mlir
    // Before
    simt.address %p + 0 + ((%row + %lane + 8) * 2) + 0

    // After
    simt.address %p + (%row * 2) + (%lane * 2) + 16
    ```
  }];
}

def LowerAbi : Pass<"lower-abi", "ModuleOp"> {
  let dependentDialects = ["simt::SimtDialect"];
  let summary = "Makes the entry point's parameters and the launch metadata from one description";
  let description = [{
    A memref becomes a pointer, followed by those sizes, strides and offsets that are dynamic and do not
    follow from the others. The grid and the preconditions move into the module's `tile.metadata`.

    ```mlir
    // Before
    func.func @f(%x: memref<?x128xf16>) {
      tile.launch ...

    // After
    func.func @f(%x: !llvm.ptr<1> {tile.byte_offset = 0}, %rows: i32 {tile.byte_offset = 8}) {
    ```
  }];
}

def Tidy : KernelPass<"tidy"> {
  let summary = "Merges repeated computations, folds constants, and orders arithmetic to need few registers";
  let description = [{
    Each rule of `distribute` builds everything that it needs, and leaves the clean-up to this pass.

    ```mlir
    // Before
    %a = arith.muli %lane, %c16 : i32
    %b = arith.muli %lane, %c16 : i32
    %c = arith.addi %a, %b : i32

    // After
    %a = arith.muli %lane, %c16 : i32
    %c = arith.addi %a, %a : i32
    ```
  }];
}
