"""Every function, ufunc and method that Tarry takes from NumPy gives NumPy's result, or raises.

The exceptions are those that docs/numbers.md states. These tests are of the Python package and not of the
kernels, of which they would compile many thousands, so they run on the CPU.
"""

import collections
import functools
import inspect
import itertools

import ml_dtypes
import numpy as np
import numpy_cases
import pytest
from checks import split

import tarry as xp
from tarry._numpy import dispatch_table

pytestmark = pytest.mark.filterwarnings("ignore")

DTYPES = [
    np.dtype(code)
    for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
]
NARROW = [np.dtype(each) for each in (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)]
# One of each kind, for a function that only combines others, and for options.
FEW_DTYPES = [np.dtype(code) for code in ["?", "i1", "u8", "f4", "c16"]]
UFUNCS = sorted(
    (each for each in dispatch_table(xp) if isinstance(each, np.ufunc) and not each.signature), key=repr
)
METHODS = [name for name in dir(xp.Array) if name[0] != "_" and callable(getattr(np.ndarray, name, None))]
METHODS = sorted(set(METHODS) - {"to_device", "dot", "tofile", *numpy_cases.TESTED_ELSEWHERE})
CASES = numpy_cases.FUNCTIONS | numpy_cases.COMPOSED
COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
CLIP = np._core.umath.clip
TAKE_ANY_INTEGER = {*COMPARISONS, np.logical_and, np.logical_or, np.logical_xor, CLIP}
HAVE_OWN_REDUCTIONS = (np.add, np.multiply, np.minimum, np.maximum, np.logical_and, np.logical_or)
REFUSALS = (TypeError, ValueError, IndexError, OverflowError)


@pytest.fixture(autouse=True)
def on_the_cpu():
    with xp.Device("cpu"):
        yield


@functools.cache
def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        negatives = [limits.min, -3, -1] if limits.min else []
        return np.array([*negatives, 0, 1, 2, 7, 100, limits.max - 1, limits.max], dtype)
    if dtype.kind == "c":
        return np.array([0, 1, -1, 0.5j, 2.5 - 1.5j, -3 + 0.25j, np.inf, np.nan], dtype)
    limits = ml_dtypes.finfo(dtype)
    extremes = [] if dtype in NARROW else [limits.smallest_subnormal, limits.max, np.inf, -np.inf]
    return np.array([0, -0.0, 0.5, 1, -1, 1.5, -2.5, 7, *extremes, np.nan], dtype)


def small_values(dtype):
    """Two arrays whose sums and products are exact in any order."""
    values = np.array([[[2, -1, 3], [0, 4, 1]], [[1, 2, -2], [3, 4, 0]]])
    if dtype.kind == "c":
        return (values + 1j * values[::-1]).astype(dtype)
    return (abs(values) if dtype.kind == "u" else values).astype(dtype)


class Side:
    """NumPy or Tarry with one dtype. NumPy computes a narrow float as Tarry is said to: in float32."""

    def __init__(self, library, dtype):
        self.library, self.dtype = library, dtype

    def own(self, values):
        values = np.array(values)
        return (
            values.astype("f4")
            if self.library is np and values.dtype in NARROW
            else self.library.asarray(values)
        )

    def evaluate(self, source):
        code, values = compiled(source), named_values(self.dtype)
        names = {name: self.own(values[name]) for name in code.co_names if name in values}
        return eval(
            code,
            names | {"np": np, "own": self.own, "host": values["y"].copy(), "T": self.dtype, "pack": pack},
        )


@functools.cache
def compiled(source):
    return compile(source, "case", "eval")


@functools.cache
def named_values(dtype):
    x, y = small_values(dtype)
    gaps = np.where(x == x[0, 0], np.nan, x).astype(dtype) if dtype.kind in "fc" else x
    return {"x": x, "y": y, "e": edge_values(dtype), "s": x[0, 0], "none": x[:0], "gaps": gaps}


def pack(*arguments, **keywords):
    return arguments, keywords


def attempt(call, errors=Exception):
    """The call's result, or the error that it raised."""
    try:
        return call()
    except errors as error:
        return error


def differing(actual, expected, ulps, floor):
    """Where two arrays differ by more than rounding, or in the sign of a real zero."""
    if expected.dtype.kind in "biu":
        return actual != expected
    limits, is_real = ml_dtypes.finfo(actual.dtype), expected.dtype.kind != "c"
    actual, expected = actual.astype("c16"), expected.astype("c16")
    other_zero = (
        (is_real and not floor)
        & (actual == 0)
        & (expected == 0)
        & (np.signbit(actual.real) != np.signbit(expected.real))
    )
    slack = ulps * (float(limits.eps) * np.maximum(abs(expected), floor) + float(limits.smallest_subnormal))
    close = np.isfinite(expected) & (abs(actual - expected) <= slack)
    return other_zero | ~(close | (actual == expected) | np.isnan(actual) & np.isnan(expected))


def disagreement(actual, expected, narrow=None, exempt=False, floor=0):
    """How Tarry's answer differs from NumPy's, if it does. Errors count against a magnitude of at least `floor`."""
    if isinstance(expected, Exception):
        return f"NumPy raises {expected!r}"
    if isinstance(expected, (tuple, list)):
        if type(actual).__name__ != type(expected).__name__ or len(actual) != len(expected):
            return f"{actual!r} is not {expected!r}"
        faults = (disagreement(*pair, narrow, exempt, floor) for pair in zip(actual, expected, strict=True))
        return next(filter(None, faults), None)
    if isinstance(actual, np.ndarray):
        return None if np.array_equal(actual, expected, equal_nan=True) else f"{actual!r} is not {expected!r}"
    if not isinstance(actual, xp.Array):
        expected = narrow if narrow and isinstance(expected, np.dtype) else expected
        expected = narrow.type if narrow and expected is np.float32 else expected
        return None if repr(actual) == repr(expected) else f"{actual!r} is not {expected!r}"
    actual, expected = np.asarray(actual), np.asarray(expected)
    dtype = expected.dtype
    if narrow and dtype == np.float32:
        largest = np.inf if narrow.itemsize == 2 else float(ml_dtypes.finfo(narrow).max)
        dtype, expected = narrow, expected.clip(-largest, largest).astype(narrow)
    if (actual.dtype, actual.shape) != (dtype, expected.shape):
        return f"{actual.dtype} {actual.shape} is not {dtype} {expected.shape}"
    wrong = differing(actual, expected, 1 if narrow else 16 if dtype.kind == "c" else 4, floor) & ~np.asarray(
        exempt
    )
    return (
        f"{actual[wrong][:4]} is not {expected[wrong][:4]} at {np.argwhere(wrong)[:4].tolist()}"
        if wrong.any()
        else None
    )


class Trial:
    """Makes calls on both sides, and gathers their disagreements."""

    def __init__(self):
        self.faults = collections.defaultdict(list)
        self.dtypes, self.option_dtypes, self.floor = DTYPES, DTYPES, 0

    def lighten(self):
        """For a function that is built from others: it meets no dtype in a way of its own, and may round more."""
        self.dtypes, self.option_dtypes, self.floor = FEW_DTYPES, [np.dtype("i1"), np.dtype("f4")], 8

    def compare(self, label, dtype, call, exempt=False):
        """`call` takes a Side. Returns whether Tarry answered."""
        actual = attempt(lambda: call(Side(xp, dtype)), REFUSALS)
        if isinstance(actual, Exception):
            return False
        expected = attempt(lambda: call(Side(np, dtype)))
        if fault := disagreement(actual, expected, dtype if dtype in NARROW else None, exempt, self.floor):
            self.faults[label].append(f"{dtype}: {fault}")
        return True

    def compare_for_each(self, label, dtypes, call):
        answered = [self.compare(label, dtype, call) for dtype in dtypes]
        return any(answered)

    def conclude(self):
        report = [
            f"{label}: {faults[0]} (and {len(faults) - 1} more)" for label, faults in self.faults.items()
        ]
        assert not report, "\n".join(report)


@pytest.fixture
def trial():
    return Trial()


def call_case(function, case, side, **more):
    arguments, keywords = side.evaluate(f"pack({case})")
    return function(*arguments, **keywords, **more)


def call_then_overwrite(function, case, side):
    """The result, after a write to the arguments, which it sees only if it is a view."""
    arguments, keywords = side.evaluate(f"pack({case})")
    result = function(*arguments, **keywords)
    for x in arguments:
        if isinstance(x, (np.ndarray, xp.Array)) and x.ndim:
            x[...] = 9
    return result


def call_with_option(function, signature, case, name, value, by_position, side):
    """The case, with one more parameter. By position, those before it get their defaults."""
    arguments, keywords = side.evaluate(f"pack({case})")
    if not by_position:
        return function(*arguments, **keywords, **{name: value(side)})
    skipped = itertools.takewhile(
        lambda each: each.name != name, list(signature.parameters.values())[len(arguments) :]
    )
    return function(*arguments, *(each.default for each in skipped), value(side), **keywords)


def outputs(function, case):
    """Makers of arrays for `out`: one that fits, one of another dtype, and some of other shapes."""

    def make(side, reshape=tuple, dtype=None):
        result = np.asarray(call_case(function, case, Side(np, side.dtype)))
        return side.own(np.ones(reshape(result.shape), dtype or result.dtype))

    return {
        "a fitting array": make,
        "float32": functools.partial(make, dtype="f4"),
        "one more axis": functools.partial(make, reshape=lambda shape: (2, *shape)),
        "one axis fewer": functools.partial(make, reshape=lambda shape: shape[1:]),
    }


def option_values(name, function, case):
    if name == "out":
        return outputs(function, case)
    # A parameter that a later NumPy adds is tried too.
    sources = split(numpy_cases.KEYWORDS.get(name, "True"))
    return {source: functools.partial(Side.evaluate, source=source) for source in sources}


def try_options(trial, function, signature, case):
    arguments, keywords = Side(np, DTYPES[0]).evaluate(f"pack({case})")
    given = {*signature.bind_partial(*arguments).arguments, *keywords}
    for name, parameter in signature.parameters.items():
        if name in given or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        ways = (False,) if parameter.kind is parameter.KEYWORD_ONLY else (False, True)
        for (text, value), by_position in itertools.product(
            option_values(name, function, case).items(), ways
        ):
            call = functools.partial(call_with_option, function, signature, case, name, value, by_position)
            trial.compare_for_each(f"({case}, {name}={text})", trial.option_dtypes, call)


def try_cases(trial, function, signature, cases):
    first = split(cases)[0]
    if trial.dtypes is DTYPES:
        trial.compare_for_each(f"({first})", NARROW, functools.partial(call_case, function, first))
    for case in split(cases):
        answered = trial.compare_for_each(
            f"({case})", trial.dtypes, functools.partial(call_case, function, case.lstrip("!"))
        )
        # Tarry copies NumPy's arrays, so no result is a view of `host`.
        if "host" not in case:
            overwriting = functools.partial(call_then_overwrite, function, case.lstrip("!"))
            trial.compare_for_each(f"({case}), overwritten", [np.dtype("i4"), np.dtype("c8")], overwriting)
        if answered == case.startswith("!"):
            trial.faults[f"({case})"].append("answered" if answered else "always refused")
    try_options(trial, function, signature, first)
    trial.conclude()


def with_output(function):
    """Also returns `out`, to show that it was written."""

    def call(*arguments, **keywords):
        result = function(*arguments, **keywords)
        return (result, keywords["out"], result is keywords["out"]) if "out" in keywords else result

    return call


def numpys(name):
    return getattr(np if hasattr(np, name) else np.lib.stride_tricks, name)


def is_dispatched(function):
    """Whether NumPy hands it to an array's class."""
    if (
        isinstance(function, np.ufunc)
        or not function.__module__.startswith(("numpy.lib", "numpy._core"))
        and function.__module__ != "numpy"
    ):
        return False
    return hasattr(function, "_implementation") or "like" in inspect.signature(function).parameters


def test_every_function_has_cases():
    tested = {*CASES, *numpy_cases.TESTED_ELSEWHERE, *xp._products.__all__}
    assert set(filter(is_dispatched, dispatch_table(xp))) == set(filter(is_dispatched, map(numpys, tested)))


def settled(name, function):
    """The function, with a result that NumPy specifies: what it wrote, or zeros for no elements in particular."""

    def call(*arguments, **keywords):
        result = function(*arguments, **keywords)
        if name.startswith("empty"):
            result[...] = 0
        return arguments[0] if result is None else result

    return with_output(call)


@pytest.mark.parametrize("name", CASES)
def test_a_function_agrees_with_numpy(trial, name):
    if name in numpy_cases.COMPOSED:
        trial.lighten()
    try_cases(trial, settled(name, numpys(name)), inspect.signature(numpys(name)), CASES[name])


def as_lists(value):
    if isinstance(value, (list, tuple)):
        return type(value)(map(as_lists, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"can_cast", "common_type", "result_type"}))
def test_tarrys_name_takes_lists_as_numpys_does_and_refuses_other_objects(name):
    case = split(CASES[name])[0]
    arguments, keywords = Side(np, np.dtype("i8")).evaluate(f"pack({case})")
    is_like = keywords.pop("like", None) is not None
    own, expected = (
        attempt(lambda f=f: f(*as_lists(arguments), **keywords)) for f in (getattr(xp, name), numpys(name))
    )
    if name in numpy_cases.TAKING_MORE_LISTS:
        expected = attempt(lambda: numpys(name)(*arguments, **keywords))
    if isinstance(expected, Exception) or name == "astype":
        assert isinstance(own, REFUSALS)
    elif not name.startswith("empty"):
        assert not disagreement(own, expected, floor=8)
    with pytest.raises(TypeError):
        getattr(xp, name)(object(), *arguments[1:], **keywords)
    if is_like:
        with pytest.raises(TypeError, match="like"):
            getattr(xp, name)(*arguments, **keywords, like=[1])


@pytest.mark.parametrize("name", METHODS)
def test_a_method_agrees_with_numpy(trial, name):
    def method(x, *arguments, **keywords):
        result = getattr(x, name)(*arguments, **keywords)
        return x if result is None else result

    if name in numpy_cases.COMPOSED:
        trial.lighten()
    cases = numpy_cases.METHODS.get(name) or CASES[name]
    try_cases(trial, with_output(method), inspect.signature(getattr(np.ndarray, name)), cases)


def weak_or_array(x):
    return np.asarray(x) if isinstance(x, list) else x


def stated_differences(ufunc, operands):
    """The elements at which docs/numbers.md gives Tarry a rule of its own."""
    values = np.broadcast_arrays(*map(np.asarray, operands))
    kinds = {x.dtype.kind for x in values}
    magnitudes = [abs(x.astype("c16")) for x in values]
    if ufunc in COMPARISONS:
        # Integers are not rounded, nor is a weak float that is beyond the dtype's range.
        rounds = kinds & set("fc") and (kinds & set("iu") or float in map(type, operands))
        return bool(rounds) & (np.minimum(*magnitudes) > 2048)
    if ufunc in (np.power, np.float_power) and "c" in kinds:
        # The error's bound grows by this factor.
        return ~(magnitudes[1] * (1 + abs(np.log(magnitudes[0] + (magnitudes[0] == 0)))) < 16)
    if ufunc is np.power:
        # For an exponent of 0.5 NumPy takes the square root, and the standard does not.
        return np.isin(values[0], [-np.inf, 0]) & (values[1] == 0.5)
    if ufunc in (np.minimum, np.maximum, np.fmin, np.fmax, np.nextafter, CLIP):
        # Which of two zeros NumPy picks depends on the dtype and the processor.
        return (values[0] == 0) & (values[1] == 0)
    if "c" in kinds:
        # NumPy's intermediate results overflow, for a tiny divisor too.
        return ~np.isfinite(sum(magnitudes)) | (ufunc is np.divide) & (magnitudes[-1] < 1e-38)
    if ufunc in (np.floor_divide, np.divmod) and "f" in kinds:
        return np.isinf(np.array(values).astype(np.result_type(*map(weak_or_array, operands)))).any(axis=0)
    if ufunc is np.spacing:
        return (values[0] < 0) & (np.spacing(values[0]).dtype == np.float16)
    if ufunc is np.reciprocal and kinds <= set("biu"):
        return values[0] == 0
    return False


def try_ufunc(trial, ufunc, operands, label, **keywords):
    """NumPy's arrays among the operands become the side's own. Returns whether Tarry answered."""
    dtype = next(x.dtype for x in operands if isinstance(x, np.ndarray))

    def call(side):
        return ufunc(*(side.own(x) if isinstance(x, np.ndarray) else x for x in operands), **keywords)

    if ufunc in TAKE_ANY_INTEGER and isinstance(attempt(lambda: call(Side(np, dtype))), OverflowError):
        return False
    return trial.compare(label, dtype, call, stated_differences(ufunc, operands))


def operand_lists(ufunc, dtype):
    """Edge values of the dtype against those of every other, and against numbers and lists."""
    edges = edge_values(dtype)
    if ufunc.nin == 1:
        return [(edges,)]
    others = [edge_values(each)[:, None] for each in ([dtype] if dtype in NARROW else DTYPES)]
    if dtype not in NARROW:
        others += [True, 2, -1, 300, 2**63, 0.5, 1e6, 1j, np.int8(3), np.float32(2), [2]]
    pairs = [(edges, other) for other in others] + [
        (x, edges) for x in others if not isinstance(x, np.ndarray)
    ]
    if ufunc is np.power:
        # NumPy refuses the whole call for one negative integer exponent.
        pairs += [(edges, edge_values(each)[3:, None]) for each in DTYPES[1:5] if dtype not in NARROW]
        pairs = [(a, b) for a, b in pairs if not np.any(np.less(b, 0) & (np.asarray(b).dtype.kind == "i"))]
    return pairs if ufunc.nin == 2 else [(*pair, 5) for pair in pairs]


def zero_where_unselected(ufunc):
    """NumPy leaves those elements as it found the memory."""

    def call(*arguments, **keywords):
        result = ufunc(*arguments, **keywords)
        return (
            np.where(keywords["where"], result, False)
            if isinstance(result, np.ndarray) and "where" in keywords
            else result
        )

    return call


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_a_ufunc_agrees_with_numpy(trial, ufunc):
    dtypes = DTYPES if ufunc in (np.nextafter, np.spacing) else DTYPES + NARROW
    answered = [
        try_ufunc(
            trial,
            ufunc,
            operands,
            str([getattr(x, "dtype", x) for x in operands[1:]]) + str(np.ndim(operands[0])),
        )
        for dtype in dtypes
        for operands in operand_lists(ufunc, dtype)
    ]
    assert any(answered)
    for dtype, wanted in itertools.product(DTYPES, DTYPES):
        x = abs(small_values(dtype)[0]).astype(dtype) + dtype.type(1)
        for others in {(), (2,) * (ufunc.nin - 1), (0.5,) * (ufunc.nin - 1)}:
            try_ufunc(
                trial, ufunc, (x, *others, x, x)[: ufunc.nin], f"{others}, dtype={wanted}", dtype=wanted
            )
    case = ", ".join(["np.ones_like(x[:1])"] * ufunc.nin)
    if ufunc.nout == 1:
        trial.option_dtypes = FEW_DTYPES
        try_options(trial, with_output(zero_where_unselected(ufunc)), inspect.signature(ufunc), case)
    trial.conclude()


def reduction(array, axis=0, dtype=None, out=None, keepdims=False, initial=1, where=True):
    """The signature of `reduce`, which NumPy does not give."""


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_a_ufuncs_methods_agree_with_numpy(trial, ufunc):
    if ufunc not in HAVE_OWN_REDUCTIONS:
        trial.lighten()
    for name, cases in numpy_cases.UFUNC_METHODS.items():
        method = settled(name, getattr(ufunc, name))
        for case in split(cases):
            trial.compare_for_each(
                f"{name}({case})", trial.dtypes, functools.partial(call_case, method, case)
            )
        if name in ("reduce", "accumulate") and ufunc in (*HAVE_OWN_REDUCTIONS, np.bitwise_and, np.subtract):
            trial.compare_for_each(name, NARROW, functools.partial(call_case, method, "x"))
            try_options(trial, method, inspect.signature(reduction), "x")
    trial.conclude()


@pytest.mark.parametrize("dtype", FEW_DTYPES)
@pytest.mark.parametrize("axis", [0, 1])
def test_arctan2_reduces_from_the_left(dtype, axis):
    x = abs(named_values(dtype)["x"].real)
    expected = functools.reduce(np.arctan2, np.moveaxis(x, axis, 0))
    assert not disagreement(np.arctan2.reduce(xp.asarray(x), axis), expected, floor=8)


def test_a_ufunc_is_not_taken_for_numpys_by_its_name():
    class Named:
        __name__ = "add"

    x = xp.ones(2)
    with pytest.raises(TypeError, match="lacks the ufunc add"):
        x.__array_ufunc__(Named(), "__call__", x, x)
