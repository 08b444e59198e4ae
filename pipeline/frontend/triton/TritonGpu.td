include "mlir/IR/OpBase.td"

def TritonGpu_Dialect : Dialect {
  let name = "ttg";
  let cppNamespace = "::mlir::tile::tt";
  let summary = "The one op of Triton's next dialect that its kernels start with";
}

def TritonGpu_BarrierOp : Op<TritonGpu_Dialect, "barrier"> {
  let summary = "What versions before 3.7 spell as `gpu.barrier`. It names the memories that it orders";
  let assemblyFormat = "custom<Memories>(attr-dict)";
}
