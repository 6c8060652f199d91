"""Draws the sizes, dtypes and layouts of a case."""

import zlib

import numpy as np
from harness import dtypes
from harness.backends import allocate

SHORT = (1, 3, 7)
LAYOUTS = ("transposed", "spaced", "padded")


class Dice:
    """The operator's name, the seed and the range of sizes fix the case."""

    def __init__(self, operator, seed, smallest, largest):
        self.rng = np.random.default_rng([zlib.crc32(operator.encode()), seed])
        # About the number of elements of the case's largest tensor.
        self.count = self.size(largest, smallest)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def size(self, largest, smallest=1):
        """Odd, and log-uniform."""
        return int(smallest * (max(largest, smallest) / smallest) ** self.rng.random()) | 1

    def side(self, largest):
        """As `size`, but often short."""
        return min(self.pick(*SHORT, self.size(largest), self.size(largest)), max(largest, 1))

    def around_axis(self):
        """The sizes before, along and after an axis."""
        inner = self.pick(1, self.side(self.count))
        along = self.pick(self.count // inner, self.side(self.count // inner))
        return self.count // inner // along, along, inner

    def dtype(self, names):
        """Half of the cases take the usual one."""
        usual = next(name for name in ("float32", "int64", "int32") if name in names)
        return self.pick(usual, self.pick(*names))

    def layout(self, *more):
        return self.pick("packed", "packed", self.pick(*LAYOUTS, *more))

    def output(self, shape, dtype):
        return zeros_in_layout(shape, dtype, self.layout())

    def input(self, values, dtype):
        """An array of the values. If it is broadcast, it repeats their first row."""
        layout = self.layout("broadcast")
        if layout == "broadcast" and values.ndim > 1:
            first = dtypes.cast(values[:1], dtype)
            return np.lib.stride_tricks.as_strided(first, values.shape, (0, *first.strides[1:]))
        array = zeros_in_layout(values.shape, dtype, layout)
        array[...] = dtypes.cast(values, dtype)
        return array

    def whole_numbers(self, shape, dtype):
        """Their sums are exact in any order."""
        return self.input(self.rng.integers(-1, 2, shape, np.int8), dtype)

    def weights(self, shape, dtype):
        return self.input(self.rng.random(shape, np.float32) ** 4 + 1e-3, dtype)

    def indices(self, n, shape):
        """Uniform, or skewed as words are."""
        spread = self.rng.random(shape)
        return np.asarray(self.pick(n * spread, (n + 1) ** spread - 1), np.int64).clip(max=n - 1)


def zeros_in_layout(shape, dtype, layout):
    if layout == "transposed":
        array = allocate(shape[::-1], dtype).T
    elif shape and layout == "spaced":
        array = allocate((*shape[:-1], 2 * shape[-1]), dtype)[..., ::2]
    elif shape and layout == "padded":
        array = allocate((*shape[:-1], shape[-1] + 3), dtype)[..., 1:-2]
    else:
        array = allocate(shape, dtype)
    dtypes.bits_of(array)[...] = 0
    return array


def without_ones(*sizes):
    return tuple(size for size in sizes if size != 1)


def describe(array):
    """Such as float32[5,3], with its strides if it is not packed."""
    if not isinstance(array, np.ndarray):
        return str(array)
    text = f"{dtypes.name_of(array)}{list(array.shape)}"
    if not array.flags.c_contiguous:
        text += f":{[stride // array.itemsize for stride in array.strides]}"
    return text.replace(" ", "")
