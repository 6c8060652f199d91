"""Calls a generated library through its C ABI, with nothing but ctypes and NumPy."""
