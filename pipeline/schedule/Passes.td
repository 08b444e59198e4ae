include "pipeline/ir/Pass.td"

def ChooseWarps : TileKernelPass<"choose-warps"> {
  let summary = "Sets tile.warps, where the user did not, from the sizes of the kernel's tiles";
}
