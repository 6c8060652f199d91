"""opkiln's operators inside PyTorch. Importing this registers them as `torch.ops.opkiln`.

>>> import torch, opkiln.torch
>>> torch.ops.opkiln.take(torch.tensor([10, 20, 30]), torch.tensor([2, 0]))
tensor([30, 10])
"""

from .._library import load_built_in
from ._deferred import check_errors, defer_errors
from ._dispatch import register
from ._initialize import init_

__all__ = ["check_errors", "defer_errors", "init_", "register"]

register(load_built_in(), "opkiln")
