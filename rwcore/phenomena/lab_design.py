"""Export of a phenomenon as a lab design whose verdicts match its scoreboard row."""

from collections.abc import Mapping
from functools import lru_cache

from rwcore.common.parameter import format_number
from rwcore.design import read_design
from rwcore.hypotheses.formatting import format_operand
from rwcore.models import MODELS
from rwcore.phenomena.catalogue import Phenomenon
from rwcore.phenomena.model_variants import MODEL_VARIANTS, SEQUENCE_COUNT, ModelVariant


@lru_cache(maxsize=4)
def _format_hypothesis_lines(phenomenon: Phenomenon) -> list[str]:
    """Return an `@predict` line for each comparison of `phenomenon`."""
    design = read_design(phenomenon.design, notes=False)
    return [
        f"@predict={format_operand(higher, design)} > {format_operand(lower, design)}"
        for higher, lower in phenomenon.tests
    ]


def _format_settings(model_id: str, values: Mapping[str, float]) -> list[str]:
    """Return `values` as `key=value` settings scoped to `model_id`."""
    return [f"{model_id}.{key}={format_number(value)}" for key, value in values.items()]


def build_lab_design(
    phenomenon: Phenomenon, variant: ModelVariant, values: Mapping[str, float]
) -> str:
    """Return the design text of `phenomenon` under `variant`, with `values` as overrides.

    The text includes the comparisons, and gives every other model the defaults of its variant.
    """
    model_id = variant.model.id
    defaults = {
        parameter.key: parameter.default
        for parameter in variant.select_parameters(phenomenon).values()
    }
    variant_settings = _format_settings(model_id, {**defaults, **values})
    if variant.has_configural_cues:
        variant_settings.append(f"{model_id}.configural_cues=True")
    setting_lines = [
        [
            f"model={model_id}",
            *([f"orders={SEQUENCE_COUNT}"] if "rand" in phenomenon.design else []),
        ],
        *(
            _format_settings(key, MODEL_VARIANTS[key].default_overrides)
            for key in MODELS
            if key != model_id
        ),
        variant_settings,
    ]
    return "\n".join(
        [
            f"# From the phenomena: {phenomenon.name}",
            *(f"@{'; '.join(line)}" for line in setting_lines if line),
            *_format_hypothesis_lines(phenomenon),
            phenomenon.design,
        ]
    )
