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
    may_be_tensor: bool

class TypeVariable:
    name: str
    allowed: list[str]
    fallback: str

class Dimension:
    name: str
    is_group: bool

class Tensor:
    name: str
    doc: str
    broadcasts: bool
    role: str
    partner: int
    type_variable: int
    dimensions: list[int]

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

class Operator:
    def __init__(self, description: Description, /) -> None: ...
    def _make_function(
        self, name: str, keywords: list[str | None], doc: str, /
    ) -> Callable[..., Any]: ...

class Kind:
    def __init__(self, exchange_api: object, has_streams: bool) -> None: ...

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
def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
