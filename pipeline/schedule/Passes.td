include "pipeline/ir/Pass.td"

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

def AddVariants : Pass<"add-variants", "ModuleOp"> {
  let summary = "Copies a kernel for each kind of launch that another schedule would serve better";
  let description = [{
    A copy promises more of its arguments, or fixes a part of its schedule. The passes that follow treat it as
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
