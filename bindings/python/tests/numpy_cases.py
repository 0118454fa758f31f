"""The calls with which test_beside_numpy.py tries each of NumPy's functions and methods.

A case is a list of arguments. Each runs once for every dtype, with these names:

    x, y   small values of shape (2, 3)       e      the dtype's edge values, along one axis
    s      one of x's elements, with no axes  none   an array of shape (0, 3)
    host   y as NumPy's array on both sides   T      the dtype
    gaps   x with a NaN, if the dtype has one
    own()  makes an array of the library under test from NumPy's

A function's first case is also tried with each value in KEYWORDS of each parameter that it leaves out.
A case that starts with "!" is one that Tarry always refuses. It must answer any other for some dtype.
"""

_REDUCTION = """x; e; s; none; none, 0; none, 1; x, -1; x.T, np.uint8(1); x, own(np.int8(-1)); !x, 2
    np.stack([e, e[::-1]]), 0"""
_ARITHMETIC = """x; s; none; none, 0; none, 1; x, -1; x, (); x, (1, 0); x.T, np.uint8(1); !x, (0, 0)
    np.stack([e, e]).real + False, ()"""
_SUM = f"""{_ARITHMETIC}; np.stack([e, e]).real, 0; np.tile(abs(x), 50), 1, 'i1'; !x, 0, out=y
    !x, out=y; x, keepdims=np._NoValue; np.tile(own(np.float16(6e4)), 2), out=own(np.float32(0))"""
_SPREAD = f"{_ARITHMETIC}; x, 0, ddof=2; x, 1, ddof=5; s, ddof=1; x, ddof=np.uint8(1); x, ddof=0.5"
_EXTREME = f"{_REDUCTION.replace('none; none, 0', '!none; !none, 0')}; !x, 0, out=y"
_SCAN = "x; s; none; none, 1; x, -1; x.T, np.uint8(1); x, 0, 'i1'; !x, 2"
_CUMULATIVE = "x[0]; s; x, axis=1; none, axis=0, include_initial=True; x.T, axis=-1, dtype='f8'; !x"
_NEW = "(2, 3), like=x; np.uint8(200), T, like=x; (), like=x; np.int8([100, 100]), like=x; !-1, like=x"
_LIKE = "x; s; none; x.T"
_CONVERT = """x, like=x; host, like=x; [1, 2.5], like=x; [2**53 + 1, 0.0], 'i8', like=x; [0, 1], T, like=x
    [s, s], like=x; [s, 1], like=x; 3, like=x; ![300], 'u1', like=x"""
_CLOSE = """x, y; x, x; e, e; e, e[::-1]; e, e, equal_nan=True; x, 2; 2, x; x, 2.00001; x, host; host, x; x, [1, 2, 3]
    e, -1; e, np.inf; np.nan, e, equal_nan=True; x, y, 0, 1; x, y, own(np.float32(0.5)); x, 1j
    x, own(np.float16(2)); own(np.float32([1e-8, 2e-8])), own(np.float16(0)); own(np.int8([127])), own(np.int8(-128))
    x, y, atol=np.ones(3); own(np.float32(1)), 1 + 1e-9, 0, 0"""
_ROUND = "x; e; s; x / 2; x / 7, 2; x * 25, -1; x, np.int8(1)"
_CLIP = """x, 1, 3; e * 1, None, None; e, 1, None; e, None, 1; x, y, None; x, None, host; x, 300.0, None; x, None, -300.0
    x, None, np.int64(-200); x, np.int64(300), None; x, np.uint8(200), np.uint8(201); e, -1000, 1000; e, -(2**70), 2**70
    x, 3, 1; x, np.nan, None; x, None, np.nan; x, 1.5, 2.5; x, np.float32(1.5), None; x, [1, 2, 3], 4; x, True, None
    x, min=2; x, max=2; x, 300, None; x, None, -1; s, y, None"""
_REPEAT = """x, 2; e, 0; s, 3; none, 2, 1; x, [1, 0, 2], 1; x, np.uint8(200), 1; x, np.int8([100, 100]), 0
    x, own(np.int8([100, 100])), -2; x, own(np.uint8(200)), np.int8(-1); x, [2]; !x, -1; !x, [1, 2]"""
_TAKE = """x, [1, 0]; e, [-1, 0]; x, 1; x, [[1], [0]], 1; x, np.uint8([2]), np.int8(-1); x, own(np.int8([-1, 2])), 1
    x, [7, -7], mode='wrap'; x, [7, -7], mode='clip'; x, np.int8([-128, 127]), mode='wrap'; !x, [6]; !x, [-7]
    !none, [0], 0; s, [0]"""
_SORT = """x; e, -1, 'stable'; e[::-1], stable=True; x, 0; x.T, np.int8(-1); x, None; none; none, 0
    np.tile(e, 20), kind='stable'; x[:1], 0; !x, 2; !x, kind='bad'"""
_SQUEEZE = "x[None]; s; x[:1, :1], 0; x[:1, :1], (0, -1); x[:1], np.uint8(0); !x, 0"
_SWAPAXES = "x, 0, 1; x[None], -1, 0; x, np.uint8(1), np.int8(-2); x, own(np.int8(-1)), 0; !x, 0, 2"

FUNCTIONS = {
    "all": _REDUCTION,
    "allclose": _CLOSE,
    "amax": _EXTREME,
    "amin": _EXTREME,
    "any": _REDUCTION,
    "arange": """3, like=x; 1, 7, 2, T, like=x; 5, 0, -2, like=x; 0, 1, 0.25, like=x; 0, 1e-300, 1e300, like=x
        0, -1e-300, -1e300, like=x; 0, -1e-300, 1e300, like=x; 1, 1.3, 0.1, like=x; np.uint8(3), like=x
        np.int8(-100), np.int8(0), np.int8(50), like=x; np.uint64(3), like=x; np.float32(3), like=x; -3, like=x
        !0, 5, 0.5, 'i8', like=x; 0, 2.5, 1.0, 'i8', like=x; !0, 1, 0, like=x; 2**53, 2**53 + 3, like=x""",
    "argmax": _EXTREME,
    "argmin": _EXTREME,
    "argwhere": "x; e; s; none",
    "around": _ROUND,
    "argsort": _SORT,
    "array": _CONVERT,
    "array_equal": "x, x; x, y; e, e; x, x[0]; y, host; s, 2; x, x.tolist(); none, none; own(np.float32(0.1)), 0.1",
    "asanyarray": _CONVERT,
    "asarray": _CONVERT,
    "astype": "x, 'f8'; abs(x), 'u1'; e, bool; e, 'c16'; e, 'f2'; x, T; !x, '>i2'; !x, 'U3'",
    "bincount": "abs(x[0]); abs(x[0]), y[0].real; np.int8([1, 1, 0]), x[0].real; none[:, 0]; !x; !own(np.int8([-1]))",
    "broadcast_arrays": "x, y[0]; e; x, s; x, host[:, :1]; x, 1; none, s; !x, x.T",
    "broadcast_to": "x, (2, 2, 3); s, 3; s, np.uint8([200, 2]); e[:1], 0; !x, (3,); !x, (-1, 3)",
    "can_cast": "x, 'f4'; x, 'i1'; x, T",
    "clip": f"{_CLIP}; x, a_min=1, a_max=None; host, x, None; x[0], 1, 3, out=y",
    "common_type": "x; x, own(np.float16(1)); x, own(np.int8(1)), host; x, np.complex64(1); !x, [1]",
    "concatenate": """[x, y]; [e, e]; (x, none); [x, host], 1; [x, own(np.int8([[1, 2, 3]]))]; [x, [[1, 2, 3]]]; x
        [x, y], None; [x, y], np.int8(-1); ![s, s]; ![x, x.T]; ![x[:1]], out=y""",
    "copy": "x; e; s; none",
    "count_nonzero": _REDUCTION,
    "cumprod": _SCAN,
    "cumsum": _SCAN,
    "cumulative_prod": _CUMULATIVE,
    "cumulative_sum": _CUMULATIVE,
    "diff": """x; e; x, 0; x, 0, prepend=0; x, 2; x, 9; x, np.uint8(2), np.int8(-1); x, prepend=0; x, append=1.5
        x, 1, 0, y, host; x, prepend=s; x, own(np.uint8(1)); none; !s; !x, -1""",
    "empty": _NEW,
    "empty_like": _LIKE,
    "expand_dims": "x, 0; e, -1; s, (0, 1); x, np.uint8(2); x, (np.int8(-1), 0); !x, 3; !x, (0, 0)",
    "eye": """2, like=x; np.uint32(2), like=x; 2, 3, -1, T, like=x; np.uint8(3), np.uint8(2), np.int8(-1), like=x
        0, like=x; 2, k=9, like=x; own(np.uint8(2)), like=x; !-1, like=x""",
    "flatnonzero": "x; e; s; none",
    "flip": "x; e; s; x, np.uint8(1); x, (0, -1); x, (); !x, 2",
    "full": """(2, 3), 7, like=x; 2, s, like=x; 2, 2**63, like=x; 2, 1.5, T, like=x; (2, 3), x[0], like=x
        (2, 2), [1, 2.5], like=x; 2, np.float16(1), like=x; 2, True, like=x; !2, 300, 'u1', like=x; !2, [[1]], like=x""",
    "full_like": "x, 3; x, 1.5; x, s; x, [1, 2, 3]; x, y; x, 300; x, -1; s, True; none, 1; x, 1j",
    "histogram": "x; s; none; x, 3, (0, 2); x, [0, 1, 1, 4]; x, 4, (1, 1); !x, 0; !x, [2, 1]; !x, 2, (1, 0)",
    "imag": "x; e; s",
    "isclose": _CLOSE,
    "iscomplexobj": "x",
    "isin": """x, y[0]; e, e; e, e[::2]; x, 2; 2, x; x, [1, 300, -1]; host, x; x, none; none, x; s, x; x, 2.5
        x, own(np.uint64([2, 2**64 - 1]))""",
    "isrealobj": "x",
    "matrix_transpose": "x; x[None]; !e",
    "max": _EXTREME,
    "mean": _SUM,
    "median": "x; e; s; none, 1; x, -1; x, 0; x, (1, 0); x, (); x[None], (0, 2); x.T, np.uint8(1); !x, 2",
    "meshgrid": "x[0], y[:, 0]; e; x, s, e; x[0], host[0]; x[0], [1.5]; none, x[0]",
    "min": _EXTREME,
    "moveaxis": "x[None], 0, -1; x[None], (0, 1), (2, 0); x, np.uint8(0), np.int8(-1); x, np.int8([-1]), [0]; !x, 0, 2",
    "nancumprod": _SCAN,
    "nancumsum": _SCAN,
    "nanprod": _SUM,
    "nansum": _SUM,
    "ndim": "x; s",
    "nonzero": "x; e; none; !s",
    "ones": _NEW,
    "ones_like": _LIKE,
    "pad": """x, 1; e, (2, 1); x, ((1, 0), (0, 2)); x, [[1], [2]]; s, 1; none, 1; x, 1, constant_values=1.5
        x, 1, constant_values=(1, 2); x, 1, constant_values=((1, 2), (3, 4)); x, 1, constant_values=s
        x, 1, constant_values=300; x, 7, 'edge'; x, 7, 'wrap'; x, 7, 'reflect'; x, 7, 'symmetric'; x[:1], 2, 'reflect'
        x, (7, 1), 'reflect'; x, (1, 8), 'symmetric'; x, (8, 1), 'wrap'; np.tile(x[0], 40), np.int8(10), 'edge'
        x, (np.int8(127), np.int8(1)), 'wrap'; x, own(np.int8([1, 2])), 'reflect'; !x, -1; !x, 1.5; !x, 1, 'empty'
        x, (2, 1), 'mean'; x, ((0, 1), (2, 0)), 'maximum'; x, 1, 'minimum'; x * 4, (4, 2), 'linear_ramp'; s, 1, 'mean'
        x[0], (2, 0), 'linear_ramp', end_values=(8, 1); none, (0, 0), 'mean'; !none, 1, 'mean'; !x, -1, 'mean'
        !x, 1, end_values=1; !x, 1, 'mean', stat_length=1; !x, 1.5, 'mean'
        !none, 1, 'edge'; !x, 1, 'edge', constant_values=1; !x, 1, 'reflect', reflect_type='odd'; !x, {0: 1}""",
    "percentile": "x, 30; x, 100, 1; x, [25, 50], 0; x, np.float32(25); e, 50; s, 1; !x, 101",
    "prod": _SUM,
    "quantile": """x, 0.3; x, 1; x, 0.0, 0; x, [0.25, 0.9], 1; x, [0, 1]; x, [[0.5], [1]], keepdims=True; e, 0.5; s, 0.1
        x, own(np.float32([0.25])); host, own(np.float64(0.75)); x, np.zeros(0), 1; !x, -0.1; !x, np.nan""",
    "put_along_axis": "x, np.int8([[2], [-1]]), 1, 1; x, np.uint8([[1, 0, 1]]), y[:1], 0; !x, np.int8([[3]]), 1, 1",
    "ravel": "x; x.T; s; none; x.T, 'F'; x.T, 'A'; x.T[::-1], 'K'; np.broadcast_to(x.T, (2, 3, 2)), 'K'",
    "ravel_multi_index": """(abs(x), abs(y)), (9, 9); abs(x), (9, 9); (abs(x), 1), np.int8([100, 100])
        (abs(x), abs(y)), (10**9, 10**9); (own(np.uint8([200])), [1]), (201, 200); !(own(np.int8([-1])),), (2,)
        !(own(np.int8([2])),), (2,); !(x, y), (9,); !(x, y), (2**40, 2**40)""",
    "real": "x; e; s",
    "repeat": _REPEAT,
    "reshape": "x, (3, 2); x.T, -1; s, (1, 1); none, (3, 0); x, np.uint8([3, 2]); x, own(np.int8([-1, 2])); !x, 4; x.T, (2, 3), 'F'; x.T, 6, 'A'",
    "result_type": "x; x, 1.0; x, 'i1', 1; x, np.float32(1); x, own(np.uint64(1))",
    "roll": """x, 1; e, -3; s, 1; none, 1; x, (1, 2); x, (1, 2), (0, 1); x, 1, (1, 1); x, np.int8([100, 100]), 1
        x, np.uint8(200), np.int8(-1); x, own(np.int8([1, -128])), (0, 1); !x, (1, 2, 3), (0, 1)""",
    "round": _ROUND,
    "searchsorted": """np.sort(x[0]), y; np.sort(e), e; np.sort(e), e, 'right'; np.sort(x[0]), 2; np.sort(x[0]), [-1, 257]
        np.sort(x[0]), 2.5; x[0], y, sorter=np.argsort(x[0]); none[:, 0], x; np.sort(x[0]), none; !x, 1
        np.sort(x[0]), own(np.uint64([2, 2**64 - 1])); !x[0], y, sorter=[0]""",
    "shape": "x; s",
    "size": "x; s; none; x, np.int8(-1)",
    "sliding_window_view": """x, (2, 2); x, 2, -1; x, (2, 2), (1, 1); x, np.int8(1), np.uint8(0); x, 0, 1; s, ()
        x, 2, 1, subok=True; x, 2, 1, writeable=False; !x, 2; !x, 9, 0; !x, -1, 0; !x, 1.5, 0""",
    "sort": _SORT,
    "squeeze": _SQUEEZE,
    "stack": "[x, y]; [e, e], -1; [s, 1]; [s, 1.5]; [x, host], np.uint8(2); x; ![x, x.T]; ![x[0]], out=y",
    "std": _SPREAD,
    "sum": _SUM,
    "swapaxes": _SWAPAXES,
    "take": _TAKE,
    "take_along_axis": """x, own(np.int8([[2], [-1]])); x, np.uint8([[1, 0, 1]]), 0; x, own(np.int8([5])), None
        x[:1], np.int8([[0], [2]]), 1; !x, np.int8([[3]]), 1; !x, np.int8([0]), 1; !x, np.ones((1, 1)), 1""",
    "tile": "x, 2; e, (2, 1); s, 3; x, (2, 1, 0); x, (); x, np.int8(20); x, own(np.int64([100, 2])); !x, -1",
    "transpose": "x; e; s; x[None], (1, -1, 0); x, np.uint8([1, 0]); !x, (0, 0); !x, (0,)",
    "tril": "x; x[None], -1; np.stack([e, e]); x, np.int8(1); none; x, 9",
    "triu": "x; x[None], -1; np.stack([e, e]); x, np.int8(1); none; x, -9",
    "unique": """x; s; none; np.tile(x, 3), True, True, True; np.tile(e, 2), True, True, True; x[0], axis=0
        np.tile(x, (2, 2)), True, True, True, 0; np.tile(x, (2, 2)), False, True, axis=-1; none, axis=0
        np.tile(e, 2), True, equal_nan=False""",
    "unique_all": "x; s; none; np.tile(e, 2); x.T",
    "unique_counts": "x; s; none",
    "unique_inverse": "x; s; none",
    "unique_values": "s; none; abs(x) * 0",
    "unravel_index": """abs(x), (3, 3); abs(x), 9; abs(x), np.int8([100, 100]); abs(s), (10**6, 10**6); none, (2, 2)
        own(np.uint8([255])), (2, 300); !own(np.int8([-1])), (2, 2); !own(np.int8([4])), (2, 2); !x, (-3, -3)""",
    "unstack": "x; e; none; !s",
    "var": _SPREAD,
    "where": """x > 1, x, y; e, e, e[::-1]; x, 1, 2.5; x, host, 0; host, x, 1.5; x, y, np.float32(1); x, y, [1, 2, 3]
        x, True, False; x, y, 1j; x, y, 300; x; !x, y""",
    "zeros": _NEW,
    "zeros_like": _LIKE,
}

_NAN = "gaps; e; s; gaps, 0; gaps, -1, keepdims=True; gaps[:, :1], 1; gaps[None], (0, 2); none, 1; !x, 2"
_NAN_INDEX = "gaps; e; s; gaps, 0; gaps, -1, keepdims=True; gaps[:, :1], 1; !none; !x, 2"
_NAN_QUANTILE = "gaps, {0}; gaps, {0}, 0; gaps, [0, {0}], -1, keepdims=True; gaps[:, :1], {0}, 1; gaps[None], {0}, (2, 0); !x, 101"
_AT_LEAST = "x; s; e; x[None]; x, s, 1"
_STACK = "[x, y]; [x[0], y[0]]; [s, 1.5]; (x, host); [x[None], y[None]]; x; ![x, x.T]"
_SETS = "x, y[0]; x, [1, 300, 2]; host, x; x, none; none, x; s, x; np.sort(e)[:3], e[:3]"
_COVARIANCE = (
    "x; x, y; x[0]; x[0], y[0]; x.T, rowvar=False; x[0], host[0], False; x[:1], rowvar=False; !x[None]"
)
_TRIANGLE = "x; x.T, -1; x, 1; !e"
_PUT = "x, x != 0, 1; x, y != 0, [1, 0]; x.T, host.T, y[0]; !x, [True], 1"

# These are built from other functions, and are tried with fewer dtypes.
COMPOSED = {
    "angle": "x; e; s",
    "append": "x, y; x, 1.5; x, [[1, 2, 3]], 0; host, x, -1; s, s; !x, y[0], 0",
    "apply_along_axis": "np.sum, 0, x; np.sort, -1, x; np.diag, 1, x[None]; np.roll, 0, x, 1; !np.sum, 1, none",
    "array_equiv": "x, x; x, y; x[:1], x[0]; x, x.T; x * 0, 0",
    "array_split": "x, 2; e, 3; x, [1, 5], 1; x, [2, 1], -1; x, own(np.int8([1])); x, np.uint8(4), 1; !x, 0",
    "ascontiguousarray": "x, like=x; x.T, like=x; s, like=x; [1, 2], T, like=x",
    "asfortranarray": "x, like=x; x.T, like=x; s, like=x",
    "atleast_1d": _AT_LEAST,
    "atleast_2d": _AT_LEAST,
    "atleast_3d": _AT_LEAST,
    "average": """x; x, 0; x, None, abs(y); x, 1, [1, 2, 3], True; x, 0, [0.5, 2], keepdims=True; x, 1, returned=True
        x[None], (2, 1), abs(y.T), True; !x, None, [1, 2, 3]; !x, 0, [1, 2, 3]""",
    "block": "[[x, y], [y, x]]; [x[0], 1, s]; [[x], [y[0]]]; [[[x]]]; x; ![[x], y]; ![x, (y,)]; ![[x], []]",
    "choose": "abs(x) % 2, [x, y]; own(np.int8([1, 0, 2])), [x, 1, host]; own(np.int8([-1, 5])), [s, 1], mode='wrap'; !own(np.int8([-1])), [x, y]",
    "column_stack": _STACK,
    "compress": "[1, 0, 1], x; [0, 1], x, 0; y[0], x, -1; x[1], host; ![0, 0, 1], x, 0; !x, y",
    "copyto": "x, y; x, 1; x, y[None, :1]; x, 1.5, 'unsafe'; x, host, where=[True, False, True]; x, 300; host, x; !x, y.T",
    "corrcoef": _COVARIANCE,
    "cov": f"{_COVARIANCE}; x, fweights=[1, 2, 3]; x, aweights=[0.5, 1, 2]; x, None, True, True, None, [2, 0, 1], [1, 2, 3]; !x, fweights=[0.5, 1, 1]",
    "cross": "x[[0, 1, 0]], y[[1, 1, 0]]; x, y; x, y[0]; x.T, y.T, axis=0; x.T, host, 0, 1, 0; x[0], [1, 2, 3]; !x[:, :1], y",
    "delete": """x, 1; x, -1, 1; x, [0, -1], 1; x, slice(1, None), 1; x, slice(None, None, -2); x, slice(2, 1), 1; x, []
        x, [True, False], 0; x, own(np.int8([1, 1])); x, (0, 1), 1; !x, 6; !x, [0.5]; !x, [True], 0""",
    "diag": "x; x[0]; x, 1; x.T, -1; x[0], 2; e, -1; none[:, 0], 1; !s; !x[None]",
    "diag_indices_from": "x[:, :2]; !x",
    "diagflat": "x; s; x, -1",
    "diagonal": "x; x, 1; x.T, -1; x[:, 1:]; x[::-1, ::2]; x, 9; x, -9; np.stack([x, y]), 0, -1, 0; none; !e; !x, 0, 1, 1",
    "digitize": "x, [0, 2, 3]; x, [0, 2, 3], True; x, [3, 2, 2, 0]; x, [3, 2, 0], True; e, [1]; s, [1, 2]; 1, np.sort(x[0]); !x, [0, 2, 1]",
    "dsplit": "x[None], 3; x[None], [1]; !x, 1",
    "dstack": _STACK,
    "ediff1d": "x; s; x, y[0], s; x, to_begin=y",
    "extract": "y, x; x != 0, host; [0, 1], x",
    "fill_diagonal": "x, 1; x.T, [1, 0]; np.tile(x.T, (3, 1)), y, True; np.tile(x.T, (3, 1)), s; x[:, 1:], 0; np.stack([x, y])[..., :2], 1; !e, 1",
    "fix": "x; e / 2; s",
    "fliplr": "x; x[None]; !e",
    "flipud": "x; e; !s",
    "frombuffer": "b'abcdefgh' * 2, like=x; bytes([1, 0] * 16), T, 1, 16, like=x; !b'abc', 'i2', like=x; !b'ab', 'i1', 3, like=x",
    "fromfunction": "np.subtract, (2, 3), like=x; np.negative, (3,), dtype='i1', like=x",
    "fromiter": "range(3), 'f4', like=x; range(9), T, 2, like=x; !range(2), T, 3, like=x",
    "geomspace": "s, 8, 4; 1, abs(x[0]), 3, axis=-1; -s, -8, 3, False; s, 8, 1; !s, 0",
    "gradient": """x; x[0]; x, 0.5; x, 2, s; x, [0, 1, 3], axis=1; x, np.uint8([0, 1, 3]), axis=-1, edge_order=2
        np.ravel(x), 2.0, edge_order=2; !x, 1, 2, 3; !x, edge_order=2; !x, [1, 2], axis=1""",
    "histogram2d": "x[0], y[0]; x[0], y[0], [2, 3], [(0, 2), (-2, 1)]; x[0], y[0], [0, 1, 3], density=True; x[0], y[0], 2, weights=[1, 2, 4]",
    "histogram_bin_edges": """x; x, 3, (0, 2); x, [0, 1]; !x, 0; np.tile(x, 9), 'auto'; x, 'fd', (0, 3); x * 9, 'rice'
        x, 'scott'; x * 9, 'sqrt'; x, 'sturges'; s, 'auto'; none, 'auto'; !x, 'bad'""",
    "histogramdd": "x, 2; x[0], 3; [x[0], y[0]], [[0, 2, 3], 2], density=True; !x, [1, 2]",
    "hsplit": "x, 3; x[0], [1]; !x, 2; !s, 1",
    "hstack": _STACK,
    "identity": "2, like=x; np.uint8(3), T, like=x; !-1, like=x",
    "insert": """x, 1, 1; x, -1, y[0], 0; x, 1, [1, 0], 1; x, [1], [[1], [0]], 1; x, [3, 0, -1, 0], [1, 0, 0, 1]; x, 6, y[0]
        x, slice(2), s, 1; x, [], 1; x, [2, 0], y, 0; x, own(np.uint8(1)), y, 0; !x, 7, 1; !x, [[1]], 1
        none, [0, 0], y, 0; none, [3, 1], 1, 1; x, [6, 6, 0, -6], [1, 0, 0, 1]""",
    "interp": """x, [0, 2, 3], [1, 5, 2]; e, [0, 2], [1, 5], -7, 7; s, [0, 4], y[:, 0]; [-9, 0.5, 9], [0, 1, 2], y[0]; x, [1], [2]
        x, [4, 1], [0, 6], period=4.5; x, [0, 2, 4], [np.inf, 1, 1]; x, [0, 2, 2, 4], [0, 1, 2, 3]; !x, [1, 2], [1]; !x, [], []""",
    "intersect1d": f"{_SETS}; x, y, return_indices=True",
    "iscomplex": "x; e; s",
    "isneginf": "x; e; s",
    "isposinf": "x; e; s",
    "isreal": "x; e; s",
    "ix_": "x[0], [1, 0]; x[0] != 2, []; !x",
    "kron": "x, y; x[0], y; s, x; x[None], host[0]; x, 2; none, x",
    "lexsort": "(y[0], x[0] * 0); x; (y, x != 0), 0; [e]; !(x, y[0])",
    "linspace": "s, 5, 4; 0, x[0], 3, False; x, y[0], 3, axis=-1; s, 9, 3, retstep=True; s, 9, 1; s, 9, 0; s, 9, 4, dtype='i8'; !s, 1, -1",
    "logspace": "s, 0, 3; 0, x[0] / 4, 3, False, 2; x / 4, 0, 2, axis=1",
    "nan_to_num": "x; e; s; e, nan=1, posinf=2, neginf=3; gaps, False",
    "nanargmax": _NAN_INDEX,
    "nanargmin": _NAN_INDEX,
    "nanmax": f"{_NAN}; gaps, 1, initial=1, where=[True, True, False]",
    "nanmean": _NAN,
    "nanmedian": _NAN.replace("none, 1; ", ""),
    "nanmin": _NAN,
    "nanpercentile": _NAN_QUANTILE.format(30),
    "nanquantile": _NAN_QUANTILE.format(0.3),
    "nanstd": f"{_NAN}; gaps, 0, ddof=1",
    "nanvar": f"{_NAN}; gaps, 0, ddof=1",
    "outer": "x, y[0]; e, 2; host, s; none, x",
    "packbits": "x; np.tile(x, 3), 1, 'little'; x, 0; s; none, 1",
    "piecewise": "x, [x == 2, x == 3], [np.square, 1]; x, [x == 0], [1, np.square]; x[0], x[0] != 2, [1]; !x, [x == 0], [1, 2, 3]",
    "place": f"{_PUT}; !x, x != 0, []",
    "poly": "x[0]; x[0, :1]; x[:, :2]; own(np.array([1j, 2, -1j])); !x; !x[None, :, :2]",
    "polyadd": "x[0], y[0, :2]; s, x[0]; x[0], [1.5]",
    "polyder": "x[0]; x[0], 2; x[0], 5; !x[0], -1",
    "polyfit": """x[0], y[0], 1; x[0], y.T, 2; [0, 1, 3], y[0], 1, w=[1, 2, 3]; !x[0], y[0], -1; !x[0], y, 1
        x[0], y.T, 1, cov=True; x[0], y[0], 1, cov='unscaled'; !x[0], y[0], 2, cov=True""",
    "polyint": "x[0]; x[0], 2",
    "polymul": "x[0], y[0]; x[1], [1.5, 2]; s, x[0]; x[0] * 0, y[0]; !x, y",
    "polysub": "x[0, :2], y[0]",
    "polyval": "x[0], y; [1, 2.5], x; x[0], 2; x, s; none[:, 0], x",
    "ptp": "x; s; x, 0; e; !none",
    "put": "x, [0, -1], [1, 0]; x.T, [1, 2, 3], s; x, 7, 1, 'wrap'; x, [[9], [-9]], y, 'clip'; x, [], 1; !x, [6], 1",
    "putmask": _PUT,
    "real_if_close": "x; e; x.real + 1e-15j; x.real + 1e-3j, 0.01",
    "resize": "x, (3, 3); x, 4; x.T, (2, 2); s, 2; none, 2; x, 0; x, (); !x, -1",
    "rollaxis": "x[None], 2; x[None], 0, 3; x[None], -1, 1; x, 0, 1; !x, 2; !x, 0, 3",
    "roots": "x[0]; y[1]; x[1]; x[0] * 0; y[0, :2]; !x",
    "rot90": "x; x, 2; x, -1; x, 4; x[None], 1, (2, 1); !e; !x, 1, (0, 0)",
    "select": "[x == 2, y != 0], [x, y]; [x == 2], [1.5], s; [host == 1, x[0] == 2], [y[1], y[0]], s; ![x == 2], [x, y]",
    "setdiff1d": f"{_SETS}; own(np.int8([3, 1, 2])), x[0, :1], True",
    "setxor1d": _SETS,
    "sinc": "x / 4; s",
    "split": "x, 2; x, 3, 1; x, [1], -1; !x, 2, 1",
    "trace": "x; x, 1; x.T, -1; np.stack([x, y]), 0, -1, 0; none; !e",
    "trapezoid": "x; x, y; x, [0, 1, 3]; x, dx=0.5, axis=0; x, y[:, 0], axis=0; host, x[0]; none, axis=0",
    "tri": "2, like=x; 2, 3, -1, T, like=x; np.uint8(3), k=np.int8(1), like=x",
    "tril_indices_from": _TRIANGLE,
    "trim_zeros": "np.pad(x[0], 2); x[1], 'f'; y[1], 'b'; x[1], 'B'; x[0] * 0; !x[0], 'x'",
    "triu_indices_from": _TRIANGLE,
    "union1d": _SETS,
    "unpackbits": "own(np.uint8([[5, 200]])); own(np.uint8([[5, 200]])), 0, 10, 'little'; own(np.uint8([5, 200])), -1, -3; !x * 1.0",
    "unwrap": "x * 2; x * 2, 5, 0; x, period=3.0; !s",
    "vander": "x[0]; x[0], 4, True; x[0], 0; !x",
    "vsplit": "x, 2; x, [1]; !e, 1",
    "vstack": _STACK,
}

# Their results are text or files, or NumPy leaves them open. test_names.py, test_files.py and test_scripts.py have them.
TESTED_ELSEWHERE = [
    "argpartition", "array2string", "array_repr", "array_str", "loadtxt", "may_share_memory", "partition", "save", "savetxt", "savez",
    "savez_compressed", "fromfile", "genfromtxt", "shares_memory",
]  # fmt: skip

# NumPy's functions of these names take no list, or give one back.
TAKING_MORE_LISTS = {
    "dsplit",
    "hsplit",
    "rollaxis",
    "split",
    "trim_zeros",
    "vsplit",
    "astype",
    "diag_indices_from",
    "take_along_axis",
    "tril_indices_from",
    "triu_indices_from",
    "unstack",
}

UFUNC_METHODS = {
    "accumulate": "x; np.take(y, [[1, 0, 1, 0, 0, 1]]), -1",
    "at": "x, ([0, 0, 1], [1, 1, 0]), s; x, [1, 0]",
    "outer": "x, abs(y[0])",
    "reduce": "x; abs(x[:, :2]), None; abs(x.real), 1, keepdims=True; none",
    "reduceat": "abs(x.real), [0, 2, 1], 1; np.take(y, [0, 1, 0, 4, 3]), [1, 3, 4]",
}

# A method's cases are written with its array first. One that is not here has those of the function.
METHODS = {
    "clip": _CLIP,
    "choose": "abs(x) % 2, [x, y]; !own(np.int8([-1])), [x, y]",
    "compress": "x, [1, 0, 1]; x, [0, 1], 0",
    "conj": "x; e; s",
    "conjugate": "x; s",
    "fill": "x, 1; x, 1.5; x, s; x, 300; x, np.int8(3); x, True; !x, [1, 2]",
    "flatten": "x; x.T; s; none",
    "item": "s; e[-1:]; x[:1, :1]; x.T, 1; x, 1, -1; x, (0, 2); !x; !x, 6",
    "reshape": "x, (3, 2); x, 3, -1; x.T, 6; s, (); x, np.uint8(3), np.uint8(2); !x, 4",
    "sort": "x; e, kind='stable'; x, 0; x.T; x[:, ::-2]; none; !x, None",
    "std": _ARITHMETIC,
    "tobytes": "x > 0; x; x.T; s; none",
    "tolist": "x; e; s; none",
    "transpose": "x; x, None; x, 1, 0; x, (1, 0); e, 0; s; !x, 0",
    "var": _ARITHMETIC,
    "view": "x; x, T; x, 'i4'; x, 'f8'; x, 'u1'; x.T, 'u2'; x[:, 1:], 'f4'; x[::-1, :2], 'c16'; none, 'u1'; x.T[:, :1], 'u1'; s, 'i8'; !x, '>i4'",
} | {name: f"{_ARITHMETIC}; np.tile(abs(x), 50), 1, 'i1'" for name in ("sum", "prod", "mean")}

KEYWORDS = {
    "a_max": "2",
    "a_min": "2",
    "append": "1",
    "atol": "1.5",
    "axes": "None",
    "axis": "0; -1; None",
    "bins": "4",
    "casting": "'no'; 'unsafe'; 'bad'",
    "copy": "True; None",
    "correction": "1",
    "ddof": "1",
    "count": "3; -1",
    "decimals": "0; 1",
    "density": "True",
    "device": "'cpu'; None; 'bad'",
    "dtype": "None; bool; 'i8'; 'f2'; 'f4'; 'c16'; '>f8'",
    "equal_nan": "True",
    "include_initial": "True",
    "indexing": "'ij'; 'bad'",
    "initial": "5",
    "k": "1; -1",
    "keepdims": "True; False",
    "M": "3",
    "mean": "0",
    "method": "'lower'; 'higher'; 'nearest'; 'midpoint'; 'bad'",
    "minlength": "9; -1",
    "mode": "'wrap'; 'clip'; 'bad'",
    "n": "2",
    "N": "2",
    "ndmax": "1",
    "ndmin": "3",
    "order": "'C'; 'F'; 'bad'",
    "prepend": "1",
    "range": "(0, 8)",
    "rcond": "1e-9",
    "rtol": "0.5",
    "shape": "(4,); ()",
    "side": "'right'; 'bad'",
    "signature": "'dd->d'; 'd->d'",
    "sparse": "True",
    "step": "2",
    "stop": "7",
    "subok": "True; False",
    "trim": "'f'",
    "weights": "np.ones(3); np.ones((2, 3))",
    "where": "True; own(np.array([True, False, True]))",
}
