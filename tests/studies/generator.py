"""A seeded generator of simulated studies: their files, and their ground truth."""

import random
from collections import defaultdict
from dataclasses import dataclass

from tests.studies.choice_task import ChoiceTask
from tests.studies.file_formats import BIDS_FORMAT, sample_file_format
from tests.studies.ground_truth import GroundTruth, Participant
from tests.studies.headings import sample_headings
from tests.studies.irrelevant_columns import (
    IRRELEVANT_COLUMNS,
    add_irrelevant_cells,
    sample_irrelevant_columns,
)
from tests.studies.response_task import ResponseTask
from tests.studies.structures import Structure, sample_structure

_PARTICIPANT_COUNTS = (1, 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 30)
_GROUPS = ("control", "patient")
_BEHAVIOR_COLUMNS = ("choice", "key", "response")
_FEEDBACK_COLUMNS = ("outcome", "cost", "gain", "loss", "forgone")


@dataclass(frozen=True)
class Study:
    """A simulated study."""

    structure: Structure
    files: dict[str, bytes]
    ground_truth: GroundTruth
    description: str

    def write_files(self, directory):
        """Write `files` to `directory`, and return their paths."""
        directory.mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            (directory / name).write_bytes(content)
        return [directory / name for name in self.files]


class _StudyBuilder:
    """The random settings of one study, and the steps that turn them into a `Study`."""

    def __init__(self, rng):
        self.rng, self.structure = rng, sample_structure(rng)
        self.features = features = set(self.structure.features)
        self.task = (ChoiceTask if self.structure.is_choice_task else ResponseTask)(
            rng, self.structure
        )
        self.has_runs, self.has_groups = "run_files" in features, "repeated_ids" in features
        self.has_blocks = bool(features & {"restarting_blocks", "continuing_blocks"})
        self.is_restarting = "restarting_blocks" in features or (
            self.has_runs and self.structure.is_choice_task and rng.random() < 0.4
        )
        block_count = rng.choice([2, 3, 4]) if self.has_blocks or self.has_runs else 1
        self.block_length = self.task.trial_count // block_count
        self.blocks = [index // self.block_length for index in range(self.task.trial_count)]
        self.is_numbered_by_block = self.has_runs or rng.random() < 0.6
        self.is_bids = self.has_runs and rng.random() < 0.6
        id_format = "1{:02}" if self.is_bids else rng.choice(["{}", "1{:02}", "s{:02}", "P{}"])
        count = rng.choice(_PARTICIPANT_COUNTS)
        self.ids = [id_format.format(number + 1) for number in range(count)]
        if self.has_groups:
            self.ids = 2 * self.ids[: (count + 1) // 2]
        self.invalid_cell, self.missed_probability = None, 0
        if features & {"missed_code", "stray_value"}:
            self.invalid_cell = self.task.sample_invalid_value("stray_value" in features)
        if "missed_code" in features or (
            not self.invalid_cell and self.structure.task != "go_nogo" and rng.random() < 0.3
        ):
            self.missed_probability = rng.uniform(0.01, 0.06)
        self.invalid_text = str(self.invalid_cell[1]) if self.invalid_cell else None
        self.blank_text = rng.choice(["", "NA"])
        self.missed_feedback = rng.choice([0, self.blank_text])

    def _mark_missed(self, row):
        """Overwrite the cells of `row` as the experiment records a missed trial."""
        if "stray_value" not in self.features:
            row |= {name: self.blank_text for name in _BEHAVIOR_COLUMNS if name in row}
            row |= {name: self.missed_feedback for name in _FEEDBACK_COLUMNS if name in row}
        if self.invalid_cell:
            row.update([self.invalid_cell])

    def _simulate_participants(self):
        """Return the `Participant`s, and all of their rows as cells by column."""
        rng, participants, all_rows = self.rng, [], []
        stray_index = rng.randrange(len(self.ids)) if "stray_value" in self.features else None
        for participant_index, participant_id in enumerate(self.ids):
            missed_indices = {
                index for index in range(len(self.blocks)) if rng.random() < self.missed_probability
            }
            if participant_index == stray_index:
                missed_indices.add(rng.randrange(len(self.blocks)))
            trials, rows = self.task.simulate_participant(
                self.blocks, missed_indices, self.is_restarting
            )
            add_irrelevant_cells(rng, trials, rows)
            for index, row in enumerate(rows):
                row["participant"], row["block"] = participant_id, self.blocks[index] + 1
                row["group"] = _GROUPS[2 * participant_index // len(self.ids)]
                row["trial"] = 1 + (
                    index % self.block_length if self.is_numbered_by_block else index
                )
                if index in missed_indices:
                    self._mark_missed(row)
            participants.append(Participant(participant_id, trials))
            all_rows += rows
        return participants, all_rows

    def _sample_layout(self, rows):
        """Return the columns in order, and the template of the name of each row's file."""
        rng, stem, index_columns = self.rng, "data", ["participant"]
        if self.is_bids:
            stem, index_columns = "sub-{participant}_task-learning_run-{block:02}_events", []
        elif self.has_runs:
            stem = "{participant}_run{block}"
        elif self.has_groups:
            stem = rng.choice(["data", "{group}"])
            index_columns += ["group"] * (stem == "data" or rng.random() < 0.5)
        elif rng.random() < 0.3:
            stem, index_columns = "{participant}", rng.choice([[], ["participant"]])
        index_columns += ["block"] * self.has_blocks + ["trial"] * (rng.random() < 0.8)
        excluded_columns = {"participant", "group", "block", "trial", *IRRELEVANT_COLUMNS}
        other_columns = [column for column in rows[0] if column not in excluded_columns]
        other_columns += sample_irrelevant_columns(rng, self.structure.is_choice_task)
        if rng.random() < 0.6:
            rng.shuffle(other_columns)
        columns = index_columns + other_columns
        if rng.random() < 0.2:
            rng.shuffle(columns)
        return columns, stem

    def _list_true_options(self, headings, stem):
        """Return the true values of each import option for files named by the template `stem`."""
        participant, group, block = (headings.get(n, "") for n in ("participant", "group", "block"))
        has_one_id_per_file = "{participant}" in stem or len(set(self.ids)) == 1
        continuation = "new-block" if self.is_restarting else "same-block"
        return self.task.list_true_options(headings) | {
            "participant": [participant, *[""] * has_one_id_per_file],
            "condition": [group, *([] if self.has_groups else [headings.get("sex", "")])],
            "block": [block if self.is_restarting else ""],
            "trial": [headings.get("trial", ""), headings.get("onset", ""), ""],
            "restarts": ["new-participant" if self.has_groups else continuation],
            "missed": [self.invalid_text],
            "no_feedback": [()],
            "layout": ["long"],
        }

    def build_study(self):
        """Simulate the participants, and return the `Study`."""
        participants, rows = self._simulate_participants()
        while not self.task.is_identifiable(participants):
            participants, rows = self._simulate_participants()
        columns, stem = self._sample_layout(rows)
        headings = sample_headings(self.rng, self.structure.heading_style, columns)
        file_format = BIDS_FORMAT if self.is_bids else sample_file_format(self.rng, len(rows))
        rows_by_name = defaultdict(list)
        for row in rows:
            name = f"{stem.format_map(row)}.{file_format.suffix}"
            rows_by_name[name].append([row[column] for column in columns])
        files = {
            name: file_format.encode_table(list(headings.values()), file_rows)
            for name, file_rows in rows_by_name.items()
        }
        true_options = self._list_true_options(headings, stem)
        description_lines = [
            f"Simulated: {len(participants)} participants × {len(self.blocks)} trials.",
            *self.structure.describe_features(),
            f"Columns: {headings}",
            "True options:",
            *(f"  {name}: {values}" for name, values in true_options.items() if any(values)),
        ]
        ground_truth = GroundTruth(participants, true_options, self.invalid_text)
        return Study(self.structure, files, ground_truth, "\n".join(description_lines))


def generate_study(seed, index):
    """Return the `Study` at `index` in the sequence for `seed`."""
    return _StudyBuilder(random.Random(f"{seed}/{index}")).build_study()
