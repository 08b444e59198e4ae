include "mlir/Pass/PassBase.td"

def LowerToNvvm : Pass<"lower-to-nvvm", "ModuleOp"> {
  let summary = "Lowers per-thread code to the LLVM and NVVM dialects";
  let description = [{
    ```mlir
    // Before
    %t = gpu.thread_id x

    // After
    %t = nvvm.read.ptx.sreg.tid.x : i32
    ```
  }];
  let dependentDialects = ["LLVM::LLVMDialect", "NVVM::NVVMDialect", "cf::ControlFlowDialect",
                           "scf::SCFDialect"];
}

def LowerToRocdl : Pass<"lower-to-rocdl", "ModuleOp"> {
  let summary = "Lowers per-thread code to the LLVM and ROCDL dialects";
  let description = [{
    ```mlir
    // Before
    %t = gpu.thread_id x

    // After
    %t = rocdl.workitem.id.x : i32
    ```
  }];
  let dependentDialects = ["LLVM::LLVMDialect", "ROCDL::ROCDLDialect", "cf::ControlFlowDialect",
                           "scf::SCFDialect"];
}

def LowerToSpirv : Pass<"lower-to-spirv", "ModuleOp"> {
  let summary = "Lowers per-thread code to one `spirv.module`, for Vulkan or OpenCL";
  let description = [{
    ```mlir
    // Before
    gpu.barrier

    // After
    spirv.ControlBarrier <Workgroup>, ...
    ```
  }];
  let dependentDialects = ["spirv::SPIRVDialect"];
}
