"""The CUDA driver API, alike for the stand-in driver and the real one."""

import contextlib
import ctypes as c

STREAM_NON_BLOCKING = 1
CAPTURE_GLOBAL = 0


class Driver:
    def __init__(self, path, ordinal=0):
        # A generated library opens libcuda.so.1 by name, and so gets the one loaded here.
        self.library = c.CDLL(str(path))
        device, self.context = c.c_int(), c.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", c.byref(device), ordinal)
        self.call("cuDevicePrimaryCtxRetain", c.byref(self.context), device)

    def call(self, name, *arguments):
        """Passes each Python integer in 64 bits, which suits narrower parameters too."""
        wide = [c.c_uint64(a) if isinstance(a, int) else a for a in arguments]
        result = getattr(self.library, name)(*wide)
        assert result == 0, f"{name} returned {result}"

    def call_in_context(self, name, *arguments):
        """Leaves no context current, so that opkiln cannot rely on one."""
        self.call("cuCtxPushCurrent_v2", self.context)
        try:
            self.call(name, *arguments)
        finally:
            self.call("cuCtxPopCurrent_v2", c.byref(c.c_void_p()))

    @contextlib.contextmanager
    def memory(self, size):
        address = c.c_uint64()
        self.call_in_context("cuMemAlloc_v2", c.byref(address), max(size, 1))
        try:
            yield address.value
        finally:
            self.call_in_context("cuMemFree_v2", address)

    @contextlib.contextmanager
    def stream(self):
        stream = c.c_void_p()
        self.call_in_context("cuStreamCreate", c.byref(stream), STREAM_NON_BLOCKING)
        try:
            yield stream.value
        finally:
            self.call_in_context("cuStreamDestroy_v2", stream)

    @contextlib.contextmanager
    def graph_of(self, stream, queue_work):
        """Captures what `queue_work` queues, and gives a function that replays it."""
        graph, executable = c.c_void_p(), c.c_void_p()
        self.call_in_context("cuStreamBeginCapture_v2", stream, CAPTURE_GLOBAL)
        try:
            queue_work()
        finally:
            self.call_in_context("cuStreamEndCapture", stream, c.byref(graph))
        self.call_in_context("cuGraphInstantiateWithFlags", c.byref(executable), graph, 0)
        try:
            yield lambda: self.call_in_context("cuGraphLaunch", executable, stream)
        finally:
            self.call_in_context("cuGraphExecDestroy", executable)
            self.call_in_context("cuGraphDestroy", graph)

    def synchronize(self, stream=None):
        self.call_in_context("cuStreamSynchronize", c.c_void_p(stream))

    def upload(self, device, host, size):
        self.call_in_context("cuMemcpyHtoD_v2", device, host, size)
        # A copy from pageable memory may return early, and side streams do not wait for it.
        self.synchronize()

    def download(self, host, device, size):
        self.call_in_context("cuMemcpyDtoH_v2", host, device, size)
