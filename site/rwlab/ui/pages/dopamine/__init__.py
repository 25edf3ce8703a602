"""The dopamine page: temporal-difference (TD) prediction errors within a trial."""

from collections.abc import Iterator
from dataclasses import replace

from rwcore.common.errors import InputError
from rwcore.common.job import Job, JobSequence
from rwcore.common.spreadsheet import format_csv
from rwcore.td import RunawayError, spike_simulation
from rwcore.td.experiments import Experiment, ExperimentResult, get_reward_delay
from rwlab.ui.components.markup import typeset_number
from rwlab.ui.framework.dom_patch import (
    Chart,
    DomPatch,
    RenderStream,
    interleave_progress,
    stream_download,
)
from rwlab.ui.framework.page import (
    ControlEvent,
    JobCache,
    Page,
    PlaybackConfig,
    RenderContext,
    StateUpdate,
)
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.framework.url_state import QueryReader, validate_choice
from rwlab.ui.pages.dopamine import charts, presets, raster_plots, stability_notes
from rwlab.ui.pages.dopamine import state as page_state
from rwlab.ui.pages.dopamine.questions import DOPAMINE_QUESTIONS
from rwlab.ui.pages.dopamine.state import DopaminePageState, run_cached_experiment

MAX_CSV_ROWS = 2_000_000

_ResultAndCharts = tuple[ExperimentResult, dict[str, Chart]]
_CHART_CACHE = SessionLocal(JobCache[_ResultAndCharts])


def _migrate_state(state: DopaminePageState, query: QueryReader) -> DopaminePageState:
    """Resolve the guided question in `query`."""
    scenario = replace(state.experiment, seed=Experiment.seed)
    return replace(
        state, question=DOPAMINE_QUESTIONS.resolve_question_id(state.question, query, scenario)
    )


def _handle_event(
    state: DopaminePageState, event: ControlEvent
) -> DopaminePageState | StateUpdate[DopaminePageState]:
    """Apply `event` to `state`, with a notice of any side effect."""
    experiment = state.experiment
    if event.name == "ask":
        question = DOPAMINE_QUESTIONS[event.value]
        scenario = replace(question.initial_scenario, seed=experiment.seed)
        return question.build_setup_update(DopaminePageState(scenario, question=question.id))
    if event.name == "preset":
        preset = presets.PRESETS[validate_choice(presets.PRESETS, event.value)]
        scenario = replace(preset.experiment, seed=experiment.seed)
        return StateUpdate(DopaminePageState(scenario), f"{preset.name}.")
    new_state = page_state.apply_event(state, event)
    if event.name != "reseed":
        return StateUpdate(
            new_state,
            stability_notes.describe_timing_adjustment(
                experiment, new_state.experiment, event.name
            ),
        )
    return StateUpdate(
        new_state, stability_notes.describe_reseeding(experiment, new_state.experiment)
    )


def _simulate_and_build_charts(experiment: Experiment) -> Job[_ResultAndCharts]:
    """Run `experiment`, and build the charts that do not depend on the selected trial."""
    stages = JobSequence([8, 2])  # The simulation, then the charts.
    result = yield from stages.run_next(run_cached_experiment(experiment))
    yield 0.8
    charts_by_id = {"td-heatmap": charts.build_heatmap_chart(experiment, result)}
    yield 0.9
    charts_by_id["td-comparison"] = charts.build_comparison_chart(experiment, result)
    for index, name in enumerate(raster_plots.PROBE_NAMES):
        yield 0.95
        charts_by_id[f"td-{name}"] = raster_plots.build_probe_chart(experiment, result, index)
    return result, charts_by_id


def _render_controls(state: DopaminePageState) -> DomPatch:
    """Render the controls' help text, values and slider limits."""
    experiment = state.experiment
    max_reward_time = experiment.steps - get_reward_delay(experiment.procedure)
    maxima = {
        "pick": experiment.trials,
        "cue_time": max_reward_time - 1,
        "reward_time": max_reward_time,
    }
    return DomPatch(
        html={
            "help-gamma": stability_notes.describe_discount(experiment),
            "help-withheld": stability_notes.describe_withheld_trials(experiment),
        },
        values={"pick": state.selected_trial, "preset": ""},
        attributes={
            f"slider-{key}": {"max": str(maximum), "data-default-range": False}
            for key, maximum in maxima.items()
        },
    )


def _render_warnings(experiment: Experiment, instability_warning: str) -> DomPatch:
    """Render the instability and divergence warnings, hiding those that are empty."""
    divergence = stability_notes.describe_divergence(experiment)
    patch = DomPatch(
        html={"td-unstable": instability_warning, "td-diverging": divergence},
        commands={"stale": None},
    )
    patch.set_visibility(td_unstable=instability_warning, td_diverging=divergence)
    return patch


def _render_page(state: DopaminePageState, context: RenderContext) -> RenderStream:
    """Yield the patches for the controls, warnings, charts and guided questions."""
    experiment = state.experiment
    yield _render_controls(state)
    try:
        result, charts_by_id = yield from _CHART_CACHE.get().run_cached(
            experiment, lambda: _simulate_and_build_charts(experiment)
        )
    except RunawayError:
        yield _render_warnings(experiment, stability_notes.OVERFLOW_WARNING)
        yield DomPatch(commands={"withhold": True})
        return
    patch = _render_warnings(
        experiment, stability_notes.OVERSHOOT_WARNING if result.is_unstable else ""
    )
    patch.html["td-gain"] = typeset_number(
        f"{spike_simulation.choose_gain(result.probe_errors):.3g}"
    )
    patch.attributes["td-charts"] = {"data-long": experiment.steps > charts.MAX_RESOLVABLE_STEPS}
    patch.charts = charts_by_id | {
        "td-trial": charts.build_trial_chart(experiment, result, state.selected_trial)
    }
    if state.picked:
        patch.charts["td-heatmap"] = charts.add_trial_marker(
            charts_by_id["td-heatmap"], state.selected_trial
        )
    yield patch
    yield from DOPAMINE_QUESTIONS.render_questions(state.question, experiment, context.open_details)


def _iter_csv_chunks(result: ExperimentResult) -> Iterator[str]:
    """Yield the CSV header, then one chunk per trial with one row per time step."""
    yield format_csv([["trial", "step", "cues", "reward", "value", "error", "error_1972"]])
    step_rows_by_episode = {
        episode: [
            (step, episode.format_active_cues(step), episode.rewards.get(step, 0))
            for step in range(1, result.errors.shape[1] + 1)
        ]
        for episode in set(result.episodes)
    }
    for index, episode in enumerate(result.episodes):
        values, errors = result.values[index].tolist(), result.errors[index].tolist()
        rows = zip(step_rows_by_episode[episode], values, errors, strict=True)
        trial_error = result.trial_errors[index]
        yield format_csv(
            (index + 1, *step, value, error, trial_error) for step, value, error in rows
        )


def _export_steps_csv(state: DopaminePageState) -> RenderStream:
    """Stream the CSV download. Raise InputError if it would exceed `MAX_CSV_ROWS`."""
    max_trials = MAX_CSV_ROWS // state.experiment.steps
    if state.experiment.trials > max_trials:
        raise InputError(
            f"The file has a row for each step, and at most {MAX_CSV_ROWS:,}. "
            f"Lower the trials to {max_trials:,}."
        )
    result = yield from run_cached_experiment(state.experiment)
    yield from stream_download(
        "td-learning.csv", interleave_progress(_iter_csv_chunks(result), state.experiment.trials)
    )


_PLAYBACK = PlaybackConfig(
    120,
    page_state.advance_playback,
    pause_events=("pick", "ask", "preset"),
    prepare_state=page_state.rewind_playback,
)
PAGE = Page(
    DopaminePageState(),
    _handle_event,
    _render_page,
    {"csv": _export_steps_csv},
    _PLAYBACK,
    _migrate_state,
)
