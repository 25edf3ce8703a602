"""Multistart optimization: a grid search, then damped Newton from each local minimum."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.chunking import map_chunks
from rwcore.common.job import Job, JobSequence, run_jobs
from rwcore.fitting.objective import Objective
from rwcore.fitting.optimize.differential_evolution import (
    POPULATION_SIZE,
    run_differential_evolution,
)
from rwcore.fitting.optimize.grid_scan import GridScanResult, find_weight_indices, scan_grid
from rwcore.fitting.optimize.lapse_starts import find_lapse_indices, find_large_weight_starts
from rwcore.fitting.optimize.newton import QuadraticModel, minimize_newton
from rwcore.fitting.optimize.space_filling import build_space_filling_design, find_design_neighbors
from rwcore.fitting.optimize.start_selection import select_best_starts
from rwcore.likelihood.observation_models import SoftmaxPolicy

PROFILE_NLL_THRESHOLD = 1.920729410347062
"""Half the 95th percentile of χ² with one degree of freedom."""
_GRID_SIZE_BY_AXIS_COUNT = (1, 13, 11, 7, 5)
"""The number of points on each grid axis, indexed by the number of axes."""
_MAX_COMPOSED_GRID_AXES = 2
"""The most axes of a composed softmax model's grid. With more, it uses a space-filling design."""
_DESIGN_POINTS_PER_AXIS, _DESIGN_STARTS_PER_AXIS = 48, 6
_GRID_LAPSE_COORDINATE = 0.25
"""A lapse of about 0.03 within the default bounds."""
_LINE_POINT_COUNT = 17
_FAR_POINT_MASK = np.arange(_LINE_POINT_COUNT) % 8 == 0
"""The ends and the middle of a line."""
_MAX_STARTS = 6
_GRID_START_MARGIN, _LINE_START_MARGIN = 3.0, 0.5
"""The maximum excess cost of a start: on the grid, and on a line through the optimum."""
_RESTART_COST_MARGIN, _MIN_RESTART_DISTANCE = 0.7, 0.12
"""A restart point's maximum excess cost, and its minimum distance from the optimum."""
_PARTICIPANT_CHUNK_SIZE = 1_000


class OptimizeResult(NamedTuple):
    """The outcome of a minimization. Every array has one row per participant."""

    optimum: QuadraticModel
    converged: Array
    extreme_points: Array
    """The lowest and highest evaluated points within `PROFILE_NLL_THRESHOLD` of the optimum.

    The shape is (participants, 2, extremized coordinate, coordinates).
    """


def argmin_by_group(costs: Array, group_indices: Array) -> Array:
    """Return the index of the lowest of `costs` in each group, in ascending group order."""
    ranking = np.lexsort((costs, group_indices))
    argmin_indices: Array = ranking[np.diff(group_indices[ranking], prepend=-1) > 0]
    return argmin_indices


def _find_local_minima(costs: Array) -> Array:
    """Return a mask of the local minima in `costs`, of shape (participants, *grid)."""
    is_minimum = np.ones(costs.shape, bool)
    for axis in range(1, costs.ndim):
        axis_costs, axis_mask = costs.swapaxes(0, axis), is_minimum.swapaxes(0, axis)
        axis_mask[1:] &= axis_costs[1:] < axis_costs[:-1]
        axis_mask[:-1] &= axis_costs[:-1] <= axis_costs[1:]
    return is_minimum


def _estimate_lower_bounds(costs: Array) -> Array:
    """Return how low the cost may fall beside each point of `costs`, of shape (rows, *grid).

    A convex valley between grid points falls below its lowest point by no more than the largest
    rise from that point to a neighbor.
    """
    finite_costs = np.where(np.isfinite(costs), costs, np.nan)
    largest_rise = np.zeros(costs.shape)
    for axis in range(1, costs.ndim):
        differences = np.diff(finite_costs.swapaxes(0, axis), axis=0)
        rise = largest_rise.swapaxes(0, axis)
        rise[:-1] = np.fmax(rise[:-1], differences)
        rise[1:] = np.fmax(rise[1:], -differences)
    lower_bounds: Array = costs - largest_rise
    return lower_bounds


class _MultistartSearch:
    """The search state of a chunk of participants: current optima and all evaluated points."""

    def __init__(self, objective: Objective, participant_indices: Array) -> None:
        self.objective, self.participant_indices = objective, participant_indices
        participant_count, dimension = len(participant_indices), len(objective.parameter_keys)
        self.grid_axes = [
            index for index in range(dimension) if index not in find_weight_indices(objective)
        ]
        self.lapse_axes = find_lapse_indices(objective)
        self.scanned_axes = [axis for axis in self.grid_axes if axis not in self.lapse_axes]
        behavior_model = objective.behavior_model
        self.uses_many_starts = (
            isinstance(behavior_model.observation_model, SoftmaxPolicy)
            and bool(behavior_model.components or behavior_model.parameter_levels)
            and len(self.scanned_axes) > _MAX_COMPOSED_GRID_AXES
        )
        self.optimum = QuadraticModel(
            np.zeros((participant_count, dimension)),
            np.full(participant_count, np.inf),
            np.zeros((participant_count, dimension)),
            np.zeros((participant_count, dimension, dimension)),
        )
        self.converged = np.zeros(participant_count, bool)
        self.points = np.zeros((participant_count, 0, dimension))
        self.costs = np.zeros((participant_count, 0))

    def _build_axis_coordinates(self, axis: int, point_count: int) -> Array:
        """Return `point_count` grid coordinates for `axis`."""
        return self._warp_coordinates(axis, np.linspace(0, 1, point_count))

    def _warp_coordinates(self, axis: int, fractions: Array) -> Array:
        """Convert `fractions` of 0 to 1 to coordinates that are densest in the middle of `axis`.

        They exclude a rate of 0, at which the cost does not depend on the weights.
        """
        start = 0 if self.objective.signed_mask[axis] else 0.005
        uniform = start + (1 - start) * fractions
        coordinates: Array = uniform + 0.05 * np.sin(2 * np.pi * uniform)
        return coordinates.round(14)

    def _record_points(self, points: Array, costs: Array) -> None:
        """Append `points` and their `costs` to the search history."""
        self.points, self.costs = np.hstack([self.points, points]), np.hstack([self.costs, costs])

    def _minimize_from_starts(self, scan: GridScanResult, start_mask: Array) -> Job[None]:
        """Run damped Newton from the best points in `start_mask`, and keep any improvement."""
        ranked = np.argsort(np.where(start_mask, scan.predicted_costs, np.inf), kind="stable")[
            :, :_MAX_STARTS
        ]
        participant_rows, rank = np.nonzero(np.take_along_axis(start_mask, ranked, axis=1))
        if len(participant_rows):
            starts = scan.points[participant_rows, ranked[participant_rows, rank]]
            minima, converged = yield from minimize_newton(
                self.objective.compute_cost, starts, self.participant_indices[participant_rows]
            )
            optima = np.zeros((*ranked.shape, starts.shape[1]))
            costs = np.full(ranked.shape, np.inf)
            optima[participant_rows, rank] = minima.point
            costs[participant_rows, rank] = minima.cost
            self._record_points(optima, costs)
            argmin_indices = argmin_by_group(minima.cost, participant_rows)
            improved_indices = argmin_indices[
                minima.cost[argmin_indices] < self.optimum.cost[participant_rows[argmin_indices]]
            ]
            self.optimum.assign_rows(
                participant_rows[improved_indices], minima.select_rows(improved_indices)
            )
            self.converged[participant_rows[improved_indices]] = converged[improved_indices]
        self._record_points(scan.points, scan.costs)

    def _scan_shared_points(self, axes: list[int], coordinates: Array) -> Job[GridScanResult]:
        """Scan the same `coordinates`, of shape (points, `axes`), for every participant."""
        points = np.zeros((len(coordinates), len(self.objective.parameter_keys)))
        points[:, axes], points[:, self.lapse_axes] = coordinates, _GRID_LAPSE_COORDINATE
        shared_points = np.broadcast_to(points, (len(self.participant_indices), *points.shape))
        return scan_grid(self.objective, shared_points, self.participant_indices)

    def _scan_regular_grid(self, axes: list[int]) -> Job[tuple[GridScanResult, Array, Array]]:
        """Return a scan over `axes`, the mask of its local minima, and its lower bounds."""
        ticks = [
            self._build_axis_coordinates(axis, _GRID_SIZE_BY_AXIS_COUNT[len(axes)]) for axis in axes
        ]
        if len(ticks) == 1:
            # No line search follows, and the first two rates differ by a factor of 30.
            # In a long block, an optimum at the weight's upper bound lies between them.
            ticks = [np.insert(ticks[0], 1, ticks[0][:2].mean())]
        scan = yield from self._scan_shared_points(axes, np.array(list(product(*ticks))))
        costs = scan.predicted_costs.reshape(len(scan.costs), *map(len, ticks))
        return (
            scan,
            _find_local_minima(costs).reshape(scan.costs.shape),
            _estimate_lower_bounds(costs).reshape(scan.costs.shape),
        )

    def _scan_design(self, axes: list[int]) -> Job[tuple[GridScanResult, Array, Array]]:
        """Return the same as `_scan_regular_grid`, for a space-filling design."""
        design = build_space_filling_design(_DESIGN_POINTS_PER_AXIS * len(axes), len(axes))
        columns = list(map(self._warp_coordinates, axes, design.T))
        scan = yield from self._scan_shared_points(axes, np.stack(columns, axis=1))
        costs = scan.predicted_costs
        is_minimum = np.ones(costs.shape, bool)
        for neighbor_indices in find_design_neighbors(*design.shape).T:
            is_minimum &= costs <= costs[:, neighbor_indices]
        return scan, is_minimum, np.full(costs.shape, -np.inf)  # It is too sparse to give a bound.

    def search_grid(self) -> Job[None]:
        """Scan a grid or a design, and minimize from its near-optimal local minima."""
        axes = self.scanned_axes
        is_regular = len(axes) < len(_GRID_SIZE_BY_AXIS_COUNT) and not self.uses_many_starts
        stages = JobSequence([6, 4])
        scan, is_local_minimum, lower_bounds = yield from stages.run_next(
            self._scan_regular_grid(axes) if is_regular else self._scan_design(axes)
        )
        if self.uses_many_starts:
            job = self._minimize_from_scan(
                scan, is_local_minimum, _DESIGN_STARTS_PER_AXIS * len(axes)
            )
        else:
            max_cost = scan.predicted_costs.min(axis=1, keepdims=True) + _GRID_START_MARGIN
            job = self._minimize_from_starts(scan, is_local_minimum & (lower_bounds <= max_cost))
        yield from stages.run_next(job)

    def _minimize_from_scan(
        self, scan: GridScanResult, preferred_mask: Array, start_count: int
    ) -> Job[None]:
        """Minimize from `start_count` of the best points, those in `preferred_mask` first."""
        self._record_points(scan.points, scan.costs)
        start_indices = np.lexsort((scan.predicted_costs, ~preferred_mask))[:, :start_count, None]
        return self._minimize_from_many_starts(np.take_along_axis(scan.points, start_indices, 1))

    def _minimize_from_many_starts(self, starts: Array) -> Job[None]:
        """Minimize from the best of `starts` (participants, starts, coordinates), by halving."""
        stages = JobSequence([3, 1])
        starts, costs = yield from stages.run_next(
            select_best_starts(self.objective, starts, self.participant_indices)
        )
        best_costs = np.minimum(costs[:, :1], self.optimum.cost[:, None])
        is_near_optimal = costs <= best_costs + _LINE_START_MARGIN
        yield from stages.run_next(
            self._minimize_from_starts(GridScanResult(starts, costs, costs), is_near_optimal)
        )

    def search_large_weights(self) -> Job[None]:
        """Minimize from where the softmax is nearly deterministic, and lapses explain errors."""
        stages = JobSequence([1, 4])
        starts = yield from stages.run_next(
            find_large_weight_starts(self.objective, self.optimum.point, self.participant_indices)
        )
        yield from stages.run_next(self._minimize_from_many_starts(starts))

    def search_lines(self) -> Job[None]:
        """Scan lines through the optimum, and minimize from their other local minima.

        A narrow valley can pass between grid points, or start on a plateau of the grid.
        """
        participant_count, axis_count = len(self.participant_indices), len(self.grid_axes)
        lines = np.tile(self.optimum.point[:, None, None], (1, axis_count, _LINE_POINT_COUNT, 1))
        for index, axis in enumerate(self.grid_axes):
            lines[:, index, :, axis] = self._build_axis_coordinates(axis, _LINE_POINT_COUNT)
        # An additional line scales all rates proportionally.
        fractions = self.objective.to_bound_fractions(self.optimum.point)[:, None]
        scaled = fractions * np.geomspace(0.01, 4, _LINE_POINT_COUNT)[:, None]
        lines = np.hstack([lines, self.objective.to_unit_coordinates(scaled.clip(0, 1))[:, None]])
        lines = lines.reshape(participant_count, (axis_count + 1) * _LINE_POINT_COUNT, -1)
        is_distinct = (
            np.abs(lines - self.optimum.point[:, None])[..., self.grid_axes].max(axis=2) > 0.01
        )
        stages = JobSequence([7, 3])
        scan = yield from stages.run_next(
            scan_grid(self.objective, lines, self.participant_indices)
        )
        is_local_minimum = _find_local_minima(
            scan.predicted_costs.reshape(-1, _LINE_POINT_COUNT)
        ).reshape(participant_count, -1)
        is_near_optimal = scan.predicted_costs <= self.optimum.cost[:, None] + _LINE_START_MARGIN
        if self.uses_many_starts:  # Other basins may lie off the lines, beside their far points.
            is_preferred = is_local_minimum | np.tile(_FAR_POINT_MASK, axis_count + 1)
            job = self._minimize_from_scan(scan, is_preferred & is_distinct, 4 * axis_count)
        else:
            job = self._minimize_from_starts(scan, is_local_minimum & is_near_optimal & is_distinct)
        yield from stages.run_next(job)

    def restart_from_distant_points(self) -> Job[None]:
        """Minimize from the most distant near-optimal point on each axis.

        A long, flat valley may have a second minimum at its other end.
        """
        distances = self.points - self.optimum.point[:, None]
        distances = (
            np.abs(distances[..., self.grid_axes])
            * (self.costs < self.optimum.cost[:, None] + _RESTART_COST_MARGIN)[..., None]
        )
        point_indices = distances.argmax(axis=1)
        points = np.take_along_axis(self.points, point_indices[..., None], axis=1)
        costs = np.take_along_axis(self.costs, point_indices, axis=1)
        is_distant = distances.max(axis=1) > _MIN_RESTART_DISTANCE
        is_distant[:, 1:] &= np.diff(point_indices) != 0
        yield from self._minimize_from_starts(GridScanResult(points, costs, costs), is_distant)

    def search_by_evolution(self) -> Job[None]:
        """Run differential evolution from the best points and a sample of the others."""
        point_count = self.costs.shape[1]
        ranks = np.arange(POPULATION_SIZE) + (
            np.linspace(0, 1, POPULATION_SIZE) ** 3 * 0.6 * point_count
        ).astype(np.intp)
        point_indices = np.argsort(self.costs, kind="stable")[:, ranks % point_count]
        population = np.take_along_axis(self.points, point_indices[..., None], axis=1).swapaxes(
            0, 1
        )
        stages = JobSequence([9, 1])
        population, costs = yield from stages.run_next(
            run_differential_evolution(
                self.objective.compute_cost, population, self.participant_indices
            )
        )
        best_member = GridScanResult(population[0, :, None], costs[0, :, None], costs[0, :, None])
        yield from stages.run_next(
            self._minimize_from_starts(best_member, np.ones(best_member.costs.shape, bool))
        )

    def find_extreme_points(self) -> Array:
        """Return the `extreme_points` of `OptimizeResult`."""
        is_near_optimal = (self.costs <= self.optimum.cost[:, None] + PROFILE_NLL_THRESHOLD)[
            ..., None
        ]
        point_indices = [
            np.where(is_near_optimal, sign * self.points, np.inf).argmin(axis=1) for sign in (1, -1)
        ]
        rows = np.arange(len(self.participant_indices)).reshape(-1, 1, 1)
        extreme_points: Array = self.points[rows, np.stack(point_indices, axis=1)]
        return extreme_points


def _search_chunk(objective: Objective, participant_indices: Array) -> Job[tuple[Array, ...]]:
    """Run every search stage, and return the flattened fields of `OptimizeResult`."""
    search = _MultistartSearch(objective, participant_indices)
    stages = [(search.search_grid, 3)]
    if search.lapse_axes and search.uses_many_starts:
        stages.append((search.search_lines, 1))  # The next stage may move to another basin.
    if search.lapse_axes:
        stages.append((search.search_large_weights, 6))
    if len(search.grid_axes) > 1:
        stages += [(search.search_lines, 1), (search.restart_from_distant_points, 1)]
    if search.grid_axes and objective.behavior_model.is_nonsmooth:
        stages.append((search.search_by_evolution, 12))
    yield from run_jobs((stage() for stage, _ in stages), [weight for _, weight in stages])
    return *search.optimum, search.converged, search.find_extreme_points()


def minimize_multistart(objective: Objective, participant_indices: Array) -> Job[OptimizeResult]:
    """Search for the global minimum of `objective` for each of `participant_indices`."""
    search_job = map_chunks(
        partial(_search_chunk, objective), participant_indices, _PARTICIPANT_CHUNK_SIZE
    )
    *optimum, converged, extreme_points = yield from search_job
    return OptimizeResult(QuadraticModel(*optimum), converged, extreme_points)
