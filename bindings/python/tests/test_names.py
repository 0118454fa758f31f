"""NumPy's names that take no array, or that NumPy does not hand to one: a program changes only its import."""

import ast
import graphlib
import pathlib
import warnings

import numpy as np
import pytest
from checks import check, counting, run_python, split

import tarry as xp

PROGRAMS = """
np.float32(1.5); np.uint8([1, 200]); np.int64(2.7); np.bool_(3); np.double(x); np.ndarray((2, 1), "f4") * 0 > 1
np.mgrid[0:2, 1:7:2]; np.mgrid[:1:3j, :2]; np.mgrid[2:4]; np.ogrid[:2, 0:1:0.5][1]; np.indices((2, 3), "i1")
np.indices((2, 1), sparse=True)[0]; np.r_[0:3, 7, x[0]]; np.r_[1, 0:1:3j]; np.c_[x[0], [5, 6, 7]]; np.c_[x, x]
x[np.s_[::-1, 1]]; np.stack(np.triu_indices(3, 1)); np.stack(np.tril_indices(2, 0, 4)); np.stack(np.diag_indices(2, 3))
np.linspace(0, 1, 5, False); np.linspace(0, 1, 3, retstep=True)[1] + x; np.logspace(0, 2, 3); np.geomspace(1, 8, 4)
np.arange(start=1, stop=4); np.arange(stop=3); np.eye(2, M=3); np.hanning(5); np.hamming(1); np.blackman(4)[1:3]
np.bartlett(4); np.array(list(np.ndindex(2, 1))); np.array([i + (int(v),) for i, v in np.ndenumerate(x)])
np.vectorize(lambda a, b: a if a > b else -b)(x, b=2); np.vectorize(divmod, "fd")(x, 4)[1]; np.sqrt([1, 4]); np.sqrt(2)
np.zeros((2, 3), order="F").T.reshape(-1); np.array(x, order="F").ravel("K"); x.astype("f8", order="F").strides + x[:, :1]
np.array(x.T.strides); np.array([x.flags.c_contiguous, x.T.flags["F_CONTIGUOUS"], x[:, ::2].flags.c_contiguous])
x.T.flat[1:4]; x.flat == 1; x.flat != 1; np.array(list(x.T.flat)); np.add(x, 1, x); np.multiply.outer([1, 2], x); np.divmod(x, 4, x, x * 0)[1]
np.divide(1, x, out=np.ones((2, 3)), where=x > 0); np.lib.stride_tricks.sliding_window_view(x, 2, 1); x.dot(x.T)
np.sort(np.partition(x[:, ::-1], 1)[:, :1]); np.argpartition(-x, 0, None)[:1]; np.gcd.reduce([12, 18, 27] * 3)
np.kaiser(6, 14); np.kaiser(1, 3); np.kaiser(4, 0); np.kaiser(3, -2.5); ~np.True_; np.False_ | (x > 1); np.bincount([], minlength=2)
np.vectorize(lambda p, a, q: p[a] + len(q), excluded={0, "q"})(range(9), x, q="text"); np.poly1d([0, 2, 1]).c; np.poly1d([2, 1]).r
np.array(list(np.broadcast(x, [[1], [2]]))); np.zeros(np.broadcast(x[0], x[:, :1], 1).shape, np.common_type(x))
np.float64("1.5"); np.int8("-12"); np.array(["1+2j", None], complex); np.array([[1, None]], "f4"); np.array(None, float)
"""


@pytest.fixture(autouse=True)
def on_the_cpu():
    with xp.Device("cpu"):
        yield


@pytest.mark.parametrize("program", split(PROGRAMS))
def test_a_program_changes_only_its_import(program):
    x, a = counting(2, 3)
    check(eval(program, {"np": xp, "x": x}), eval(program, {"np": np, "x": a}), rtol=1e-14)


@pytest.mark.parametrize(
    "statement",
    split("""x.T.flat[::2] = [7, 8]; x.flat = 1; x[:, ::-1].partition(1); np.negative.at(x, ([1, 1, 1, 0, 0], 2))
    np.multiply.at(x, ([1, 1], [2, 2]), [3, 5]); np.subtract.at(x, [1, 1], 1); np.split(x, 3, 1)[1][:] = 9
    np.atleast_3d(x)[0] = 9; np.rot90(x)[0] = 9; np.hstack([x])[0] = 9; np.asfortranarray(x.T)[0] = 9
    np.ascontiguousarray(x.T)[0] = 9; np.add.accumulate(x[:1])[0] = 9; np.bitwise_or.accumulate(x[:1])[0] = 9
    np.subtract.reduce(x[:1])[0] = 9; np.round(x, 1)[0] = 9; np.nan_to_num(x)[0] = 9; np.kron(x, 1)[0] = 9
    np.meshgrid(x[0], sparse=True, copy=False)[0][0] = 9; np.meshgrid(x[0])[0][0] = 9; np.block(x)[0] = 9
    x.flat[:2][0] = 9; np.resize(x, 2)[0] = 9; np.delete(x, [])[0] = 9; np.nan_to_num(x, False)[0] = 9"""),
)
def test_a_write_reaches_the_array_where_it_does_in_numpy(statement):
    x, a = counting(2, 3)
    exec(statement, {"np": xp, "x": x})
    exec(statement, {"np": np, "x": a})
    check(x, a)


def test_a_shape_is_set_in_place_where_no_other_array_counts_on_it():
    x, a = counting(2, 3, 2)
    for each in x, a:
        view = each[1]
        assert view.sum() == 51
        view.shape = -1
        view[4] = 99
    del each, view
    x.shape = a.shape = 4, 3
    check(x, a)
    for array, cause in (
        (x, "has views"),
        (x.T, "no strides"),
        (x[0, 0], "scalar"),
        (xp.from_dlpack(a), "shares"),
    ):
        with pytest.raises(AttributeError, match=cause):
            array.shape = array.size
    with pytest.raises(ValueError, match="cannot reshape"):
        x.shape = 5
    check(x, a)


def test_a_diagonal_is_a_read_only_view():
    x, a = counting(3, 4)
    line = xp.diagonal(x[1:, 1:])
    x += 1
    check(line[[1, 0]], np.diagonal(a[1:, 1:] + 1)[[1, 0]])
    with pytest.raises(ValueError, match="read-only"):
        line[0] = 1


def test_arrays_may_share_memory_only_if_a_write_could_pass():
    x, a = counting(4)
    imported = xp.from_dlpack(a)
    assert np.may_share_memory(x, x[1:]) and np.may_share_memory(a, imported[1:])
    assert xp.may_share_memory(imported, xp.from_dlpack(a))
    assert not any(np.may_share_memory(x, other) for other in (x + 0, np.asarray(x), imported, [1]))


def test_a_scalar_becomes_a_writable_array_of_numpys():
    total = np.asarray(xp.ones(3).sum())
    total *= 2
    assert total == 6


def test_dtypes_answer_numpys_questions():
    for library in xp, np:
        assert library.issubdtype(xp.float32, library.floating) and library.issubdtype("i2", np.number)
        assert not library.issubdtype(bool, library.integer) and not library.issubdtype("f4", float)
        one = library.ones(2, library.dtype("f4"))
        assert isinstance(one, library.ndarray) and isinstance(one.dtype, library.dtype)
        assert isinstance(one[0], library.float32) and isinstance(one[0], (int, library.floating))
        assert library.isscalar(one[0]) and not library.isscalar(one) and not isinstance(one, library.generic)
        assert library.promote_types("i1", "u1") == "int16" and library.can_cast("f8", "f4", "same_kind")
    for field in "tiny", "smallest_subnormal", "nmant", "precision", "resolution":
        assert getattr(xp.finfo(float), field) == getattr(np.finfo(float), field)
    with pytest.raises(OverflowError):
        xp.uint8(300)


def test_the_new_functions_fuse():
    x, a = counting(4, 6, dtype=np.float32)
    before = xp.stats()["launches"]
    result = xp.nanmean(xp.hstack([xp.round(xp.deg2rad(x), 2), xp.nan_to_num(xp.fliplr(x))]), axis=1)
    assert xp.stats()["launches"] == before
    check(result, np.hstack([np.deg2rad(a).round(2), a]).mean(1), rtol=1e-6)
    assert xp.stats()["launches"] - before <= 2


def test_a_name_that_only_numpy_has_says_so():
    for module, name in (xp, "datetime64"), (xp.random, "zipf"), (xp.lib.stride_tricks, "as_strided"):
        with pytest.raises(AttributeError, match=f"NumPy has numpy.*{name}, and Tarry does not"):
            getattr(module, name)
    with pytest.raises(AttributeError, match=r"has no attribute 'summ'$"):
        xp.summ  # noqa: B018


def test_an_imaginary_part_is_dropped_only_if_numpys_warning_of_that_is_ignored():
    z = xp.asarray([1 + 2j])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("ignore", RuntimeWarning)
        with pytest.raises(TypeError, match="imaginary"):
            z.astype(float)
        warnings.simplefilter("ignore", np.exceptions.ComplexWarning)
        check(z.astype(float), [1.0])


def test_code_for_earlier_revisions_may_add_a_list_to_the_devices():
    devices = xp.__array_namespace_info__().devices()
    assert isinstance(devices, tuple)
    assert devices + [None] == [*xp.devices(), None]
    assert devices + (None,) == (*xp.devices(), None)


def test_float_errors_can_only_be_ignored():
    with xp.errstate(divide="ignore"):
        check(1 / xp.zeros(1), [np.inf])
    with pytest.raises(ValueError, match="cannot 'raise'"), xp.errstate(all="raise"):
        pass


def test_the_names_need_no_numpy():
    source = """
        import io, sys, tarry as np
        x = np.random.default_rng(0).normal(size=(4, 3)).astype("f4")
        np.savez(file := io.BytesIO(), np.add(x, 1, dtype="f8"), np.percentile(x, [5, 95]), np.float32(1))
        print("numpy" in sys.modules, np.load(io.BytesIO(file.getvalue())).files)
    """
    assert run_python(source, TARRY_DEVICE="cpu") == "False ['arr_0', 'arr_1', 'arr_2']\n"


def imports_at_run_time(node):
    if isinstance(node, ast.ImportFrom) and node.module.startswith("tarry"):
        yield from [each.name for each in node.names] if node.module == "tarry" else [node.module[6:]]
    elif isinstance(node, ast.Import):
        yield from (each.name[6:] or "__init__" for each in node.names if each.name.startswith("tarry"))
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_at_run_time(child)


def test_the_modules_import_one_way_only():
    files = pathlib.Path(xp.__file__).parent.glob("*.py")
    imports = {file.stem: set(imports_at_run_time(ast.parse(file.read_text()))) for file in files}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order[-2:] == ["__init__", "__main__"]
