"""Saving and loading, as Python programs hold their files."""

import errno
import io
import os
import subprocess
import sys
import tempfile

import numpy as np
import pytest
from checks import check, counting

import tarry as xp


def test_an_open_temporary_file_reads_each_array_saved_to_its_name():
    with tempfile.NamedTemporaryFile() as file:
        for length in 5, 2:
            xp.save(file.name, xp.arange(length))
            file.seek(0)
            np.testing.assert_array_equal(np.load(io.BytesIO(file.read())), np.arange(length))


def test_redirected_output_holds_the_array_and_what_follows(tmp_path):
    program = "import tarry; tarry.save('/dev/stdout', tarry.arange(3, device='cpu')); print('after')"
    with open(tmp_path / "output", "wb") as output:
        subprocess.run([sys.executable, "-c", program], stdout=output, check=True)
    with open(tmp_path / "output", "rb") as output:
        np.testing.assert_array_equal(np.load(output), [0, 1, 2])
        assert output.read() == b"after\n"


def test_two_of_numpys_arrays_load_from_one_pipe():
    data = io.BytesIO()
    np.save(data, [1, 2])
    np.save(data, [3.5])
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb") as pipe:
            pipe.write(data.getvalue())
        assert [xp.load(f"/dev/fd/{reader}").tolist() for _ in range(2)] == [[1, 2], [3.5]]


def test_an_error_has_the_systems_number_and_the_path(tmp_path):
    with pytest.raises(OSError, match="No space") as full:
        xp.save("/dev/full", xp.ones(3))
    assert (full.value.errno, full.value.filename) == (errno.ENOSPC, "/dev/full")
    with pytest.raises(FileNotFoundError):
        xp.save(tmp_path / "absent" / "x.npy", xp.ones(3))
    with pytest.raises(IsADirectoryError) as folder:
        xp.load(tmp_path)
    assert folder.value.filename == str(tmp_path)


ARRAYS = [
    np.arange(6).reshape(2, 3).T, np.array(1.5, ">f2"), np.array([1 + 2j], ">c8"), np.array([True, False]),
    np.zeros((0, 2), "u1"),
]  # fmt: skip


def check_same(actual, expected):
    check(actual, expected.astype(expected.dtype.newbyteorder("=")))


def test_a_file_object_holds_several_arrays_for_either_library():
    for writer, reader in (np, xp), (xp, np):
        file = io.BytesIO()
        for a in ARRAYS:
            writer.save(file, a)
        file.seek(0)
        for a in ARRAYS:
            check_same(xp.asarray(reader.load(file)), a)
        assert not file.read()


@pytest.mark.parametrize("saving", ["savez", "savez_compressed"])
def test_an_archive_passes_between_the_libraries(tmp_path, saving):
    getattr(np, saving)(tmp_path / "theirs", *ARRAYS, last=xp.ones(2))
    getattr(xp, saving)(tmp_path / "ours", *ARRAYS, last=xp.ones(2))
    with xp.load(tmp_path / "theirs.npz") as theirs, np.load(tmp_path / "ours.npz") as ours:
        assert theirs.files == ours.files and "last" in theirs and "first" not in theirs
        for name, a in zip(theirs, [np.ones(2), *ARRAYS], strict=True):
            check_same(theirs[name], a)
            check_same(xp.asarray(ours[name]), a)


def test_a_refused_archive_leaves_the_old_one(tmp_path):
    xp.savez(path := tmp_path / "a.npz", x=[1])
    with pytest.raises(TypeError, match=r"savez: .*'y'.*bfloat16"):
        xp.savez(path, x=[2], y=xp.ones(1, xp.bfloat16))
    with pytest.raises(TypeError, match=r"savez: .*'title'.*str"):
        xp.savez(path, x=[2], title="first run")
    with xp.load(path) as archive:
        check(archive["x"], [1])


def test_load_takes_numpys_mmap_mode_but_maps_nothing(tmp_path):
    xp.save(path := tmp_path / "a.npy", [1, 2])
    check(xp.load(path, None, False), [1, 2])
    with pytest.raises(ValueError, match="mmap_mode='r' is not supported"):
        xp.load(path, mmap_mode="r")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b"NUMPY", b"DUMPY", "neither"), (b"(3,), }" + b" " * 15, b"(3000000000000000,), }", "truncated"),
     (b"(3,), ", b"(-3,),", "header"), (b"{", b"[", "header"), (b"'<i8'", b"'|O' ", "dtypes"),
     (b"\x93NUMPY", b"PK\3\4..", "damaged")],
)  # fmt: skip
def test_a_damaged_file_object_is_a_value_error(old, new, cause):
    np.save(file := io.BytesIO(), np.arange(3))
    with pytest.raises(ValueError, match=cause):
        xp.load(io.BytesIO(file.getvalue().replace(old, new)))


def test_numpys_writers_take_tarrys_arrays(tmp_path):
    x, a = counting(2, 3)
    np.save(tmp_path / "x", x)
    check(xp.load(tmp_path / "x.npy"), a)
    for library in np, xp:
        library.savetxt(tmp_path / "x.csv", x, "%d", delimiter=",")
        check(xp.loadtxt(tmp_path / "x.csv", "i4", delimiter=","), a)
    assert [np.array2string(x), np.array_repr(x), np.array_str(x)] == [str(a), repr(a), str(a)]
