"""Triton kernels as people and Inductor write them. cases.py has their arguments and answers."""

import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def add(x_ptr, y_ptr, out_ptr, n_elements, BLOCK: tl.constexpr = 256):
    offs = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offs < n_elements
    tl.store(
        out_ptr + offs,
        tl.load(x_ptr + offs, mask=mask) + tl.load(y_ptr + offs, mask=mask),
        mask=mask,
    )


@triton.jit
def softmax(x_ptr, y_ptr, stride_x, stride_y, n_rows, n_cols, BLOCK: tl.constexpr = 256):
    cols = tl.arange(0, BLOCK)
    for row in tl.range(tl.program_id(0), n_rows, tl.num_programs(0), num_stages=2):
        x = tl.load(x_ptr + row * stride_x + cols, mask=cols < n_cols, other=-float("inf")).to(
            tl.float32
        )
        e = tl.exp(x - tl.max(x, axis=0))
        tl.store(y_ptr + row * stride_y + cols, e / tl.sum(e, axis=0), mask=cols < n_cols)


@triton.jit
def matmul(
    a_ptr,
    b_ptr,
    c_ptr,
    M,
    N,
    K,
    stride_am,
    stride_ak,
    stride_bk,
    stride_bn,
    stride_cm,
    stride_cn,
    BM: tl.constexpr = 32,
    BN: tl.constexpr = 32,
    BK: tl.constexpr = 32,
    GROUP: tl.constexpr = 2,
):
    pid, per_group = tl.program_id(0), GROUP * tl.cdiv(N, BN)
    first_m = pid // per_group * GROUP
    height = min(tl.cdiv(M, BM) - first_m, GROUP)
    pid_m, pid_n = first_m + pid % per_group % height, pid % per_group // height
    tl.assume(pid_m >= 0)
    tl.assume(stride_am > 0)
    rm, rn, rk = pid_m * BM + tl.arange(0, BM), pid_n * BN + tl.arange(0, BN), tl.arange(0, BK)
    a_ptrs = a_ptr + ((rm % M)[:, None] * stride_am + rk[None, :] * stride_ak)
    b_ptrs = b_ptr + (rk[:, None] * stride_bk + (rn % N)[None, :] * stride_bn)
    acc = tl.zeros((BM, BN), dtype=tl.float32)
    for k in range(tl.cdiv(K, BK)):
        a = tl.load(a_ptrs, mask=rk[None, :] < K - k * BK, other=0.0)
        b = tl.load(b_ptrs, mask=rk[:, None] < K - k * BK, other=0.0)
        acc += tl.dot(a, b)
        a_ptrs += BK * stride_ak
        b_ptrs += BK * stride_bk
    c_ptrs = c_ptr + rm[:, None] * stride_cm + rn[None, :] * stride_cn
    tl.store(c_ptrs, acc.to(tl.float16), mask=(rm[:, None] < M) & (rn[None, :] < N))


@triton.jit
def attend(
    acc,
    total,
    top,
    q,
    k_block,
    v_block,
    rows,
    lo,
    hi,
    scale,
    BN: tl.constexpr,
    DIAGONAL: tl.constexpr,
):
    k_block, v_block = tl.advance(k_block, (0, lo)), tl.advance(v_block, (lo, 0))
    for start in range(lo, hi, BN):
        start = tl.multiple_of(start, BN)
        s = tl.dot(q, tl.load(k_block, boundary_check=(1,), padding_option="zero")) * scale
        if DIAGONAL:
            s = tl.where(rows[:, None] >= start + tl.arange(0, BN)[None, :], s, -float("inf"))
        new_top = tl.maximum(top, tl.max(s, 1))
        p, fade = tl.math.exp2(s - new_top[:, None]), tl.math.exp2(top - new_top)
        v = tl.load(v_block, boundary_check=(0,), padding_option="zero")
        acc = tl.dot(p.to(v.dtype), v, acc * fade[:, None])
        top, total = new_top, total * fade + tl.sum(p, 1)
        k_block, v_block = tl.advance(k_block, (0, BN)), tl.advance(v_block, (BN, 0))
    return acc, total, top


@triton.jit
def attention(
    Q,
    K,
    V,
    Out,
    Lse,
    sm_scale,
    stride_h,
    stride_t,
    T,
    D: tl.constexpr = 32,
    BM: tl.constexpr = 32,
    BN: tl.constexpr = 16,
):
    first, head = tl.program_id(0) * BM, tl.program_id(1)
    base, rows = head.to(tl.int64) * stride_h, first + tl.arange(0, BM)
    q_block = tl.make_block_ptr(Q + base, (T, D), (stride_t, 1), (first, 0), (BM, D), (1, 0))
    k_block = tl.make_block_ptr(K + base, (D, T), (1, stride_t), (0, 0), (D, BN), (0, 1))
    v_block = tl.make_block_ptr(V + base, (T, D), (stride_t, 1), (0, 0), (BN, D), (1, 0))
    o_block = tl.make_block_ptr(Out + base, (T, D), (stride_t, 1), (first, 0), (BM, D), (1, 0))
    q, scale = tl.load(q_block, boundary_check=(0,), padding_option="zero"), sm_scale * 1.44269504
    acc, total, top = (
        tl.zeros((BM, D), tl.float32),
        tl.zeros((BM,), tl.float32),
        tl.full((BM,), -float("inf"), tl.float32),
    )
    acc, total, top = attend(acc, total, top, q, k_block, v_block, rows, 0, first, scale, BN, False)
    acc, total, top = attend(
        acc, total, top, q, k_block, v_block, rows, first, first + BM, scale, BN, True
    )
    tl.store(Lse + head * T + rows, (top + tl.math.log2(total)) * 0.69314718, mask=rows < T)
    tl.store(o_block, (acc / total[:, None]).to(Out.dtype.element_ty), boundary_check=(0,))


@triton.jit
def matmul_descriptors(
    a_ptr,
    b_ptr,
    c_ptr,
    M,
    N,
    K,
    BM: tl.constexpr = 32,
    BN: tl.constexpr = 32,
    BK: tl.constexpr = 32,
):
    a_desc = tl.make_tensor_descriptor(a_ptr, shape=[M, K], strides=[K, 1], block_shape=[BM, BK])
    b_desc = tl.make_tensor_descriptor(b_ptr, shape=[N, K], strides=[K, 1], block_shape=[BN, BK])
    c_desc = tl.make_tensor_descriptor(c_ptr, shape=[M, N], strides=[N, 1], block_shape=[BM, BN])
    m, n = tl.program_id(0) * BM, tl.program_id(1) * BN
    acc = tl.zeros((BM, BN), dtype=tl.float32)
    for k in tl.range(0, K, BK, num_stages=3):
        acc = tl.dot(a_desc.load([m, k]), b_desc.load([n, k]).T, acc)
    c_desc.store([m, n], acc.to(tl.float16))


@triton.jit
def layernorm_backward(
    X, DY, W, Mean, Rstd, DX, DW, DB, M, N, ROWS: tl.constexpr = 4, BLOCK: tl.constexpr = 256
):
    first, cols = tl.program_id(0) * ROWS, tl.arange(0, BLOCK)
    mask = cols < N
    w = tl.load(W + cols, mask=mask, other=0.0)
    dw, db = tl.zeros((BLOCK,), tl.float32), tl.zeros((BLOCK,), tl.float32)
    X, DY, DX = X + first * N, DY + first * N, DX + first * N
    for row in range(first, min(first + ROWS, M)):
        x, dy = (
            tl.load(X + cols, mask=mask, other=0.0).to(tl.float32),
            tl.load(DY + cols, mask=mask, other=0.0).to(tl.float32),
        )
        rstd = tl.load(Rstd + row)
        xhat, g = tl.where(mask, (x - tl.load(Mean + row)) * rstd, 0.0), w * dy
        tl.store(DX + cols, (g - (xhat * tl.sum(xhat * g) + tl.sum(g)) / N) * rstd, mask=mask)
        dw, db = dw + dy * xhat, db + dy
        X, DY, DX = X + N, DY + N, DX + N
    tl.atomic_add(DW + cols, dw, mask=mask)
    tl.atomic_add(DB + cols, db, mask=mask, sem="relaxed")


@triton.jit
def argmax(x_ptr, value_ptr, index_ptr, M, N, BM: tl.constexpr = 4, BN: tl.constexpr = 128):
    rows, cols = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, BN)
    x = tl.load(
        x_ptr + rows[:, None] * N + cols[None, :],
        mask=(rows[:, None] < M) & (cols[None, :] < N),
        other=-float("inf"),
    )
    value, index = tl.max(x, axis=1, return_indices=True)
    tl.store(value_ptr + rows, value, mask=rows < M)
    tl.store(index_ptr + rows, index.to(tl.int64), mask=rows < M)


@triton.jit
def cumsum(x_ptr, y_ptr, N, BLOCK: tl.constexpr = 256):
    base, carry = tl.program_id(0) * N, 0.0
    for start in range(0, N, BLOCK):
        cols = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + base + cols, mask=cols < N, other=0.0)
        tl.store(y_ptr + base + cols, carry + tl.cumsum(x, axis=0), mask=cols < N)
        carry += tl.sum(x, axis=0)


@triton.jit
def pad_sequences(x_ptr, cu_seqlens, out_ptr, max_len, D: tl.constexpr = 16, BT: tl.constexpr = 8):
    first, seq = tl.program_id(0) * BT, tl.program_id(1)
    start = tl.load(cu_seqlens + seq)
    length = tl.load(cu_seqlens + seq + 1) - start
    if first >= length:
        return
    t, d = first + tl.arange(0, BT)[:, None], tl.arange(0, D)[None, :]
    x = tl.load(x_ptr + (start + t) * D + d, mask=t < length, other=0.0)
    tl.store(out_ptr + (seq * max_len + t) * D + d, x, mask=t < max_len)


@triton.jit
def activations(x_ptr, y_ptr, n, BLOCK: tl.constexpr = 128):
    offs = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offs < n
    x, y_ptrs = tl.load(x_ptr + offs, mask=mask, other=0.0), y_ptr + offs
    tl.store(y_ptrs, libdevice.tanh(x * x * x), mask=mask)
    tl.store(y_ptrs + n, libdevice.erf(x), mask=mask)
    tl.store(y_ptrs + 2 * n, libdevice.log1p(libdevice.exp(x)), mask=mask)
    tl.store(y_ptrs + 3 * n, libdevice.pow(x, 3.0) / 64, mask=mask)
    tl.store(y_ptrs + 4 * n, libdevice.rsqrt(x * x + 1), mask=mask)
    tl.store(
        y_ptrs + 5 * n,
        libdevice.rint(tl.clamp(x, -3.0, 3.0, propagate_nan=tl.PropagateNan.ALL)),
        mask=mask,
    )
    tl.store(
        y_ptrs + 6 * n,
        tl.where(libdevice.isnan(x), -1.0, tl.div_rn(tl.sqrt_rn(tl.abs(x)), 3.0)),
        mask=mask,
    )


@triton.jit
def dropout(x_ptr, y_ptr, keep_ptr, n, p, seed, BLOCK: tl.constexpr = 128):
    offs = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask, keep = offs < n, tl.rand(seed, offs) > p
    tl.store(
        y_ptr + offs, tl.where(keep, tl.load(x_ptr + offs, mask=mask) / (1 - p), 0.0), mask=mask
    )
    tl.store(keep_ptr + offs, keep, mask=mask)


@triton.jit
def embedding_rmsnorm(
    in_ptr0,
    in_ptr1,
    in_ptr2,
    out_ptr0,
    out_ptr1,
    xnumel,
    r0_numel,
    XBLOCK: tl.constexpr = 4,
    R0_BLOCK: tl.constexpr = 64,
):
    xnumel = 21
    r0_numel = 144
    xindex = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:, None]
    xmask = xindex < xnumel
    r0_base = tl.arange(0, R0_BLOCK)[None, :]
    x0 = xindex % 7
    x1 = xindex // 7
    tmp0 = tl.load(in_ptr0 + (x1 + 3 * x0), xmask, eviction_policy="evict_last")
    tmp1 = tl.where(tmp0 < 0, tmp0 + tl.full([XBLOCK, 1], 50, tl.int32), tmp0)
    tl.device_assert(((tmp1 >= 0) & (tmp1 < 50)) | ~xmask, "index out of bounds: 0 <= tmp1 < 50")
    _tmp4 = tl.full([XBLOCK, R0_BLOCK], 0, tl.float32)
    for r0_offset in range(0, r0_numel, R0_BLOCK):
        r0_2 = r0_offset + r0_base
        r0_mask = r0_2 < r0_numel
        tmp2 = tl.load(
            in_ptr1 + (r0_2 + 144 * tmp1), r0_mask & xmask, eviction_policy="evict_last", other=0.0
        ).to(tl.float32)
        tmp3 = tl.broadcast_to(tmp2 * tmp2, [XBLOCK, R0_BLOCK])
        _tmp4 = tl.where(r0_mask & xmask, _tmp4 + tmp3, _tmp4)
    tmp5 = tl.rsqrt(tl.sum(_tmp4, 1)[:, None] / 144.0 + 1e-05)
    tl.debug_barrier()
    tl.store(out_ptr0 + xindex, tmp5, xmask)
    for r0_offset in range(0, r0_numel, R0_BLOCK):
        r0_2 = r0_offset + r0_base
        r0_mask = r0_2 < r0_numel
        tmp6 = tl.load(
            in_ptr1 + (r0_2 + 144 * tmp1), r0_mask & xmask, eviction_policy="evict_first", other=0.0
        ).to(tl.float32)
        tmp7 = tl.load(in_ptr2 + r0_2, r0_mask, eviction_policy="evict_last", other=0.0).to(
            tl.float32
        )
        tl.store(out_ptr1 + (r0_2 + 144 * xindex), tmp6 * tmp5 * tmp7, r0_mask & xmask)
