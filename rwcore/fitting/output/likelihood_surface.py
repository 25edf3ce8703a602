"""One participant's likelihood surface over one or two parameters."""

from collections.abc import Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.fitting.estimation import ModelFit
from rwcore.fitting.optimize.multistart import PROFILE_NLL_THRESHOLD
from rwcore.plot import Axis, Heatmap, Line, Panel, Plot, Points, Rule

_COARSE_GRID_SIZE, _SURFACE_GRID_SIZE, _CURVE_POINT_COUNT = 24, 49, 201
_MAX_VISIBLE_EXCESS_NLL = 7.0
"""The excess NLL beyond which the plotted likelihood is indistinguishable from 0."""


def get_default_surface_keys(model_fit: ModelFit) -> list[str]:
    """Return a rate and a weight if the model has both, as theirs is the main trade-off."""
    keys = model_fit.objective.parameter_keys
    weight_keys = [
        key for key in keys if key in model_fit.behavior_model.observation_model.weight_keys
    ]
    return (
        [keys[0], weight_keys[0]] if weight_keys and weight_keys[0] != keys[0] else list(keys[:2])
    )


def _compute_excess_nll(
    model_fit: ModelFit, participant_index: int, grid_axes: dict[int, Array]
) -> Job[Array]:
    """Return the NLL minus its minimum, with one axis for each coordinate in `grid_axes`."""
    objective, meshes = model_fit.objective, np.meshgrid(*grid_axes.values(), indexing="ij")
    optimum = [model_fit.estimates[key][participant_index] for key in objective.parameter_keys]
    parameter_values = np.tile(optimum, (meshes[0].size, 1, 1))
    for index, mesh in zip(grid_axes, meshes, strict=True):
        parameter_values[:, 0, index] = mesh.ravel()
    participant_indices = np.array([participant_index])
    nll = yield from objective.evaluator.compute_nll(
        objective.build_parameter_arrays(parameter_values, participant_indices), participant_indices
    )
    excess_nll: Array = nll.reshape(meshes[0].shape) - min(
        nll.min(), model_fit.nll[participant_index]
    )
    return excess_nll


def _build_grid_axes(
    model_fit: ModelFit, participant_index: int, keys: Sequence[str]
) -> Job[dict[int, Array]]:
    """Return each parameter's grid values, by coordinate index.

    They ascend, and cover coordinate 0 to where the likelihood is negligible, or to coordinate 1.
    """
    objective, grid_axes = model_fit.objective, {}
    coarse_grid = objective.to_parameter_values(
        np.linspace(0, 1, _COARSE_GRID_SIZE)[:, None], participant_index
    )
    columns = [objective.parameter_keys.index(key) for key in keys]
    surface = yield from _compute_excess_nll(
        model_fit, participant_index, {column: coarse_grid[:, column] for column in columns}
    )
    for axis, index in enumerate(columns):
        start, end = coarse_grid[[0, -1], index]
        visible_values = np.append(
            coarse_grid[np.nonzero(surface < _MAX_VISIBLE_EXCESS_NLL)[axis], index],
            model_fit.estimates[keys[axis]][participant_index],
        )
        visible_span = 1.3 * np.abs(visible_values - start).max()
        if 0 < visible_span < abs(end - start) / 2:
            end = start + np.copysign(visible_span, end - start)
        grid_axes[index] = np.linspace(
            min(start, end),
            max(start, end),
            _SURFACE_GRID_SIZE if len(keys) > 1 else _CURVE_POINT_COUNT,
        )
    return grid_axes


def build_likelihood_surface_plot(
    model_fit: ModelFit, participant_index: int, parameter_keys: Sequence[str] = ()
) -> Job[Plot]:
    """Plot the relative likelihood over `parameter_keys`: a heatmap for two, a curve for one.

    The other parameters are fixed at their estimates.
    """
    model_fit = model_fit.get_subgroup_fit(participant_index)
    parameter_keys = parameter_keys or get_default_surface_keys(model_fit)
    parameters = model_fit.behavior_model.parameters
    stages = JobSequence([1, 4])
    grid_axes = yield from stages.run_next(
        _build_grid_axes(model_fit, participant_index, parameter_keys)
    )
    excess_nll = yield from stages.run_next(
        _compute_excess_nll(model_fit, participant_index, grid_axes)
    )
    likelihood = np.exp(-excess_nll).round(5)
    axes = [Axis(parameters[key].name) for key in parameter_keys]
    optimum = [[float(model_fit.estimates[key][participant_index])] for key in parameter_keys]
    fixed_names = [
        parameters[key].name.lower()
        for key in model_fit.objective.parameter_keys
        if key not in parameter_keys
    ]
    notes = [f"Held at the estimate: {', '.join(fixed_names)}."] if fixed_names else []
    value_label, axis_values = "Relative likelihood", list(grid_axes.values())
    if len(parameter_keys) == 1:
        curve = Line("Likelihood", axis_values[0], likelihood, "estimate", key="")
        rules = [
            Rule("x", optimum[0][0], "Estimate"),
            Rule("y", float(np.exp(-PROFILE_NLL_THRESHOLD)), "95%"),
        ]
        return Plot([Panel([curve], axes[0], Axis(value_label, (0, 1)), rules=rules)], notes=notes)
    heatmap = Heatmap(
        value_label,
        axis_values[0],
        axis_values[1],
        likelihood.T,
        "Fit",
        midpoint_fraction=0.25,
        color_range=(0, 1),
    )
    optimum_marker = Points("Estimate", optimum[0], optimum[1], "negative", 11, "x")
    return Plot([Panel([heatmap, optimum_marker], axes[0], axes[1])], notes=notes)
