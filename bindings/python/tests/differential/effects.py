"""Steps that write, share memory, evaluate, read or release. Each returns the variables that it used up."""

import math

import numpy as np

from . import casts, choices, elementwise
from .casts import BFLOAT16, BOOL, DTYPES, FLOAT8, INTEGERS, Unspecified, cast, kind
from .choices import key_text, model, text
from .program import Variable
from .runtime import strided

_IN_PLACE = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "bitwise_xor"}
_WRAPPABLE = [dtype for dtype in DTYPES if dtype not in (BFLOAT16, *FLOAT8)]


def _write(p, x, statement, key, source):
    """`source` gives the model's value for x[key]."""

    def value():
        try:
            result = np.array(cast(source(), x.dtype))
        except (TypeError, OverflowError):
            if x.writable:
                raise
            raise Unspecified from None  # which of two errors comes first
        if not x.writable:
            raise ValueError
        return result

    written = p.attempt(statement, value)
    if written is not None:
        x.value[key] = written
    for changed in [each for each in p.variables if each.shared] if x.shared else [x]:
        p.check_step(changed)


def _target(p, x):
    return (p.chance(0.6) and choices.variable(p, lambda each: each.shared)) or x


def assign(p, x):
    x = _target(p, x)
    key = (...,) if p.chance(0.2) else choices.key(p, x.shape)
    value = choices.partner(p, x.dtype, x.value[key].shape)
    forms = ["{}"] * 5 + ["{}.to_device('cpu')", "{}[None]"] * isinstance(value, Variable)
    source = p.random.choice(forms).format(text(value))
    _write(p, x, f"{x}[{key_text(key)}] = {source}", key, lambda: model(value))
    return (value,) * (value is not x)


def assign_overlapping(p, x):
    """One region from another of the same array, or of another array that may share its memory."""
    x = _target(p, x)
    y = choices.variable(p, lambda y: y is x or (y.ndim == x.ndim and y.shared))
    to, expression, source = choices.matching_parts(p, x, y)
    if p.chance(0.5):
        _write(p, x, f"{x}[{key_text(to)}] = {expression}", to, lambda: source)
    else:
        statement = f"{x}[{key_text(to)}] = {expression} + {x}[{key_text(to)}]"
        _write(p, x, statement, to, lambda: elementwise.apply("add", source, x.value[to]))
    return ()


def assign_where(p, x):
    x = _target(p, x)
    mask = choices.variable(p, lambda m: m.dtype == BOOL and m.shape == x.shape)
    mask, fill = mask or choices.upload(p, BOOL, x.shape), p.random.randint(0, 9)
    _write(p, x, f"{x}[{mask}] = {fill}", ..., lambda: np.where(mask.value, cast(fill, x.dtype), x.value))
    return (mask,) * (mask is not x)


def update(p, x):
    """An in-place operator, on the array or on a region."""
    x = _target(p, x)
    key = choices.key(p, x.shape) if p.chance(0.5) else None
    region = x.value[key or ...]
    operator, value = p.random.choice("+++-*/^"), choices.partner(p, x.dtype, region.shape)

    def updated():
        result = elementwise.apply(_IN_PLACE[operator], region, model(value))
        if "buifc".index(kind(result.dtype)) > "buifc".index(kind(x.dtype)):
            raise TypeError
        return result

    target = f"{x}[{key_text(key)}]" if key else x
    _write(p, x, f"{target} {operator}= {text(value)}", key or ..., updated)
    return (value,) * (value is not x)


def _add_shared(p, expression, value, **traits):
    p.variables.append(p.declare(expression, value, shared=True, **traits))
    p.check_step(p.variables[-1])


def export(p, x):
    """Another array over x's memory. Both then write through to it."""
    if x.wraps or not x.size:
        raise Unspecified
    x.shared = True
    _add_shared(p, f"xp.from_dlpack({x})", x.value)
    return ()


def _layout(p, extents):
    """Strides in any order and direction, some with gaps; and whether elements have addresses of their own."""
    strides, reach = [0] * len(extents), 1
    for axis in p.random.sample(range(len(extents)), len(extents)):
        reach += p.chance(0.2)
        strides[axis] = -reach if p.chance(0.2) else reach
        reach *= extents[axis]
    long_axes = [axis for axis, extent in enumerate(extents) if extent > 1]
    if long_axes and p.chance(0.08):
        strides[p.random.choice(long_axes)] = 0
        return strides, False
    return strides, True


def _memory(p, x, needed):
    """Outside memory, and the model's view of it in a dtype of which it holds `needed` elements."""
    for memory in p.memories:
        # Integers of any width may share it, since all their bits are specified.
        of = choices.dtype(p, INTEGERS) if memory.dtype in INTEGERS and p.chance(0.3) else memory.dtype
        if memory.nbytes >= needed * of.itemsize:
            return memory, memory.value.view(of)
    of = x.dtype if x.dtype in _WRAPPABLE else choices.dtype(p, _WRAPPABLE)
    source, values = choices.host_data(p, of, (8 * math.ceil(needed * 1.5 / 8),))
    p.memories.append(p.declare(f"outside({source})", values.copy()))
    return p.memories[-1], p.memories[-1].value


def wrap(p, x):
    """A window on outside memory, which often overlaps an earlier one."""
    if not x.size or x.size > 100_000:
        raise Unspecified
    strides, is_distinct = _layout(p, x.shape)
    spans = [(extent - 1) * stride for extent, stride in zip(x.shape, strides, strict=True)]
    needed = sum(map(abs, spans)) + 1
    memory, elements = _memory(p, x, needed)
    offset = p.random.randint(0, elements.size - needed) - sum(span for span in spans if span < 0)
    layout, read_only = (elements.dtype.name, offset, x.shape, strides), p.chance(0.08)
    expression = f"window({memory}, *{layout}, read_only={read_only})"
    value = strided(elements, *layout)
    _add_shared(p, expression, value, wraps=True, writable=is_distinct and not read_only)
    return wrap(p, x) if p.chance(0.4) else ()


def overwrite(p, x):
    """A write by the memory's owner."""
    if not p.memories:
        raise Unspecified
    memory = p.random.choice(p.memories)
    source, values = choices.host_data(p, memory.dtype, memory.shape)
    p.run(f"overwrite({memory}, {source})")
    memory.value[...] = values
    return ()


def evaluate(p, x):
    together = [each for each in p.variables if each is x or p.chance(0.4)]
    p.random.shuffle(together)
    if p.chance(0.2):
        p.run(f"xp.explain({x})")
    p.run(f"xp.eval({', '.join(map(str, together))})")
    return ()


def read(p, x):
    """All of x, one element of it, or a converted copy."""
    way = p.random.random()
    if way < 0.4 and x.size:
        key = (*(p.random.randrange(extent) for extent in x.shape), ...)
        p.check_number(f"{x}[{key_text(key)}]", x.value[key])
    elif way < 0.6:
        to = choices.dtype(p, casts.COMPLEX if x.dtype in casts.COMPLEX else DTYPES)
        p.check(f"xp.asarray({x}, {to.name!r}, device='cpu')", cast(x.value, to))
    else:
        p.check(x, x.value)
    return ()


def release(p, x):
    return (p.random.choice(p.variables),)
