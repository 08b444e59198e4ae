// The schedule: all that is decided about how a tile kernel runs.
#ifndef TILE_SCHEDULE_TD
#define TILE_SCHEDULE_TD

include "pipeline/ir/TileBase.td"

class Tile_ScheduleAttr<string name, string word> : AttrDef<Tile_Dialect, name> {
  let mnemonic = word;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Count : OptionalParameter<"std::optional<unsigned>">;
def Switch : OptionalParameter<"BoolAttr">;

class ListOf<string element> : OptionalArrayRefParameter<element> {
  let parser = "parseList<" # element # ">($_parser)";
  let printer = "printList($_printer, $_self)";
}

def Tile_Route : I32Enum<"Route", "how a tile travels to or from global memory", [
    I32EnumCase<"Registers", 0, "registers">,
    I32EnumCase<"Shared", 1, "shared">,
    I32EnumCase<"Threads", 2, "threads">,
    I32EnumCase<"Tensor", 3, "tensor">]> {
  let cppNamespace = "::mlir::tile";
}

def RouteParameter : OptionalParameter<"std::optional<Route>"> {
  let printer = "$_printer << stringifyRoute(*$_self)";
}

def Tile_RoleAttr : Tile_ScheduleAttr<"Role", "role"> {
  let summary = "Warps that do one job";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `warps` | The number of warps. Any number is allowed, but `wgmma` and `tcgen05` need a multiple of 4. |
    | `registers` | The registers for each thread, if roles trade registers with `setmaxnreg`. Such roles must be whole warpgroups. |
    | `one_thread` | Only its first thread runs, which is enough to start TMA copies, or products in tensor memory. |
    | `teams` | With 2, two sets of `warps` warps each run the role, on alternate iterations of a persistent grid. Each has its own copy of the buffers that the role allocates. |
    | `groups` | With 2, the role's 8 warps form two groups on the same tile. In a loop of products one runs a phase behind the other, so one multiplies while the other reads. |
  }];
  let parameters = (ins Count:$warps, Count:$registers, Switch:$one_thread, Count:$teams,
                        Count:$groups);
  let extraClassDeclaration = [{
    unsigned countTeams() const { return getTeams().value_or(1); }
    unsigned countWarps() const { return *getWarps() * countTeams(); }
  }];
}

def Tile_ProductAttr : Tile_ScheduleAttr<"Product", "product"> {
  let summary = "How a product runs";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `instruction` | A matrix instruction of the chip, or `"fma"`. |
    | `overlap` | For the second of two chained products: it starts one iteration late, and the arithmetic between the two runs under it. |
    | `turns` | With `overlap`: two warpgroups start their pairs of products alternately. |
  }];
  let parameters = (ins OptionalParameter<"StringAttr">:$instruction, Switch:$overlap, Switch:$turns);
}

def Tile_ReadAttr : Tile_ScheduleAttr<"Read", "read"> {
  let summary = "How a tile is read from global memory";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `route` | `registers`; or into shared memory: `shared` through registers, `threads` by `cp.async` or a load to LDS, `tensor` by TMA. |
    | `stages` | With N stages, the read starts N - 1 iterations before its tile is used. |
    | `ring` | For the route `shared`: each stage has a buffer. If false, the tile waits in registers for one buffer. |
    | `late` | For the route `shared`, with one buffer, on SPIR-V: the read follows the products before its own, and so may reuse their buffers. If one read is late, so is each other that can be, unless it has `late = false`. |
    | `role` | The number of the role that starts it. Role 1 is the producer. |
    | `multicast` | Two blocks of a cluster that both need the tile each fetch half of it. With a multiplier each keeps only its half, and the two share their products. |
  }];
  let parameters = (ins RouteParameter:$route, Count:$stages, Switch:$ring, Count:$role,
                        Switch:$multicast, Switch:$late);
}

def Tile_WriteAttr : Tile_ScheduleAttr<"Write", "write"> {
  let summary = "How a tile is written to global memory";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `route` | `registers`, or `tensor`: through shared memory, by TMA. |
    | `single_box` | For the route `tensor`: each warp has one box in shared memory, and not two that it fills in turn. |
  }];
  let parameters = (ins RouteParameter:$route, Switch:$single_box);
}

def Tile_OrderAttr : Tile_ScheduleAttr<"Order", "order"> {
  let summary = "How the grid's iterations map to blocks";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `band_rows` | Blocks walk the last two axes in bands of this many rows, to share reads in the L2 cache. 1 walks row by row. |
    | `longest_first` | Iterations with longer loops start before those with shorter ones. |
    | `persistent` | Only as many blocks start as the device holds, and each takes many iterations. |
    | `sum_blocks` | A cluster of this many blocks runs each iteration, and they share the trips of its loop of products. In a variant it is the most, and the launch chooses. |
  }];
  let parameters = (ins Count:$band_rows, Switch:$longest_first, Switch:$persistent,
                        Count:$sum_blocks);
}

def Tile_KernelScheduleAttr : Tile_ScheduleAttr<"Schedule", "schedule"> {
  let summary = "All that is decided about how a tile kernel runs";
  let description = [{
    It is a kernel's `tile.schedule`. Every field, at every level, may be left out of one that is
    written by hand, and the compiler then chooses it.

    | Field | Meaning |
    |---|---|
    | `roles` | The warps that compute, then the producer if there is one, and then on `sm_100a` the [multiplier](blackwell.md#roles). |
    | `products`, `reads`, `writes` | An entry for each such op on tiles, in program order. Printed IR shows an op's entry as its `tile.site`. |
    | `grid` | The order of the iterations. |
    | `split_loops` | A loop's first iterations get a copy of it with no bounds or masks. |
    | `blocks_per_sm` | How many blocks are to share an SM. |
    | `shared_bytes` | The most shared memory that a block is to take, scratch included. |
    | `split_rows`, `shared_bins`, `stencil` | [Long rows](streaming.md) are split, histograms are combined in shared memory, and a stencil's tiles are aligned and share their reads. Each may add reads and writes, which then have entries. So a schedule that lists reads or writes, and leaves one of these out, does without what would add any. |
    | `variants` | The kernel also gets [variants](variants.md), for which the compiler chooses other schedules. A schedule that sets any field above those three, and leaves this out, serves every launch. |

    ```mlir
    #tile.schedule<roles = [<warps = 8>], reads = [<route = threads, stages = 3>, <>]>
    ```
  }];
  let parameters = (ins ListOf<"RoleAttr">:$roles, ListOf<"ProductAttr">:$products,
                        ListOf<"ReadAttr">:$reads, ListOf<"WriteAttr">:$writes,
                        OptionalParameter<"OrderAttr">:$grid, Switch:$split_loops, Count:$blocks_per_sm,
                        Count:$shared_bytes, Switch:$split_rows, Switch:$shared_bins, Switch:$stencil,
                        Switch:$variants);
  let genVerifyDecl = 1;
}

#endif
