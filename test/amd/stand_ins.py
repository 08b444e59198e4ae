"""Instructions that tinygrad's emulator lacks or gets wrong, after AMD's ISA guides.

A stand-in reads its operands from LLVM's disassembly. Where it can, it only moves data, and leaves
the arithmetic and the matrix layouts to an instruction that tinygrad does have.
"""

import re

import numpy as np
from answers import f8_values
from code_object import CannotRun
from harness import Failure

# What tinygrad would run wrongly in silence, and no stand-in takes: the chips, the text, and why.
REFUSED = [
    ("gfx942", r"^v_\w*(fp8|bf8)", "whose FNUZ formats tinygrad lacks"),
    ("gfx9", r"^v_mfma(?!_scale)\w* \S+ (\S+ )?a\[?\d", "with a factor in accumulation registers"),
    ("gfx9", r"^v_mfma\w*(_f64|xf32)", "whose factors tinygrad takes for f16"),
    ("gfx9", r"^v_\w+_sdwa .*(-v|\||clamp|UNUSED_SEXT)", "with modifiers that tinygrad ignores"),
    ("gfx9", r"^v_\w+16\w*_e32 .*v(12[89]|1[3-9]\d|2\d\d)\b", "with a register above v127"),
    ("gfx", r"^v_.* (mul|div):\d", "with an output modifier, which tinygrad ignores"),
]
M0 = 124  # its number, as a scalar operand
UNAIDED = "unaided"  # what a stand-in returns if it had tinygrad run the instruction as it is
ACCESS_BYTES = dict(byte=1, short=2, dword=4, dwordx2=8, dwordx3=12, dwordx4=16)


def span(operand):
    """The numbers of the registers that an operand names."""
    numbers = re.findall(r"\d+", operand)
    return slice(int(numbers[0]), int(numbers[-1]) + 1)


def registers(operand):
    """A function that gives a wave's registers for an operand such as v3, a[0:3] or s[4:7]."""
    if not re.fullmatch(r"[vas](\d+|\[\d+:\d+\])", operand):
        raise CannotRun(f"the operand {operand}, which no stand-in takes")
    file, numbers = operand[0], span(operand)
    return lambda wave: getattr(wave, file)[numbers]


def by_lane(words, dtype):
    """Registers as one row of elements for each lane."""
    return np.ascontiguousarray(words.T).view(dtype)


def by_register(rows):
    return np.ascontiguousarray(rows).view(np.uint32).T


def with_half(words, half, shift):
    return (half & 0xFFFF) << shift | words & np.uint32(0xFFFF0000 >> shift)


def nothing(wave):
    """There are no caches to invalidate or write back."""


def buffer_access(instruction, chip, assemble):
    """A raw buffer's loads and stores. tinygrad has only those of whole words, and only on CDNA."""
    form = r"buffer_(load|store)_(d16_(?:hi_)?)?([usib]?)(\d+|byte|short|dword(?:x\d)?)(_d16\w*)?"
    found = re.fullmatch(form, instruction.name)
    if not found or re.search(r" (idxen|lds|tfe)\b", instruction.text):
        raise CannotRun(f"{instruction.name}, in a form that no stand-in takes")
    direction, prefix, sign, width, suffix = found.groups("")
    size, half = ACCESS_BYTES.get(width) or int(width) // 8, prefix + suffix
    data, lane_offset, resource, uniform = instruction.operands
    data, resource = registers(data), registers(resource)
    lane_offset = None if lane_offset == "off" else registers(lane_offset)
    immediate, shift = instruction.modifier("offset"), 16 * ("hi" in half)
    constant = 0 if uniform == "null" else int(uniform) if uniform.isdigit() else None
    uniform = registers(uniform) if constant is None else lambda wave: [constant]

    def run(wave):
        low, high, records, flags = map(int, resource(wave))
        checks_raw_range = chip.startswith("gfx9") or flags >> 28 & 3 == 3  # RDNA's OOB_SELECT
        if high >> 16 or not checks_raw_range:
            raise Failure("the descriptor is not that of a raw buffer")
        offsets = np.full(wave.lanes, immediate) + (lane_offset(wave)[0] if lane_offset else 0)
        active = wave.active
        inside = active & (offsets + size <= records)
        if (active & ~inside & (offsets < records)).any():
            raise CannotRun(f"{instruction.name}, partly out of range")
        addresses = (high << 32 | low) + int(uniform(wave)[0]) + offsets[inside]
        memory, at = wave.memory.locate(addresses, size) if inside.any() else (None, None)
        if direction == "store":
            if memory is not None:
                memory[at] = by_lane(data(wave) >> shift, np.uint8)[inside, :size]
            return
        loaded = np.zeros((wave.lanes, size), np.uint8)
        if memory is not None:
            loaded[inside] = memory[at]
        element = f"{'i' if sign in ('s', 'i') else 'u'}{min(size, 4)}"
        words = loaded.view(element).astype(np.uint32).T
        if half:
            words = with_half(data(wave), words, shift)
        np.copyto(data(wave), words, where=active)

    return run


def word_to_lds(instruction, chip, assemble):
    """tinygrad's load of a word to LDS reads address 0 for a lane that is out of range."""
    lane_offset, resource, uniform = instruction.operands
    (spare,) = spare_registers(instruction, 1)
    whole = assemble(instruction.text)
    load = assemble(f"buffer_load_dword v{spare}, {lane_offset}, {resource}, {uniform} offen")
    lane_offset, resource = registers(lane_offset), registers(resource)

    def run(wave):
        if wave.active.all() and (lane_offset(wave)[0] < resource(wave)[2]).all():
            whole(wave)
            return UNAIDED
        saved, start = wave.v[spare].copy(), int(wave.s[M0])
        load(wave)
        np.copyto(wave.lds[start : start + 256].view(np.uint32), wave.v[spare], where=wave.active)
        wave.v[spare] = saved

    return run


def swizzle(instruction, chip, assemble):
    """ds_swizzle_b32 with masks: within 32 lanes, lane i reads lane (i & and | or) ^ xor."""
    pattern = int.from_bytes(instruction.encoding[:2], "little")
    if pattern >> 15:
        raise CannotRun("ds_swizzle_b32, in a mode other than that of masks")
    result, source = map(registers, instruction.operands)
    lanes = np.arange(64)
    origins = lanes & 32 | (lanes & pattern & 31 | pattern >> 5 & 31) ^ pattern >> 10

    def run(wave):
        values = np.where(wave.active, source(wave)[0], 0)[origins[: wave.lanes]]
        np.copyto(result(wave), values, where=wave.active)

    return run


def transposing_read(instruction, chip, assemble):
    """ds_read_b64_tr_b16: 16 lanes read 4 rows of 16 elements, and each lane gets one column."""
    result, address = map(registers, instruction.operands)
    offset = instruction.modifier("offset")

    def run(wave):
        addresses = address(wave)[0].astype(np.int64) + offset
        if not wave.active.all() or (addresses % 8).any() or addresses.max() >= len(wave.lds):
            raise Failure("every lane must be active, with an aligned address within LDS")
        rows = wave.lds[addresses[:, None] + np.arange(8)].view(np.uint16).reshape(-1, 4, 16)
        result(wave)[:] = by_register(rows.transpose(0, 2, 1).reshape(-1, 4))

    return run


def half_read(instruction, chip, assemble):
    """An LDS read into one half of a register. tinygrad overwrites the other half too."""
    result, address = instruction.operands
    (spare,) = spare_registers(instruction, 1)
    name, shift = instruction.name.partition("_d16")[0], 16 * instruction.name.endswith("_hi")
    plain = assemble(f"{name} v{spare}, {address} offset:{instruction.modifier('offset')}")
    result = registers(result)

    def run(wave):
        saved = wave.v[spare].copy()
        plain(wave)
        np.copyto(result(wave), with_half(result(wave), wave.v[spare], shift), where=wave.active)
        wave.v[spare] = saved

    return run


def dpp_origins(control):
    """The lane that each lane reads, and whether that is within its row of 16."""
    lanes = np.arange(64)
    kind, _, argument = control.partition(":")
    if kind == "quad_perm":
        places = lanes & 12 | np.array(argument[1:-1].split(","), int)[lanes & 3]
    elif kind in ("row_shl", "row_shr", "row_ror"):
        places = lanes % 16 + int(argument) * (1 if kind == "row_shl" else -1)
    else:
        raise CannotRun(f"DPP with {kind}, which no stand-in takes")
    return lanes & 48 | places % 16, (places // 16 == 0) | (kind == "row_ror")


def spare_registers(instruction, count):
    """Registers that an instruction does not name, for a stand-in to borrow."""
    named = {int(number) for number in re.findall(r"\bv(\d+)", instruction.text)}
    return [number for number in range(128) if number not in named][:count]


def dpp(instruction, chip, assemble):
    """Moves the first source between lanes, then has tinygrad run the plain instruction.

    tinygrad lacks the long encoding. With the short one it overwrites a lane that a later lane has
    yet to read, and it computes in lanes that the masks disable.
    """
    result, source, *others = instruction.operands
    rows, banks = instruction.modifier("row_mask"), instruction.modifier("bank_mask")
    masks_are_right = instruction.name == "v_mov_b32_dpp" or rows == banks == 15
    if masks_are_right and "_e64" not in instruction.name and result != source:
        return None
    control = re.search(r" (\S+) row_mask", instruction.text)
    origins, in_row = dpp_origins(control[1] if control else "dpp8")
    lanes = np.arange(64)
    enabled = (rows >> lanes // 16 & banks >> lanes // 4 % 4 & 1).astype(bool)
    reads_zero, source = instruction.modifier("bound_ctrl"), registers(source)
    (spare,) = spare_registers(instruction, 1)
    operands = ", ".join([result, f"v{spare}", *others])
    plain = assemble(f"{instruction.name.removesuffix('_dpp')} {operands}")

    def run(wave):
        active, saved, count = wave.active, wave.v[spare].copy(), wave.lanes
        valid = in_row[:count] & active[origins[:count]]
        wave.v[spare] = np.where(valid, source(wave)[0][origins[:count]], 0)
        wave.active = active & enabled[:count] & (valid | bool(reads_zero))
        plain(wave)
        wave.active, wave.v[spare] = active, saved

    return run


def wmma(instruction, chip, assemble):
    """tinygrad takes a constant addend for a register's number, and f8 factors for f16.

    This puts the addend in registers and widens f8 to f16, which is exact. Both factors keep their
    order along k, so the sums are the same.
    """
    result, a, b, addend = instruction.operands
    formats = re.findall(r"_(fp8|bf8)", instruction.name)
    if not formats and addend.startswith("v"):
        return None
    if not addend.startswith("v") and addend != "0":
        raise CannotRun(f"{instruction.name}, with a constant addend other than 0")
    kinds = dict(fp8="f8E4M3FN", bf8="f8E5M2")
    tables = [f8_values(kinds[name]).astype(np.float16) for name in formats]
    name = "v_wmma_f32_16x16x16_f16" if formats else instruction.name
    sums, words = (span(x).stop - span(x).start for x in (result, a))
    words *= 2 if formats else 1
    operands = f"v[0:{sums - 1}], v[8:{7 + words}], v[16:{15 + words}], v[0:{sums - 1}]"
    plain = assemble(f"{name} {operands}{instruction.text.rpartition(', ')[2][len(addend) :]}")
    result, factors = registers(result), [registers(a), registers(b)]
    addend = registers(addend) if addend != "0" else lambda wave: np.uint32(0)

    def run(wave):
        saved, start = wave.v[:24].copy(), addend(wave).copy()
        values = [factor(wave).copy() for factor in factors]
        for number, table in enumerate(tables):
            values[number] = by_register(table[by_lane(values[number], np.uint8)])
        wave.v[:sums], wave.v[8 : 8 + words], wave.v[16 : 16 + words] = start, *values
        plain(wave)
        product, wave.v[:24] = wave.v[:sums].copy(), saved
        result(wave)[:] = product

    return run


def mfma_of_f16(instruction, chip, assemble):
    """tinygrad takes f16's subnormals for zeros, and its infinities and NaNs for numbers.

    If a factor has one, this widens both and adds four products at a time with the MFMA for f32.
    """
    result, a, b, addend = instruction.operands
    if addend[0] not in "va" and addend != "0":
        raise CannotRun(f"{instruction.name}, with a constant addend other than 0")
    flushes = chip == "gfx90a"
    name = "v_mfma_f32_16x16x4f32" if chip == "gfx90a" else "v_mfma_f32_16x16x4_f32"
    whole, quarter = assemble(instruction.text), assemble(f"{name} v[0:3], v4, v5, v[0:3]")
    result, factors = registers(result), [registers(a), registers(b)]
    addend = registers(addend) if addend != "0" else lambda wave: np.uint32(0)

    def run(wave):
        values = np.float32([by_lane(factor(wave), np.float16) for factor in factors])
        subnormal = (values != 0) & (abs(values) < 2**-14)
        if np.isfinite(values).all() and (flushes or not subnormal.any()):
            whole(wave)
            return UNAIDED
        values[subnormal & flushes] = 0
        saved = wave.v[:6].copy()
        wave.v[:4] = addend(wave)
        for pair in values.view(np.uint32).transpose(2, 0, 1):
            wave.v[4:6] = pair
            quarter(wave)
        product, wave.v[:6] = wave.v[:4].copy(), saved
        result(wave)[:] = product

    return run


def scaled_mfma(instruction, chip, assemble):
    """The product of 16 x 128 by 128 x 16. tinygrad lacks f4, and has one scale for all of k."""
    result, a, b, addend, *scales = instruction.operands
    if addend[0] not in "va" and addend != "0":
        raise CannotRun(f"{instruction.name}, with a constant addend other than 0")
    if re.search(r"op_sel\w*:\[(0,)?1", instruction.text):
        raise CannotRun(f"{instruction.name}, with a scale that is not a word's low byte")
    formats = instruction.modifier("cbsz"), instruction.modifier("blgp")
    f4 = np.float64([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    tables = {0: f8_values("f8E4M3FN"), 1: f8_values("f8E5M2"), 4: np.concatenate([f4, -f4])}
    result, factors, scales = (
        registers(result),
        [registers(a), registers(b)],
        [*map(registers, scales)],
    )
    addend = registers(addend) if addend != "0" else lambda wave: np.zeros((4, 64), np.uint32)

    def matrix(words, scale, kind):
        """Four lanes take turns at 16 bytes of a row, and each has the scale of a quarter of it."""
        codes = by_lane(words, np.uint8).reshape(4, 16, -1, 16).transpose(1, 2, 0, 3)
        codes = np.stack([codes & 15, codes >> 4], -1) if kind == 4 else codes
        exponents = (np.broadcast_to(scale, 64) & 255).reshape(4, 16).T.astype(int)
        powers = np.where(exponents == 255, np.nan, 2.0 ** (exponents - 127))
        return tables[kind][codes].reshape(16, 128) * powers.repeat(32, 1)

    def run(wave):
        x, y = (
            matrix(f(wave), s(wave)[0], k) for f, s, k in zip(factors, scales, formats, strict=True)
        )
        sums = (x @ y.T).reshape(4, 4, 16).transpose(1, 0, 2).reshape(4, 64)
        result(wave)[:] = np.float32(sums + addend(wave).view(np.float32)).view(np.uint32)

    return run


def program_counter(instruction, chip, assemble):
    """Saves the next instruction's address, jumps, or both: for constants, calls and returns."""
    operands = [registers(operand) for operand in instruction.operands]
    size = len(instruction.encoding)

    def run(wave):
        following, target = wave.state.pc + size, int(operands[-1](wave).view(np.uint64)[0])
        if instruction.name != "s_setpc_b64":
            operands[0](wave).view(np.uint64)[0] = following
        if instruction.name != "s_getpc_b64":
            wave.state.pc = target - size  # the caller steps over this instruction

    return run


def backward_permute(instruction, chip, assemble):
    """ds_bpermute_b32 ignores an address's high bits, but they can crash tinygrad."""
    result, address, source = map(registers, instruction.operands)
    offset, whole = instruction.modifier("offset"), assemble(instruction.text)

    def run(wave):
        origins = (address(wave)[0].astype(np.int64) + offset) // 4
        if origins.max() < wave.lanes:
            whole(wave)
            return UNAIDED
        values = np.where(wave.active, source(wave)[0], 0)[origins % wave.lanes]
        np.copyto(result(wave), values, where=wave.active)

    return run


def high_product_of_24_bits(instruction, chip, assemble):
    """v_mul_hi_i32_i24, whose factors tinygrad takes as unsigned. It does extend a bit field."""
    result, *factors = instruction.operands
    spares = spare_registers(instruction, 2)
    steps = []
    for spare, factor in zip(spares, factors, strict=True):
        steps += [f"v_mov_b32 v{spare}, {factor}", f"v_bfe_i32 v{spare}, v{spare}, 0, 24"]
    steps.append(f"v_mul_hi_i32 {result}, v{spares[0]}, v{spares[1]}")
    steps = [assemble(step) for step in steps]

    def run(wave):
        saved = wave.v[spares]
        for step in steps:
            step(wave)
        wave.v[spares] = saved

    return run


def returning_atomic(instruction, chip, assemble):
    """tinygrad updates memory, but returns the old value only on RDNA 3. This reads it first."""
    if len(instruction.operands) < 4:
        return None
    result, address, _, base = instruction.operands
    result, address, update = registers(result), registers(address), assemble(instruction.text)
    base = None if base == "off" else registers(base)
    immediate = instruction.modifier("offset")

    def run(wave):
        active, pointers, old = wave.active, address(wave).copy(), result(wave).copy()
        start = immediate + (int(base(wave).view(np.int64)[0]) if base else 0)
        places = start + by_lane(pointers, np.uint32 if base else np.int64).astype(np.int64)
        for lane in np.flatnonzero(active):
            memory, at = wave.memory.locate(places[lane], 4 * len(old))
            old[:, lane] = memory[at[0]].view(np.uint32)
            # tinygrad reads the addresses of inactive lanes too.
            wave.active, address(wave)[:] = np.arange(wave.lanes) == lane, pointers[:, [lane]]
            update(wave)
        wave.active, address(wave)[:] = active, pointers
        result(wave)[:] = old

    return run


# The chips, the text of the instruction, and what makes its stand-in. The first match counts.
STAND_INS = [
    ("gfx", r"buffer_(gl\d_inv|inv|wb)|global_(inv|wb)", lambda *_: nothing),
    ("gfx950", r"buffer_load_dword .* offen lds$", word_to_lds),
    ("gfx9", r"buffer_(load|store)_dword(x2|x4)? ", lambda *_: None),
    ("gfx", r"buffer_", buffer_access),
    ("gfx", r"ds_swizzle_b32", swizzle),
    ("gfx", r"ds_(load|read)_\w+_d16", half_read),
    ("gfx950", r"ds_read_b64_tr_b16", transposing_read),
    ("gfx", r"v_\w+_dpp ", dpp),
    ("gfx1", r"v_wmma", wmma),
    ("gfx9", r"v_mfma_f32_16x16x(16|32)_?f16", mfma_of_f16),
    ("gfx950", r"v_mfma_scale_f32_16x16x128", scaled_mfma),
    ("gfx", r"s_(get|set|swap)pc_b64", program_counter),
    ("gfx", r"ds_bpermute_b32", backward_permute),
    ("gfx", r"v_mul_hi_i32_i24_e", high_product_of_24_bits),
    (("gfx9", "gfx12"), r"global_atomic", returning_atomic),
]


def find(instruction, chip, assemble):
    """A function that runs the instruction on a wave, or None if tinygrad is to run it."""
    for chips, pattern, why in REFUSED:
        if chip.startswith(chips) and re.match(pattern, instruction.text):
            raise CannotRun(f"{instruction.name}, {why}")
    for chips, pattern, make in STAND_INS:
        if chip.startswith(chips) and re.match(pattern, instruction.text):
            return make(instruction, chip, assemble)
    return None
