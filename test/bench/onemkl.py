"""oneMKL's generators, from Intel's `mkl` package."""

import ctypes as c
import functools

import numpy as np
from packaged import load_library

GENERATORS = {"ARS5": 15 << 20, "SFMT19937": 13 << 20, "Philox": 16 << 20}
# For each law: its function, its methods in the order of their codes, and how it takes the
# parameters. Counts come out as int32.
LAWS = {
    "uniform": ("RngUniform", ["standard"], lambda real: (real(0), real(1))),
    "normal": ("RngGaussian", ["BOXMULLER", "BOXMULLER2", "ICDF"], lambda real: (real(0), real(1))),
    "exponential": ("RngExponential", ["ICDF"], lambda real: (real(0), real(1))),
    "randint": ("RngUniform", ["standard"], lambda _, high: (0, high)),
    "gamma": ("RngGamma", ["GNORM"], lambda real, alpha, beta: (real(alpha), real(0), real(beta))),
    "poisson": ("RngPoisson", ["PTPE", "POISNORM"], lambda real, rate: (real(rate),)),
    "poisson_each": ("RngPoissonV", ["POISNORM"], lambda _, rates: (rates.ctypes,)),
    "negative_binomial": ("RngNegBinomial", ["NBAR"], lambda real, k, p: (real(k), real(p))),
    "binomial": ("RngBinomial", ["BTPE"], lambda real, n, p: (n, real(p))),
}


@functools.cache
def library():
    loaded = load_library("mkl", "libmkl_rt.so")
    sequential = 1
    loaded.MKL_Set_Threading_Layer(sequential)
    return loaded


def peers(law, out, *params):
    if law not in LAWS:
        return {}
    name, methods, convert = LAWS[law]
    if law in ("poisson", "poisson_each", "negative_binomial", "binomial"):
        out = out.view(np.int32)
    prefix = {"float32": "vs", "float64": "vd", "int32": "vi"}[out.dtype.name]
    real = c.c_float if out.dtype == np.float32 else c.c_double
    function, calls = getattr(library(), prefix + name), {}
    for generator, code in GENERATORS.items():
        stream = c.c_void_p()
        assert library().vslNewStream(c.byref(stream), code, 1) == 0, generator
        for number, method in enumerate(methods):
            arguments = (number, stream, out.size, out.ctypes, *convert(real, *params))
            assert function(*arguments) == 0, (name, generator, method)
            calls["oneMKL", f"{generator}, {method}"] = functools.partial(function, *arguments)
    return calls
