"""The public names and their parameters, which no release may take away. To record new ones, run this file."""

import inspect
import pathlib

import pytest

import tarry

RECORD = pathlib.Path(__file__).with_name("interface.txt")
Parameter = inspect.Parameter


def is_public(name, value):
    """Of the special names, only the protocols: what else CPython gives a class varies with its version."""
    if not name.startswith("__"):
        return not name.startswith("_")
    is_method = callable(value) and name not in (
        "__class__",
        "__init__",
        "__new__",
        "__del__",
        "__annotate_func__",
        "__buffer__",
    )
    return is_method or "array" in name or name == "__version__"


def public_objects():
    for name, value in vars(tarry).items():
        if not is_public(name, value):
            continue
        yield name, value
        bases = value.__mro__ if isinstance(value, type) and name not in ("dtype", "ndarray") else ()
        for member in {member for base in bases if "tarry" in base.__module__ for member in vars(base)}:
            if is_public(member, getattr(value, member)):
                yield f"{name}.{member}", getattr(value, member)
    for module in "fft", "linalg", "random":
        namespace = getattr(tarry, module)
        yield from ((f"{module}.{name}", getattr(namespace, name)) for name in namespace.__all__)


def as_literal(default):
    """A default that the record can hold: itself, or else a name."""
    if default is Parameter.empty or isinstance(default, (type(None), int, float, str, tuple)):
        return default
    return getattr(default, "__name__", type(default).__name__)


def parameters_of(value):
    """As text, without annotations. What is not a function, or is one of CPython's slots, has none."""
    if not callable(value) or inspect.ismethoddescriptor(value) and value.__name__.startswith("__"):
        return ""
    if value in (tarry.Array, tarry.DType) or (isinstance(value, type) and issubclass(value, Exception)):
        return ""
    parameters = [
        each.replace(annotation=Parameter.empty, default=as_literal(each.default))
        for each in inspect.signature(value).parameters.values()
    ]
    return str(inspect.Signature(parameters))


def current():
    return {name: parameters_of(value) for name, value in public_objects()}


def recorded():
    lines = (line.partition("(") for line in RECORD.read_text().splitlines())
    return {name: bracket + rest for name, bracket, rest in lines}


def takes_the_same_calls(old, new):
    def parsed(text):
        return list(inspect.signature(eval(f"lambda {text[1:-1]}: None")).parameters.values())

    old, new = parsed(old), parsed(new)
    widened = dict.fromkeys(
        (Parameter.POSITIONAL_ONLY, Parameter.KEYWORD_ONLY), (Parameter.POSITIONAL_OR_KEYWORD,)
    )
    named = {each.name: each for each in new if each.kind != Parameter.POSITIONAL_ONLY}
    for place, was in enumerate(old):
        is_named = was.kind in (Parameter.KEYWORD_ONLY, Parameter.VAR_KEYWORD)
        now = named.get(was.name) if is_named else next(iter(new[place:]), None)
        if now is None or now.kind not in (was.kind, *widened.get(was.kind, ())):
            return False
        if was.default not in (Parameter.empty, now.default):
            return False
        if was.kind == Parameter.POSITIONAL_OR_KEYWORD and now.name != was.name:
            return False
        named.pop(now.name, None)
    return all(
        each.default is not Parameter.empty or each.kind == Parameter.VAR_POSITIONAL
        for each in named.values()
    )


def test_no_recorded_name_or_parameter_has_gone():
    now = current()
    broken = [
        name + old
        for name, old in recorded().items()
        if name not in now or not takes_the_same_calls(old, now[name])
    ]
    assert not broken


def test_every_name_and_parameter_is_recorded():
    assert current().items() <= recorded().items()


@pytest.mark.parametrize(
    "new", ["(x, /, *, keep=False)", "(x, /, axes=0, *, keep=False)", "(x, /, axis=1, *, keep=False)",
            "(x, /, axis=0)", "(x, /, *, axis=0, keep=False)", "(x, /, axis=0, *, keep=False, more)"]
)  # fmt: skip
def test_a_lost_renamed_or_newly_required_parameter_is_noticed(new):
    old = "(x, /, axis=0, *, keep=False)"
    assert takes_the_same_calls(old, "(a, /, axis=0, dtype=None, *, more=1, keep=False)")
    assert takes_the_same_calls(old, "(a, axis=0, keep=False)")
    assert not takes_the_same_calls(old, new)


if __name__ == "__main__":
    RECORD.write_text("".join(f"{name}{text}\n" for name, text in sorted(current().items())))
