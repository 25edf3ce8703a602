"""Batched least squares from sufficient statistics, with fixed and sign-constrained coefficients.

`gram[i][j]` is the sum over trials of column i × column j. The last column is the response.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from rwcore.common.arrays import Array

GramMatrix: TypeAlias = Sequence[Sequence[Array]]
_MIN_PIVOT_FRACTION = 1e-11
"""A column with less than this fraction of its sum of squares unexplained is collinear."""


def build_gram_matrix(upper_triangle: Array, column_count: int) -> GramMatrix:
    """Return the symmetric matrix whose upper triangle, row by row, is on axis 0."""
    entries = iter(upper_triangle)
    rows: list[list[Array]] = []
    for i in range(column_count):
        rows.append([rows[j][i] if j < i else next(entries) for j in range(column_count)])
    return rows


def compute_residual_sum_of_squares(gram: GramMatrix, coefficients: Mapping[int, Array]) -> Array:
    """Return the squared error of `coefficients`, which has one entry per regressor index."""
    squares = gram[-1][-1]
    for i, coefficient in coefficients.items():
        fitted_product = sum(gram[i][j] * other for j, other in coefficients.items())
        squares = squares + coefficient * (fitted_product - 2 * gram[i][-1])
    nonnegative_squares: Array = np.maximum(squares, 0)
    return nonnegative_squares


def _solve_unconstrained(
    gram: GramMatrix, free_indices: Sequence[int], fixed: Mapping[int, Array]
) -> dict[int, Array]:
    """Return `fixed` and the coefficients at `free_indices`, by Gauss-Jordan elimination.

    A column that is collinear with earlier ones gets a coefficient of 0.
    """
    rows = [
        [
            *(gram[i][j] for j in free_indices),
            gram[i][-1] - sum(gram[i][j] * value for j, value in fixed.items()),
        ]
        for i in free_indices
    ]
    for pivot_index, i in enumerate(free_indices):
        pivot = rows[pivot_index][pivot_index]
        divisor = np.where(pivot > _MIN_PIVOT_FRACTION * gram[i][i], pivot, np.inf)
        pivot_row = [entry / divisor for entry in rows[pivot_index]]
        rows = [
            pivot_row
            if row_index == pivot_index
            else [a - row[pivot_index] * b for a, b in zip(row, pivot_row, strict=True)]
            for row_index, row in enumerate(rows)
        ]
    return {**fixed, **{i: row[-1] for i, row in zip(free_indices, rows, strict=True)}}


def solve_least_squares(
    gram: GramMatrix, fixed: Mapping[int, Array], constrained_indices: Sequence[int], sign: int
) -> dict[int, Array]:
    """Return every coefficient by index, minimizing the squared error.

    Those in `fixed` keep their values. The others at `constrained_indices` are 0 or have the
    `sign` (1 or −1), which is solved exactly by trying each subset of them at 0.
    """
    constrained = [i for i in constrained_indices if i not in fixed]
    unconstrained = [i for i in range(len(gram) - 1) if i not in fixed and i not in constrained]
    zeros = {i: np.zeros(gram[-1][-1].shape) for i in constrained}
    best = zeros | _solve_unconstrained(gram, unconstrained, fixed)
    best_squares = compute_residual_sum_of_squares(gram, best)
    for size in range(1, len(constrained) + 1):
        for subset in combinations(constrained, size):
            candidate = zeros | _solve_unconstrained(gram, [*unconstrained, *subset], fixed)
            squares = compute_residual_sum_of_squares(gram, candidate)
            is_better = squares <= best_squares
            for i in subset:
                is_better &= sign * candidate[i] > 0
            best = {i: np.where(is_better, candidate[i], best[i]) for i in best}
            best_squares = np.where(is_better, squares, best_squares)
    return best
