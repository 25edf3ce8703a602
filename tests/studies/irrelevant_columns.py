"""Columns that studies record, but that play no part in a Rescorla-Wagner fit."""

_INDEPENDENT_COLUMNS = ("rt", "onset", "age", "sex", "colour", "iti", "date")
_DERIVED_COLUMNS = ("correct", "best", "stay", "total", "previous")
IRRELEVANT_COLUMNS = _INDEPENDENT_COLUMNS + _DERIVED_COLUMNS


def sample_irrelevant_columns(rng, is_choice_task):
    """Return one to six of `IRRELEVANT_COLUMNS`. Only choice tasks have derived columns."""
    return rng.sample(
        IRRELEVANT_COLUMNS if is_choice_task else _INDEPENDENT_COLUMNS, rng.randint(1, 6)
    )


def add_irrelevant_cells(rng, trials, rows):
    """Add cells to one participant's `rows`, which record `trials`.

    `ChoiceTask` adds "correct", "best" and "stay", which depend on its design.
    """
    constants = {
        "age": rng.randint(18, 65),
        "sex": rng.choice("FM"),
        "date": f"2024-03-{rng.randint(1, 28):02}",
    }
    onset, total, previous_outcome = 0.0, 0, 0
    for trial, row in zip(trials, rows, strict=True):
        rt, iti = round(rng.lognormvariate(-0.4, 0.35), 4), rng.choice([1000, 1500, 2000])
        total += trial.outcome or 0
        row |= constants | {
            "rt": rt,
            "onset": round(onset, 2),
            "colour": rng.choice(["grey", "white", "teal"]),
            "iti": iti,
            "total": total,
            "previous": previous_outcome,
        }
        onset, previous_outcome = onset + rt + 1 + iti / 1000, trial.outcome or 0
