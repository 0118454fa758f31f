"""Tarry and its peers behind one interface. Each library is imported only when it is asked for."""

import functools
import math
import types
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workloads import Shape, Workload

DTYPES = [
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
MATH = ["sqrt", "log", "exp", "tanh", "square", "clip", "where", "maximum", "real", "imag", "zeros_like"]
MODULES = ["fft", "linalg"]
# In NumPy, CuPy and JAX.
ALIKE = [
    "sort",
    "searchsorted",
    "nonzero",
    "bincount",
    "take",
    "sum",
    "max",
    "argmin",
    "flip",
    "pad",
    "roll",
    "arange",
]

Function = Callable[..., Any]


@dataclass
class Contender:
    version: str
    xp: Any
    # A function of the inputs that queues a workload, or None if the library cannot express it.
    build: Callable[[Workload], Function | None]
    # The same for a step of a program, as a function of the state.
    build_step: Callable[[Function], Function | None]
    wait: Callable[[Any], Any]  # for the result given, and for all before it
    upload: Callable[[Any, str], Any]  # a NumPy array, as a dtype
    repeat: Callable[[Any, Shape], Any]  # a new array of the shape, filled with copies of a block
    adopt: Function | None = None  # a Tarry array
    download: Callable[[Any, Any], Any] | None = None  # into a NumPy array
    copy: Callable[[Any, Any], Any] | None = None  # the plain copy, into the first argument
    release: Callable[[], Any] = lambda: None  # gives cached memory back, for the others to use
    to_numpy: Function = np.asarray
    evaluate: Function = lambda *arrays: None  # queues what the library has only recorded
    counters: Callable[[], dict[str, int]] = dict  # of compiles and launches
    # If it compiles a program's whole loop: that, from the step and the number of steps. It reads no scalar.
    build_loop: Callable[[Function, int], Function] | None = None


def each(function: Function, result: Any) -> Any:
    return tuple(function(x) for x in result) if isinstance(result, tuple) else function(result)


def tiled(module: Any, block: Any, shape: Shape) -> Any:
    size = math.prod(shape)
    return module.tile(block, (-(-size // block.shape[0]),))[:size].reshape(shape)


def add_at(module: Any, x: Any, indices: Any, values: Any) -> Any:
    result = module.copy(x)
    module.add.at(result, indices, values)
    return result


def top_k(module: Any, x: Any, k: int) -> tuple[Any]:
    """Only the values."""
    return (module.sort(module.partition(x, -k, axis=-1)[..., -k:], axis=-1)[..., ::-1],)


def numpy_like(module: Any) -> Any:
    return types.SimpleNamespace(
        **{name: getattr(module, name) for name in DTYPES + MATH + MODULES + ALIKE},
        astype=lambda x, dtype: x.astype(dtype),
        permute_dims=module.transpose,
        concat=module.concatenate,
        cumulative_sum=module.cumsum,
        argsort=functools.partial(module.argsort, kind="stable"),
        unique_counts=functools.partial(module.unique, return_counts=True),
        top_k=functools.partial(top_k, module),
        add_at=functools.partial(add_at, module),
    )


def with_tarry(stepwise: bool = False) -> Contender:
    """Its arrays are copies, as the peers' are, since an operation on shared memory cannot wait to fuse."""
    import tarry

    xp = types.SimpleNamespace(**vars(tarry), add_at=functools.partial(add_at, tarry))

    def evaluated(x: Any) -> Any:
        xp.eval(x)
        return x

    def build(workload: Workload) -> Function:
        run = workload.run
        if workload.view:
            return lambda x: evaluated(xp.copy(run(xp, x)))

        def queue(*inputs: Any) -> Any:
            result = run(xp, *inputs)
            if type(result) is tuple:
                xp.eval(*result)
            else:
                xp.eval(result)
            return result

        return queue

    def build_step(step: Function) -> Function:
        def evaluated_step(*state: Any) -> Any:
            state = step(xp, *state)
            xp.eval(*state)
            return state

        return evaluated_step if stepwise else functools.partial(step, xp)

    def repeat(block: Any, shape: Shape) -> Any:
        # A gather, since a plain copy could compile the kernel of a first call that is to be timed.
        return evaluated(xp.take(block, xp.arange(math.prod(shape)), mode="wrap").reshape(shape))

    def download(host: Any, x: Any) -> None:
        xp.asarray(host, device="cpu", copy=False)[...] = x

    return Contender(
        xp.__version__,
        xp,
        build,
        build_step,
        wait=lambda _: xp.synchronize(),
        upload=lambda host, dtype: evaluated(xp.asarray(host, dtype, copy=True)),
        repeat=repeat,
        download=download,
        evaluate=xp.eval,
        counters=xp.stats,
    )


def with_tarry_function() -> Contender:
    tarry = with_tarry()
    return replace(tarry, build_step=lambda step: tarry.xp.function(functools.partial(step, tarry.xp)))


def with_numpy(module: Any = np) -> Contender:
    xp = numpy_like(module)

    def dense(x: Any) -> Any:
        return x if x.flags.c_contiguous and x.base is None else x.copy(order="C")

    return Contender(
        module.__version__,
        xp,
        build=lambda workload: lambda *inputs: each(dense, workload.run(xp, *inputs)),
        build_step=lambda step: functools.partial(step, xp),
        wait=lambda _: None,
        upload=lambda host, dtype: module.asarray(host).astype(dtype, copy=False),
        repeat=lambda block, shape: tiled(module, block, shape).copy(),
        adopt=np.asarray,
        copy=module.copyto,
    )


def with_numexpr() -> Contender:
    import numexpr

    from expressions import EXPRESSIONS

    return replace(
        with_numpy(),
        version=numexpr.__version__,
        build=lambda workload: EXPRESSIONS.get(workload.name),
        build_step=lambda step: None,
    )


def with_cupy() -> Contender:
    import cupy

    return replace(
        with_numpy(cupy),
        wait=lambda _: cupy.cuda.runtime.deviceSynchronize(),
        adopt=cupy.from_dlpack,
        download=lambda host, x: x.astype(host.dtype, copy=False).get(out=host),
        release=cupy.get_default_memory_pool().free_all_blocks,
        to_numpy=cupy.asnumpy,
    )


def with_jax() -> Contender:
    import jax
    import jax.dlpack

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")  # as the others: no TF32
    xp = numpy_like(jax.numpy)
    xp.argsort, xp.top_k = jax.numpy.argsort, jax.lax.top_k
    xp.bincount = lambda x, minlength: jax.numpy.bincount(x, length=minlength)
    xp.add_at = lambda x, indices, values: x.at[indices].add(values)

    def build(workload: Workload) -> Function | None:
        return jax.jit(lambda *inputs: workload.run(xp, *inputs)) if workload.has_known_shape else None

    def build_step(step: Function) -> Function:
        # What a step hands back unchanged stays outside, or JAX would copy it.
        @jax.jit
        def changes(*state: Any) -> list[Any]:
            return [None if new is old else new for new, old in zip(step(xp, *state), state)]

        return lambda *state: tuple(old if new is None else new for new, old in zip(changes(*state), state))

    return Contender(
        f"{jax.__version__} ({jax.default_backend()})",
        xp,
        build=build,
        build_step=build_step,
        wait=jax.block_until_ready,
        upload=lambda host, dtype: jax.numpy.asarray(host).astype(dtype),
        repeat=jax.jit(lambda block, shape: tiled(jax.numpy, block, shape), static_argnums=1),
        adopt=jax.dlpack.from_dlpack,
    )


def with_jax_loop() -> Contender:
    import jax

    def build_loop(step: Function, steps: int) -> Function:
        return jax.jit(lambda *state: jax.lax.fori_loop(0, steps, lambda _, now: tuple(step(*now)), state))

    plain = with_jax()
    return replace(plain, build_step=lambda step: functools.partial(step, plain.xp), build_loop=build_loop)


def torch_namespace(torch: Any) -> Any:
    """A class, since torch.compile can trace through its attributes."""

    class Namespace:
        astype = staticmethod(lambda x, dtype: x.to(dtype))
        permute_dims = staticmethod(lambda x, axes: x.permute(axes))
        concat = staticmethod(lambda arrays, axis: torch.cat(arrays, axis))
        flip = staticmethod(lambda x, axis: x.flip(axis))
        pad = staticmethod(lambda x, w: torch.nn.functional.pad(x, [n for pair in reversed(w) for n in pair]))
        roll = staticmethod(lambda x, shift, axis: x.roll(shift, axis))
        arange = staticmethod(lambda count: torch.arange(count, device="cuda"))
        cumulative_sum = staticmethod(lambda x, axis: x.cumsum(axis))
        sort = staticmethod(lambda x, axis: x.sort(axis).values)
        argsort = staticmethod(lambda x, axis: x.argsort(dim=axis, stable=True))
        top_k = staticmethod(lambda x, k: x.topk(k))
        searchsorted = staticmethod(lambda table, x: torch.searchsorted(table, x))
        nonzero = staticmethod(lambda x: x.nonzero(as_tuple=True))
        unique_counts = staticmethod(lambda x: x.unique(return_counts=True))
        bincount = staticmethod(lambda x, minlength: x.bincount(minlength=minlength))
        add_at = staticmethod(lambda x, indices, values: x.index_add(0, indices, values))
        take = staticmethod(lambda x, indices, axis: x.index_select(axis, indices))
        argmin = staticmethod(lambda x, axis: x.argmin(axis))
        max = staticmethod(lambda x, axis, keepdims=False: x.amax(axis, keepdims))
        sum = staticmethod(
            lambda x, axis=None, keepdims=False: x.sum() if axis is None else x.sum(axis, keepdims)
        )

    for name in DTYPES + MATH + MODULES:
        setattr(Namespace, name, getattr(torch, name))
    return Namespace


def with_torch(compiled: bool) -> Contender:
    import torch

    xp = torch_namespace(torch)

    def build(run: Function) -> Function:
        def eager(*inputs: Any) -> Any:
            return each(lambda x: x.contiguous(), run(xp, *inputs))

        if not compiled:
            return eager
        torch._dynamo.reset()
        return torch.compile(eager, dynamic=False)

    return Contender(
        str(torch.__version__),
        xp,
        build=lambda workload: build(workload.run),
        build_step=build,
        wait=lambda _: torch.cuda.synchronize(),
        upload=lambda host, dtype: torch.from_numpy(host).to("cuda", getattr(torch, dtype)),
        repeat=lambda block, shape: tiled(torch, block, shape).clone(),
        adopt=torch.from_dlpack,
        download=None if compiled else lambda host, x: torch.from_numpy(host).copy_(x),
        copy=lambda to, source: to.copy_(source),
        release=torch.cuda.empty_cache,
        to_numpy=lambda x: x.cpu().numpy(),
    )


@dataclass(frozen=True)
class Entry:
    title: str
    module: str  # which must be installed
    make: Callable[[], Contender]
    one_thread: bool = False


ENTRIES = {
    "tarry": Entry("Tarry", "tarry", with_tarry),
    "tarry1": Entry("Tarry, 1 thread", "tarry", with_tarry, one_thread=True),
    "stepwise": Entry("Tarry, eval per step", "tarry", lambda: with_tarry(stepwise=True)),
    "function": Entry("tarry.function", "tarry", with_tarry_function),
    "prepared": Entry("Tarry, interpreter prepared", "tarry", with_tarry),
    "cupy": Entry("CuPy", "cupy", with_cupy),
    "torch": Entry("PyTorch", "torch", lambda: with_torch(compiled=False)),
    "compile": Entry("torch.compile", "torch", lambda: with_torch(compiled=True)),
    "jax": Entry("JAX", "jax", with_jax),
    "jaxloop": Entry("JAX, whole loop", "jax", with_jax_loop),
    "numpy": Entry("NumPy", "numpy", with_numpy),
    "numexpr": Entry("numexpr", "numexpr", with_numexpr),
    "numexpr1": Entry("numexpr, 1 thread", "numexpr", with_numexpr, one_thread=True),
}
