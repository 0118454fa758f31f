"""Input past a limit of docs/limits.md, or past all memory, is refused before any work is done."""

import pytest

import tarry as xp


def ones(*shape, dtype=xp.float32):
    return xp.broadcast_to(xp.ones((), dtype), shape)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: xp.sort(ones(2**57, dtype=xp.int8)), r"2\^56"),
        (lambda: xp.unique(ones(2**57, dtype=xp.int8)), r"2\^56"),
        (lambda: xp.lib.stride_tricks.sliding_window_view(ones(2**40), 2**39), "too large"),
        (lambda: xp.pad(ones(5), 2**62, mode="edge"), "cannot pad"),
        (lambda: ones(2**20, 2**20, dtype=xp.int32) @ ones(2**20, 2**20, dtype=xp.int32), "too large"),
        (lambda: xp.einsum(",".join("a" * 65), *[ones(2)] * 65), "the most is 64"),
        (lambda: xp.convolve(ones(2**33), ones(2**33)), "too large"),
        (lambda: xp.linalg.inv(ones(50_000, 50_000)), r"2\^31 - 1 elements"),
        (lambda: xp.linalg.qr(ones(50_000, 2), mode="complete"), r"2\^31 - 1 elements"),
        (lambda: xp.linalg.eigh(ones(32_001, 32_001)), "32000 vectors"),
        (lambda: xp.linalg.pinv(ones(20_001, 20_001)), "20000 vectors"),
    ],
)
def test_input_past_a_limit_is_refused_with_no_launch(call, cause):
    before = xp.stats()["launches"]
    with pytest.raises(ValueError, match=cause):
        call()
    assert xp.stats()["launches"] == before


@pytest.mark.parametrize("name", ["gamma", "poisson", "chisquare"])
def test_a_draw_that_waits_and_cannot_fit_is_refused_with_no_launch(name):
    before = xp.stats()["launches"]
    with pytest.raises(MemoryError, match="does not fit"):
        getattr(xp.random.default_rng(0), name)(2.0, size=2**48)
    assert xp.stats()["launches"] == before
