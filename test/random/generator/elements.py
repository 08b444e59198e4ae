"""The element types, and the numbers that each can hold."""

import dataclasses

import numpy as np


@dataclasses.dataclass(frozen=True)
class Element:
    name: str
    bits: int
    dtype: type  # in a .npy file
    exact: int = 0  # a float holds every whole number up to this one
    largest: int = 0  # and numbers up to this power of two may be rounded to it
    digits: int = 0  # of a float, in binary

    def __str__(self):
        return self.name

    @property
    def is_float(self):
        return self.exact > 0

    @property
    def is_byte_float(self):
        return self.is_float and self.bits == 8

    @property
    def low(self):
        """Integers count as signed, so an i1 is -1 or 0."""
        return -self.exact or -(1 << self.bits - 1)

    @property
    def high(self):
        return self.exact or (1 << self.bits - 1) - 1

    @property
    def bias(self):
        return (1 << self.bits - self.digits - 1) - 1

    @property
    def ulp(self):
        """The step from 1 to the next float."""
        return 2.0 ** (1 - self.digits)

    @property
    def least_normal(self):
        return 2.0 ** (1 - self.bias)

    def literal(self, number):
        if self.bits == 1:
            return "true" if number else "false"
        return repr(float(number)) if self.is_float else str(number)

    @property
    def signed_twin(self):
        return F8E4M3FN if self is F8E4M3FNUZ else F8E5M2

    def encode(self, numbers):
        if self is BF16:
            return (numbers.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        if self in UNSIGNED_ZEROS:  # with a bias that is one more, the code of twice the number
            return self.signed_twin.encode(2 * numbers + 0.0)
        if self is F8E5M2:
            return (numbers.astype(np.float16).view(np.uint16) >> 8).astype(np.uint8)
        if self is F8E4M3FN:  # scaled to f16's bias, whose exponent has one more bit
            bits = (numbers / 256).astype(np.float16).view(np.uint16)
            return (bits >> 8 & 0x80 | bits >> 7 & 0x7F).astype(np.uint8)
        return numbers.astype(self.dtype)

    def decode(self, array):
        """The floats of a .npy file, as f64."""
        bits = array.view(f"u{array.itemsize}")
        if self in UNSIGNED_ZEROS:
            array = np.where(bits == 0x80, np.nan, self.signed_twin.decode(bits) / 2)
        elif self is BF16:
            array = (bits.astype(np.uint32) << np.uint32(16)).view(np.float32)
        elif self is F8E5M2:
            array = (bits.astype(np.uint16) << np.uint16(8)).view(np.float16)
        elif self is F8E4M3FN:
            size = (bits & 0x7F).astype(np.uint16)
            value = (size << np.uint16(7)).view(np.float16).astype(np.float64) * 256
            array = np.where(size == 0x7F, np.nan, np.where(bits >> 7, -value, value))
        return array.astype(np.float64)


I1 = Element("i1", 1, np.bool_)
I8 = Element("i8", 8, np.int8)
I16 = Element("i16", 16, np.int16)
I32 = Element("i32", 32, np.int32)
I64 = Element("i64", 64, np.int64)
INDEX = Element("index", 64, np.int64)
F8E4M3FN = Element("f8E4M3FN", 8, np.uint8, 16, 256, 4)
F8E5M2 = Element("f8E5M2", 8, np.uint8, 8, 1 << 15, 3)
# These hold only whole numbers here, none so large as to need a code that their twins lack.
F8E4M3FNUZ = Element("f8E4M3FNUZ", 8, np.uint8, 16, 128, 4)
F8E5M2FNUZ = Element("f8E5M2FNUZ", 8, np.uint8, 8, 1 << 14, 3)
F16 = Element("f16", 16, np.float16, 1 << 11, 1 << 15, 11)
# Stock MLIR rounds to bf16 by way of f32, so larger numbers would be rounded twice.
BF16 = Element("bf16", 16, np.uint16, 1 << 8, 1 << 24, 8)
F32 = Element("f32", 32, np.float32, 1 << 24, 1 << 48, 24)
F64 = Element("f64", 64, np.float64, 1 << 48, 1 << 48, 53)

# Repeats are weights.
INTEGERS = [I8, I16, I32, I32, I64]
FLOATS = [F16, BF16, F32, F32, F64]
NUMBERS = [*INTEGERS, *FLOATS]
BYTE_FLOATS = [F8E4M3FN, F8E5M2]
UNSIGNED_ZEROS = [F8E4M3FNUZ, F8E5M2FNUZ]
ALL = [*NUMBERS * 4, I1, I1, INDEX, INDEX, *BYTE_FLOATS]
