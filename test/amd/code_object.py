"""Reads a linked HSACO as a loader does: its segments, and each kernel's descriptor.

The layouts are those of LLVM's "User Guide for AMDGPU Backend", for code objects of version 5.
"""

import dataclasses
import re
import struct

from harness import Failure, call

# What each bit of a descriptor's kernel_code_properties asks for, and in how many registers.
USER_REGISTERS = dict(
    private_segment_buffer=4,
    dispatch_ptr=2,
    queue_ptr=2,
    kernarg_segment_ptr=2,
    dispatch_id=2,
    flat_scratch_init=2,
    private_segment_size=1,
)


class CannotRun(Exception):
    """The emulator lacks something. That says nothing about the code, for or against."""


@dataclasses.dataclass(frozen=True)
class Instruction:
    text: str
    encoding: bytes

    @property
    def name(self):
        return self.text.split()[0]

    @property
    def operands(self):
        """Without the modifiers that follow the last."""
        parts = self.text.partition(" ")[2].split(", ")
        return [part.split()[0] for part in parts if part]

    def modifier(self, name, default=0):
        found = re.search(rf" {name}:(-?\w+)", self.text)
        return int(found[1], 0) if found else default


@dataclasses.dataclass
class Descriptor:
    entry: int  # in bytes from the start of the image
    lds_bytes: int
    scratch_bytes: int  # for each lane
    kernarg_bytes: int
    rsrc2: int
    user_registers: list[str]
    lanes: int
    hidden_arguments: dict[str, tuple[int, int]]  # the offset and size of each, in bytes


def load_segments(elf):
    (table,) = struct.unpack_from("<Q", elf, 32)
    entry_bytes, entries = struct.unpack_from("<HH", elf, 54)
    image, loadable = bytearray(), 1
    for at in range(table, table + entries * entry_bytes, entry_bytes):
        kind, _, offset, address, _, stored, size = struct.unpack_from("<II5Q", elf, at)
        if kind == loadable:
            image += bytes(max(0, address + size - len(image)))
            image[address : address + stored] = elf[offset : offset + stored]
    return bytes(image)


def disassemble(path):
    """Each instruction, by its offset in the image."""
    line = r"^\t(\S.*?) *// ([0-9A-F]+):((?: [0-9A-F]{8}\b)+)"
    return {
        int(at, 16): Instruction(text, b"".join(bytes.fromhex(w)[::-1] for w in words.split()))
        for text, at, words in re.findall(line, call("llvm-objdump-22", "-d", path), re.M)
    }


class CodeObject:
    def __init__(self, path):
        self.image = load_segments(path.read_bytes())
        self.instructions = disassemble(path)
        self.listing = call("llvm-readelf-22", "--dyn-syms", "--relocs", "--notes", path)
        if "R_AMDGPU" in self.listing:
            raise CannotRun("relocations")

    def descriptor(self, symbol):
        name = re.escape(f"{symbol}.kd")
        found = re.search(rf"^ *\d+: (\w+) .* {name}$", self.listing, re.M)
        if not found:
            raise Failure(f"the object does not export {symbol}.kd")
        at = int(found[1], 16)
        lds, scratch, kernarg, entry, rsrc1, rsrc2, properties, preloaded = struct.unpack_from(
            "<III4xq24xIIHH", self.image, at
        )
        rounds_to_even_and_keeps_subnormals = 0xF0
        if rsrc1 >> 12 & 0xFF != rounds_to_even_and_keeps_subnormals:
            raise CannotRun("a float mode that flushes subnormals or does not round to nearest")
        if preloaded:
            raise CannotRun("preloaded kernel arguments")
        (note,) = (
            kernel
            for kernel in self.listing.split("\n  - ")
            if re.search(rf"\.symbol: +'?{name}'?$", kernel, re.M)
        )
        hidden = re.findall(r"offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +hidden_(\w+)", note)
        return Descriptor(
            entry=at + entry,
            lds_bytes=lds,
            scratch_bytes=scratch,
            kernarg_bytes=kernarg,
            rsrc2=rsrc2,
            user_registers=[r for bit, r in enumerate(USER_REGISTERS) if properties >> bit & 1],
            lanes=32 if properties >> 10 & 1 else 64,
            hidden_arguments={kind: (int(offset), int(size)) for offset, size, kind in hidden},
        )
