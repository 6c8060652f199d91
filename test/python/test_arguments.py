"""Each way to write an argument, and the error for each wrong one."""

import re
import sys

import ml_dtypes
import numpy as np
import opkiln as ok
import pytest
from numpy.testing import assert_array_equal

normal, randint, take = ok.ops.random_normal, ok.ops.random_randint, ok.ops.take
TABLE = np.arange(10.0)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (None, ()),
        ((), ()),
        (0, (0,)),
        (3, (3,)),
        (np.int8(3), (3,)),
        (np.array(3), (3,)),
        ([2, np.uint64(3)], (2, 3)),
        (np.array([2, 3]), (2, 3)),
        (range(1, 3), (1, 2)),
    ],
)
def test_shapes(shape, expected):
    assert normal(shape=shape).shape == expected


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        (None, np.float32),
        ("float16", np.float16),
        ("f8", np.float64),
        (float, np.float64),
        (np.float16, np.float16),
        (np.dtype("float64"), np.float64),
        ("bfloat16", ml_dtypes.bfloat16),
        (ml_dtypes.bfloat16, ml_dtypes.bfloat16),
    ],
)
def test_dtypes(dtype, expected):
    assert normal(dtype=dtype).dtype == expected


def test_bfloat16_needs_no_import(run_python):
    program = "import opkiln; print(opkiln.ops.random_normal(3, 0, 1, 'bfloat16').dtype)"
    assert run_python(program) == "bfloat16"


@pytest.mark.parametrize("three", [3, 3.0, np.float32(3), np.int64(3), np.array(3.0)])
def test_numbers(three):
    assert normal(three, 0) == 3


def test_scalars_keep_64_bits():
    assert normal(0.1, 0, dtype=float) == 0.1
    assert randint(np.int64(2**62 + 1), 2**62 + 2, dtype=int) == 2**62 + 1


def test_keywords_that_are_made_at_run_time():
    assert normal(**{"".join(["l", "oc"]): 4, "scale": 0}) == 4


def test_lists_and_scalars_as_tensors():
    assert_array_equal(take([[1, 2], [3, 4]], 1, axis=1), [2, 4], strict=True)
    assert_array_equal(take((0.5, 1.5), range(2)), [0.5, 1.5], strict=True)
    assert_array_equal(take([True, False], np.int32(0)), np.array(True), strict=True)
    assert take(np.zeros((0, 5)), []).shape == (0, 5)
    assert ok.ops.cumsum([]).shape == (0,)


def test_lists_take_the_dtype_that_the_call_needs(mine):
    def total(x, y):
        return mine.sum_and_difference(x, y)[0]

    assert_array_equal(total([1], [2]), np.int32([3]), strict=True)
    assert_array_equal(total([1], [0.5]), np.float32([1.5]), strict=True)
    assert_array_equal(total(1, np.float32(2)), np.array(3, np.float32), strict=True)
    assert_array_equal(take([1, 2], [1], out=np.zeros(1, np.float16)), [2])
    with pytest.raises(ValueError, match="'y' holds 2147483648, which overflows int32"):
        total([1], [2**31])
    with pytest.raises(ValueError, match=r"'x' holds 1e\+300, which overflows float32"):
        total([1e300], [1])
    with pytest.raises(TypeError, match="'y' is float64, but it must be int32 or float32"):
        total(np.int32([1]), [0.5])


def test_several_outputs(mine):
    difference = np.zeros(1, np.int32)
    results = mine.sum_and_difference([5], [3], swap=np.True_, out=(None, difference))
    assert results == (8, -2) and results[1] is difference
    with pytest.raises(TypeError, match="out must be a tuple of 2"):
        mine.sum_and_difference([5], [3], out=difference)
    with pytest.raises(ValueError, match="'difference' overlaps 'total'"):
        mine.sum_and_difference([5], [3], out=(difference, difference))


def test_names_that_python_or_the_binding_has_taken(mine):
    assert mine.awkward(kind="twice", lambda_=2, shape=1, kind_="numpy") == [4]
    with pytest.raises(ValueError, match="the arguments do not determine the sizes of 'size'"):
        mine.awkward(lambda_=2)


ERRORS = {
    TypeError: {
        "take: the argument 'indices' is missing": lambda: take(TABLE),
        "random_randint: the argument 'high' is missing": lambda: randint(1),
        "the argument 'loc' is given twice": lambda: normal(1, loc=2),
        "it takes 4 positional arguments at most, not 5": lambda: take(1, 2, 3, 4, 5),
        "there is no argument 'rng'; the arguments are a, indices, axis, mode, out": lambda: take(
            TABLE, 0, rng=ok.Rng()
        ),
        "loc is '1', but it must be a real number": lambda: normal("1"),
        "loc is np.complex128(1j), but it must be a real number": lambda: normal(np.complex128(1j)),
        "'low' is float64, but it must be int8": lambda: randint(np.ones(1), 3),
        "low is 1.5, but it must be an integer": lambda: randint(1.5, 3),
        "axis is None, but it must be an integer": lambda: take(TABLE, 0, None),
        "shape is (2, 1.0), but it must be an integer or a sequence": lambda: normal(
            shape=(2, 1.0)
        ),
        "shape is '', but it must be an integer or a sequence": lambda: normal(shape=""),
        "shape is b'a', but it must be an integer or a sequence": lambda: normal(shape=b"a"),
        "'indices' is bool, but it must be int8,": lambda: take(TABLE, [True, False]),
        "mode is 1, but it must be 'raise', 'wrap' or 'clip'": lambda: take(TABLE, 0, mode=1),
        "dtype is 'float33', but it must be one of bool, int8,": lambda: normal(dtype="float33"),
        "dtype is '>f4', but it must be one of": lambda: normal(dtype=">f4"),
        "dtype is [], but it must be one of": lambda: normal(dtype=[]),
        "random_normal: parameter 'dtype' is int64, but it must be float16,": lambda: normal(
            dtype=int
        ),
        "rng is 42, but it must be an opkiln.Rng": lambda: normal(rng=42),
        "'a' is complex128, which is none of opkiln's dtypes": lambda: take(TABLE + 1j, 0),
        "'a' is float128, which is none of": lambda: take(TABLE.astype(np.longdouble), 0),
        "'indices' is a NoneType that NumPy reads as object": lambda: take(TABLE, None),
        "'out' is a list, but an output must be an array": lambda: normal(out=[0.0]),
        "'out' is int64, but 'a' is float64": lambda: take(TABLE, 0, out=np.array(0)),
    },
    ValueError: {
        "random_normal: scale is -1, but the rule is scale >= 0 [scale_not_negative]": lambda: (
            normal(scale=-1)
        ),
        "loc is nan, but it must be finite": lambda: normal(np.nan),
        "must be within the range of a float": lambda: normal(10**400),
        "high is 9223372036854775808, but it must be within the range of int64": lambda: randint(
            0, 2**63
        ),
        "mode is 'fold', but it must be 'raise', 'wrap' or 'clip'": lambda: take(
            TABLE, 0, 0, "fold"
        ),
        "random_normal: parameter 'shape' has the sizes (-1), but no": lambda: normal(shape=-1),
        "parameter 'shape' has rank 40, but a rank is from 0 to 16": lambda: normal(shape=[1] * 40),
        "'a' has rank 40, but a rank is": lambda: take(np.zeros([2] + [1] * 38 + [4])[..., ::3], 0),
        "take: axis is 1, but 'a' has rank 1, so it must be from -1 to 0": lambda: take(
            TABLE, 0, 1
        ),
        "'a' is no array": lambda: take([[1], [2, 3]], 0),
        "kind is 'pandas', but it must be one of numpy, torch,": lambda: normal(kind="pandas"),
        "device is 'tpu', but it must be 'cpu', 'cuda' or 'cuda:N'": lambda: normal(device="tpu"),
        "device is 'cuda', where that kind of array cannot be": lambda: normal(
            device="cuda", kind="numpy"
        ),
        "'out' is not on the device that was named": lambda: normal(
            device="cuda", kind="dlpack", out=np.zeros(1)
        ),
    },
    IndexError: {
        "take: indices[2, 0] is 11, but axis 0 of 'a' has size 10 [index_in_range]": lambda: take(
            TABLE, [[0], [1], [11]]
        ),
    },
    MemoryError: {"allocate": lambda: normal(shape=2**55)},
}


@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind, calls in ERRORS.items() for text in calls]
)
def test_errors(kind, text):
    with pytest.raises(kind, match=re.escape(text)):
        ERRORS[kind][text]()
    assert take(TABLE, 3) == 3


def test_calls_keep_no_reference():
    indices, out, shape, rng = np.array([1, 11]), np.zeros(2), [2], ok.Rng()
    watched = [TABLE, indices, out, shape, rng, out.dtype]

    def call_each():
        take(TABLE, indices, mode="clip", out=out)
        take(TABLE, shape)
        normal(shape=shape, dtype=out.dtype, rng=rng)
        with pytest.raises(IndexError):
            take(TABLE, indices)

    call_each()
    before = list(map(sys.getrefcount, watched))
    for _ in range(100):
        call_each()
    assert list(map(sys.getrefcount, watched)) == before
