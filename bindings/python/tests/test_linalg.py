"""Linear algebra: decompositions by their residuals, and the rest against NumPy."""

import pickle
import subprocess
import sys

import numpy
import pytest

import tarry as xp
from tarry import linalg

pytestmark = pytest.mark.skipif(str(xp.zeros(1).device).startswith("hip"), reason="AMD has no decompositions")

DTYPES = ["float32", "float64", "complex64", "complex128"]

# Either side of where each back end changes its method, and a pitch that is padded.
SQUARE = [(1, 1), (2, 2), (19, 3, 3), (2, 3, 8, 8), (3, 25, 25), (40, 40), (5, 40, 40), (2, 128, 128)]
OBLONG = [(1, 4), (4, 1), (11, 5, 3), (2, 3, 7), (2, 70, 4), (60, 35), (2, 33, 90)]
EMPTY = [(0, 0), (0, 3, 3), (2, 0, 0), (2, 0, 3), (3, 0)]


def noise(shape, dtype="float64", seed=0):
    rng = numpy.random.default_rng([seed, *shape])
    parts = rng.standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def definite(shape, dtype="float64"):
    a = noise(shape, dtype)
    return a @ adjoint(a) + shape[-1] * numpy.eye(shape[-1], dtype=dtype)


def host(*arrays):
    return [numpy.asarray(x) for x in arrays]


def assert_near(actual, expected, size=None):
    """To within the rounding of a stable method, relative to each matrix's largest element."""
    actual = numpy.asarray(actual)
    assert actual.shape == expected.shape
    size = abs(expected).max(axis=(-2, -1), keepdims=True, initial=0) if size is None else size
    limit = 8 * (2 + max(expected.shape[-2:])) * numpy.finfo(actual.dtype).eps
    assert (abs(actual - expected) <= limit * size).all()


def assert_orthonormal(q):
    product = adjoint(q) @ q
    assert_near(product, numpy.broadcast_to(numpy.eye(q.shape[-1]), product.shape), 1 + q.shape[-2] / 16)


def assert_like(actual, expected, rtol=1e-9):
    expected = numpy.asarray(expected)
    assert (actual.shape, actual.dtype.name) == (expected.shape, expected.dtype.name)
    numpy.testing.assert_allclose(numpy.asarray(actual), expected, rtol=rtol, atol=rtol)


def check_qr(a):
    for mode in "reduced", "complete":
        q, r = host(*linalg.qr(xp.asarray(a), mode=mode))
        assert [q.shape, r.shape] == [x.shape for x in numpy.linalg.qr(numpy.zeros(a.shape), mode)]
        assert q.dtype == r.dtype == a.dtype and not numpy.tril(r, -1).any()
        assert_orthonormal(q)
        assert_near(q @ r, a)


def check_svd(a):
    k = min(a.shape[-2:])
    for full in False, True:
        u, s, vh = host(*linalg.svd(xp.asarray(a), full_matrices=full))
        assert [u.shape, s.shape, vh.shape] == [x.shape for x in numpy.linalg.svd(numpy.zeros(a.shape), full)]
        assert s.dtype == a.real.dtype and (s >= 0).all() and (numpy.diff(s) <= 0).all()
        assert_orthonormal(u)
        assert_orthonormal(adjoint(vh))
        assert_near(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a, s[..., :1, None] if k else 0)
    assert_near(linalg.svdvals(xp.asarray(a))[..., None], s[..., None])


def check_eigh(a):
    w, v = host(*linalg.eigh(xp.asarray(a)))
    assert w.dtype == a.real.dtype and (numpy.diff(w) >= 0).all()
    assert_orthonormal(v)
    assert_near(v * w[..., None, :] @ adjoint(v), a, abs(w).max(axis=-1, initial=0)[..., None, None])
    assert_near(linalg.eigvalsh(xp.asarray(a))[..., None], w[..., None])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SQUARE[:-1] + OBLONG + EMPTY, ids=str)
def test_qr_and_svd_rebuild_the_matrix(shape, dtype):
    check_qr(noise(shape, dtype))
    check_svd(noise(shape, dtype))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SQUARE + EMPTY[:3], ids=str)
def test_square_decompositions_and_solvers_leave_small_residuals(shape, dtype):
    a, positive, b = noise(shape, dtype), definite(shape, dtype), noise((*shape[:-1], 2), dtype, 1)
    x, inverse, lower = host(linalg.solve(a, b), linalg.inv(a), linalg.cholesky(positive))
    assert x.dtype == inverse.dtype == lower.dtype == dtype
    assert_near(a @ x, b, abs(a).max(initial=0) * abs(x).max(initial=0))
    assert_near(a @ inverse, numpy.broadcast_to(numpy.eye(shape[-1]), shape), abs(inverse).max(initial=0))
    assert not numpy.triu(lower, 1).any()
    assert_near(lower @ adjoint(lower), positive)
    check_eigh(a + adjoint(a))
    for actual, expected in zip(linalg.slogdet(a), numpy.linalg.slogdet(a)):
        assert_like(actual, expected, 1e4 * numpy.finfo(dtype).eps)
    # A determinant's error grows with the condition number, NumPy's too, and this matrix has one of 3.
    tame = numpy.linalg.qr(a).Q * numpy.geomspace(0.6, 1.8, shape[-1], dtype=dtype)
    assert_like(linalg.det(tame), numpy.linalg.det(tame), 1e3 * numpy.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SQUARE[:-1] + EMPTY[:3], ids=str)
def test_general_eigenvectors_are_scaled_by_their_values(shape, dtype):
    a = noise(shape, dtype)
    w, v, alone = host(*linalg.eig(a), linalg.eigvals(a))
    assert w.dtype == v.dtype == alone.dtype == numpy.result_type(dtype, 1j) and w.shape == shape[:-1]
    assert_near(a @ v, v * w[..., None, :], abs(a).sum(axis=-1).max(initial=0))
    assert numpy.allclose(numpy.linalg.norm(v, axis=-2), 1, atol=1e-5)
    assert numpy.allclose(numpy.sort(abs(alone)), numpy.sort(abs(w)), atol=1e-3)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [3, 8, 12])
def test_degenerate_and_extreme_matrices_are_decomposed(n, dtype):
    limits, vector, a = numpy.finfo(dtype), noise((n, 1), dtype), definite((n, n), dtype) / (8 * n)
    grades = numpy.logspace(0, -12, n)
    batch = numpy.array(
        [0 * a, 0 * a + 1, numpy.eye(n), numpy.eye(n)[::-1], vector @ adjoint(vector), a * grades * grades[:, None],
         a * (limits.max / 8), a * (limits.tiny / limits.eps), 1 / (1 + numpy.add.outer(range(n), range(n)))], dtype
    )  # fmt: skip
    check_qr(batch)
    check_svd(batch)
    check_svd(numpy.triu(batch, 1))
    check_eigh(batch)


def test_qr_has_numpys_signs():
    for shape, dtype in ((4, 5, 3), "complex128"), ((3, 6), "float64"), ((50, 40), "float64"):
        a = noise(shape, dtype)
        assert_like(linalg.qr(a).Q, numpy.linalg.qr(a).Q)
        assert_like(linalg.qr(a, "r"), numpy.linalg.qr(a, "r"))


@pytest.mark.parametrize("n", [4, 40])
def test_one_triangle_of_a_hermitian_matrix_is_read(n):
    a = definite((2, n, n), "complex128")
    junk = numpy.triu(numpy.full((n, n), numpy.nan), 1)
    assert_like(linalg.cholesky(a + junk), numpy.linalg.cholesky(a))
    assert_like(linalg.cholesky(a + junk.T, upper=True), adjoint(numpy.linalg.cholesky(a)))
    assert_like(linalg.eigvalsh(a + junk), numpy.linalg.eigvalsh(a))
    w, v = host(*linalg.eigh(a + junk.T, "U"))
    assert_near(v * w[:, None, :] @ adjoint(v), a)


VIEWS = [
    lambda x: x.mT,
    lambda x: x[::-1, ::-1, ::-1, ::-1],
    lambda x: x[1:, :, 1::2, :-1:2],
    lambda x: x[:, 1],
    lambda x: x.transpose(1, 0, 2, 3),
    lambda x: (x + 1)[0].mT,
]


@pytest.mark.parametrize("n", [4, 68])
@pytest.mark.parametrize("view", VIEWS)
def test_views_are_read_and_operands_stay_as_they_were(view, n):
    a = noise((3, 2, n, n))
    x = xp.asarray(a)
    assert_like(linalg.solve(view(x), view(x * x)), numpy.linalg.solve(view(a), view(a * a)), 1e-7)
    assert_like(linalg.svdvals(view(x)), numpy.linalg.svd(view(a), compute_uv=False))
    assert_like(abs(linalg.eigvals(view(x))).sum(axis=-1), abs(numpy.linalg.eigvals(view(a))).sum(axis=-1))
    assert numpy.array_equal(numpy.asarray(x), a)


@pytest.mark.parametrize(
    "shapes",
    [((3, 3), (3,)), ((3, 3, 3), (3,)), ((3, 3), (4, 2, 3, 5)), ((1, 3, 3), (4, 3, 1)), ((1, 1, 3, 3), (2, 3, 1)),
     ((2, 1, 3, 3), (5, 3, 2)), ((4, 3, 3), (3, 2)), ((2, 2), (2, 3000)), ((3, 3), (3, 0)), ((3, 3), (0, 3, 2))],
    ids=str,
)  # fmt: skip
def test_solve_broadcasts_as_numpy_does(shapes):
    a, b = noise(shapes[0]), noise(shapes[1], "complex64")
    assert_like(linalg.solve(a, b), numpy.linalg.solve(a, b))


def test_integers_and_narrow_floats_are_widened():
    a = xp.asarray([[1, 2], [3, 4]], dtype=xp.int8)
    assert_like(linalg.inv(a), numpy.array([[-2, 1], [1.5, -0.5]]))
    assert_like(linalg.det(a.astype(xp.bfloat16)), numpy.float32(-2), 1e-6)
    assert_like(linalg.norm(xp.full(4, 300, dtype=xp.float16)), numpy.float16(600))
    assert_like(linalg.norm(xp.full(4, 100, dtype=xp.int8)), numpy.float64(200))


@pytest.mark.parametrize("n", [3, 50])
def test_a_bad_matrix_is_named_and_nothing_is_lost(n):
    a = definite((2, 3, n, n))
    a[1, 2, :, 1] = 0
    x = xp.asarray(a) * 1
    for function, words in (linalg.inv, "singular"), (linalg.cholesky, "not positive definite"):
        with pytest.raises(linalg.LinAlgError, match=rf"index \(1, 2\) of the batch is {words}"):
            function(x)
        result = numpy.asarray(function(x, check=False)).reshape(6, n, n)
        assert numpy.isnan(result[5]).all()
        assert_near(result[:5], getattr(numpy.linalg, function.__name__)(a.reshape(6, n, n)[:5]))
    with pytest.raises(numpy.linalg.LinAlgError, match=r"index \(2,\) of the batch is singular"):
        linalg.solve(x[1], xp.ones((4, 1, n, 1)))
    with pytest.raises(linalg.LinAlgError, match="the matrix is singular"):
        linalg.solve(x[1, 2], xp.ones((4, n, 1)))
    assert numpy.array_equal(numpy.asarray(x), a)
    assert [str(value) for value in (linalg.det(x[1, 2]), *linalg.slogdet(x[1, 2]))] == ["0.0", "0.0", "-inf"]
    assert linalg.cond(x[1, 2], 1) == numpy.inf


@pytest.mark.parametrize("bad", [numpy.nan, numpy.inf])
@pytest.mark.parametrize("n", [1, 3, 50])
def test_a_matrix_that_is_not_finite_is_an_error_or_gives_nans(n, bad):
    a = definite((2, n, n))
    a[1, -1, 0] = bad
    for function in linalg.svdvals, linalg.eigvalsh, linalg.eigvals, linalg.pinv, linalg.cholesky:
        with pytest.raises(
            linalg.LinAlgError, match=r"index \(1,\) of the batch (holds a NaN|is not positive)"
        ):
            function(a)
        result = numpy.asarray(function(a, check=False))
        assert numpy.isfinite(result[0]).all() and numpy.isnan(result[1]).all()
    results = {"det": linalg.det(a), "norm": linalg.matrix_norm(a, ord=2), "qr": linalg.qr(a).R}
    if numpy.isnan(bad):
        results |= {"inv": linalg.inv(a), "solve": linalg.solve(a, numpy.ones(n))}
    for name, result in results.items():
        finite = numpy.isfinite(numpy.asarray(result)).reshape(2, -1).all(axis=1)
        assert finite.tolist() == [True, False], name


def test_a_large_system_keeps_an_infinity_and_a_right_hand_sides_nan_to_themselves():
    a, b = numpy.eye(50), numpy.ones((50, 2))
    a[-1, -1], b[0, 0] = numpy.inf, numpy.nan
    x = numpy.asarray(linalg.solve(a, b))
    assert numpy.isnan(x[0, 0]) and x[:, 1].tolist() == [1] * 49 + [0]


def test_a_recorded_function_checks_at_each_call():
    solve = xp.function(lambda a, b: linalg.solve(a + a, b) + linalg.lstsq(a, b)[0])
    b = xp.asarray([2.0, 4.0])
    assert solve(xp.eye(2), b).tolist() == [3, 6]
    with pytest.raises(linalg.LinAlgError, match="singular"):
        solve(xp.ones((2, 2)), b)
    assert solve(2 * xp.eye(2), b).tolist() == [1.5, 3]


def test_the_error_survives_pickling_and_needs_no_numpy():
    with pytest.raises(linalg.LinAlgError) as caught:
        linalg.inv(xp.ones((2, 3)))
    again = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(again, numpy.linalg.LinAlgError) and again.args == caught.value.args
    program = "import tarry\ntry: tarry.linalg.inv([[0]])\nexcept tarry.linalg.LinAlgError as e: print(e)"
    assert "singular" in subprocess.check_output([sys.executable, "-c", program], text=True)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(4, 4), (5, 3), (3, 5), (200, 4), (60, 45), (0, 3), (3, 0)], ids=str)
@pytest.mark.parametrize("deficient", [False, True])
def test_least_squares_agrees_with_numpy(shape, deficient, dtype):
    a = noise(shape, dtype)
    if deficient and a.size:
        a[:, 1], a[1] = 0, 0
    for b in noise(shape[:1], seed=1), noise((shape[0], 2), dtype, 1):
        x, residuals, rank, values = linalg.lstsq(a, b)
        expected = numpy.linalg.lstsq(a, b, rcond=None)
        assert rank == expected[2] == linalg.matrix_rank(a)
        for actual, wanted in (x, expected[0]), (residuals, expected[1]), (values, expected[3]):
            assert_like(actual, wanted)
    assert_like(linalg.pinv(a), numpy.linalg.pinv(a, rcond=1e-13))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_a_line_through_many_single_precision_points_keeps_its_intercept(dtype):
    times = numpy.linspace(0, 1000, 20_000)
    a, b = (xp.asarray(x.astype(dtype)) for x in (numpy.vander(times, 2), 2 * times + 5))
    for x in linalg.lstsq(a, b).solution, numpy.linalg.pinv(a) @ b:
        assert_like(x, numpy.array([2, 5], dtype), 1e-3)


def test_least_squares_takes_batches_and_tolerances():
    a, b = noise((3, 20, 2)), noise((3, 20, 1), seed=1)
    for right in b, b[0]:
        x, residuals, rank, _ = linalg.lstsq(a, right)
        assert_like(x, numpy.linalg.pinv(a) @ right)
        assert_like(residuals, ((a @ numpy.asarray(x) - right) ** 2).sum(axis=1))
        assert rank.tolist() == [2, 2, 2]
    graded = xp.asarray(numpy.array([numpy.diag([10, 1, 0.1])] * 2))
    assert linalg.matrix_rank(graded, rtol=xp.asarray([0.5, 0.05])).tolist() == [1, 2]
    assert linalg.matrix_rank(graded, 0.5).tolist() == [2, 2]
    assert linalg.matrix_rank(xp.asarray([0, 3])) == 1
    assert_like(linalg.pinv(graded[0], 0.05), numpy.diag([0.1, 1, 0]))
    assert linalg.lstsq(graded[0], xp.ones(3), 0.5).rank == 1


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_norms_and_condition_numbers_agree_with_numpy(dtype):
    a, tolerance = noise((4, 2, 4), dtype), 1e3 * numpy.finfo(dtype).eps
    a[0, 0, 0] = 0
    for order in None, 0, 1, 2, 3, 0.5, numpy.inf, -numpy.inf:
        assert_like(linalg.norm(a, order, 1, True), numpy.linalg.norm(a, order, 1, True), tolerance)
    for order in None, "fro", "nuc", 1, -1, 2, -2, numpy.inf, -numpy.inf:
        for axes, keepdims in ((2, 0), True), ((1, 2), False):
            expected = numpy.linalg.norm(a, order, axes, keepdims)
            assert_like(linalg.norm(a, order, axes, keepdims), expected, tolerance)
        assert_like(
            linalg.cond(a.swapaxes(0, 1), order), numpy.linalg.cond(a.swapaxes(0, 1), order), tolerance
        )
    assert_like(linalg.norm(a), numpy.linalg.norm(a), tolerance)
    assert linalg.norm(xp.zeros((0, 3)), 2) == linalg.norm(xp.zeros(0), numpy.inf) == 0


def test_a_determinant_survives_pivots_that_would_overflow():
    assert_like(linalg.det(numpy.diag([1e200, 1e200, -1e-200, 1e-200])), numpy.float64(-1))
    assert linalg.det(xp.asarray([[0, 3], [5, 0]])) == -15


def test_powers_chains_and_tensors_agree_with_numpy():
    a, whole = noise((2, 3, 3)), numpy.array([[1, 1], [1, 0]])
    for n in 0, 1, 2, 5, 12, -1, -6:
        assert_like(linalg.matrix_power(a, n), numpy.linalg.matrix_power(a, n))
    assert_like(linalg.matrix_power(whole, 70), numpy.linalg.matrix_power(whole, 70), 0)
    for shapes in [(2, 9), (9, 1), (1, 7), (7, 3)], [(4,), (4, 2), (2, 5), (5,)], [(3,), (3, 2)]:
        chain = [noise(shape) for shape in shapes]
        assert_like(linalg.multi_dot(chain), numpy.linalg.multi_dot(chain))
    t, b = noise((2, 3, 6)), noise((3, 2))
    assert_like(linalg.tensorinv(t), numpy.linalg.tensorinv(t))
    assert_like(linalg.tensorsolve(t.T, b, (0,)), numpy.linalg.tensorsolve(t.T, b, (0,)))
    assert_like(linalg.cross(a, a[0].T, axis=-2), numpy.cross(a, a[0].T, axis=-2))
    assert_like(linalg.trace(a, offset=1), a[:, 0, 1] + a[:, 1, 2])
    assert_like(linalg.diagonal(a, offset=-2), a[:, 2, :1])
    assert_like(linalg.outer(b[0], a[0, 0]), numpy.outer(b[0], a[0, 0]))


def test_multi_dot_avoids_the_huge_product():
    column = xp.ones((1 << 20, 1))
    assert linalg.multi_dot([column, column.T, column])[-1, 0] == 1 << 20


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: linalg.det(xp.ones(3)), "square"),
        (lambda: linalg.solve(xp.eye(3), xp.ones((2, 3))), "3 elements"),
        (lambda: linalg.solve(xp.ones((2, 3, 3)), xp.ones((4, 3, 1))), "broadcast"),
        (lambda: linalg.qr(xp.eye(2), mode="raw"), "mode"),
        (lambda: linalg.eigh(xp.eye(2), "X"), "UPLO"),
        (lambda: linalg.norm(xp.eye(2), 3), "norms"),
        (lambda: linalg.norm(xp.ones(2), "fro"), "number"),
        (lambda: linalg.norm(xp.ones((2, 2, 2)), 2), "one axis or two"),
        (lambda: linalg.cond(xp.ones((0, 0))), "empty"),
        (lambda: linalg.inv(xp.ones((50000, 50000))), r"2\^31"),
        (lambda: linalg.svd(xp.ones((100000, 2))), r"2\^31"),
        (lambda: linalg.svd(xp.ones((30000, 30000))), "20000"),
    ],
)
def test_bad_arguments_are_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()
