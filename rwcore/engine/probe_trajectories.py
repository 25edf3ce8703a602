"""Probe trajectories: each probe's prediction after every trial and during every wait."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.design import Design
from rwcore.engine.group_simulator import GroupSimulator, SimulatedBlock, VariedValues
from rwcore.engine.learner import BatchLearner
from rwcore.engine.probes import ProbeResults, measure_run_probes, merge_runs
from rwcore.engine.schedule import ScheduleBlock
from rwcore.models.base import State
from rwcore.models.trial_block import Trial, build_trial_block

WAIT_SAMPLE_COUNT = 10


class PhaseSegment(NamedTuple):
    """A phase's wait, or its trials."""

    phase_number: int
    """1-based. Phase 0 is the initial state."""
    has_trials: bool
    length: int


SegmentPredictions: TypeAlias = dict[PhaseSegment, Array]
"""Means over sequences, of shape (samples, parameter_sets), evenly spaced up to a segment's end.
Phases with only probes do not change the state, and are omitted."""


class ProbeTrajectories(NamedTuple):
    """A design's probe statistics, and the trajectories that lead to them."""

    probe_results: ProbeResults
    """The same as the result of `measure_probes`."""
    segment_predictions: dict[tuple[str, str, str], SegmentPredictions]
    """By group, outcome and compound."""


def _stack_states(states: Sequence[State]) -> State:
    """Stack `states` along a new leading axis."""
    return {key: np.array([state[key] for state in states]) for key in states[0]}


class _TrajectoryRecorder:
    """Wraps a simulator, and evaluates all of its group's probes on every intermediate state."""

    def __init__(self, simulator: GroupSimulator) -> None:
        self._simulator = simulator
        probes = [trial_type for trial_type in simulator.group.trial_types if trial_type.is_probe]
        self._compounds = [trial_type.compound_name for trial_type in probes]
        cue_indices = [
            simulator.group.compound_cue_indices[trial_type.cues] for trial_type in probes
        ]
        max_cue_count, padding = max(map(len, cue_indices)), simulator.setup.cue_count
        self._cue_indices = np.array(
            [row + [padding] * (max_cue_count - len(row)) for row in cue_indices]
        )
        self._prediction_blocks: dict[PhaseSegment, list[Array]] = {}
        self._record_history(
            PhaseSegment(0, False, 0), _stack_states([simulator.learner.state_store.state])
        )

    @np.errstate(all="ignore")
    def _record_history(self, segment: PhaseSegment, history: State) -> None:
        """Evaluate the probes on `history`, of shape (samples, ..., parameter_sets, sequences).

        Each sample of each sequence becomes one sequence of a batch, so a probe needs one call.
        """
        sample_count, *_, sequence_count = history["v"].shape
        zeros = np.zeros((len(self._cue_indices), 1, sample_count * sequence_count))
        setup = self._simulator.setup
        probe_block = build_trial_block(
            setup, self._cue_indices[..., None, None], zeros, beta=zeros
        )
        store = BatchLearner(setup).state_store
        # This also widens the sequence axis.
        state_indices_by_probe = store.prepare_trial_indices(probe_block)
        store.set_state(
            {
                key: np.moveaxis(rows, 0, -2).reshape(*rows.shape[1:-1], -1)
                for key, rows in history.items()
            }
        )
        predictions = [
            self._simulator.design.model.predict(
                store.read_trial_state(state_indices), Trial(probe_block, index)
            )
            for index, state_indices in enumerate(state_indices_by_probe)
        ]
        probe_predictions = np.reshape(
            predictions, (len(predictions), -1, sample_count, sequence_count)
        )
        self._prediction_blocks.setdefault(segment, []).append(
            probe_predictions.mean(axis=-1).swapaxes(1, 2)
        )

    def _record_waits(self, phase_indices: Iterable[int]) -> None:
        """Sample the waits of `phase_indices`, without changing the learner's state."""
        setup, state = self._simulator.setup, self._simulator.learner.state_store.state
        for phase_index in phase_indices:
            if step_count := self._simulator.group.phases[phase_index].wait:
                wait = self._simulator.design.model.wait or (lambda *_: {})
                times = [
                    step_count * (index + 1) // WAIT_SAMPLE_COUNT
                    for index in range(WAIT_SAMPLE_COUNT)
                ]
                states = [state | wait(state, setup, time) for time in times]
                self._record_history(
                    PhaseSegment(phase_index + 1, False, step_count), _stack_states(states)
                )
                state = states[-1]

    def run_block(self, schedule_block: ScheduleBlock) -> SimulatedBlock:
        """Run `schedule_block` and record the probes' predictions."""
        self._record_waits(schedule_block.starting_phase_indices)
        phase = self._simulator.group.phases[schedule_block.phase_index]
        if all(trial_type.is_probe for trial_type in phase.trial_types):
            return self._simulator.run_block(schedule_block)
        simulated_block = self._simulator.run_block(
            schedule_block, [*self._simulator.learner.state_store.state]
        )
        self._record_history(
            PhaseSegment(schedule_block.phase_index + 1, True, phase.trial_count),
            simulated_block.output.state_history,
        )
        return simulated_block

    def build_trajectories(self) -> dict[str, SegmentPredictions]:
        """Return the recorded predictions by probe compound."""
        joined = {
            segment: np.concatenate(blocks, axis=1)
            for segment, blocks in self._prediction_blocks.items()
        }
        return {
            compound: {segment: rows[index] for segment, rows in joined.items()}
            for index, compound in enumerate(self._compounds)
        }


def compute_probe_trajectories(
    design: Design, varied_values: VariedValues | None = None
) -> Job[ProbeTrajectories]:
    """Compute the trajectory of each probe in `design`, whose groups must all have one.

    Use few parameter sets: they run as one batch, and every trial is stored.
    """
    results, trajectories, runs = [], {}, design.group_outcome_pairs
    job_sequence = JobSequence([1] * len(runs))
    for group, outcome in runs:
        simulator = GroupSimulator(design, group, outcome, varied_values)
        recorder = _TrajectoryRecorder(simulator)
        job = measure_run_probes(simulator, recorder.run_block)
        results.append((yield from job_sequence.run_next(job)))
        for compound, trajectory in recorder.build_trajectories().items():
            trajectories[group.name, outcome, compound] = trajectory
    return ProbeTrajectories(merge_runs(results), trajectories)
