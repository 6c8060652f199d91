"""Random streams."""

import hashlib
import operator
import os
import struct
from typing import SupportsIndex

from . import _core


def _to_word(name: str, value: SupportsIndex) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}, but it must be an integer")
    word = operator.index(value)
    if not 0 <= word < 2**64:
        raise ValueError(f"{name} is {word}, but it must be from 0 to 2**64 - 1")
    return word


def _to_seed(seed: SupportsIndex | None) -> int:
    return int.from_bytes(os.urandom(8)) if seed is None else _to_word("seed", seed)


class Rng(_core.RngState):
    """A random stream, whose whole state is a seed and an offset.

    Each call that draws from it advances the offset. Threads may share it: no two calls get
    the same offsets. Without a seed, it takes one from the system's entropy.
    """

    __slots__ = ()

    def __init__(self, seed: SupportsIndex | None = None, offset: SupportsIndex = 0) -> None:
        super().__init__()
        self._set(_to_seed(seed), _to_word("offset", offset))

    @property
    def seed(self) -> int:
        return self._claim(0)[0]

    @property
    def offset(self) -> int:
        return self._claim(0)[1]

    def spawn(self, count: SupportsIndex) -> list["Rng"]:
        """Makes independent streams that depend only on this one's state, and advances it."""
        indices = range(_to_word("count", count))
        state = self._claim(1)
        children = []
        for index in indices:
            digest = hashlib.blake2b(struct.pack("<3Q", *state, index), digest_size=16).digest()
            seed, offset = struct.unpack("<2Q", digest)
            # A scattered offset keeps apart even children whose seeds collide.
            children.append(Rng(seed, offset // 2))
        return children

    def __reduce__(self) -> tuple[type["Rng"], tuple[int, int]]:
        return type(self), self._claim(0)

    def __repr__(self) -> str:
        seed, offset = self._claim(0)
        return f"Rng(seed={seed}, offset={offset})"


DEFAULT = Rng()


def seed(seed: SupportsIndex | None = None) -> None:
    """Restarts the stream of calls that name no `rng`, as `Rng(seed)` starts."""
    DEFAULT._set(_to_seed(seed), 0)


# Otherwise every forked worker would draw the same values.
os.register_at_fork(after_in_child=seed)
