"""Products and convolution, beside NumPy's. Elements are small integers, so every order of a sum is exact."""

import itertools
import random

import numpy as np
import pytest
from checks import check, run_python

import tarry as xp


def small(dtype, *shape):
    rng = np.random.default_rng(shape)
    values = rng.integers(-2, 3, shape) + (1j * rng.integers(-2, 3, shape) if dtype[0] == "c" else 0)
    return np.asarray(values).astype(dtype)


def check_call(name, *arguments, **keywords):
    own = [xp.asarray(a, copy=True) if isinstance(a, np.ndarray) else a for a in arguments]
    check(getattr(xp, name)(*own, **keywords), getattr(np, name)(*arguments, **keywords))


def calls(x):
    """How many library calls and other kernels it takes to evaluate x."""
    kernels = [line for line in xp.explain(x).splitlines() if line.startswith("  kernel ")]
    library = sum("a library call" in line for line in kernels)
    return library, len(kernels) - library


has_library = pytest.mark.skipif(str(xp.current_device()).startswith("hip"), reason="AMD uses the reduction")


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i8", "f2", "f4", "f8", "c8", "c16"])
def test_every_dtype_is_multiplied_at_small_and_large_sizes(dtype):
    check_call("matmul", small(dtype, 5, 2, 3), small(dtype, 3, 4))
    check_call("matmul", small(dtype, 110, 130), small(dtype, 130, 90))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((3,), (3,)),
        ((2, 3), (3,)),
        ((3,), (4, 3, 2)),
        ((1, 1), (1, 1)),
        ((4, 1), (1, 5)),
        ((2, 3, 0), (2, 0, 4)),
        ((0, 2, 3), (1, 3, 4)),
        ((2, 1, 60, 70), (3, 70, 50)),
        ((60, 70), (5, 70, 80)),
        ((60, 70), (40, 70, 9)),
        ((7, 30, 70), (70, 80)),
        ((20, 30_001), (30_001, 30)),
        ((601, 100), (100, 555)),
        ((700, 14, 15), (700, 15, 16)),
    ],
)
def test_vectors_batches_and_empty_axes_follow_numpy(a, b):
    check_call("matmul", small("f4", *a), small("f4", *b))


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_a_matrix_times_its_own_transpose(dtype):
    for shape in (300, 90), (2, 12_000, 21), (50, 20, 30):
        a = small(dtype, *shape)
        x = xp.asarray(a, copy=True)
        check(x.mT @ x, a.mT @ a)
        check(x[..., :290, :] @ x[..., :290, :].mT, a[..., :290, :] @ a[..., :290, :].mT)


def test_operands_are_promoted():
    for a, b in ("i1", "u1"), ("i4", "f4"), ("f2", "c8"), ("?", "f2"):
        check_call("matmul", small(a, 3, 4), small(b, 4, 2))
    check_call("einsum", "i,i", np.full(3, 100, "i1"), np.full(3, 100, "i1"), dtype="i4")
    with pytest.raises(TypeError, match="float64"):
        xp.matmul(xp.ones(2), xp.ones(2), dtype=xp.int64)


# Each takes shape (6, 144, 144) to (3, 72, 72), and says whether the library reads it in place.
VIEWS = [
    (lambda x: x[:3, :72, :72], True),
    (lambda x: x[::2, 1::2, 3:75].mT, True),
    (lambda x: x.reshape(-1)[1 : 1 + 72 * 216].reshape(72, 3, 72).swapaxes(0, 1), True),
    (lambda x: x.__array_namespace__().broadcast_to(x[1, :72, :72], (3, 72, 72)), True),
    (lambda x: x[::-2, :72, :72], xp.current_device() == "cpu"),
    (lambda x: x[:3, ::2, ::2], False),
    (lambda x: x[:3, 71::-1, :72], False),
    (lambda x: x.__array_namespace__().broadcast_to(x[:3, :1, :72], (3, 72, 72)), False),
]


@has_library
def test_views_are_copied_only_if_the_library_cannot_take_them():
    a = small("f4", 6, 144, 144)
    x = xp.asarray(a, copy=True)
    for (first, first_suits), (second, second_suits) in itertools.product(VIEWS, repeat=2):
        product = first(x) @ second(x)
        library, copies = calls(product)
        assert (library, copies == 0) == (1, first_suits and second_suits)
        check(product, first(a) @ second(a))


@has_library
def test_a_view_of_a_pending_product_is_not_copied():
    a = small("f4", 128, 128)
    x = xp.asarray(a, copy=True)

    def scores(x):
        heads = (x @ x).reshape(128, 2, 64).swapaxes(0, 1)
        return heads @ heads.mT

    assert calls(scores(x)) == (2, 0)
    check(scores(x), scores(a))


@has_library
def test_a_pending_factor_is_stored_once_for_its_product_with_itself():
    a = small("f4", 160, 128)
    x = xp.asarray(a, copy=True)
    for gram in (
        (lambda x: x.T @ x),
        (lambda x: x @ x.T),
        (lambda x: x[::-2] @ x.T),
        (lambda x: x[:, ::-1].T @ x),
    ):
        check(gram(x + 1), gram(a + 1))
    y = x + 1
    product = y.T @ y
    del y
    assert calls(product) == (1, 1)


def test_thin_products_fuse_on_both_sides():
    pixels, matrix = xp.asarray(small("u1", 50, 60, 3), copy=True), xp.asarray(small("f4", 3, 3), copy=True)
    assert calls((pixels.astype(xp.float32) @ matrix * 0.5).astype(xp.uint8)) == (0, 1)
    wide = xp.asarray(small("f4", 300, 400), copy=True)
    assert calls(xp.tanh((wide - 1) @ wide[0])) == (0, 1)


def test_many_tiny_products_take_one_kernel():
    for shape in (20_000, 3, 3), (3, 3), (20_000, 3, 1):
        a, b = small("f8", 20_000, 3, 3), small("f8", *shape)
        product = xp.asarray(a, copy=True) @ xp.asarray(b, copy=True)
        assert calls(product) == (0, 1)
        check(product, a @ b)


def test_float32_keeps_every_bit():
    a = np.full((128, 128), 1 + 2**-20, "f4")
    check(xp.asarray(a) @ xp.eye(128, dtype=xp.float32), a)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float8_e5m2"])
def test_narrow_floats_accumulate_in_float32(dtype):
    for rows in 1, 40:
        product = xp.ones((rows, 4096), dtype=dtype) @ xp.ones((4096, rows), dtype=dtype)
        assert product.dtype.name == dtype
        check(product.astype(xp.float32), np.full((rows, rows), 4096, "f4"))
    large, tiny = xp.full(3, 512, dtype=dtype), xp.full(3, 2**-12, dtype=dtype)
    assert float(xp.einsum("i,i,i", large, large, tiny)) == 192


def test_a_nan_reaches_its_row_even_times_zero():
    a = small("f8", 120, 120)
    a[3, 5] = np.nan
    check_call("matmul", a, np.zeros((120, 120)))


@pytest.mark.parametrize("size", [3, 120])
def test_multiplying_in_place_reads_the_old_value(size):
    a = small("f8", size, size)
    x = xp.asarray(a, copy=True)
    row = x[0]
    x @= x
    check(row, (a @ a)[0])
    with pytest.raises(ValueError, match="cannot change the shape"):
        x @= x[0]
    with pytest.raises(TypeError, match="cannot be stored in place"):
        x @= x * 1j
    check(x, a @ a)


def test_vecdot_tensordot_and_numpys_products():
    a, b = small("c8", 2, 3, 4), small("c8", 3, 4, 3)
    check_call("vecdot", a, b[0].T)
    check_call("vecdot", a[:, :, None], b[:, :2].swapaxes(0, 1)[..., None], axis=1)
    for axes in 0, 2, (1, 0), ([-1, 1], [1, 2]):
        check_call("tensordot", a, b, axes)
    check_call("tensordot", small("f4", 9, 50, 8, 7), small("f4", 8, 60, 9), ([0, 2], [2, 0]))
    for name, other in ("dot", b), ("dot", a[0, 0]), ("dot", np.asarray(2.0)), ("inner", a), ("vdot", a.T):
        check_call(name, a, other)
    out = xp.zeros((3, 3), dtype=xp.complex64)
    assert xp.dot(xp.asarray(a[0]), b[0], out) is out
    check(out, a[0] @ b[0])


def test_bad_shapes_are_named():
    x = xp.ones((2, 3))
    with pytest.raises(ValueError, match=r"axis 1 of shape \(2, 3\) has extent 3, but axis 0 of shape"):
        x @ x
    with pytest.raises(ValueError, match="must both have an axis"):
        x @ 2
    with pytest.raises(ValueError, match="has extent 3, but"):
        xp.vecdot(x, x[:, :1])
    with pytest.raises(ValueError, match="cannot be summed over 3 axes"):
        xp.tensordot(x, x, 3)
    with pytest.raises(ValueError, match="the most is 64"):
        xp.einsum(",".join("i" * 65), *[x[0]] * 65)
    with pytest.raises(ValueError, match="not 'middle'"):
        xp.convolve(x, x, "middle")


def random_einsum(rng, most_extent):
    extents = {letter: rng.randint(1, most_extent) for letter in "abcDE"}
    batch = [rng.randint(1, 3) for _ in range(rng.randint(0, 2))]
    terms, shapes = [], []
    for _ in range(rng.randint(1, 4)):
        own = {letter: extent if rng.random() < 0.9 else 1 for letter, extent in extents.items()}
        letters = rng.choices(list(extents), k=rng.randint(0, 3))
        shape = [own[letter] for letter in letters]
        if batch and rng.random() < 0.7:
            place = rng.randint(0, len(letters))
            letters.insert(place, "...")
            shape[place:place] = [rng.choice([1, n, n]) for n in batch[rng.randint(0, 1) :]]
        terms.append("".join(letters))
        shapes.append(shape)
    result = ["...", *(letter for letter in extents if letter in "".join(terms) and rng.random() < 0.5)]
    rng.shuffle(result)
    return ",".join(terms) + rng.choice(["", " -> " + "".join(result)]), shapes


def test_random_subscripts_follow_numpy():
    rng = random.Random(0)
    for _ in range(120):
        subscripts, shapes = random_einsum(rng, 5)
        dtype = rng.choice(["f8", "i1", "?", "c16"])
        check_call("einsum", subscripts, *(small(dtype, *shape) for shape in shapes))


@pytest.mark.parametrize(
    "subscripts",
    ["bqhd,bkhd->bhqk", "qd,kd->kq", "qbd,hkd->hqkb", "qdh,hkd->qk", "qqd,dk,bk->bq", "zq,qk->k"],
)
def test_large_contractions_follow_numpy(subscripts):
    extents = {"b": 3, "h": 6, "q": 50, "k": 70, "d": 40, "z": 0}
    terms = subscripts.partition("->")[0].split(",")
    check_call("einsum", subscripts, *(small("f4", *map(extents.get, term)) for term in terms))


@pytest.mark.parametrize("count", [3, 9])
def test_a_chain_is_multiplied_in_an_order_that_keeps_it_small(count):
    """Any product of two of these matrices would take 8 TB."""
    matrix, vector = xp.broadcast_to(xp.asarray(1.0), (2**20, 2**20)), xp.ones(2**20)
    operands = [part for i in range(count) for part in (matrix, [i, i + 1])]
    plan = xp.explain(xp.einsum(*operands, vector, [count]))
    assert "a library call" not in plan
    assert f"{2**20}, {2**20}, {2**20}" not in plan


def test_an_einsum_that_only_rearranges_never_loses_a_write():
    x = xp.zeros((2, 3, 3))
    xp.einsum("i...->...i", x)[2, 1, 0] = 5
    assert x[0, 2, 1] == 5
    with pytest.raises(ValueError, match="read-only"):
        xp.einsum("ijj->ij", x)[...] = 1


@pytest.mark.parametrize("name", ["convolve", "correlate"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_vectors_are_convolved_as_in_numpy(name, mode):
    for n, m in (7, 3), (7, 4), (4, 7), (3, 8), (4, 4), (1, 1), (300, 100):
        check_call(name, small("c8", n), small("f4", m) + 1j, mode)


def convolved(a, v, mode):
    full = np.zeros(np.add(a.shape, v.shape) - 1, a.dtype)
    for place, weight in np.ndenumerate(v):
        full[tuple(map(slice, place, np.add(place, a.shape)))] += weight * a
    runs = [
        {"full": (0, n + m - 1), "same": ((m - 1) // 2, n), "valid": (min(n, m) - 1, abs(n - m) + 1)}[mode]
        for n, m in zip(a.shape, v.shape, strict=True)
    ]
    return full[tuple(slice(start, start + length) for start, length in runs)]


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_several_axes_are_convolved_at_once(mode):
    shapes = [((9, 8), (3, 4)), ((2, 3), (5, 6)), ((4, 5, 6), (2, 1, 3)), ((20, 20), (9, 9))]
    for first, second in shapes + ([] if mode == "valid" else [((9, 2), (3, 7))]):
        a, v = small("i4", *first), small("i4", *second)
        check(xp.convolve(xp.asarray(a), xp.asarray(v), mode), convolved(a, v, mode))
        check(xp.correlate(xp.asarray(a), xp.asarray(v), mode), convolved(a, np.flip(v), mode))


@pytest.mark.parametrize("dtype", ["?", "u1", "f2"])
def test_a_large_image_takes_a_wide_filter(dtype):
    a, v = small(dtype, 400, 330), small(dtype, 7, 6)
    check(xp.convolve(xp.asarray(a), xp.asarray(v), "same"), convolved(a, v, "same"))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16"])
def test_long_vectors_are_convolved(dtype, mode):
    for name in "convolve", "correlate":
        for n, m in (2001, 1100), (300, 901), (700, 700):
            check_call(name, small(dtype, n), small(dtype, m), mode)
    lines, weights = small(dtype, 3, 2, 900)[:, ::-1], small(dtype, 1, 1, 200)
    check(xp.convolve(xp.asarray(lines), xp.asarray(weights), mode), convolved(lines, weights, mode))


@pytest.mark.parametrize("mode", ["full", "same"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((6,), (3,)),
        ((3,), (8,)),
        ((900,), (200,)),
        ((30_000,), (40,)),
        ((9, 8), (3, 4)),
        ((9, 2), (3, 7)),
        ((150, 140), (8, 7)),
        ((7, 200), (150, 8)),
    ],
)
def test_an_infinity_reaches_only_the_results_that_it_overlaps(first, second, mode):
    # Python gives two vectors NumPy's "same", which is as long as the longer.
    mode = "full" if len(first) == 1 and first < second else mode
    recorded = xp.function(lambda x, weights: xp.convolve(x, weights, mode))
    for spoiled, value in (1, np.inf), (0, np.nan), (0, 1):
        operands = [abs(small("f4", *shape)) + 1 for shape in (first, second)]
        operands[spoiled].flat[0] = value
        for function in recorded, lambda x, weights: xp.convolve(x, weights, mode):
            check(function(*map(xp.asarray, operands)), convolved(*operands, mode))


def test_the_number_of_threads_changes_no_bit():
    source = """
        import hashlib, numpy as np, tarry as xp
        for m, k, n in (333, 777, 555), (30, 50_001, 20):
            a, b = (xp.asarray(np.random.default_rng(0).random(s, "f4")) for s in ((m, k), (k, n)))
            print(hashlib.sha256((a @ b).tobytes()).hexdigest())
    """
    one, three = (
        run_python(source, TARRY_DEVICE="cpu", TARRY_THREADS=n, OPENBLAS_NUM_THREADS=n) for n in "13"
    )
    assert one == three


def test_no_library_is_loaded_until_a_large_product_and_a_missing_one_is_named():
    source = """
        import pathlib, tarry as xp
        x = xp.ones((200, 200))
        assert (x @ x[0])[0] == 200 and "blas" not in pathlib.Path("/proc/self/maps").read_text()
        try:
            xp.eval(x @ x)
        except RuntimeError as error:
            print(error)
    """
    said = run_python(source, TARRY_DEVICE="cpu", TARRY_OPENBLAS="/missing/library.so")
    assert "/missing/library.so" in said
    assert "install it (libopenblas0" in said
