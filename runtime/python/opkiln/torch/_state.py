"""Where a call that is given no state gets one: from PyTorch's generator for its device.

This is the only step that is not a pure function, so PyTorch's own rules for seeds, checkpoints
and graph capture carry over to every operator.
"""

import torch
from torch._library.effects import EffectType


def make_state(device: torch.device | str = "cpu") -> torch.Tensor:
    # The binding keeps one, and fills it inside inference mode and outside.
    with torch.inference_mode(False):
        return torch.empty(2, dtype=torch.int64, device=device)


def _draw_under_vmap(*, device: torch.device) -> torch.Tensor:
    # Unlike `random_`, this can give each member of the batch a state of its own.
    return torch.randint(2**63 - 1, (2,), device=device)


_LIBRARY = torch.library.Library("opkiln", "FRAGMENT")
_LIBRARY.define(
    "next_state(*, Device device) -> Tensor",
    tags=(torch.Tag.nondeterministic_seeded, torch.Tag.pt2_compliant_tag),
)
_LIBRARY.impl(
    "next_state", lambda *, device: make_state(device).random_(), "CompositeExplicitAutograd"
)
_LIBRARY.impl("next_state", _draw_under_vmap, "FuncTorchVmapMode")
torch.library.register_fake("opkiln::next_state", make_state, lib=_LIBRARY)
# Inductor would otherwise drop a draw that is unused, and move the others.
_LIBRARY._register_effectful_op("opkiln::next_state", EffectType.ORDERED)

next_state = torch.ops.opkiln.next_state.default
