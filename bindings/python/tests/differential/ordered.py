"""Steps that scan, scatter and select. Floats are added only where no order of addition could round."""

import numpy as np

from . import casts, choices, elementwise
from .casts import BOOL, COMPLEX, INTEGERS, Unspecified, cast, kind, parts, widened
from .choices import key_text
from .effects import write


def _require_exact_sums(*arrays):
    """Zeros are left out too, where the sign of their sum would depend on the order."""
    for x in (parts(widened(x)) for x in arrays if kind(x.dtype) in "fc"):
        sizes = abs(x.astype(float)) * 64
        if not ((np.rint(sizes) == sizes).all() and sizes.sum() < 2**22) or (np.signbit(x) & (x == 0)).any():
            raise Unspecified


def _require_order(*arrays):
    """NumPy does not order zeros by their signs."""
    if arrays[0].dtype in COMPLEX:
        raise TypeError
    if any(kind(x.dtype) == "f" and (np.signbit(widened(x)) & (widened(x) == 0)).any() for x in arrays):
        raise Unspecified


def _running(name, x, axis, initial):
    if name == "prod" and kind(x.dtype) in "fc":
        raise Unspecified
    if name in ("sum", "prod"):
        _require_exact_sums(x)
        totals = getattr(np, f"cumulative_{name}")(widened(x), axis=axis, include_initial=initial)
        return cast(totals, x.dtype) if kind(x.dtype) in "fc" else totals
    _require_order(x)
    return cast(getattr(np, f"{name}imum").accumulate(widened(x), axis), x.dtype)


def scan(p, x):
    if not x.ndim:
        raise Unspecified
    name, axis = p.random.choice(["sum", "sum", "prod", "min", "max"]), choices.axis(p, x.ndim)
    initial = name in ("sum", "prod") and p.chance(0.3)
    expression = f"xp.cumulative_{name}({x}, axis={axis}, include_initial={initial})"
    p.define(expression, lambda: _running(name, x.value, axis, initial))
    return (x,)


def _mask_key(p, x):
    """A key with a mask on some of x's axes, as its text and its model; and the mask."""
    first = p.random.randint(0, x.ndim) * p.chance(0.3)
    extents = x.shape[first : x.ndim if p.chance(0.6) else p.random.randint(first, x.ndim)]
    mask = choices.variable(p, lambda m: m.dtype == BOOL and m.shape == extents)
    mask = mask or choices.upload(p, BOOL, extents)
    return ":, " * first + str(mask), (*[slice(None)] * first, mask.value.copy()), mask


def _index_key(p, x):
    """The same with an array of integers, which mostly repeat."""
    if not x.size or not x.ndim:
        raise Unspecified
    axis, extents = (
        p.random.randrange(x.ndim),
        tuple(p.random.choices([1, 2, 5, 40], k=p.random.randint(1, 2))),
    )
    indices = choices.indices(p, extents, x.shape[axis])
    if indices.dtype == np.uint64 or x.size // x.shape[axis] * indices.size > 1 << 18:
        raise Unspecified
    before = [slice(None, None, p.random.choice([1, -1])) for _ in range(axis)]
    return key_text([*before, indices]), (*before, indices.value), indices


def select(p, x):
    way = p.random.random()
    if way < 0.6:
        text, key, mask = _mask_key(p, x)
        p.define(f"{x}[{text}]", lambda: x.value[key])
        return x, mask
    if not x.ndim:
        raise Unspecified
    axis = p.random.randrange(x.ndim)
    if way < 0.8:
        p.define(f"xp.nonzero({x})[{axis}]", lambda: np.nonzero(cast(x.value, BOOL))[axis])
        return (x,)
    counts = f"np.random.default_rng({p.random.randrange(1000)}).integers(0, 3, {x.shape[axis]})"
    p.define(f"xp.repeat({x}, xp.asarray({counts}), {axis})", lambda: np.repeat(x.value, eval(counts), axis))
    return (x,)


def count(p, x):
    if x.dtype not in INTEGERS:
        raise Unspecified
    p.define(f"xp.bincount(xp.ravel({x}) & 63)", lambda: np.bincount((x.value.ravel() & 63).astype(int)))
    return (x,)


def _accumulated(name, x, key, values):
    (_require_exact_sums if name == "add" else _require_order)(x, values)
    result = widened(x).copy()
    getattr(np, name).at(result, key, np.broadcast_to(widened(values), result[key].shape).copy())
    return result


def _replaced(x, key, values):
    """Row-major copies make NumPy take repeated indices in that order."""
    result = x.copy()
    result[key] = np.broadcast_to(values, result[key].shape).copy()
    return result


def scatter(p, x):
    text, key, index = (_mask_key if p.chance(0.3) else _index_key)(p, x)
    if not x.flags.writeable or x.is_scalar is not False:
        raise Unspecified
    try:
        extents = x.value[key].shape
    except IndexError:
        p.run(f"with raises(IndexError): {x}[{text}] = False")
        return (index,) * (index is not x)
    values = choices.variable(p, lambda y: y.dtype == x.dtype and y.shape == extents)
    values = values or choices.upload(
        p, x.dtype, extents[p.random.randint(0, len(extents)) * p.chance(0.3) :]
    )
    name = p.random.choice([None, None, "add", "add", "minimum", "maximum"])
    if name:
        statement = f"xp.{name}.at({x}, np.s_[{text}], {values})"
        write(p, x, statement, ..., lambda: _accumulated(name, x.value, key, values.value))
    else:
        write(p, x, f"{x}[{text}] = {values}", ..., lambda: _replaced(x.value, key, values.value))
    return [each for each in (index, values) if each is not x]


def update(p, x):
    """x[key] = x[key] op y[key], where the engine may work on all the elements, or scatter through x's view."""
    text, key, index = (_mask_key if p.chance(0.6) else _index_key)(p, x)
    if not x.flags.writeable or x.is_scalar is not False:
        raise Unspecified
    y = choices.variable(p, lambda y: y.shape == x.shape) or x
    try:
        operands = x.value[key], y.value[key]
    except IndexError:
        raise Unspecified from None
    name = p.random.choice(["add", "multiply", "subtract"])

    def updated():
        return _replaced(x.value, key, casts.assigned(elementwise.apply(name, *operands), x.dtype))

    write(p, x, f"{x}[{text}] = xp.{name}({x}[{text}], {y}[{text}])", ..., updated)
    return [each for each in {index: 0, y: 0} if each is not x]
