"""The emulator's global memory. Its addresses are this process's, and forked children share it."""

import ctypes
import mmap

import numpy as np
from harness import Failure

ALIGNMENT = 256  # as hipMalloc gives
POISON = 0xFF  # a NaN in f16, bf16, f32 and f64
PROTECT = ctypes.CDLL(None).mprotect


class Memory:
    """Each allocation is followed by poison up to its alignment, and then by a page that faults."""

    def __init__(self):
        self.allocations = []  # the bytes of each, and the poison before and after them

    def allocate(self, contents):
        """A copy of the bytes."""
        size, page = len(contents), mmap.PAGESIZE
        usable = -(-size // page) * page
        pages = np.frombuffer(mmap.mmap(-1, usable + 2 * page), np.uint8)
        pages[:] = POISON
        for guard in 0, page + usable:
            PROTECT(ctypes.c_void_p(pages.ctypes.data + guard), ctypes.c_size_t(page), 0)
        start = page + (usable - size) // ALIGNMENT * ALIGNMENT
        data = np.ndarray(size, np.uint8, pages, start)
        data[:] = np.frombuffer(contents, np.uint8)
        self.allocations.append((data, pages[page:start], pages[start + size : -page]))
        return data

    def mirror(self, x):
        """A copy of an array with the same strides. One that has gaps brings its base along."""
        whole = x if x.flags.forc else x.base
        data = self.allocate(whole.tobytes("A"))
        return np.ndarray(x.shape, x.dtype, data, x.ctypes.data - whole.ctypes.data, x.strides)

    def locate(self, addresses, size):
        """The allocation that holds all these accesses, and a row of its indices for each."""
        first, end = int(addresses.min()), int(addresses.max()) + size
        for data, _, _ in self.allocations:
            start = data.ctypes.data
            if start <= first and end <= start + len(data):
                return data, (addresses - start)[:, None] + np.arange(size)
        raise Failure(f"an access from {first:#x} to {end:#x} is not within one allocation")

    def check_margins(self):
        for data, *margins in self.allocations:
            if any((margin != POISON).any() for margin in margins):
                raise Failure(f"a store fell just outside an allocation of {len(data)} bytes")
