"""Where a row runs: the memory of opkiln's call, and the peers that compete there."""

import importlib
from functools import partial
from importlib import metadata

import curand
import jax
import numpy as np
import onemkl
import timing
import torch
from calls import as_tensor
from harness import cuda, dtypes
from harness.backends import Backend


class Cpu:
    name = "cpu"
    peers = ("NumPy", "PyTorch", "JAX", "oneMKL")
    # The array library in NumPy's style, and its name.
    xp, xp_name = np, "NumPy"
    unit = "ns an element"

    def __init__(self, operators, target):
        self.backend = Backend(operators, target)
        jax.config.update("jax_platforms", "cpu")

    def describe(self):
        return f"{timing.processor()}, NumPy {np.__version__}, oneMKL {metadata.version('mkl')}"

    def figure(self, seconds, elements):
        return 1e9 * seconds / elements

    def tensor(self, array):
        return as_tensor(array).to(self.name)

    def array(self, array):
        return self.xp.asarray(array)

    def bit_generators(self):
        return np.random.SFC64, np.random.PCG64, np.random.PCG64DXSM

    def with_generators(self, call):
        """`call` takes a Generator of NumPy's or CuPy's."""
        return {
            (self.xp_name, bits.__name__): partial(call, self.xp.random.Generator(bits(1)))
            for bits in self.bit_generators()
        }

    def vendor(self, law, out, *params):
        """The chip maker's ways to sample the law, if it has any."""
        return onemkl.peers(law, out, *params)

    def operand(self, array):
        """What opkiln's Python function is given."""
        return array

    def wait(self, result):
        if isinstance(result, jax.Array):
            result.block_until_ready()


class Cuda(Cpu):
    name = "cuda"
    peers = ("CuPy", "PyTorch", "JAX", "cuRAND")
    xp_name = "CuPy"
    unit = "µs a call"

    def __init__(self, operators, target):
        if not torch.cuda.is_available():
            raise SystemExit("--device cuda needs a GPU, and PyTorch finds none")
        self.backend = Backend(operators, target, cuda.Driver("libcuda.so.1"))
        self.xp = importlib.import_module("cupy")
        # Left to itself, JAX would take the CPU where its CUDA plug-in is missing.
        jax.config.update("jax_platforms", "cuda")

    def describe(self):
        return f"{torch.cuda.get_device_name()}, CuPy {self.xp.__version__}"

    def figure(self, seconds, elements):
        return 1e6 * seconds

    def bit_generators(self):
        return self.xp.random.XORWOW, self.xp.random.Philox4x3210

    def vendor(self, law, out, *params):
        return curand.peers(law, dtypes.name_of(out), self.tensor(out), *params)

    def operand(self, array):
        return self.tensor(array)

    def wait(self, result):
        super().wait(result)
        torch.cuda.synchronize()
