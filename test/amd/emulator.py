"""Runs dispatches on tinygrad's emulator of AMD GPUs. Only this file calls into tinygrad.

tinygrad decodes an instruction, and compiles AMD's pseudocode for it to a host function. It also
sets up a wave's registers. The loop that calls those functions is here, because tinygrad's own has
no place for stand-ins, flushes subnormals, and makes a block's waves share their scratch memory.
"""

import collections
import ctypes
import importlib
import itertools
import math
import mmap
import multiprocessing
import os
import re
import struct
import sys

import numpy as np
import stand_ins
from code_object import USER_REGISTERS, CannotRun, Instruction
from device_memory import POISON
from harness import Failure, call

ARCHITECTURES = dict(gfx9="cdna", gfx11="rdna3", gfx12="rdna4")
EMULATED, STAND_IN, IGNORED = "emulated", "stand-in", "ignored"
WITHOUT_EFFECT = re.compile(r"s_(wait|nop|delay_alu|clause|sendmsg|set_inst_prefetch|setprio)")
BARRIERS = ("s_barrier", "s_barrier_wait")
EXEC = 126  # the number of its low half, as a scalar operand
GENERAL_SCALARS = 102
LDS_MARGIN_BYTES = 1 << 16  # checked for stores past the end of a block's LDS
MAP_NORESERVE = 0x4000

# `run` runs the instruction on a wave, advances its program counter, and returns how it ran.
Step = collections.namedtuple("Step", "run name")


def words_at(buffer, *shape):
    return np.frombuffer(buffer.as_memoryview(force_zero_copy=True), np.uint32).reshape(shape)


def spelling(name):
    """What LLVM's name for an instruction and AMD's have in common."""
    return re.sub(r"_(e32|e64|sdwa|dpp)|_", "", name.lower().replace("v_mad_mix", "v_fma_mix"))


class Wave:
    """A wave's registers as arrays, indexed by register and then by lane, and its memories."""

    def __init__(self, state, lds, memory, scratch_bytes):
        self.state, self.lds, self.memory, self.lanes = state, lds, memory, state.wave_size
        self.s = words_at(state.sgpr_buf, -1)
        self.v = words_at(state.vgpr_buf, -1, self.lanes)
        self.a = words_at(state.accvgpr_buf, -1, self.lanes)
        self.exec = self.s[EXEC : EXEC + self.lanes // 32].view(np.uint8)
        self.scratch = np.full(scratch_bytes * self.lanes, POISON, np.uint8)
        # In the order of tinygrad's parameters. Global memory starts at address 0.
        spaces = self.s, self.v, None, lds, self.scratch, self.a
        self.pointers = [ctypes.c_uint64(0 if x is None else x.ctypes.data) for x in spaces]

    @property
    def active(self):
        return np.unpackbits(self.exec, bitorder="little").view(bool)

    @active.setter
    def active(self, lanes):
        self.exec[:] = np.packbits(lanes, bitorder="little")

    def poison(self, first_free_scalar):
        """tinygrad clears the registers, which would hide a read of one that nothing wrote."""
        thread_ids = self.v[0].copy()
        self.v[:] = self.a[:] = self.s[first_free_scalar:GENERAL_SCALARS] = 0xFFFFFFFF
        self.v[0] = thread_ids


class Emulator:
    def __init__(self, checkout, chip):
        sys.path.insert(0, str(checkout))
        os.environ.setdefault("CC", "clang-22")  # tinygrad's default is not among our packages
        self.tinygrad = importlib.import_module("test.mockgpu.amd.emu")
        self.chip, self.architecture = chip, ARCHITECTURES[chip[:-2]]
        self.steps, self.assembled = {}, {}
        self.last_address = multiprocessing.RawValue("Q")  # outlives a child that crashes
        # tinygrad touches the LDS address of an inactive lane too, and that may be any number.
        space = mmap.mmap(-1, 2**32 + LDS_MARGIN_BYTES, mmap.MAP_SHARED | MAP_NORESERVE)
        self.lds = np.frombuffer(space, np.uint8)

    def compile(self, instruction):
        """tinygrad's function for an instruction. It reads the operands at the program counter."""
        code = ctypes.create_string_buffer(instruction.encoding, 32)
        try:
            (program, runtime), decoded = self.tinygrad._decode_at(
                ctypes.addressof(code), self.architecture
            )
        except Exception as error:  # It has no exception of its own.
            raise CannotRun(f"{instruction.name}, which tinygrad lacks") from error
        # tinygrad has one table for all of CDNA, whose chips give some opcodes other meanings.
        is_dual = "::" in instruction.text
        same_name = is_dual or spelling(decoded.op.name) == spelling(instruction.name)
        if not same_name or decoded.size() != len(instruction.encoding):
            raise CannotRun(f"{instruction.name}, which tinygrad decodes differently")
        function, spaces = runtime.fxn, program.arg.globals
        return lambda wave: function(*[wave.pointers[space] for space in spaces])

    def assemble(self, text):
        """For stand-ins: a function that has tinygrad run an instruction that is in no object."""
        if text not in self.assembled:
            flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={self.chip}", "-show-encoding"]
            try:
                listed = call("llvm-mc-22", *flags, stdin=text).partition("encoding:")[2]
            except Failure as error:
                raise CannotRun(f"{text.split()[0]}, in a form that no stand-in takes") from error
            encoding = bytes.fromhex("".join(re.findall(r"0x(\w\w)", listed)))
            function = self.compile(Instruction(text, encoding))
            code = ctypes.create_string_buffer(encoding, 32)

            def run(wave):
                back, wave.state.pc = wave.state.pc, ctypes.addressof(code)
                function(wave)
                wave.state.pc = back

            self.assembled[text] = run
        return self.assembled[text]

    def make_step(self, instruction):
        stand_in = stand_ins.find(instruction, self.chip, self.assemble)
        function = stand_in or self.compile(instruction)
        is_ignored = stand_in is stand_ins.nothing or WITHOUT_EFFECT.match(instruction.name)

        def run_alone(wave):
            function(wave)
            return IGNORED if is_ignored else EMULATED

        def run_stand_in(wave):
            is_unaided = function(wave) == stand_ins.UNAIDED
            wave.state.pc += len(instruction.encoding)
            return IGNORED if is_ignored else EMULATED if is_unaided else STAND_IN

        return Step(run_stand_in if stand_in else run_alone, instruction.name)

    def prepare(self, instruction):
        """Its step, or the CannotRun to raise if a wave reaches it."""
        if instruction not in self.steps:
            try:
                self.steps[instruction] = self.make_step(instruction)
            except CannotRun as reason:
                self.steps[instruction] = CannotRun(str(reason))
        return self.steps[instruction]

    def load(self, code_object, memory):
        """The image's address, and the step at each address in it."""
        base = memory.allocate(code_object.image).ctypes.data
        return base, {base + at: self.prepare(i) for at, i in code_object.instructions.items()}

    def run(self, steps, base, descriptor, dispatch, memory):
        """Runs one block after another. Returns the names of the instructions that ran, and how."""
        if descriptor.lanes != self.tinygrad._wave_size(self.architecture):
            raise CannotRun(f"waves of {descriptor.lanes} lanes")
        user = user_registers(descriptor, dispatch, memory)
        # The descriptor may count more user registers than it fills. The block's ids follow them.
        first_free = (descriptor.rsrc2 >> 1 & 31) + (descriptor.rsrc2 >> 7 & 7).bit_count()
        lds_bytes = descriptor.lds_bytes + dispatch.dynamic_lds_bytes
        lds, threads = self.lds[: lds_bytes + LDS_MARGIN_BYTES], math.prod(dispatch.block)

        def start(first_thread, block_id):
            state = self.tinygrad._init_wave(
                base + descriptor.entry,
                first_thread,
                threads,
                *dispatch.block,
                0,
                descriptor.rsrc2,
                descriptor.scratch_bytes,
                self.architecture,
                *block_id,
                user,
                descriptor.lanes,
            )
            wave = Wave(state, lds, memory, descriptor.scratch_bytes)
            wave.poison(first_free)
            return wave

        reached = set()
        for block_id in itertools.product(*map(range, dispatch.grid)):
            lds[:] = POISON
            waves = [start(first, block_id) for first in range(0, threads, descriptor.lanes)]
            while waves:
                waves = [wave for wave in waves if self.run_to_barrier(wave, steps, reached)]
            if (lds[lds_bytes:] != POISON).any():
                raise Failure(f"a store fell past the block's {lds_bytes} bytes of LDS")
        return reached

    def run_to_barrier(self, wave, steps, reached):
        """False if the wave ends first."""
        while True:
            address = self.last_address.value = wave.state.pc
            step = steps.get(address)
            if step is None:
                raise Failure("a wave jumped to where there is no instruction")
            if isinstance(step, CannotRun):
                raise step
            reached.add((step.name, step.run(wave)))
            if step.name in BARRIERS or step.name == "s_endpgm":
                return step.name in BARRIERS


def kernarg_segment(descriptor, dispatch):
    """The parameters, and the hidden arguments that HIP would add."""
    if len(dispatch.parameters) > descriptor.kernarg_bytes:
        sizes = f"{len(dispatch.parameters)} bytes, and the descriptor {descriptor.kernarg_bytes}"
        raise Failure(f"the metadata's parameters take {sizes}")
    segment = bytearray(dispatch.parameters.ljust(descriptor.kernarg_bytes, b"\0"))
    values = dict(grid_dims=3, dynamic_lds_size=dispatch.dynamic_lds_bytes)
    for axis, blocks, threads in zip("xyz", dispatch.grid, dispatch.block, strict=True):
        values |= {f"block_count_{axis}": blocks, f"group_size_{axis}": threads}
    for kind, (at, size) in descriptor.hidden_arguments.items():
        segment[at : at + size] = values.get(kind, 0).to_bytes(size, "little")
    return segment


def user_registers(descriptor, dispatch, memory):
    threads = (blocks * size for blocks, size in zip(dispatch.grid, dispatch.block, strict=True))
    packet = struct.pack("<4x3H2x3I40x", *dispatch.block, *threads)  # HSA's, with only its sizes
    values = dict(
        kernarg_segment_ptr=memory.allocate(kernarg_segment(descriptor, dispatch)).ctypes.data,
        dispatch_ptr=memory.allocate(packet).ctypes.data,
        private_segment_size=descriptor.scratch_bytes,
    )
    if descriptor.scratch_bytes and "private_segment_buffer" in descriptor.user_registers:
        raise CannotRun("scratch memory that is reached through a buffer descriptor")
    return [
        values.get(name, 0) >> 32 * word & 0xFFFFFFFF
        for name in descriptor.user_registers
        for word in range(USER_REGISTERS[name])
    ]
