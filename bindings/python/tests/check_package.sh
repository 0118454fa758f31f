#!/usr/bin/env bash
# Builds the sdist, and from it the wheel, as on a machine with no CUDA Toolkit, and uses the wheel in a fresh
# virtual environment outside the checkout.
# usage: check_package.sh PYTHON STANDIN_DRIVER
set -euo pipefail
python=$1 driver=$2
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH LD_LIBRARY_PATH TARRY_NVRTC

"$python" -m venv venv
venv/bin/pip install --quiet build
# Unoptimised, since the other tests cover the release build and this one is about what is packaged.
CMAKE_ARGS=-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON SKBUILD_CMAKE_BUILD_TYPE=Debug \
    venv/bin/python -m build --outdir dist "$root" >build.log 2>&1 || { cat build.log && false; }
wheel=$(echo dist/tarry-*-cp311-abi3-*.whl)
venv/bin/pip install --quiet "${wheel}[nvrtc]"

# Opening a GPU, here the stand-in, loads NVRTC.
TARRY_CUDA_DRIVER=$driver venv/bin/python - <<'PYTHON'
import pathlib, sys, tarry

assert (tarry.arange(3, device="cpu") * 2).tolist() == [0, 2, 4]
assert {"py.typed", "_core.pyi"} <= {file.name for file in pathlib.Path(tarry.__file__).parent.iterdir()}
assert tarry.Device("cuda") == "cuda:0"
loaded = {line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc" in line}
assert loaded and all(path.startswith(sys.prefix) for path in loaded), loaded
print("tarry", tarry.__version__, "works from its wheel, with NVRTC from NVIDIA's")
PYTHON
