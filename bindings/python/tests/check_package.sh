#!/usr/bin/env bash
# Builds the sdist, and from it the wheel, as on a machine with no CUDA Toolkit, and uses the wheel in a fresh
# virtual environment outside the checkout. One wheel serves every Python from 3.11 on, so the newest that is
# installed builds it, and the oldest runs it too. Given a wheel, it checks that one instead.
# usage: check_package.sh PYTHON STANDIN_DRIVER [WHEEL]
set -euo pipefail
python=$1 driver=$2 wheel=${3:+$(realpath "$3")}
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH LD_LIBRARY_PATH TARRY_NVRTC TARRY_OPENBLAS

# PYTHON, and those that Debian and pyenv have installed, from the oldest.
mapfile -t pythons < <(
    for candidate in "$python" /usr/bin/python3.?? "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.*/bin/python; do
        "$candidate" -c 'import ensurepip, sys, sysconfig
if sys.version_info >= (3, 11) and not sysconfig.get_config_var("Py_GIL_DISABLED"):
    print(sys.version_info.minor, sys.executable)' 2>/dev/null || true
    done | sort --numeric-sort --unique | cut -d ' ' -f 2-
)

"${pythons[-1]}" -m venv venv
if [[ -z $wheel ]]; then
    venv/bin/pip install --quiet build
    # Unoptimised, since the other tests cover the release build and this one is about what is packaged.
    CMAKE_ARGS=-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON SKBUILD_CMAKE_BUILD_TYPE=Debug \
        venv/bin/python -m build --outdir dist "$root" >build.log 2>&1 || { cat build.log && false; }
    wheel=$(echo dist/tarry-*-cp311-abi3-*.whl)
fi
venv/bin/pip install --quiet "${wheel}[nvrtc]"

# Opening a GPU, here the stand-in, loads NVRTC.
TARRY_CUDA_DRIVER=$driver venv/bin/python - <<'PYTHON'
import pathlib, sys, tarry

assert (tarry.arange(3, device="cpu") * 2).tolist() == [0, 2, 4]
assert {"py.typed", "_core.pyi"} <= {file.name for file in pathlib.Path(tarry.__file__).parent.iterdir()}
assert tarry.Device("cuda") == "cuda:0"
a = tarry.eye(100, device="cpu") + 1
assert tarry.allclose(a @ tarry.linalg.inv(a), tarry.eye(100, device="cpu"))
for name in ["libnvrtc", "openblas"]:
    loaded = {line.split()[-1] for line in open("/proc/self/maps") if name in line}
    assert loaded and all(path.startswith(sys.prefix) for path in loaded), (name, loaded)
print("tarry", tarry.__version__, "works from its wheel, with NVRTC and OpenBLAS from theirs")
PYTHON

# What newer headers get wrong for an older Python: the counts of its singletons, and formats that hold a length.
"${pythons[0]}" -m venv --without-pip oldest
venv/bin/pip --python oldest/bin/python install --quiet --no-deps "$wheel"
oldest/bin/python - "$(venv/bin/python --version)" <<'PYTHON'
import sys, tarry

tarry.set_device("cpu")
x = tarry.arange(3)
for _ in range(100_000):
    assert (x == None).shape == (3,) and x.__pow__(2, 3) is NotImplemented
    assert tarry.eval(x) is None and bool(x[0]) is False and bool(x[1]) is True
try:
    tarry.Module.load(b"not a module")
except (ValueError, RuntimeError) as error:
    assert "cpu" in str(error).lower(), error
else:
    raise AssertionError("the CPU loaded a module")
print(f"it works on {sys.argv[1]} and on Python {sys.version.split()[0]}")
PYTHON
