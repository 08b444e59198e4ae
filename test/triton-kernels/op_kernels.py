"""Triton kernels that between them use every op. ops.py has their arguments and right answers."""

import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def wrapping(x, y, big, step, N: tl.constexpr = 64):
    """Each offset wraps on its way, and ends inside the array."""
    row, lanes = tl.program_id(0), tl.arange(0, N)
    first = tl.load(x + (lanes + big + big + 2 + row * N))
    second = tl.load(x + (lanes * step * 4 + row * step * 8 + lanes))
    hashed = tl.load(x + ((lanes + row) * 1664525 * 1664525 & 127))
    tl.store(y + (row * N + lanes - big - big - 2), first + 2 * second + 4 * hashed)


@triton.jit
def wrapping_product(a, b, c, M, stride, jump, B: tl.constexpr = 32):
    rows, lanes = tl.program_id(0) * B + tl.arange(0, B), tl.arange(0, B)
    total = tl.zeros((B, B), tl.float32)
    for k in range(0, 2 * B, B):
        left = tl.load(
            a + (rows[:, None] * stride + k * jump + k + lanes[None, :]), rows[:, None] < M, 0.0
        )
        total += tl.dot(left, tl.load(b + (k + lanes[:, None]) * B + lanes[None, :]))
    tl.store(c + rows[:, None] * B + lanes[None, :], total, rows[:, None] < M)


@triton.jit
def wrapped_rows(a, b, c, sums, M, K, B: tl.constexpr = 32):
    """The rows that a remainder repeats count towards `sums`, so they must be read."""
    rows, lanes = tl.program_id(0) * B + tl.arange(0, B), tl.arange(0, B)
    total = tl.zeros((B, B), tl.float32)
    for k in range(0, K, B):
        left = tl.load(a + (rows % M)[:, None] * K + k + lanes[None, :])
        total += tl.dot(left, tl.load(b + (k + lanes[:, None]) * B + lanes[None, :]))
    tl.store(c + rows[:, None] * B + lanes[None, :], total, rows[:, None] < M)
    tl.store(sums + tl.program_id(0) * B + lanes, tl.sum(total, 0))


@triton.jit
def backwards(x, y, stride, n, N: tl.constexpr = 32):
    lanes = tl.arange(0, N)
    last = x + n - 1
    for start in range(n - N, -1, -N):
        tl.store(y + start + lanes, tl.load(last + (start + lanes) * stride))


@triton.jit
def chosen_pointers(x, y, z, out, n, N: tl.constexpr = 32):
    lanes, row = tl.arange(0, N), tl.program_id(0)
    if row == 0:  # noqa: SIM108, since this is to be a branch
        source = x + lanes
    else:
        source = y + 2 * lanes
    front, back = y, z
    total = tl.load(source) + tl.load(tl.where(row == 1, x, z) + lanes)
    for _ in range(n):
        total += tl.load(front + lanes)
        front, back = back, front + 1
    total += tl.load(tl.where(lanes % 3 == 0, x + lanes, z + 1 + lanes))
    tl.store(out + row * N + lanes, total)


@triton.jit
def pointer_table(x, y, table, out, N: tl.constexpr = 32):
    lanes = tl.arange(0, N)
    tl.store(table, x.to(tl.int64))
    tl.store(table + 1, (y + 3).to(tl.int64))
    tl.debug_barrier()
    for row in range(2):
        source = tl.load(table + row).to(tl.pointer_type(tl.float32))
        tl.store(out + row * N + lanes, tl.load(source + lanes))
    tl.store(table + tl.arange(0, 2), 0)


@triton.jit
def cast_pointers(x, halves, wide, N: tl.constexpr = 32):
    lanes = tl.arange(0, N)
    tl.store(halves + lanes, tl.load((x + 1).to(tl.pointer_type(tl.int16)) + lanes + 1))
    tl.store(wide + lanes, tl.load((x + 2 * lanes).to(tl.pointer_type(tl.int64))))


@triton.jit
def block_pointers(x, y, M, N, shift, B: tl.constexpr = 16):
    start = (tl.program_id(0) * B - shift, -shift)
    source = tl.make_block_ptr(x, (M, N), (N, 1), start, (B, B), (1, 0))
    target = tl.make_block_ptr(y, (M, N), (N, 1), (tl.program_id(0) * B, 0), (B, B), (1, 0))
    for _ in range(0, N, B):
        tile = tl.load(source, boundary_check=(0, 1), padding_option="nan")
        tl.store(target, tl.where(tile == tile, tile, -7.0), boundary_check=(0, 1))
        source, target = tl.advance(source, (0, B)), tl.advance(target, (0, B))


@triton.jit
def descriptors(x, y, z, M, N, shift, B: tl.constexpr = 16):
    source = tl.make_tensor_descriptor(x, [2, M, N], [M * N, N, 1], [1, B, B])
    target = tl.make_tensor_descriptor(y, [M, N], [N, 1], [B, B])
    sums = tl.make_tensor_descriptor(z, [B, N], [N, 1], [B, B])
    row = tl.program_id(0) * B
    for column in range(0, N, B):
        tile = source.load([1, row - shift, column]).reshape(B, B)
        target.store([row, column], tile)
        sums.atomic_add([0, column], tile)


@triton.jit
def shapes(x, y, N: tl.constexpr = 8):
    lanes = tl.arange(0, 4 * N)
    tile = tl.load(x + lanes)
    even, odd = tl.split(tile.reshape(2 * N, 2))
    tl.store(y + lanes, tl.join(odd, even * 2).reshape(4 * N))
    tl.store(y + 4 * N + lanes, tl.permute(tile.reshape(2, 2, N), (2, 0, 1)).reshape(4 * N))
    tl.store(y + 8 * N + lanes, tl.sort(tl.cat(even, odd, can_reorder=True)))
    tl.store(y + 12 * N + lanes, tl.flip(tile, 0))
    tl.store(y + 16 * N + lanes, tl.gather(tile, lanes * 5 % (4 * N), 0))


@triton.jit
def histogram(x, y, n, N: tl.constexpr = 128, BINS: tl.constexpr = 16):
    lanes = tl.arange(0, N)
    tl.store(y + tl.arange(0, BINS), tl.histogram(tl.load(x + lanes), BINS, mask=lanes < n))


@triton.jit
def merge_moments(mean, squares, count, other_mean, other_squares, other_count):
    step, total = other_mean - mean, count + other_count
    share = other_count / total
    return mean + step * share, squares + other_squares + step * step * count * share, total


@triton.jit
def last_positive(earlier, later):
    return tl.where(later > 0, later, earlier)


@triton.jit
def reductions(x, y, indices, M: tl.constexpr = 4, N: tl.constexpr = 64):
    rows, columns = tl.arange(0, M), tl.arange(0, N)
    tile = tl.load(x + rows[:, None] * N + columns[None, :])
    ones = tl.full((M, N), 1, tl.float32)
    mean, squares, _ = tl.reduce((tile, 0 * ones, ones), 1, merge_moments)
    tl.store(y + rows, mean)
    tl.store(y + M + rows, squares)
    tl.store(y + 2 * M + columns, tl.min(tile, 0))
    tl.store(y + 2 * M + N, tl.sum(tile))
    tl.store(indices + rows, tl.argmin(tile, 1))
    tl.store(indices + M + columns, tl.argmax(tile.to(tl.int32), 0))
    tl.store(indices + M + N + rows, tl.xor_sum(tile.to(tl.int32), 1))


@triton.jit
def recur(scale, state, next_scale, next_state):
    return scale * next_scale, state * next_scale + next_state


@triton.jit
def scans(x, y, M: tl.constexpr = 4, N: tl.constexpr = 32):
    places = tl.arange(0, M)[:, None] * N + tl.arange(0, N)[None, :]
    tile = tl.load(x + places)
    tl.store(y + places, tl.cumsum(tile, 1, reverse=True))
    tl.store(y + M * N + places, tl.cumprod(tile, 0))
    tl.store(y + 2 * M * N + places, tl.associative_scan((tile / 8, tile), 1, recur)[1])
    tl.store(y + 3 * M * N + places, tl.associative_scan(tile, 1, last_positive, reverse=True))


@triton.jit
def precisions(a, b, c, N: tl.constexpr = 32):
    places = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    x, y = tl.load(a + places), tl.load(b + places)
    tl.store(c + places, tl.dot(x, y, input_precision="ieee"))
    tl.store(c + N * N + places, tl.dot(x, y, input_precision="tf32x3"))
    # Whole numbers survive TF32, and the fraction does not.
    tl.store(c + 2 * N * N + places, tl.dot(tl.floor(x) + 64.001, tl.floor(y)))


@triton.jit
def products(a, b, c, N: tl.constexpr = 32):
    places = tl.arange(0, 2 * N * N).reshape(2, N, N)
    x, y = tl.load(a + places), tl.load(b + places)
    tl.store(c + places, tl.dot(x, y, out_dtype=tl.float16))
    tl.store(c + 2 * N * N + places, tl.dot(x.to(tl.int8), y.to(tl.int8)))
    tl.store(c + 4 * N * N + places, tl.dot(x.to(tl.float8e4nv), y.to(tl.float8e5)))


@triton.jit
def scaled(a, a_scales, b, b_scales, c, M: tl.constexpr = 32, K: tl.constexpr = 64):
    rows, depth, groups = tl.arange(0, M), tl.arange(0, K), tl.arange(0, K // 32)
    x = tl.load(a + rows[:, None] * (K // 2) + tl.arange(0, K // 2)[None, :])
    y = tl.load(b + depth[:, None] * M + rows[None, :])
    of_x = tl.load(a_scales + rows[:, None] * (K // 32) + groups[None, :])
    of_y = tl.load(b_scales + rows[:, None] * (K // 32) + groups[None, :])
    places = rows[:, None] * M + rows[None, :]
    tl.store(c + places, tl.dot_scaled(x, of_x, "e2m1", y, of_y, "e4m3"))


@triton.jit
def conversions(x, y, N: tl.constexpr = 32):
    lanes = tl.arange(0, N)
    tile = tl.load(x + lanes)
    tl.store(y + lanes, tile.to(tl.float8e4nv).to(tl.float32))
    tl.store(y + N + lanes, tile.to(tl.float8e5).to(tl.float32))
    tl.store(y + 2 * N + lanes, tile.to(tl.float16, fp_downcast_rounding="rtz").to(tl.float32))
    tl.store(y + 3 * N + lanes, tl.clamp(tile, -2.0, 500.0))
    tl.store(y + 4 * N + lanes, tl.fdiv(tile * 2.0**100, tile * 2.0**110))


@triton.jit
def library(x, y, whole, N: tl.constexpr = 32):
    lanes = tl.arange(0, N)
    tile = tl.load(x + lanes)
    bits = tile.to(tl.int32, bitcast=True)
    tl.store(y + lanes, libdevice.fast_expf(tile) + libdevice.exp10(tile) + libdevice.cbrt(tile))
    tl.store(y + N + lanes, libdevice.atan2(tile, 2.0) + libdevice.fmod(tile, 0.75))
    tl.store(y + 2 * N + lanes, libdevice.pow(tile, 3) + libdevice.hypot(tile, 3.0))
    tl.store(y + 5 * N + lanes, libdevice.pow(tile, 2) + libdevice.pow(tile + 1, 2.0))
    tl.store(y + 3 * N + lanes, libdevice.round(tile) + libdevice.saturatef(tile))
    tl.store(y + 4 * N + lanes, libdevice.normcdf(tile.to(tl.float64)) + libdevice.ldexp(tile, 2))
    tl.store(whole + lanes, libdevice.llrint(tile) + libdevice.float2int_rd(tile))
    tl.store(whole + N + lanes, libdevice.popc(bits) + libdevice.clz(bits) + libdevice.ffs(bits))
    tl.store(whole + 2 * N + lanes, libdevice.signbit(tile) + 2 * libdevice.finitef(tile))


@triton.jit
def atomics(x, tops, lows, bits, tickets, order, N: tl.constexpr = 32):
    row, lanes = tl.program_id(0), tl.arange(0, N)
    tile = tl.load(x + row * N + lanes)
    tl.atomic_max(tops + lanes, tile, sem="relaxed", scope="cta")
    tl.atomic_min(lows + lanes % 4, tile.to(tl.int32), mask=lanes < 30, sem="release")
    tl.atomic_or(bits + lanes, 1 << row, sem="acquire", scope="sys")
    tl.store(order + tl.atomic_add(tickets + lanes, 1) * N + lanes, lanes)
    tl.atomic_cas(bits + N + lanes, lanes % 2, lanes + 5)


@triton.jit
def locked_sum(x, total, lock, N: tl.constexpr = 128):
    lanes = tl.arange(0, N)
    tile = tl.load(x + tl.program_id(0) * N + lanes)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + lanes, tl.load(total + lanes) + tile)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def last_sums(x, parts, count, total, N: tl.constexpr = 128):
    """The program that finishes last adds up what all have written."""
    lanes, programs = tl.arange(0, N), tl.num_programs(0)
    tl.store(parts + tl.program_id(0) * N + lanes, 2 * tl.load(x + tl.program_id(0) * N + lanes))
    tl.debug_barrier()
    if tl.atomic_add(count, 1) == programs - 1:
        sums = tl.zeros((N,), tl.float32)
        for part in range(programs):
            sums += tl.load(parts + part * N + lanes, cache_modifier=".cg")
        tl.store(total + lanes, sums)


@triton.jit
def chained(x, sums, flags, N: tl.constexpr = 128):
    """Each program waits for the one before it."""
    row, lanes = tl.program_id(0), tl.arange(0, N)
    tile = tl.load(x + row * N + lanes)
    if row > 0:
        while tl.load(flags + row - 1, volatile=True) == 0:
            pass
        tile += tl.load(sums + (row - 1) * N + lanes, volatile=True)
    tl.store(sums + row * N + lanes, tile)
    tl.debug_barrier()
    tl.atomic_xchg(flags + row, 1)


@triton.jit(noinline=True)
def steps_to_one(start):
    if start < 1:
        return -1
    steps = 0
    while start != 1:
        start = tl.where(start % 2 == 0, start // 2, 3 * start + 1)
        steps += 1
    return steps


@triton.jit
def control(x, y):
    place = (tl.program_id(2) * tl.num_programs(1) + tl.program_id(1)) * 3 + tl.program_id(0)
    start = tl.load(x + place)
    if start == 7:
        return
    if start > 20:
        if start == 27:
            return
        start -= 20
    tl.store(y + place, steps_to_one(start))


@triton.jit
def repeated(count):
    """Programs differ along axes that the kernel never asks about."""
    tl.atomic_add(count + tl.program_id(1), 1, sem="relaxed")


@triton.jit
def assembly(x, y, N: tl.constexpr = 64):
    lanes = tl.arange(0, N)
    tile = tl.load(x + lanes)
    turned = tl.inline_asm_elementwise(
        "shf.l.wrap.b32 $0, $1, $1, 5;", "=r,r", [tile], tl.int32, is_pure=True, pack=1
    )
    doubled = tl.inline_asm_elementwise(
        "add.u32 $0, $1, $1;", "=r,r", [(tile & 63).to(tl.int8)], tl.int8, is_pure=True, pack=4
    )
    tl.store(y + lanes, turned + doubled)


@triton.jit
def printing(x, N: tl.constexpr = 4):
    tile = tl.load(x + tl.arange(0, N))
    tl.device_print("100% of", tile)
    tl.device_print("first", tl.load(x), hex=True)
    tl.device_assert(tile > 0, "x must be positive")


@triton.jit
def carried_rows(x, y, M, B: tl.constexpr = 16):
    """The lanes that wrap on the first trip are stored on the next."""
    lanes = tl.arange(0, B)
    total = tl.zeros((B, B), tl.float32)
    for trip in range(3):
        rows = (2 - trip) % 3 * B + lanes
        total += tl.load(x + (rows % M)[:, None] * B + lanes[None, :])
        tl.store(y + rows[:, None] * B + lanes[None, :], total, rows[:, None] < M)


@triton.jit
def confined_rows(a, b, c, M, B: tl.constexpr = 32):
    """Rows past the end are read as the first, and columns wrap a whole tile at a time."""
    lanes = tl.arange(0, B)
    rows, columns = tl.program_id(0) * B + lanes, tl.program_id(1) * B + lanes
    total = tl.zeros((B, B), tl.float32)
    a += tl.where(rows < M, rows, 0)[:, None] * (2 * B) + lanes[None, :]
    b += lanes[:, None] * (2 * B) + (columns % (2 * B))[None, :]
    for k in range(0, 2 * B, B):
        total += tl.dot(tl.load(a + k), tl.load(b + k * 2 * B))
    places = rows[:, None] * (3 * B) + columns[None, :]
    tl.atomic_add(c + places, total, rows[:, None] < M, sem="relaxed")


@triton.jit
def late_acquire(flag, x, y):
    while tl.atomic_add(flag, 0, sem="relaxed") == 0:
        pass
    tl.atomic_add(flag, 0, sem="acquire")
    tl.store(y, tl.load(x))


@triton.jit
def flat_loop(a, b, c, M, N, K, B: tl.constexpr = 64, PROGRAMS: tl.constexpr = 4):
    """Each program takes every fourth tile, in one loop over all their steps."""
    lanes, across, steps = tl.arange(0, B), tl.cdiv(N, B), tl.cdiv(K, B)
    tiles = tl.cdiv(M, B) * across
    mine = tiles // PROGRAMS + tl.where(tl.program_id(0) < tiles % PROGRAMS, 1, 0)
    tile, step, rows, columns = tl.program_id(0) - PROGRAMS, -1, lanes, lanes
    total = tl.zeros((B, B), tl.float32)
    for _ in range(mine * steps):
        step = tl.where(step == steps - 1, 0, step + 1)
        if step == 0:
            tile += PROGRAMS
            rows, columns = tile // across * B + lanes, tile % across * B + lanes
        depths = step * B + lanes
        x = tl.load(a + rows[:, None] * K + depths, (rows[:, None] < M) & (depths < K))
        y = tl.load(b + depths[:, None] * N + columns, (depths[:, None] < K) & (columns < N))
        total = tl.dot(x, y, total)
        if step == steps - 1:
            tl.store(c + rows[:, None] * N + columns, total, (rows[:, None] < M) & (columns < N))
            total = tl.zeros((B, B), tl.float32)


@triton.jit
def powers(x, w, y, count, B: tl.constexpr = 64):
    """If y starts one tile into x, each trip reads what the last has written."""
    places = tl.arange(0, B)[:, None] * B + tl.arange(0, B)
    for trip in range(count):
        product = tl.dot(tl.load(x + trip * B * B + places), tl.load(w + places))
        tl.store(y + trip * B * B + places, product.to(tl.float16))


@triton.jit
def growing_stride(x, y, stride, B: tl.constexpr = 16):
    """What the loop carries wraps on the third trip, though its variable is small."""
    lanes, start = tl.arange(0, B), 1
    total = tl.zeros((B, B), tl.float32)
    for _ in range(3):
        total += tl.load(x + ((start // 2 * 8 + lanes[:, None]) * stride + lanes))
        start *= 32768
    tl.store(y + lanes[:, None] * B + lanes, total)


@triton.jit
def swapped(a, b, y, keeps):
    """Triton prints each of the first two arguments under the other's name."""
    if keeps != 0:
        a, b = a, b
    else:
        a, b = b, a
    tl.store(y, tl.load(a) - tl.load(b))
