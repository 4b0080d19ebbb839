"""The order of keys and voxel downsampling, in NumPy."""

import numpy as np


def assert_same(result, expected):
    """Compare bits, so that NaNs match and the two zeros do not."""
    result = np.asarray(result)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(result.view(bits), expected.view(bits))


def ranks(keys):
    """Return integers that compare as the keys do."""
    return np.searchsorted(np.sort(keys), keys)


def stable_order(keys, descending):
    return np.argsort(-ranks(keys) if descending else ranks(keys), kind="stable")


def first_appearances(keys):
    """Return each distinct row's first position, in order, and each row's number among them."""
    _, firsts, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return np.sort(firsts), ranks(firsts)[inverse.ravel()]


def run_starts(keys):
    return np.flatnonzero(np.diff(ranks(keys), prepend=-1))


def voxels(points, size, origin):
    """Return each cell's first point, centroid and count, and each point's cell."""
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    exact = points[finite].astype("float64")
    firsts, cells = first_appearances(np.floor((exact - origin) / size) + 0.0)
    counts, sums = np.bincount(cells), np.zeros((len(firsts), 3))
    np.add.at(sums, cells, exact)
    inverse = np.full(len(points), -1)
    inverse[finite] = cells
    return finite[firsts], sums / counts[:, None], counts, inverse
