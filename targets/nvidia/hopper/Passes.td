include "pipeline/ir/Pass.td"

def StoreAsync : TileKernelPass<"store-async"> {
  let summary = "Turns each write whose route is `tensor` into a TMA store";
  let description = [{
    Each warp puts its rows of the result in shared memory, and TMA writes them out.

    ```mlir
    // Before
    tile.store %result, %c[%i, %j] ...

    // After
    %scratch = tile.alloc
    tile.store_async "wgmma.m64k16.f16" %result, %c[%i, %j] ... via %scratch
    ...
    tile.await_stores %scratch
    ```
  }];
}

def Multicast : TileKernelPass<"multicast"> {
  let summary = "Pairs neighbouring blocks into clusters, for the reads that the schedule marks `multicast`";
  let description = [{
    Each block of a pair fetches half of the tile that both need, and TMA delivers it to both.

    ```mlir
    // Before
    %channel = tile.channel : !tile.channel<4, [...]>
    tile.copy_async ... on %channel[%slot]

    // After
    %channel = tile.channel : !tile.channel<4, [...], blocks = 2>
    tile.copy_async ... on %channel[%slot] multicast %is_shared
    ```
  }];
}

def OverlapProducts : TileKernelPass<"overlap-products"> {
  let summary = "Starts a product that the schedule marks `overlap` one iteration late";
  let description = [{
    The arithmetic between two chained products, such as a softmax, then runs while the tensor cores work on
    the previous iteration's second product.

    ```mlir
    // Before
    scf.for %i { first(%i)  wait  softmax(%i)  second(%i)  wait }

    // After
    scf.for %i { first(%i)  second(%i - 1)  wait for first  softmax(%i)  wait for second }
    second(the last iteration)
    ```
  }];
}

def SinkWaits : TileKernelPass<"sink-waits"> {
  let summary = "Waits for a product only where its result is needed";
  let description = [{
    Products that do not depend on one another then run back to back, and arithmetic runs under them. A
    channel's release moves with the wait for its slot. A wait for any other buffer passes only products.

    If the loop then writes to global memory, the products that only the next iteration needs start last, and run
    under those writes.

    ```mlir
    // Before
    first  wait  second  wait  use(first)  use(second)

    // After
    first  second  wait pending 1  use(first)  wait pending 0  use(second)
    ```
  }];
}

def SettleProducts : TileKernelPass<"settle-products"> {
  let summary = "Waits, on the way out of a loop, for the products that it leaves in flight";
  let description = [{
    Otherwise an accumulator that is still in flight would merge with the initial one, from the path on which
    the loop does not run. `ptxas` would copy it there, and would then serialize every `wgmma` in the kernel.

    ```mlir
    // Before
    %sum = scf.for ... { tile.mma_async ... }
    %done = tile.mma_wait %sum pending 0

    // After
    %done = scf.if %loop_runs {
      %sum = scf.for ... { tile.mma_async ... }
      tile.mma_wait %sum pending 0
    } else { ... }
    ```
  }];
}

def TakeTurns : TileKernelPass<"take-turns"> {
  let summary = "Makes two warpgroups start their products alternately, if the schedule has `turns`";
  let description = [{
    One warpgroup's arithmetic then runs while the tensor cores work for the other. It needs a pair of
    products with no barrier between them.

    ```mlir
    // Before
    tile.mma_async ...
    tile.mma_async ...

    // After
    tile.turn take
    tile.mma_async ...
    tile.mma_async ...
    tile.turn pass
    ```
  }];
}

def StartEarly : TileKernelPass<"start-early"> {
  let summary = "Lets a kernel set itself up while the launch ahead of it is still running";
  let description = [{
    This is CUDA's programmatic dependent launch. Every thread waits for the earlier launch before the first op
    that may touch global memory or take tensor memory, and only then lets the next launch start. So no more than two overlap.

    ```mlir
    // Before
    %queue = tile.queue
    scf.if %exists { tile.copy_async ... }

    // After
    %queue = tile.queue
    nvvm.griddepcontrol wait
    nvvm.griddepcontrol launch_dependents
    scf.if %exists { tile.copy_async ... }
    ```
  }];
  let dependentDialects = ["NVVM::NVVMDialect"];
}

def DrainPanels : TileKernelPass<"drain-panels"> {
  let summary = "Moves the arithmetic on each panel of a product ahead of the next panel";
  let description = [{
    It works on per-thread code. A product that goes by panels then needs the registers of only one.

    ```mlir
    // Before
    %first = hopper.wait pending 0 [...] {panel}
    hopper.wgmma ...
    %sum = math.fma %first, %scale, %acc

    // After
    %first = hopper.wait pending 0 [...] {panel}
    %sum = math.fma %first, %scale, %acc
    %kept = hopper.fence [%sum]
    hopper.wgmma ...
    ```
  }];
}
