"""Estimates the trials needed for good recovery, from a larger sample than the charts show."""

import math
from dataclasses import replace

from rwcore.common.job import Job
from rwcore.fitting.recovery.plots import GOOD_RECOVERY_THRESHOLD, WIN_RATE_LABEL
from rwcore.fitting.recovery.trial_counts import (
    MIN_TRIAL_COUNT,
    RequiredTrials,
    estimate_required_trials,
    list_trial_counts,
)
from rwcore.plot import Line, Points
from rwlab.ui.components.markup import Markup, format_display_number, join_markup, render_tag
from rwlab.ui.components.percentages import format_percent
from rwlab.ui.framework.dom_patch import Chart, DomPatch
from rwlab.ui.framework.page import JobCache
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.choice.recovery_settings import BEHAVIOR_MODELS, RecoverySettings

_AGENT_COUNT, _SLOW_MODEL_AGENT_COUNT = 400, 100
"""A model with more than two free parameters takes 5 to 30 times as long to fit."""
_FULL_SAMPLE_TRIAL_LIMIT = 320
"""Longer tasks get fewer agents, so that each takes no longer than this one."""

_ESTIMATE_CACHE = SessionLocal(JobCache[dict[str, RequiredTrials]])


def _choose_agent_counts(settings: RecoverySettings) -> dict[int, int]:
    """Return the agent count to simulate for each trial count: at least `settings.agents`."""
    has_slow_model = any(
        len(BEHAVIOR_MODELS[model_id].free_bounds) > 2 for model_id in settings.models
    )
    full_count = _SLOW_MODEL_AGENT_COUNT if has_slow_model else _AGENT_COUNT
    return {
        trial_count: max(
            settings.agents, min(full_count, full_count * _FULL_SAMPLE_TRIAL_LIMIT // trial_count)
        )
        for trial_count in list_trial_counts(settings.trials)
    }


def _round_trial_count(trial_count: float, *, round_down: bool = False) -> int:
    """Round to a multiple of 5, or of 10 from 100: up, unless `round_down`."""
    step = 5 if trial_count < 100 else 10
    return step * (math.floor if round_down else math.ceil)(trial_count / step)


def _format_trial_count(trial_count: float, max_count: int, *, round_down: bool = False) -> str:
    """Format `trial_count` rounded, or as "over `max_count`" if it is larger."""
    if trial_count > max_count:
        return f"over {max_count:,}"
    return f"{_round_trial_count(trial_count, round_down=round_down):,}"


def describe_required_trials(label: str, required: RequiredTrials) -> tuple[str, str]:
    """Return the headline and the detail of the tile for the measure named `label`."""
    (estimate, low, high), max_count, final_value = required
    if high <= MIN_TRIAL_COUNT:
        return f"{MIN_TRIAL_COUNT} trials or fewer", ""
    headline = f"{_format_trial_count(estimate, max_count)} trials"
    if low > max_count:
        if label == WIN_RATE_LABEL:
            return headline, f"For {format_percent(final_value)} of agents by then"
        return headline, f"Correlation {format_display_number(final_value)} by then"
    start = _format_trial_count(low, max_count, round_down=True) if low > MIN_TRIAL_COUNT else "up"
    detail = f"95% range: {start} to {_format_trial_count(high, max_count)}"
    if low <= MIN_TRIAL_COUNT and high > max_count:
        detail = f"Too close to {GOOD_RECOVERY_THRESHOLD} to tell"
    return f"{'perhaps' if estimate > max_count else 'about'} {headline}", detail


def _render_tile(label: str, required: RequiredTrials) -> Markup:
    """Render the tile of the measure named `label`."""
    headline, detail = describe_required_trials(label, required)
    return render_tag(
        "div",
        render_tag("dt", label),
        render_tag("dd", f"{headline} ", render_tag("small", detail)),
    )


def estimate_for_settings(
    settings: RecoverySettings, model_id: str
) -> Job[dict[str, RequiredTrials]]:
    """Return the trials needed by each measure of `model_id`, ignoring `settings.seed`."""
    agent_counts = _choose_agent_counts(settings)
    task_settings = replace(
        settings,
        seed=RecoverySettings.seed,
        agents=RecoverySettings.agents,
        trials=RecoverySettings.trials,
    )
    cache_key = task_settings.command, model_id, tuple(agent_counts.items())
    return _ESTIMATE_CACHE.get().run_cached(
        cache_key,
        lambda: estimate_required_trials(task_settings.recovery_config, model_id, agent_counts),
    )


def render_tiles(settings: RecoverySettings, required: dict[str, RequiredTrials]) -> DomPatch:
    """Return a tile for each measure in `required`, and a sentence on their sample."""
    basis = (
        f"To reach {GOOD_RECOVERY_THRESHOLD}, in a separate sample of up to "
        f"{max(_choose_agent_counts(settings).values()):,} agents."
        if required
        else "The agents do not differ enough to be ranked."
    )
    tiles = join_markup(_render_tile(*item) for item in required.items())
    return DomPatch(html={"required-trials": tiles, "required-trials-basis": basis})


def mark_required_trials(chart: Chart, required: dict[str, RequiredTrials]) -> Chart:
    """Return `chart`, of recovery by trial count, with a marker at each finite estimate."""
    (panel,) = chart.plot.panels
    tones = {mark.name: mark.tone for mark in panel.marks if isinstance(mark, Line)}
    counts = {
        label: _round_trial_count(result.trial_count.estimate)
        for label, result in required.items()
        if label in tones and math.isfinite(result.trial_count.estimate)
    }
    markers = [
        Points(
            f"{label}: trials needed",
            [trial_count],
            [GOOD_RECOVERY_THRESHOLD],
            tones[label],
            11,
            "diamond",
            key="",
        )
        for label, trial_count in counts.items()
    ]
    if not markers:
        return chart
    note = "Diamonds are the trials needed, from a separate sample, so the lines may miss them."
    plot = chart.plot._replace(panels=[panel._replace(marks=[*panel.marks, *markers])])
    return Chart(
        plot, f"{chart.summary} {note}", parameter_caption=f"{chart.parameter_caption} {note}"
    )
