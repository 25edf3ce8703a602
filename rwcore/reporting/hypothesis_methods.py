"""Methods-section sentences on a design's hypotheses and on the rules that evaluate them."""

from collections.abc import Iterator, Sequence

from rwcore.common.formatting import join_names
from rwcore.design import Design, DesignError
from rwcore.engine.divergence import MAX_PREDICTION_RATIO, MAX_SUMMED_RATE
from rwcore.engine.probes import MIN_NOISE_SEQUENCES
from rwcore.hypotheses.contrast import MIN_DIFFERENCE_FRACTION, STANDARD_ERROR_MULTIPLIER
from rwcore.hypotheses.evaluation import BoundModel
from rwcore.hypotheses.formatting import Hypothesis
from rwcore.hypotheses.parser import parse_hypotheses
from rwcore.hypotheses.robustness import ROBUSTNESS_SAMPLE_COUNT
from rwcore.models.base import Model
from rwcore.models.registry import ModelRegistry
from rwcore.reporting.simulation_methods import describe_parameters

_OPERATOR_WORDS = {"<": "below", ">": "above"}


def parse_valid_hypotheses(design: Design) -> list[Hypothesis]:
    """Return the design's hypotheses, or an empty list if any fails to parse."""
    try:
        return parse_hypotheses(design)
    except DesignError:
        return []


def list_other_models(designs: Sequence[Design], registry: ModelRegistry) -> list[Model]:
    """Return the models that get a verdict besides those of `designs`.

    These are the rest of `registry`, unless `designs` include a custom model.
    """
    models = [design.model for design in designs]
    if not all(map(registry.is_built_in, models)):
        return []
    return [model for model in registry.values() if model not in models]


def describe_hypotheses(design: Design, hypotheses: Sequence[Hypothesis]) -> Iterator[str]:
    """Yield the sentences that state `hypotheses`, and the rules for verdicts and robustness."""
    clauses = (
        f"{left.label} would be {_OPERATOR_WORDS[operator]} {right.label}"
        for left, operator, right in hypotheses
    )
    yield f"The prediction was that, at test, {join_names(clauses, None)}."
    noise_clause = (
        f", and {STANDARD_ERROR_MULTIPLIER} times the summed standard errors of its probes"
    )
    if design.orders < MIN_NOISE_SEQUENCES:
        noise_clause += f", with their spread estimated from {MIN_NOISE_SEQUENCES} orders"
    has_multiplier = any(
        operand.factor != 1
        for hypothesis in hypotheses
        for operand in hypothesis.ordered_comparison
    )
    multiplier_clause = ", scaled by each side's multiplier" if has_multiplier else ""
    yield (
        f"It held under a model if {'the' if len(hypotheses) == 1 else 'every'} difference in that "
        f"direction exceeded {MIN_DIFFERENCE_FRACTION:.0%} of the largest outcome or starting "
        "strength behind its "
        f"probes{multiplier_clause}{noise_clause if design.is_random else ''}."
    )
    yield (
        "A model got no verdict if learning diverged: if the learning rates on a trial added up "
        f"to over {MAX_SUMMED_RATE}, or a prediction exceeded {MAX_PREDICTION_RATIO} times the "
        "largest outcome or starting strength for each cue of the group's largest compound."
    )
    yield (
        f"Robustness was the share of {ROBUSTNESS_SAMPLE_COUNT} settings in which it held, "
        "with each parameter but λ and the starting strengths drawn log-uniformly from half to "
        "twice its value, within its legal range."
    )


def describe_other_models(design: Design, bound_models: Sequence[BoundModel]) -> Iterator[str]:
    """Yield the sentences that give the parameter values of `bound_models`.

    Configural cues, orders and seed are mentioned only where they differ from `design`.
    """
    yield "The prediction was also tested under these models."
    for model, other_design, _ in bound_models:
        if not other_design:
            yield f"{model.name} could not run the design."
            continue
        yield f"{model.name}, after {model.source}."
        yield from describe_parameters(other_design, include_names=False)
        if other_design.has_configural_cues != design.has_configural_cues:
            yield f"It had {'' if other_design.has_configural_cues else 'no '}configural cues."
        if other_design.is_random and (other_design.orders, other_design.seed) != (
            design.orders,
            design.seed,
        ):
            yield f"It had {other_design.orders:,} random orders with seed {other_design.seed}."
