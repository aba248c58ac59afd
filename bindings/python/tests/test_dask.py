"""Offhand's arrays as Dask's chunks, in this process."""

import pytest

pytest.importorskip("dask")

import dask
import dask.array as da
import numpy as np
from support import assert_same

import offhand as oh

VALUES = np.random.default_rng(3).normal(size=(13, 10))
WITH_NAN = np.where(VALUES > 1.2, np.nan, VALUES)


def blur(x):
    return x + np.roll(x, 1, 0) + np.roll(x, -1, 1)


JOBS = {
    "arithmetic": lambda x: (x * x - 1 / (3 + abs(x))) ** 2,
    "ufuncs": lambda x: np.maximum(da.exp(x), da.arctan2(x, 2)),
    "where": lambda x: da.where(x > 0, x, -2 * x).clip(0.1, 1).round(1),
    "with numpy": lambda x: VALUES[0] * x + da.from_array(VALUES, chunks=(6, 3)),
    "astype": lambda x: (x * 9).astype("int16") // 2 + x.astype("float32"),
    "slices": lambda x: x[1:11:2, ::-1].T[None, 3],
    "take": lambda x: x[[7, 0, 12, 7]],
    "mask": lambda x: x[x > 0],
    "reshape": lambda x: x.rechunk((4, 10)).reshape(13, 5, 2),
    "joins": lambda x: da.stack([da.concatenate([x, x * 2]), da.concatenate([-x, x])]),
    "like": lambda x: da.zeros_like(x) + da.ones_like(x) + da.full_like(x, 3),
    "matmul": lambda x: x @ x.T,
    "matmul of a vector": lambda x: x @ x[0],
    "tensordot": lambda x: da.tensordot(x, x, ((0,), (0,))) + x.T.dot(x),
    "map_blocks": lambda x: x.map_blocks(np.tanh).map_blocks(lambda block: block[:, ::-1] * 2),
    "cumsum": lambda x: x.cumsum(0) + x.cumprod(1),
    "blelloch": lambda x: x.cumsum(0, method="blelloch"),
    "integer mean": lambda x: (x > 0).mean(0) + (x * 9).astype(int).var(0),
    "count_nonzero": lambda x: da.count_nonzero(x > 0, 0),
    "norm": lambda x: da.linalg.norm(x, axis=1),
    "empty chunks": lambda x: x[x > 1.9].min() + x[x > 1.9].max(),
}
for boundary in ("reflect", "periodic", "nearest", "none", 2.5):
    JOBS[f"map_overlap {boundary}"] = lambda x, boundary=boundary: x.map_overlap(
        blur, depth=1, boundary=boundary
    )


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_as_with_numpy(job, values, knows_chunk_type=True):
    plain = da.from_array(values, chunks=(5, 4))
    ours = job(plain.map_blocks(oh.asarray))
    assert isinstance(ours._meta, oh.Array) or not knows_chunk_type
    assert all(isinstance(chunk, oh.Array) for chunk in dask.compute(*ours.to_delayed().ravel()))
    result = ours.compute()
    assert_same(result, job(plain).compute(), rtol=1e-12)
    assert ours.dtype == result.dtype


@pytest.mark.parametrize("name", JOBS)
def test_chunks_stay_offhands_and_give_numpys_answer(name):
    # After these three, Dask describes chunks of any type as NumPy's.
    assert_as_with_numpy(JOBS[name], VALUES, name not in ("mask", "blelloch", "empty chunks"))


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize(
    "name", ["sum", "prod", "min", "max", "mean", "var", "std", "argmin", "argmax", "any", "all"]
)
def test_reductions(name, axis):
    values = VALUES > -1 if name in ("any", "all") else VALUES
    assert_as_with_numpy(lambda x: getattr(da, name)(x, axis=axis, split_every=2), values)


@pytest.mark.parametrize("axis", [None, 0])
@pytest.mark.parametrize("name", ["nansum", "nanprod", "nanmin", "nanmax", "nanmean", "nanstd"])
def test_reductions_that_skip_nan(name, axis):
    assert_as_with_numpy(lambda x: getattr(da, name)(x, axis=axis), WITH_NAN)


def test_an_offhand_array_can_be_split_and_mapped_with_a_user_function():
    def halvings(value):
        count = oh.int32(0)
        oh.loop_while(lambda: value >= 1, lambda: (value.assign(value / 2), count.assign(count + 1)))
        return count

    x = da.from_array(oh.arange(7.0), chunks=3).map_blocks(lambda block: oh.map(halvings, block))
    assert_same(x.compute(), np.array([0, 1, 2, 2, 3, 3, 3], "int32"))


def test_a_chain_of_elementwise_steps_over_small_chunks_is_one_kernel():
    x = da.from_array(VALUES, chunks=(7, 10)).map_blocks(oh.asarray)
    steps = (da.sqrt(x * x + 1) - x).to_delayed().ravel()
    before = oh.stats().kernels_launched
    oh.eval(*dask.compute(*steps))
    assert oh.stats().kernels_launched - before == 1
