"""cuRAND's host API, from NVIDIA's `nvidia-curand` package."""

import ctypes as c
import functools

from packaged import load_library

GENERATORS = {"XORWOW": 101, "MTGP32": 141, "Philox": 161}
# For each law and dtype: its function, and how it takes the parameters. Counts come out as uint32.
LAWS = {
    ("uniform", "float32"): ("curandGenerateUniform", lambda: ()),
    ("normal", "float32"): ("curandGenerateNormal", lambda: (c.c_float(0), c.c_float(1))),
    ("poisson", "float32"): ("curandGeneratePoisson", lambda rate: (c.c_double(rate),)),
}


def peers(law, dtype, out, *params):
    """`out` is a PyTorch tensor."""
    if (law, dtype) not in LAWS:
        return {}
    name, convert = LAWS[law, dtype]
    library, calls = load_library("nvidia-curand", "libcurand.so"), {}
    for generator, code in GENERATORS.items():
        handle = c.c_void_p()
        assert library.curandCreateGenerator(c.byref(handle), code) == 0, generator
        arguments = (handle, c.c_void_p(out.data_ptr()), c.c_size_t(out.numel()), *convert(*params))
        call = functools.partial(getattr(library, name), *arguments)
        assert call() == 0, (name, generator)
        # The call holds only its address.
        call.out = out
        calls["cuRAND", generator] = call
    return calls
