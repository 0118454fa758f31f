"""Prints what it costs to record common functions from Python, beside an addition. Nothing is evaluated."""

import timeit

import tarry as xp

CALLS = [
    "x + y",
    "x * 2",
    "xp.exp(x)",
    "xp.where(mask, x, y)",
    "xp.clip(x, 0, 1)",
    "x.astype(xp.float16)",
    "x[1:-1, ::2]",
    "x.T",
    "x.reshape(-1)",
    "x.sum(axis=0)",
    "xp.mean(x)",
    "xp.roll(x, 1, axis=0)",
    "xp.pad(x, 1)",
    "xp.pad(x, 1, mode='edge')",
    "xp.concat([x, y])",
    "xp.stack([x, y])",
    "xp.zeros((64, 64))",
    "xp.arange(64)",
    "xp.linspace(0, 1, 64)",
    "xp.cumsum(x, axis=0)",
    "x @ y",
]


def main() -> None:
    """The calls take turns, so that a slow spell of the machine falls on all of them."""
    x, y = xp.random.rand(64, 64), xp.random.rand(64, 64)
    mask = x > y
    xp.eval(x, y, mask)
    timers = [timeit.Timer(call, globals={"xp": xp, "x": x, "y": y, "mask": mask}) for call in CALLS]
    rounds = [[timer.timeit(1000) for timer in timers] for _ in range(50)]
    times = [1e3 * min(column) for column in zip(*rounds, strict=True)]
    print("| call | µs | ÷ an addition |\n| --- | --: | --: |")
    for call, time in zip(CALLS, times, strict=True):
        print(f"| `{call}` | {time:.2f} | {time / times[0]:.1f} |")


if __name__ == "__main__":
    main()
