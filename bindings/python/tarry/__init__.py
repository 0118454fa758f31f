"""Lazy arrays on CPUs and GPUs, as a namespace of the Python Array API standard with NumPy's everyday names.

    >>> import tarry as xp
    >>> x = xp.asarray([0, 51, 255], dtype=xp.uint8)
    >>> y = x.astype(xp.float32) / 255 - 0.5  # recorded, not run
    >>> print(y)  # one fused kernel
    [-0.5 -0.3  0.5]

Views share with their base as NumPy's do, and an expression sees its operands as they were when it was recorded.
"""

from math import e as e, inf as inf, nan as nan, pi as pi

from tarry import (
    _aliases,
    _array,
    _core,
    fft as fft,
    linalg as linalg,
    random as random,
    testing as testing,
    typing as typing,
)
from tarry._aliases import *
from tarry._arithmetic import *
from tarry._array import Array as Array, asnumpy as asnumpy
from tarry._calculus import *
from tarry._callbacks import *
from tarry._compiling import (
    await_compiles as await_compiles,
    gpu_mode as gpu_mode,
    prepare as prepare,
    set_gpu_mode as set_gpu_mode,
)
from tarry._conversion import asarray as asarray, copy as copy, from_dlpack as from_dlpack
from tarry._core import astype as astype, eval as eval
from tarry._creation import *
from tarry._devices import (
    Device as Device,
    Stream as Stream,
    current_device as current_device,
    current_stream as current_stream,
    devices as devices,
    set_device as set_device,
    synchronize as synchronize,
)
from tarry._dtypes import *
from tarry._elementwise import *
from tarry._exchange import detach as detach
from tarry._files import *
from tarry._function import function as function
from tarry._grids import *
from tarry._histograms import *
from tarry._indexing import *
from tarry._inspection import (
    __array_namespace_info__ as __array_namespace_info__,
    explain as explain,
    reset_peak as reset_peak,
    stats as stats,
)
from tarry._joining import *
from tarry._kernels import Kernel as Kernel, Module as Module, Operation as Operation
from tarry._manipulation import *
from tarry._math import *
from tarry._matrices import *
from tarry._padding import *
from tarry._polynomials import *
from tarry._predicates import *
from tarry._printing import *
from tarry._products import *
from tarry._quantiles import *
from tarry._reductions import *
from tarry._scans import *
from tarry._selection import *
from tarry._sets import *
from tarry._sorting import *
from tarry._statistics import *

ndarray = Array
newaxis = None
euler_gamma = 0.5772156649015329

__version__ = _core.version
__array_api_version__ = _array.API_VERSIONS[-1]
__getattr__ = _aliases._find_late
