"""Steps that write, evaluate, read or release. Each returns the variables that it used up."""

import numpy as np

from . import casts, choices, elementwise
from .casts import BOOL, DTYPES, Unspecified, cast, kind
from .choices import key_text, model, text
from .program import Variable

_OPERATORS = "+++-*/^"
_IN_PLACE = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "bitwise_xor"}


def _is_part_of(part, whole):
    """An empty part shares no memory, so it is known by its base."""
    base = getattr(part, "base", None)
    return np.may_share_memory(part, whole) or (base is not None and base is whole.base and not part.size)


def write(p, x, statement, key, source):
    """`source` gives the model's value for x[key]."""

    def value():
        try:
            result = np.array(casts.assigned(source(), x.dtype))
        except (TypeError, OverflowError, ValueError):
            if x.flags.writeable:
                raise
            raise Unspecified from None  # which of two errors comes first
        if not x.flags.writeable:
            # Assigning a region to itself writes nothing, and need not be refused.
            raise Unspecified if _is_part_of(source(), x.value) else ValueError
        return result

    written = p.attempt(statement, value)
    if written is not None:
        x.value[key] = written
    for changed in p.sharers(x):
        p.check_step(changed)


def _target(p, x):
    """Often an array that shares x's memory, so that the write must reach x."""
    return p.random.choice(p.sharers(x)) if p.chance(0.6) else x


def assign(p, x):
    x = _target(p, x)
    key = (...,) if p.chance(0.2) else choices.key(p, x.shape)
    value = choices.partner(p, x.dtype, x.value[key].shape)
    forms = ["{}"] * 5 + ["{}.to_device('cpu')", "{}[None]"] * isinstance(value, Variable)
    source = p.random.choice(forms).format(text(value))
    write(p, x, f"{x}[{key_text(key)}] = {source}", key, lambda: model(value))
    return (value,) * (value is not x)


def assign_overlapping(p, x):
    """One region from another of the same array, or of another array that may share its memory."""
    x = _target(p, x)
    y = p.random.choice([y for y in p.sharers(x) if y.ndim == x.ndim])
    to, expression, source = choices.matching_parts(p, x, y)
    if p.chance(0.5):
        write(p, x, f"{x}[{key_text(to)}] = {expression}", to, lambda: source)
    else:
        statement = f"{x}[{key_text(to)}] = {expression} + {x}[{key_text(to)}]"
        write(p, x, statement, to, lambda: elementwise.apply("add", source, x.value[to]))
    return ()


def assign_border(p, x):
    """A face of x from a parallel one, as a boundary condition does."""
    axis = p.random.randrange(x.ndim)
    ends = p.random.choice([0, -1]), p.random.randrange(x.shape[axis])
    to, of = ((*[slice(None)] * axis, end) for end in ends)
    write(p, x, f"{x}[{key_text(to)}] = {x}[{key_text(of)}]", to, lambda: x.value[of])
    return ()


def assign_where(p, x):
    x = _target(p, x)
    mask = choices.variable(p, lambda m: m.dtype == BOOL and m.shape == x.shape)
    mask, fill = mask or choices.upload(p, BOOL, x.shape), p.random.randint(0, 9)
    write(p, x, f"{x}[{mask}] = {fill}", ..., lambda: np.where(mask.value, cast(fill, x.dtype), x.value))
    return (mask,) * (mask is not x)


def _update_scalar(p, x):
    """The name is bound to a new scalar, and any other keeps the old one."""
    operator, value = p.random.choice(_OPERATORS), choices.partner(p, x.dtype, ())
    statement = f"{x} {operator}= {text(value)}"
    result = p.attempt(statement, lambda: elementwise.apply(_IN_PLACE[operator], x.value, model(value)))
    if result is not None:
        x.value = np.array(result)
        p.check_step(x)
    return (value,) * (value is not x)


def update(p, x):
    """An in-place operator, on the array or on a region."""
    x = _target(p, x)
    if x.is_scalar:
        return _update_scalar(p, x)
    key = choices.key(p, x.shape) if x.is_scalar is None or p.chance(0.5) else None
    region = x.value[key or ...]
    operator, value = p.random.choice(_OPERATORS), choices.partner(p, x.dtype, region.shape)

    def updated():
        result = elementwise.apply(_IN_PLACE[operator], np.asarray(region), model(value))
        is_element = isinstance(region, np.generic)  # which is replaced, and then assigned
        if not is_element and "buifc".index(kind(result.dtype)) > "buifc".index(kind(x.dtype)):
            raise TypeError
        return result

    target = f"{x}[{key_text(key)}]" if key else x
    write(p, x, f"{target} {operator}= {text(value)}", key or ..., updated)
    return (value,) * (value is not x)


WRITES = [assign, assign, assign_overlapping, assign_overlapping, update, update, assign_where]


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
    return p.random.sample(p.variables, p.random.choice([1, 1, len(p.variables) // 2]))
