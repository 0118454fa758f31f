"""The namespace's functions and operators, against NumPy's of the same name."""

import ast
import inspect
import itertools
import math
import operator
import pathlib

import ml_dtypes
import numpy as np
import pytest
from checks import check, counting, split

import tarry as xp

# Each is evaluated twice: with `xp` as Tarry and as NumPy, and x as its int32 array of shape (2, 3, 4).
EXPRESSIONS = """
xp.zeros((2, 0)); xp.ones(3, dtype=xp.int8); xp.full((2,), 1j); xp.full(2, x[0, 0, 1]); xp.full_like(x, 7)
xp.zeros_like(x, dtype=xp.bool); xp.ones_like(x); xp.eye(2, 3, k=1); xp.eye(2, k=2**70); xp.linspace(0, 1, 5)
xp.arange(4); xp.arange(5, 0, -2, dtype=xp.uint8); xp.arange(0, 1, 0.25); xp.arange(np.int64(3))
xp.tril(x, k=1); xp.triu(x > 3); xp.stack(xp.meshgrid(x[0, 0], x[0, :, 0], x[:, 0, 0]))
xp.stack(xp.meshgrid(x[0, 0], x[0, :, 0], indexing="ij")); xp.stack(xp.broadcast_arrays(x[0, 0], x[:, :, :1]))
x.T; x.mT; x.transpose(1, 0, 2); x.swapaxes(0, -1); xp.permute_dims(x, (2, 0, 1)); xp.moveaxis(x, (0, 1), (-1, 0))
x.reshape(4, -1); x.reshape((24,)); x.flatten(); xp.expand_dims(x, axis=(0, -2)); x[:1, :, :1].squeeze()
xp.flip(x); xp.flip(x, axis=1); xp.tile(x[0], (2, 1, 2)); xp.broadcast_to(x[0, 0], (2, 4))
xp.roll(x, 5); xp.roll(x, (1, -1), axis=(0, 2)); xp.roll(x, 1, axis=(1, 2)); xp.repeat(x, 2, axis=1); x.repeat(3)
xp.concat([x, x * 0.5], axis=-1); xp.concat([x, x[0]], axis=None); xp.stack(xp.unstack(x, axis=2), axis=1)
xp.diff(x * x, n=2); xp.diff(x, axis=0, prepend=x[:1] * 5, append=9); xp.diff(x > 5); xp.diff(x, n=9)
xp.pad(x, 1); xp.pad(x, (1, 2), constant_values=7); xp.pad(x[0], ((1, 0), (2, 1)), constant_values=((7, 8), (5, 6)))
xp.pad(x[0], [[1], [2]], mode="edge"); xp.pad(x[0], 7, mode="wrap"); xp.pad(x[:1], 7, mode="reflect")
xp.pad(x[0], np.array([7, 2]), mode="symmetric"); xp.repeat(x, x[0, 0], axis=2); x.repeat([0, 0], axis=0)
xp.clip(x, 3, 9); xp.clip(x, max=x[0, 0] + 5); xp.clip(x, 2.5, None); x.astype(xp.uint8).clip(min=4)
xp.clip(x, -(2**70), 9); xp.clip(x, 3, 2**70)
xp.where(x > 4, x, -1); xp.maximum(3, x); (x * 1j).imag; (x + 1j).real; (x * 1j).conj(); (x / 2).round()
x.sum(); x.sum(1); xp.sum(x * 20, axis=(0, 2), dtype=xp.int8, keepdims=True); xp.sum(x, axis=()); x[0].prod(0)
x.min(); x.max(-1); x.mean(0); x.var(0); x.std(0, ddof=1); xp.var(x, axis=0, correction=1)
(x % 7).argmax(); (x % 7).argmin(1); (x > 22).any(0); x.all(2); xp.count_nonzero(x % 3, axis=1)
xp.take(x, xp.asarray([3, -1, 0]), axis=2); x.take([30, -1], mode="wrap"); x.take([30, -1], mode="clip")
xp.take_along_axis(x, x % 3, axis=1)
x + [1, 2, 3, 4]; np.arange(4) - x; x * np.float32(2); x.astype("f4") * np.float64(2); x.astype(float) * 2**70
x / 2**64; x < 2**70; x.astype(np.uint64) + 2**63; x * True; x.astype(xp.float16) + 0.1; divmod(x, 5)[1]
x[1]; x[-1, 1:, ::-2]; x[..., None, 1]; x[None, :, None, 5:]; x[()]; x[1, 2, 3]; x[np.int64(1), x[0, 0, 2]]
x[[1, 0]]; x[:, [[2], [0]], [1, -1]]; x[[0, 1], :, [3, 0]]; x[0, :, [1, 2]]; x[..., x[0, 0]]; x[[]]
x[None, [1], ..., [0, 2]]; x[:, 1, np.uint8([3, 0]), None]
"""


@pytest.mark.parametrize("expression", split(EXPRESSIONS))
def test_an_expression_means_what_it_does_in_numpy(expression):
    x, a = counting(2, 3, 4)
    check(eval(expression, {"xp": xp, "np": np, "x": x}), eval(expression, {"xp": np, "np": np, "x": a}))


@pytest.mark.parametrize(
    ("expression", "error", "cause"),
    [
        ("x + xp.ones(5)", ValueError, r"shapes \(2, 3\) and \(5,\) do not broadcast"),
        ("x.astype(xp.uint8) + 256", OverflowError, "256 does not fit in uint8"),
        ("x + 2**70", OverflowError, "64 bits"),
        ("x + 'a'", TypeError, "unsupported operand"),
        ("xp.add(x, None)", TypeError, "NoneType"),
        ("xp.add(x)", TypeError, "2 arguments"),
        ("(x * 1.0) & 1", TypeError, "float64"),
        ("xp.eval(x, 1)", TypeError, "tarry array"),
        ("xp.astype([1], xp.int8)", TypeError, "tarry array"),
        ("xp.Array()", TypeError, "shape"),
        ("hash(x)", TypeError, "unhashable"),
        ("x.sum(2)", IndexError, "axis 2"),
        ("x.reshape(4)", ValueError, "cannot reshape"),
        ("x.reshape(1.5)", TypeError, "integer"),
        ("xp.zeros((1,) * 99)", ValueError, "32"),
        ("xp.zeros((2**32, 2**32))", ValueError, "4294967296"),
        ("xp.concat([])", ValueError, "at least one array"),
        ("xp.pad(x, -1, mode='edge')", ValueError, "negative"),
        ("xp.pad(x, 1, mode='median')", ValueError, "median"),
        ("xp.repeat(x, x[0])", ValueError, "extent of 6"),
        ("xp.Device('abacus')", ValueError, "abacus"),
        ("x[2]", IndexError, "index 2 is out of range for axis 0"),
        ("x[0, -(2**70)]", IndexError, "out of range for axis 1"),
        ("x[0, 0, 0]", IndexError, "too many"),
        ("x[..., ...]", IndexError, "one ellipsis"),
        ("x[(None,) * 31]", IndexError, "32 axes"),
        ("x[::0]", ValueError, "zero"),
        ("x[1.0]", IndexError, "float"),
        ("x[[0, 1], [0, 3]]", IndexError, "3"),
        ("x[[0, 1], [0, 1, 2]]", IndexError, "broadcast"),
        ("x[(x > 1).T]", IndexError, "mask of shape"),
    ],
)
def test_a_mistake_raises_the_matching_exception(expression, error, cause):
    with pytest.raises(error, match=cause):
        eval(expression, {"xp": xp, "x": counting(2, 3)[0]})


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
)
def test_an_operator_works_forwards_reflected_and_in_place(name):
    x, a = counting(4, dtype="f8" if name == "truediv" else "i4")
    x, a = x + 1, a + 1
    function, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    check(xp.stack([function(x, 3), function(3, x)]), [function(a, 3), function(3, a)])
    assert in_place(x, 2) is x
    check(x, function(a, 2))


def test_comparisons_and_unary_operators():
    x, a = counting(3)
    comparisons = [getattr(operator, name) for name in ["lt", "le", "eq", "ne", "gt", "ge"]]
    check(xp.stack([compare(x, 1) for compare in comparisons]), [compare(a, 1) for compare in comparisons])
    check(xp.stack([-x, +x, ~x, abs(x - 1)]), [-a, +a, ~a, abs(a - 1)])
    check(operator.eq(x, None), operator.eq(a, None))


def test_functions_beyond_the_standard():
    check(xp.scale(xp.asarray(2.0**-10, dtype=xp.float16), 2**20), np.float16(1024))
    check(xp.bitcast(xp.asarray(1, dtype=xp.float32), xp.uint32), np.uint32(0x3F800000))
    check(xp.erf(xp.asarray(0.5)), math.erf(0.5), rtol=1e-14)
    check(xp.make_complex(xp.rsqrt(xp.asarray(4.0)), 3), 0.5 + 3j)


def test_promotion_is_numpys():
    dtypes = list(
        map(np.dtype, ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"])
    )
    for a, b in itertools.product(dtypes, dtypes):
        assert xp.can_cast(a, b) == np.can_cast(a, b)
        for c in True, 1, 1.0, 1j, np.float16:
            assert xp.result_type(a, b, c) == np.result_type(a, b, c)
    assert not xp.can_cast(xp.float8_e5m2, xp.float32)


@pytest.mark.parametrize(
    "name", ["float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64", "complex64"]
)
def test_float_limits_are_those_of_ml_dtypes(name):
    own, expected = xp.finfo(getattr(xp, name)), ml_dtypes.finfo(np.dtype(name))
    for field in "bits", "eps", "max", "min", "smallest_normal":
        assert getattr(own, field) == float(getattr(expected, field))


def test_integer_limits_and_kinds():
    assert xp.iinfo(xp.int8)[:3] == (8, 127, -128)
    assert xp.iinfo(xp.ones(1, xp.uint64))[:3] == (64, 2**64 - 1, 0)
    assert xp.isdtype(xp.bfloat16, ("bool", "real floating"))
    assert not xp.isdtype(xp.bool, "numeric")
    assert list(xp.__array_namespace_info__().dtypes(kind="real floating")) == ["float32", "float64"]


def test_random_arrays_follow_their_seed_and_distribution():
    count = 40000
    uniform, normal = (np.asarray(draw(count, seed=1)) for draw in (xp.random.uniform, xp.random.normal))
    assert (uniform.mean(), uniform.var()) == pytest.approx((1 / 2, 1 / 12), abs=0.01)
    assert (normal.mean(), normal.var()) == pytest.approx((0, 1), abs=0.03)
    check(xp.random.uniform(count, seed=1)[5:9], uniform[5:9])
    assert xp.random.uniform().item() != xp.random.uniform().item()
    dice = xp.random.integers(1, 6, (20, 20), endpoint=True, seed=2, dtype=xp.uint8)
    assert set(dice.flatten().tolist()) == {1, 2, 3, 4, 5, 6}
    with pytest.raises(ValueError, match="seed -1"):
        xp.random.uniform(seed=-1)


def test_every_public_function_has_a_docstring_and_a_signature():
    public = [
        value
        for name, value in vars(xp).items()
        if (inspect.isroutine(value) or isinstance(value, xp.ufunc)) and name[0] != "_"
    ]
    assert len(public) > 130
    for function in public:
        assert function.__doc__, function
        inspect.signature(function)


def test_the_stubs_list_what_the_extension_defines():
    trees = [ast.parse(stub.read_text()) for stub in pathlib.Path(xp.__file__).parent.glob("*.pyi")]
    nodes = [node for tree in trees for node in tree.body]
    listed = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    listed |= {node.target.id for node in nodes if ast.unparse(node).endswith(": Ufunc")}
    assert listed == {name for name, value in vars(xp._core).items() if inspect.isbuiltin(value)}
