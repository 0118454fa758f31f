"""Arithmetic on 16-bit floats, which a GPU does without widening them."""

import operator

import numpy as np
import pytest

import tarry as xp

EVERY_PATTERN = np.arange(1 << 16, dtype=np.uint16)


def bfloat16_bits(values):
    bits = values.view(np.uint32).astype(np.uint64)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


FORMATS = {
    "float16": (lambda bits: bits.view("f2").astype("f4"), lambda values: values.astype("f2").view("u2")),
    "bfloat16": (lambda bits: (bits.astype("u4") << 16).view("f4"), bfloat16_bits),
}


@pytest.mark.parametrize("name", FORMATS)
def test_it_has_the_bits_of_float32_rounded_back(name):
    widen, narrow = FORMATS[name]
    left = np.tile(EVERY_PATTERN, 2)
    right = np.concatenate([np.random.default_rng(0).permutation(EVERY_PATTERN), np.roll(EVERY_PATTERN, 3)])
    a, b = (xp.asarray(bits, copy=True).view(getattr(xp, name)) for bits in (left, right))
    operations = operator.add, operator.sub, operator.mul, lambda a, b: a * b + a
    results = [operation(a, b) for operation in operations]
    xp.eval(*results)
    with np.errstate(all="ignore"):
        exact = [operation(widen(left), widen(right)) for operation in operations[:3]]
        exact.append(np.where(np.isnan(exact[2]), np.float32("nan"), widen(narrow(exact[2]))) + widen(left))
        for found, values in zip(results, exact, strict=True):
            bits, is_nan = np.asarray(found.view(xp.uint16)), np.isnan(values)
            assert np.array_equal(np.isnan(widen(bits)), is_nan)
            assert np.array_equal(bits[~is_nan], narrow(values)[~is_nan])
