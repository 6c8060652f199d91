"""Before defaults apply, hiding part of a valid signature gives no conflict and nothing wrong."""

import ctypes as c
import random

import pytest
from harness import abi, dtypes
from harness.library import Type

KIND = abi.ParamKind


def listed(address, struct, count):
    return c.cast(address, c.POINTER(struct))[:count]


def measure(term, sizes):
    own = sizes[term.dimension]
    return len(own) if term.axis == abi.TERM_RANK else (*own[term.axis :], 1)[0]


def draw_sizes(descriptor, rng):
    """The sizes of each dimension, made from the descriptor's rules and not by inference."""
    dimensions = listed(descriptor.dimensions, abi.Dimension, descriptor.num_dimensions)
    while True:
        ranks = [0 if d.is_row else rng.randrange(4) if d.is_group else 1 for d in dimensions]
        sizes = [tuple(rng.randrange(6) for _ in range(rank)) for rank in ranks]
        for at, each in enumerate(dimensions):
            if each.is_sum:
                terms = each.terms[: each.num_terms]
                sizes[at] = (each.constant + sum(t.factor * measure(t, sizes) for t in terms),)
        if all(size >= 0 for group in sizes for size in group):
            return sizes


def draw_signature(operator, rng):
    descriptor = operator.descriptor
    sizes = draw_sizes(descriptor, rng)
    variables = listed(descriptor.type_variables, abi.TypeVariable, descriptor.num_type_variables)
    chosen = [
        rng.choice([name for name in dtypes.NAMES if each.allowed >> dtypes.code_of(name) & 1])
        for each in variables
    ]
    tensors = listed(descriptor.tensors, abi.Tensor, descriptor.num_inputs + descriptor.num_outputs)
    rules = [tensor.dimensions[: tensor.num_dimensions] for tensor in tensors]

    def join(rule):
        return sum((sizes[at] for at in rule), ())

    def shape_of(tensor, rule):
        whole = join(rule)
        if not tensor.broadcasts:
            return whole
        return tuple(rng.choice([n, n, 1]) for n in whole[rng.randint(0, len(whole)) :])

    params = {}
    for name, param in operator.params.items():
        if param.kind == KIND.BOOL and param.binds >= 0:
            params[name] = rng.randrange(2)
            sizes[param.binds] = (1,) * params[name]
    for name, param in operator.params.items():
        if param.kind == KIND.DTYPE:
            params[name] = chosen[param.binds]
        elif param.kind == KIND.SHAPE:
            params[name] = join(rules[param.tensor] if param.tensor >= 0 else [param.binds])
        elif param.kind == KIND.AXIS:
            rule = rules[param.tensor]
            axis = len(join(rule[: rule.index(param.binds)]))
            params[name] = axis - rng.choice([0, len(join(rule))])
        elif param.kind == KIND.INT and param.binds >= 0:
            params[name] = sizes[param.binds][0]
        elif param.required and name not in params:
            params[name] = param.choices[0].decode() if param.kind == KIND.ENUM else 1
    for tensor in tensors:
        if tensor.role == abi.Role.ON_REQUEST:
            params[list(operator.params)[tensor.partner]] = 1
    pairs = zip(tensors, rules, strict=True)
    return [Type(chosen[t.type_variable], shape_of(t, rule)) for t, rule in pairs], params


def hide(operator, types, params, rng):
    odds = rng.random()

    def maybe(value):
        return None if rng.random() < odds else value

    optional = (KIND.DTYPE, KIND.SHAPE)
    return (
        [Type(maybe(t.dtype), maybe(tuple(map(maybe, t.shape)))) for t in types],
        {k: v for k, v in params.items() if operator.params[k].kind not in optional or maybe(True)},
    )


def is_part_of(part, whole):
    if part.dtype not in (None, whole.dtype):
        return False
    return part.shape is None or (
        whole.shape is not None
        and len(part.shape) == len(whole.shape)
        and all(size in (None, true) for size, true in zip(part.shape, whole.shape, strict=True))
    )


@pytest.mark.parametrize(
    "flags", [abi.INFER_SHAPES, abi.INFER_DTYPES, abi.INFER_SHAPES | abi.INFER_DTYPES]
)
def test_hiding_never_misleads(operators, flags):
    for name, operator in operators.items():
        rng = random.Random(name)
        for _ in range(150):
            types, params = draw_signature(operator, rng)
            assert operator.infer(types, params, flags) == (abi.Status.OK, types), (name, params)
            known, given = hide(operator, types, params, rng)
            status, refined = operator.infer(known, given, flags)
            case = (name, types, known, given, refined)
            assert all(map(is_part_of, known, refined)), case
            assert all(map(is_part_of, refined, types)), case
            assert operator.infer(refined, given, flags) == (status, refined), case
            if not flags & abi.INFER_SHAPES:
                assert [t.shape for t in refined] == [t.shape for t in known], case
            elif status == abi.Status.OK:
                assert [t.shape for t in refined] == [t.shape for t in types], case
            if not flags & abi.INFER_DTYPES:
                assert [t.dtype for t in refined] == [t.dtype for t in known], case
            elif status == abi.Status.OK:
                assert [t.dtype for t in refined] == [t.dtype for t in types], case
