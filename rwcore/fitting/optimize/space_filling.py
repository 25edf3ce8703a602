"""A fixed space-filling design of the unit box, for more axes than a regular grid can cover."""

from functools import cache

import numpy as np

from rwcore.common.arrays import Array

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29)
_FACE_MARGIN = 0.1
"""Points within this distance outside the box are moved to its faces, where optima are common."""


@cache
def build_space_filling_design(point_count: int, dimension: int) -> Array:
    """Return a Kronecker sequence in the unit box, of shape (`point_count`, `dimension`)."""
    uniform = np.arange(1, point_count + 1)[:, None] * np.sqrt(_PRIMES[:dimension]) % 1
    design: Array = (uniform * (1 + 2 * _FACE_MARGIN) - _FACE_MARGIN).clip(0, 1)
    return design


@cache
def find_design_neighbors(point_count: int, dimension: int) -> Array:
    """Return the indices of each design point's 2 × `dimension` nearest other points."""
    design = build_space_filling_design(point_count, dimension)
    squared_distances = sum((column[:, None] - column) ** 2 for column in design.T)
    return np.argsort(squared_distances, axis=1, kind="stable")[:, 1 : 2 * dimension + 1]
