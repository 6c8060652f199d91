"""The operators that come with opkiln."""

from . import _library

_operators = vars(_library.load_built_in())
globals().update(_operators)
__all__ = list(_operators)
