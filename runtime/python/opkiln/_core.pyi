from collections.abc import Callable, Sequence
from typing import Any

VERSION: str
# By code; the first stands for no dtype.
DTYPE_NAMES: list[str]

class Param:
    name: str
    doc: str
    kind: str
    required: bool
    default: object
    choices: list[str]
    binds: int
    tensor: int
    may_be_tensor: bool

class TypeVariable:
    name: str
    allowed: list[str]
    fallback: str

class Term:
    factor: int
    dimension: int
    axis: int

class Dimension:
    name: str
    is_group: bool
    is_sum: bool
    is_row: bool
    constant: int
    terms: list[Term]

class Tensor:
    name: str
    doc: str
    broadcasts: bool
    role: str
    partner: int
    type_variable: int
    dimensions: list[int]

class GradientArgument:
    name: str
    source: str
    index: int
    constant_bits: int
    def constant(self, param: Param, /) -> object: ...

class Gradient:
    input: int
    callee: str
    output: int
    arguments: list[GradientArgument]

class Description:
    name: str
    summary: str
    doc: str
    draw_sites: int
    tensor_form: Description | None
    inputs: list[Tensor]
    outputs: list[Tensor]
    params: list[Param]
    type_variables: list[TypeVariable]
    dimensions: list[Dimension]
    gradients: list[Gradient]
    unread_inputs: list[int]

class Operator:
    def __init__(
        self, description: Description, keywords: list[str | None], positions: list[int], /
    ) -> None: ...
    def _make_function(self, name: str, doc: str, /) -> Callable[..., Any]: ...

class TorchKernel:
    def __init__(
        self,
        description: Description,
        keywords: list[str | None],
        positions: list[int],
        kind: Kind,
        /,
    ) -> None: ...
    def make_run(self) -> Callable[..., Any]: ...
    def make_shortcut(self, general: Callable[..., Any], /) -> Callable[..., Any]: ...

class Kind:
    def __init__(self, exchange_api: object, has_streams: bool, is_torch: bool) -> None: ...

class RngState:
    def _set(self, seed: int, offset: int, /) -> None: ...
    def _claim(self, count: int, /) -> tuple[int, int]: ...

def load_library(path: bytes, /) -> list[Description]: ...
def infer(
    description: Description,
    types: Sequence[tuple[int, Sequence[int] | None]],
    params: dict[int, object],
    flags: int,
    /,
) -> list[tuple[int, list[int] | None]]: ...
def allocate(
    shape: Sequence[int], dtype: int, device: int | None, contents: bytes | None = None
) -> object: ...
def use_torch_threads(parallel_for: int, get_num_threads: int, /) -> None: ...
def defer_errors(change: int, /) -> None: ...
def check_errors() -> None: ...
def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
