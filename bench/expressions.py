"""The workloads that are element-wise arithmetic, for numexpr, which takes strings and has no other kind."""

from collections.abc import Callable
from typing import Any

import numexpr
import numpy as np


def evaluate(text: str, dtype: str = "float32", /, **operands: Any) -> Any:
    """A literal in the text would make it float64, so numbers come as operands."""
    operands = {name: x if isinstance(x, np.ndarray) else np.float32(x) for name, x in operands.items()}
    result = np.empty(np.broadcast_shapes(*(x.shape for x in operands.values())), dtype)
    return numexpr.evaluate(text, operands, out=result, casting="unsafe")


def normalise(x: Any, mean: Any = 0.45, gain: Any = 4.4) -> Any:
    return evaluate("(x * unit - mean) * gain", "float16", x=x, unit=1 / 255, mean=mean, gain=gain)


def image_prep(x: Any, mean: Any, gain: Any) -> Any:
    return normalise(x.transpose(0, 3, 1, 2), mean[:, None, None], gain[:, None, None])


def stencil(u: Any) -> Any:
    around = {"n": u[:-2, 1:-1], "s": u[2:, 1:-1], "w": u[1:-1, :-2], "e": u[1:-1, 2:]}
    return evaluate("(n + s + w + e) * quarter - u", u=u[1:-1, 1:-1], quarter=0.25, **around)


def options(s: Any, k: Any, t: Any) -> Any:
    def cdf(d: str) -> str:
        return f"((tanh(({d} + {d} * {d} * {d} * cubic) * slope) + 1) * half)"

    spot, strike, years = "(s * 25 + 5)", "(k * 99 + 1)", "(t * span + soonest)"
    vol = f"(sqrt({years}) * sigma)"
    d1 = f"((log({spot} / {strike}) + {years} * drift) / {vol})"
    pv = f"({strike} * exp({years} * rate))"
    terms = {"s": s, "k": k, "t": t, "span": 9.75, "soonest": 0.25, "rate": -0.02}
    curve = {"sigma": 0.3, "drift": 0.065, "cubic": 0.044715, "slope": 0.7978845608, "half": 0.5}
    call = evaluate(f"{spot} * {cdf(d1)} - {pv} * {cdf(f'({d1} - {vol})')}", **terms, **curve)
    return call, evaluate(f"call - {spot} + {pv}", call=call, **terms)


EXPRESSIONS: dict[str, Callable[..., Any]] = {
    "scale_f32": lambda x: evaluate("x * factor", x=x, factor=1.5),
    "chain_u8_f16": normalise,
    "offset_scale_f16": lambda x: evaluate("x * 2", "float16", x=x[1:]),
    "image_prep": image_prep,
    "add_transposed_f32": lambda a, b: evaluate("a + b * half", a=a, b=b.T, half=0.5),
    "stencil_f32": stencil,
    "options_f32": options,
}
