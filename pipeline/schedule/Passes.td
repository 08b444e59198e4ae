include "pipeline/ir/Pass.td"

def ChooseSchedule : TileKernelPass<"choose-warps"> {
  let summary = "Chooses the kernel's schedule: its warps, their roles, and how they move each tile";
  let description = [{
    It weighs the legal schedules by a cost model, within what the hints, a hand-written schedule and
    the disabled passes leave open. Later passes carry the result out. Given a whole schedule, it
    only checks it.

    ```mlir
    func.func @f(...) attributes {tile.warps = 8}     ->    attributes {tile.schedule = #tile.schedule<...>}
      %a = tile.load ...                                      %a = tile.load ... {tile.site = 0}
    ```
  }];
}
