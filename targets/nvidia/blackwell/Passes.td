include "pipeline/ir/Pass.td"

class BlackwellPass<string name> : TileKernelPass<name> {
  let dependentDialects = ["blackwell::BlackwellDialect", "gpu::GPUDialect", "scf::SCFDialect"];
}

def MultiplyApart : BlackwellPass<"multiply-apart"> {
  let summary = "Moves the products to the multiplier, if the schedule has that role";
  let description = [{
    The consumers get the sums through a channel. It has two slots if blocks persist and tensor memory has room, so that one iteration's
    products run under the epilogue of the one before.

    ```mlir
    // Before, in the consumers
    %sum = scf.for ... { tile.receive %tiles  tile.mma_async ...  tile.mma_wait ...  tile.release %tiles }

    // After, in the multiplier
    %slot = tile.acquire %sums
    scf.for ... { tile.receive %tiles  blackwell.mma ...  tile.release %tiles }
    tile.send %sums[%slot]
    // and in the consumers
    %slot = tile.receive %sums
    %sum = blackwell.load ...
    tile.release %sums
    ```
  }];
}

def PairBlocks : BlackwellPass<"pair-blocks"> {
  let summary = "Has two blocks share a multiplier's products, if the schedule marks their right operands `multicast`";
  let description = [{
    Each block holds its own left operand and sums, and half of the right operand. The first block's multiplier starts
    instructions of 256 rows for both.

    ```mlir
    // Before
    %memory = blackwell.memory
    %ring = tile.alloc : !tile.buffer<vector<256x64xf16>, slots = 4>

    // After
    %memory = blackwell.memory {paired}
    %ring = tile.alloc : !tile.buffer<vector<128x64xf16>, slots = 4>
    ```
  }];
}

def PlaceSums : BlackwellPass<"place-sums"> {
  let summary = "Puts the sums of each `tile.mma_async` in tensor memory";
  let description = [{
    They stay there for as long as only products add to them. A loop then carries a flag in their place, which says
    whether any product has. An operand in registers, and any scales, go to tensor memory too.

    ```mlir
    // Before
    %sum = scf.for ... iter_args(%acc = %zeros) { tile.mma_async %a, %b, %acc ... }

    // After
    %cells = blackwell.alloc %memory
    %any = scf.for ... iter_args(%later = %false) { blackwell.mma %a, %b into %cells if %later ... }
    %sum = scf.if %any { blackwell.load %cells } else { %zeros }
    ```
  }];
}

def AllocateTensorMemory : BlackwellPass<"allocate-tensor-memory"> {
  let summary = "Gives all cells their columns, and returns the block's share at its end";
  let description = [{
    Cells that do not live at the same time may share columns.

    ```mlir
    // Before
    %memory = blackwell.memory
    %cells = blackwell.alloc %memory

    // After
    %memory = blackwell.memory {columns = 128}
    %cells = blackwell.alloc %memory at 0
    ...
    blackwell.free %memory
    ```
  }];
}
