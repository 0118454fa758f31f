"""Programs with no eval, held to counts of launches, compiles and bytes. Each runs in a process of its own."""

import concurrent.futures
import functools
import inspect
import os
import textwrap

import numpy as np
import pytest
from random_loops import measure
from random_loops.compare import allowed_bytes, wrong_results

import tarry as xp

ON_CPU = xp.current_device() == "cpu"
large = pytest.mark.skipif("TARRY_CUDA_DRIVER" in os.environ, reason="too large for the stand-in")


def run(loop, steps=1, **options):
    """Counts what a function like those of `random_loops` does, and checks its results against NumPy's."""
    text = f"import numpy as np\n{textwrap.dedent(inspect.getsource(loop))}\nloop = {loop.__name__}"
    counted = measure.with_tarry(text, steps, **options)
    assert not wrong_results(counted, measure.with_numpy(text, steps))
    return counted


def kernels(counted):
    """The CPU compiles nothing, so there the different lines of the trace stand for compiles."""
    return counted.kernels if ON_CPU else counted.compiles


def assert_flat_but_for_scalars(loop, steps):
    short, long = run(loop, steps), run(loop, 2 * steps)
    scalars = 512 * steps
    assert long.peak_bytes - short.peak_bytes <= scalars + (2 << 20)
    assert short.peak_bytes <= allowed_bytes(run(loop, 10, stepwise=True)) + scalars


@large
def test_a_log_of_losses_keeps_no_gradient():
    def descend(xp, steps, end_of_step):
        w, losses = xp.asarray(np.linspace(0, 1, 10**6, dtype=np.float32)), []
        for _ in range(steps):
            g = w - 0.5
            w = w - 0.01 * g
            losses.append((g * g).mean())
        return [w, *losses]

    assert run(descend, 500).peak_bytes <= 4 * 16 * 10**6


@large
def test_a_log_of_losses_keeps_no_small_array_that_was_evaluated():
    def descend(xp, steps, end_of_step):
        w, losses = xp.asarray(np.linspace(0, 1, 8000)), []
        for _ in range(steps):
            g = w - 0.5
            w = w - 0.01 * g
            losses.append((g * g).mean())
            if xp is not np:
                xp.eval(w)
        return [w, *losses]

    assert_flat_but_for_scalars(descend, 2000)


def probe(xp, steps, end_of_step):
    u, readings = xp.asarray(np.random.default_rng(0).random((512, 512))), []
    for _ in range(steps):
        u = (xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1)) / 4
        end_of_step(u)
        readings.append(u[5, 5])
    return [u, *readings]


@large
def test_a_kept_element_does_not_keep_its_pending_array():
    assert_flat_but_for_scalars(probe, 200)


@large
def test_a_kept_element_does_not_keep_its_stored_array():
    assert run(probe, 200, stepwise=True).peak_bytes <= allowed_bytes(run(probe, 2, stepwise=True))


@large
def test_a_sum_of_uploads_stays_under_a_memory_limit():
    def accumulate(xp, steps, end_of_step):
        total, batch = 0, np.ones(10**7, np.float32)
        for _ in range(steps):
            total = total + xp.asarray(batch)
        return [total]

    (total,) = run(accumulate, 12, memory_limit=200 << 20).results
    assert (total == 12).all()


def test_three_coupled_arrays_settle_on_four_kernels():
    def lorenz(xp, steps, end_of_step):
        x, y, z = (xp.asarray(np.linspace(start, start + 1, 4096)) for start in range(3))
        for _ in range(steps):
            dx, dy, dz = 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z
            x, y, z = x + 0.001 * dx, y + 0.001 * dy, z + 0.001 * dz
        return [x, y, z]

    assert 0 < kernels(run(lorenz, 300)) <= 4


def test_a_ring_of_twenty_arrays_settles_on_six_kernels():
    def ring(xp, steps, end_of_step):
        xs = [xp.asarray(np.linspace(0, i / 20, 4096, dtype=np.float32)) for i in range(20)]
        for _ in range(steps):
            xs = [xs[i] * 0.5 + (xs[i - 1] + xs[(i + 1) % 20]) * 0.25 for i in range(20)]
        return xs

    assert 0 < kernels(run(ring, 100)) <= 6


def kick(xp, steps, end_of_step):
    x, v = xp.asarray(np.linspace(0, 1, 2000)), xp.zeros(2000)
    for kicks in np.random.default_rng(1).random(steps) < 0.2:
        v = 0.9 * v - 0.1 * x
        x = x + 0.1 * v
        if kicks:
            v = v + 0.1 * xp.cos(x)
    return [x, v]


def toss(xp, steps, end_of_step):
    x = xp.asarray(np.linspace(0, 1, 2000))
    for heads in np.random.default_rng(1).random(steps) < 0.5:
        x = xp.tanh(x) * 0.9 + 0.1 if heads else xp.maximum(x - 0.2, 0.1) / 2
        x = x - x * x * 0.1
    return [x]


def choose(xp, steps, end_of_step):
    x = xp.asarray(np.linspace(0, 1, 2000))
    for way in np.random.default_rng(1).integers(3, size=steps):
        x = x * 0.5 + 0.3 if way == 0 else xp.tanh(x) - x * 0.1 if way == 1 else xp.maximum(x, 0.2) * x
    return [x]


def glance(xp, steps, end_of_step):
    x, v, seen = xp.asarray(np.linspace(0, 1, 2000)), xp.zeros(2000), []
    for reads in np.random.default_rng(1).random(steps) < 0.02:
        v = 0.99 * v - 0.1 * x
        x = x + 0.1 * v
        if reads:
            seen.append(float(x.mean()))
    return [x, *seen]


def extras(xp, steps, end_of_step):
    x, v, total, means = xp.asarray(np.linspace(0, 1, 2000)), xp.zeros(2000), xp.zeros(2000), []
    for step in range(steps):
        v = 0.9 * v - 0.1 * x
        x = x + 0.1 * v
        total = total + x * x
        if step % 7 == 0:
            v = v + xp.cos(x) * 0.1
        if step % 11 == 0:
            x = xp.clip(x, -1, 1)
        if step % 13 == 0:
            means.append(total.mean())
            total = xp.zeros(2000)
    return [x, v, total, *means]


def statistics(xp, steps, end_of_step):
    x, log = xp.asarray(np.linspace(0, 1, 2000)), []
    for _ in range(steps):
        x = x * 0.99 + xp.cos(x) * 0.01
        log += [x.mean(), x.std(), x.max()]
    return [x, *map(float, log)]


@pytest.mark.parametrize(
    ("loop", "steps", "most"),
    [
        (kick, 3200, 12),
        (toss, 1600, 12),
        (choose, 3200, 8),
        (glance, 3200, 20),
        (extras, 1100, 20),
        (statistics, 300, 8),
    ],
)
def test_uneven_steps_and_logs_settle_on_a_few_kernels(loop, steps, most):
    assert kernels(run(loop, steps)) <= most


@large
def test_a_ring_of_which_one_array_is_read_settles_on_a_few_kernels():
    def ring(xp, steps, end_of_step):
        xs, seen = [xp.asarray(np.linspace(0, i / 30, 4096, dtype=np.float32)) for i in range(30)], []
        counter = xp.asarray(np.arange(4096) % 101)
        for step in range(steps):
            counter = (counter * 5 + 3) % 101
            xs = [xs[i] + ((xs[i - 1] - xs[i]) * 0.5 - xs[i]) * 0.05 for i in range(30)]
            if step % 2 == 0:
                seen.append(float(xp.mean(xs[-1] * xs[-1] * 0.5)))
        return [counter, *xs, *seen]

    assert kernels(run(ring, 60)) <= 16


@large
def test_steps_on_random_pairs_of_arrays_stop_making_kernels():
    def rotate(xp, steps, end_of_step):
        xs = [xp.asarray(np.linspace(0, i / 6, 200)) for i in range(6)]
        for i in np.random.default_rng(0).integers(0, 5, steps):
            xs[i], xs[i + 1] = 0.6 * xs[i] + 0.8 * xs[i + 1], 0.6 * xs[i + 1] - 0.8 * xs[i]
            end_of_step(*xs)
        return xs

    counted = run(rotate, 8000)
    assert counted.late_kernels == counted.late_compiles == 0


def test_a_trajectory_of_tiny_states_is_not_computed_twice():
    def swing(xp, steps, end_of_step):
        x, v, seen = xp.asarray([1.0, 2.0]), xp.asarray([0.0, 0.5]), []
        for _ in range(steps):
            v = v - 0.01 * xp.sin(x)
            x = x + 0.01 * v
            seen.append(x)
            end_of_step(x, v)
        return [xp.stack(seen)]

    assert run(swing, 400).instructions <= 1.1 * run(swing, 400, stepwise=True).instructions


def test_sums_of_similar_small_lengths_share_a_few_kernels():
    def triangle(xp, steps, end_of_step):
        x = xp.asarray(np.linspace(0, 1, 64 * 2048).reshape(64, 2048))
        return [np.asarray(x[:, : 1100 + 60 * step].sum(1)) for step in range(steps)]

    assert run(triangle, 15).compiles <= 2


def launches():
    return xp.stats()["launches"]


def in_a_new_thread(test):
    """Work that other tests have left pending in a thread moves its first cut."""

    @functools.wraps(test)
    def run_apart(**arguments):
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(test, **arguments).result()

    return run_apart


def relax(u):
    return (u - u.mean()) * 0.5 + 1


def assert_starts_within(step, size, *runs):
    """Each run of the loop, of so many steps, launches before it is read."""
    start = xp.ones(size, dtype=xp.float32) * 2
    xp.eval(start)
    for steps in runs:
        u, before = start, launches()
        for _ in range(steps):
            u = step(u)
        assert launches() > before
        assert float(u[0]) == 1


@large
@in_a_new_thread
def test_a_heavy_loop_starts_after_a_few_steps_and_sooner_when_it_is_run_again():
    assert_starts_within(relax, 1 << 18 if ON_CPU else 1 << 27, 10, 3)


@large
@pytest.mark.skipif(ON_CPU, reason="the CPU does not work while it records")
@in_a_new_thread
def test_a_gpu_starts_on_a_known_loop_before_its_second_step_is_recorded():
    def step(u):
        u = relax(u)
        for _ in range(20):
            u = u * 0.5 + 0.5
        return u

    assert_starts_within(step, 1 << 27, 12, 2)


def delay_line(line):
    return xp.concat([line[1:], xp.tanh(line[:1] + line[-1:])])


def upwind(u):
    return u - 0.4 * (u - xp.roll(u, 1))


@pytest.mark.skipif(not ON_CPU, reason="a GPU fuses stencils")
@pytest.mark.parametrize("step", [relax, delay_line, upwind])
@in_a_new_thread
def test_steps_that_cannot_share_a_kernel_run_as_with_an_eval_at_each(step):
    def count(end_of_step):
        u, before = xp.asarray(np.linspace(0, 1, 1 << 16)), launches()
        for _ in range(30):
            u = step(u)
            end_of_step(u)
        return np.asarray(u), launches() - before

    np.testing.assert_equal(count(lambda u: None), count(xp.eval))


@pytest.mark.parametrize("steps", [2, 5])
def test_a_step_of_many_like_terms_is_cut_at_its_end(steps):
    def blur(xp, steps, end_of_step):
        x = xp.asarray(np.linspace(0, 1, 4096).reshape(64, 64))
        for _ in range(steps):
            q = xp.pad(x, 3)
            x = sum(q[i : i + 64, j : j + 64] * 0.02 for i in range(7) for j in range(7))
            del q
            end_of_step(x)
        return [x]

    assert run(blur, steps).launches <= run(blur, steps, stepwise=True).launches


@pytest.mark.skipif(not ON_CPU, reason="a GPU computes a stencil again for less than it costs to store")
def test_a_solver_that_reads_its_residual_computes_each_stencil_once():
    def solve(xp, steps, end_of_step):
        r = p = xp.asarray(np.random.default_rng(0).random((128, 128)))
        x, rr = xp.zeros((128, 128)), xp.sum(r * r)
        for _ in range(steps):
            q = xp.pad(p, 1)
            ap = p * 5 - q[:-2, 1:-1] - q[2:, 1:-1] - q[1:-1, :-2] - q[1:-1, 2:]
            alpha = rr / xp.sum(p * ap)
            x, r, before = x + alpha * p, r - alpha * ap, rr
            rr = xp.sum(r * r)
            p = r + rr / before * p
            end_of_step(x, r, p)
            float(rr)
        return [x]

    assert run(solve, 30).instructions <= 1.2 * run(solve, 30, stepwise=True).instructions


@pytest.mark.parametrize("reads_state", [True, False])
@in_a_new_thread
def test_a_loop_that_reads_its_state_stores_it_with_each_read(reads_state):
    x, follower, other = (xp.asarray(np.linspace(0, 1, 2000)) for _ in range(3))
    for step in range(8):
        x = x * 0.9 + 0.1
        follower = follower * 0.5 + x
        float(xp.sum((x if reads_state else other) * step))
    before = launches()
    xp.eval(x, follower)
    assert (launches() == before) == reads_state


def test_a_solver_that_reads_twice_in_a_step_moves_no_more_than_with_evals():
    def solve(xp, steps, end_of_step):
        r = p = xp.asarray(np.random.default_rng(0).random((64, 64)))
        x, rr = xp.zeros((64, 64)), float(xp.sum(r * r))
        for _ in range(steps):
            q = xp.pad(p, 1)
            ap = p * 4.1 - q[:-2, 1:-1] - q[2:, 1:-1] - q[1:-1, :-2] - q[1:-1, 2:]
            alpha = rr / float(xp.sum(p * ap))
            x, r, before = x + alpha * p, r - alpha * ap, rr
            rr = float(xp.sum(r * r))
            p = r + rr / before * p
            end_of_step(x, r, p)
        return [x]

    assert run(solve, 40).bytes_moved <= 1.2 * run(solve, 40, stepwise=True).bytes_moved


@in_a_new_thread
def test_other_work_is_not_taken_for_the_state_of_an_earlier_loop():
    x, side = xp.ones((64, 64)), xp.asarray(np.linspace(0, 1, 64))
    for _ in range(6):
        x = x * 0.9 + 0.1
        float(xp.sum(x))
    before = xp.stats()["bytes_in_use"]
    table = side[:, None] + side * 2
    float(xp.sum(table))
    assert xp.stats()["bytes_in_use"] - before < table.nbytes


def test_a_costly_operand_of_a_large_broadcast_is_computed_once():
    def weigh(xp, steps, end_of_step):
        random = np.random.default_rng(0)
        w = xp.pow(xp.asarray(random.random((256, 256), np.float32)), 1.3)
        end_of_step(w)
        return [w * xp.asarray(random.random((200, 1, 256), np.float32))]

    assert run(weigh).instructions <= run(weigh, stepwise=True).instructions


def test_a_repeated_reduction_is_computed_once():
    def repeated(xp, steps, end_of_step):
        x = xp.asarray(np.linspace(0, 1, 100_000))
        return [(x - x.mean()) * (x - x.mean())]

    def named(xp, steps, end_of_step):
        x = xp.asarray(np.linspace(0, 1, 100_000))
        deviation = x - x.mean()
        return [deviation * deviation]

    a, b = run(repeated), run(named)
    assert (a.launches, a.bytes_moved, a.instructions) == (b.launches, b.bytes_moved, b.instructions)


def test_small_arrays_of_different_shapes_share_launches():
    def scale(xp, steps, end_of_step):
        shapes = [(3 + i, 5 + i % 7) if i % 2 else (20 + 3 * i,) for i in range(50)]
        return [xp.asarray(np.random.default_rng(0).random(shape)) * 2 + 1 for shape in shapes]

    assert 0 < run(scale).launches <= 4


@large
@pytest.mark.parametrize(("filters", "depth"), [(8, 0), (4, 28)])
@in_a_new_thread
def test_a_sum_of_many_filters_stores_no_array_of_windows(filters, depth):
    def blend(namespace):
        random = np.random.default_rng(0)
        products = []
        for _ in range(filters):
            x, weights = (namespace.asarray(random.random((side, side))) for side in (132, 5))
            product = namespace.lib.stride_tricks.sliding_window_view(x, (5, 5)) * weights
            for _ in range(depth):
                product = product * 0.9 + 0.1
            products.append(product)
        return sum(product.sum(axis=(2, 3)) for product in products)

    before = xp.stats()["bytes_in_use"]
    xp.reset_peak()
    total = np.asarray(blend(xp))
    assert xp.stats()["peak_bytes"] - before < 20 * total.nbytes
    np.testing.assert_allclose(total, blend(np))


def scramble(x, steps=200):
    for step in range(steps):
        x = (x * 3 + step) % 1009
    return x


@large
@pytest.mark.parametrize(
    "select",
    [
        lambda x: x[37, 5],
        lambda x: x[3::20, ::-250].T,
        lambda x: x[0, :9] - x[-1, 4:13],
        lambda x: x[0, :3] + x[1, -3:] + x[-1, 500],
        lambda x: xp.concat([x[:2, :2], x[-2:, -2:]]),
        lambda x: xp.pad(x[5:8, -4:], 2)[::-1] + 1,
        lambda x: xp.concat([x[:1, :6], x[2:3, 3:9]], axis=1).sum(),
    ],
)
def test_a_small_view_of_a_long_chain_needs_no_room_for_all_of_it(select):
    values = np.arange(50_000).reshape(50, 1000)
    whole = scramble(values)
    expected = np.asarray(select(xp.asarray(whole)))
    x, device = xp.asarray(values), xp.current_device()
    xp.eval(x)
    device.set_memory_limit(xp.stats()["bytes_in_use"] + values.nbytes // 2)
    try:
        chain = scramble(x)
        found = np.asarray(select(chain))
    finally:
        device.set_memory_limit(None)
    np.testing.assert_equal(found, expected)
    np.testing.assert_equal(np.asarray(chain), whole)


@large
def test_an_array_that_is_copied_and_written_in_a_loop_is_written_once():
    def solve(xp, steps, end_of_step):
        u, p = xp.asarray(np.linspace(0, 1, 160_000).reshape(400, 400)), xp.zeros((400, 400))
        for _ in range(steps):
            b = u[1:-1, 2:] - u[1:-1, :-2]
            for _ in range(8):
                q = p.copy()
                p[1:-1, 1:-1] = (q[1:-1, 2:] + q[1:-1, :-2] + q[2:, 1:-1] + q[:-2, 1:-1]) / 4 - b
                p[:, -1], p[-1] = p[:, -2], 0
            u[1:-1, 1:-1] -= 0.1 * (p[1:-1, 2:] - p[1:-1, :-2])
            end_of_step(u, p)
        return [u, p]

    assert run(solve, 5).work <= 1.25 * run(solve, 5, stepwise=True).work


@large
def test_a_wide_state_of_separate_arrays_takes_several_steps_in_a_pass():
    def decay(xp, steps, end_of_step):
        xs = [xp.asarray(np.full(150_000, i / 24, np.float32)) for i in range(24)]
        for _ in range(steps):
            xs = [x * 0.99 + 0.01 for x in xs]
            end_of_step(*xs)
        return xs

    assert run(decay, 40).bytes_moved <= run(decay, 40, stepwise=True).bytes_moved / 4


@large
def test_state_that_a_loop_never_reads_keeps_few_of_the_arrays_that_it_does():
    def follow(xp, steps, end_of_step):
        x, follower = (xp.asarray(np.full((300, 300), start)) for start in (1.0, 0.0))
        for _ in range(steps):
            follower = follower * 0.9 + x * 0.1
            x = x * 0.99
            end_of_step(x, follower)
            np.asarray(x)
        return [x, follower]

    assert run(follow, 150).peak_bytes <= allowed_bytes(run(follow, 5, stepwise=True))
