"""Float formats, as arrays of their bits, and errors in units in the last place."""

import dataclasses

import numpy as np

Real = np.longdouble
assert np.finfo(Real).nmant >= 63, "the reference needs a long double wider than f64"


@dataclasses.dataclass(frozen=True)
class Format:
    name: str
    bits: int
    fraction_bits: int

    @property
    def unsigned(self):
        return np.dtype(f"u{self.bits // 8}")

    @property
    def in_file(self):
        return np.dtype("u2" if self.name == "bf16" else f"f{self.bits // 8}")

    @property
    def most_exponent(self):
        return (1 << self.bits - self.fraction_bits - 2) - 1

    @property
    def least_normal(self):
        return np.ldexp(Real(1), 1 - self.most_exponent)

    @property
    def least(self):
        return np.ldexp(self.least_normal, -self.fraction_bits)

    @property
    def overflow(self):
        return np.ldexp(Real(1), self.most_exponent + 1)

    def decode(self, bits):
        if self.name == "bf16":
            return (bits.astype(np.uint32) << 16).view(np.float32).astype(Real)
        return bits.view(self.in_file).astype(Real)

    def encode(self, numbers):
        """The bits of nearby values."""
        numbers = np.asarray(numbers, Real)
        if self.name == "bf16":
            return (numbers.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        return numbers.astype(self.in_file).view(self.unsigned)

    def is_subnormal(self, x):
        return (x != 0) & (np.abs(x) < self.least_normal)

    def errors(self, got, want):
        """In ulps of `want`. A wrong NaN, infinity, zero or sign is an infinite error."""
        size = np.clip(np.abs(want), self.least_normal, self.overflow * 0.75)
        ulp = np.ldexp(Real(1), np.frexp(size)[1] - 1 - self.fraction_bits)
        # An overflow stands for every number from the next power of two on.
        overflowed = np.copysign(np.maximum(self.overflow, np.abs(want)), got)
        errors = np.abs(np.where(np.isinf(got), overflowed, got) - want) / ulp
        errors = np.where(np.isinf(want) | (want == 0), np.where(got == want, 0, np.inf), errors)
        errors[np.isnan(got) | (np.signbit(got) != np.signbit(want))] = np.inf
        return np.where(np.isnan(want), np.where(np.isnan(got), 0, np.inf), errors)


FORMATS = [
    Format("f16", 16, 10),
    Format("bf16", 16, 7),
    Format("f32", 32, 23),
    Format("f64", 64, 52),
]
