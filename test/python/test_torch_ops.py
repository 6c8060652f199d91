"""Every operator of the library as `torch.ops.opkiln`, called eagerly."""

import torch

ops = torch.ops.opkiln
