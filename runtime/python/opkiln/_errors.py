"""The exceptions that are not Python's own."""


class CompileError(ValueError):
    """A spec is wrong, or the compiler cannot run."""


class DeviceError(ValueError):
    """The arrays are on different devices, or their device cannot run the operator."""
