include "pipeline/ir/Pass.td"

def StoreAsync : TileKernelPass<"store-async"> {
  let summary = "Writes the results of warpgroups' products through the tensor engine";
  let description = [{
    The write must be unmasked and aligned, stand in no loop, and overlap no other write and no
    later read.
  }];
}

def Multicast : TileKernelPass<"multicast"> {
  let summary = "Pairs neighbouring blocks, and halves the copies that both would make";
  let description = [{
    The producer must have a copy that is the same along each of the grid's last two axes, and
    loops that are the same along both. Every write must follow the last copy.
  }];
}

def OverlapProducts : TileKernelPass<"overlap-products"> {
  let summary = "Runs the arithmetic between two chained products under the last trip's second one";
  let description = [{
    The second must take its left operand from registers and its right from the producer, and add
    to a carried tile that nothing else in the loop depends on.
  }];
}

def SettleProducts : TileKernelPass<"settle-products"> {
  let summary = "Waits for the products that a loop leaves in flight, on its way out";
  let description = [{
    Where a running accumulator meets the one of a loop that made no trip, ptxas would move it, and
    so would run every product of the kernel alone.
  }];
}

def TakeTurns : TileKernelPass<"take-turns"> {
  let summary = "Makes two warpgroups start their pairs of products alternately";
  let description = [{ One's arithmetic then runs under the other's products. No barrier may part a pair. }];
}
