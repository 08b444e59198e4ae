include "pipeline/ir/Pass.td"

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
