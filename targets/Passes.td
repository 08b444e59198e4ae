include "pipeline/ir/Pass.td"

def StaggerWarps : TileKernelPass<"stagger-warps"> {
  let summary = "Has two groups of warps take turns at AMD's matrix units";
  let description = [{
    It carries out a role's `groups = 2`, on per-thread code. Barriers part a loop's trips into phases that read
    and phases that multiply, and the second group runs one phase behind the first.

    ```mlir
    // Before
    scf.for ... {
      simt.await 1
      gpu.barrier
      // Start copies, and read the operands.
      // Multiply.
    }

    // After
    simt.await 1
    gpu.barrier
    scf.if %is_second { gpu.barrier }
    scf.for ... {
      // Start copies, and read the operands.
      simt.await 1
      gpu.barrier
      // Multiply, with a raised priority.
      gpu.barrier
    }
    scf.if %is_first { gpu.barrier }
    ```
  }];
}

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
