"""The plot of a model comparison."""

from rwcore.fitting.comparison.ranking import ModelComparison, RankedModel
from rwcore.plot import Axis, Bars, Panel, Plot


def format_model_label(entry: RankedModel) -> str:
    """Return the name of the model of `entry`, marked if the comparison added it as a control."""
    return entry.behavior_model.name + (" (control)" if entry.is_control else "")


def format_criterion_heading(comparison: ModelComparison) -> str:
    """Return the name of the criterion of `comparison`, for a heading."""
    return "Integrated BIC" if comparison.is_integrated else "Summed BIC"


def build_comparison_plot(comparison: ModelComparison) -> Plot:
    """Plot each model's score relative to the best model's."""
    entries, notes = list(comparison.ranking), []
    last = entries[-1]
    # A baseline that fits much worse, as expected, would compress every other bar.
    if (
        len(entries) > 2
        and last.model_fit is comparison.fit_set.baseline_fit
        and last.above_best > 3 * entries[-2].above_best
    ):
        notes.append(
            f"{format_model_label(entries.pop())} is off the scale, at {last.above_best:,.0f}."
        )
    title = f"{format_criterion_heading(comparison)} above the best"
    labels, differences = (
        list(map(format_model_label, entries)),
        [entry.above_best for entry in entries],
    )
    return Plot(
        [Panel([Bars(title, labels, differences, "estimate", key="")], y=Axis(title, (0,)))],
        notes=notes,
    )
