"""The components that may follow a learner in a model id, as in `two-rates+kernel+lapse`."""

from dataclasses import dataclass
from typing import Literal

from rwcore.common.parameter import Parameter
from rwcore.models.base import Model
from rwcore.models.choice_models import CHOICE_KERNEL_MODEL, UNIT_INTERVAL

COMPONENT_SEPARATOR = "+"
MAX_WEIGHT = 50
"""The default upper bound of a softmax or logistic weight, for a signal whose range is 1."""
UNBOUNDED = 1e12

KERNEL_WEIGHT = Parameter(
    "kernel_weight", "βₖ", "Habit weight", "How strictly choices follow habit.",
    1, -UNBOUNDED, UNBOUNDED,
)  # fmt: skip
LAPSE = Parameter("lapse", "ε", "Lapse", "The chance of picking at random.", 0.1)
OPTION_BIAS = Parameter(
    "option_bias", "b", "Side or go bias", "Added to the logit of the first side, or of go.",
    0, -UNBOUNDED, UNBOUNDED,
)  # fmt: skip
PAVLOVIAN_WEIGHT = Parameter(
    "pavlovian_weight", "π", "Pavlovian weight", "How much the context's value promotes go.",
    0, -UNBOUNDED, UNBOUNDED,
)  # fmt: skip
RATE_FORGONE = Parameter(
    "rate_forgone", "αᵤ", "Rate when unchosen", "The learning rate of an unchosen option.", 0.3
)
RESPONSE_DRIFT = Parameter(
    "drift", "", "Drift", "The steady change in the response from the first trial to the last.",
    0, -UNBOUNDED, UNBOUNDED,
)  # fmt: skip

_GLAESCHER_2009 = (
    "Gläscher, J., Hampton, A. N., & O'Doherty, J. P. (2009). Determining a role for ventromedial "
    "prefrontal cortex in encoding action-based value signals during reward-related decision "
    "making. Cerebral Cortex, 19(2), 483–495."
)
_GUITART_MASIP_2012 = (
    "Guitart-Masip, M., Huys, Q. J. M., Fuentemilla, L., Dayan, P., Duzel, E., & Dolan, R. J. "
    "(2012). Go and no-go learning in reward and punishment: Interactions between affect and "
    "effect. NeuroImage, 62(1), 154–166."
)


@dataclass(frozen=True, eq=False)
class Component:
    """A mechanism that can be added to a behavior model."""

    id: str
    name: str
    """A noun phrase, as it appears in the middle of a model's name."""
    description: str
    methods: str
    """Its methods sentence. It supplements those of the learning and observation models."""
    references: tuple[str, ...] = ()
    """The full reference of each work that `methods` cites."""
    parameter: Parameter | None = None
    """Its free parameter, other than those of `learning_model`."""
    bounds: tuple[float, float] = UNIT_INTERVAL
    """The default bounds of `parameter`, in `bounds_unit`."""
    bounds_unit: Literal["absolute", "inverse_outcome_span", "intercept_range"] = "absolute"
    signal_name: str = ""
    """If `parameter` is a weight, the name of the signal that it multiplies."""
    learning_model: Model | None = None
    """An additional learner, which supplies the signal."""
    behavior_name: str = "choice"
    """The `Dataset.behavior_name` of the data that it applies to."""
    needs_values: bool = False
    """Whether the learner must learn values from outcomes."""


KERNEL_COMPONENT = Component(
    "kernel",
    "kernel",
    "Choices also follow habit.",
    "The logit of each option included kernel_weight × K, to model perseveration.",
    parameter=KERNEL_WEIGHT,
    bounds=(0.0, float(MAX_WEIGHT)),
    signal_name="K",
    learning_model=CHOICE_KERNEL_MODEL,
)
LAPSE_COMPONENT = Component(
    "lapse",
    "lapse",
    "Some choices are random.",
    "The probability of a choice was (1 − lapse) × its softmax probability + lapse / the number "
    "of options offered.",
    parameter=LAPSE,
)
BIAS_COMPONENT = Component(
    "bias",
    "side or go bias",
    "The first side, or go, is favored whatever it earns.",
    "option_bias was added to the logit of go in a go/no-go task, and otherwise to that of the "
    "first option offered.",
    parameter=OPTION_BIAS,
    bounds=(-MAX_WEIGHT / 2, MAX_WEIGHT / 2),
    signal_name="[go, or else the first option]",
)
PAVLOVIAN_COMPONENT = Component(
    "pavlovian",
    "Pavlovian bias",
    "A context that predicts reward promotes go.",
    "The logit of go included pavlovian_weight × V(context), which learned from every outcome in "
    "that context by the learner's rule and parameters (Guitart-Masip et al., 2012).",
    (_GUITART_MASIP_2012,),
    parameter=PAVLOVIAN_WEIGHT,
    bounds=(-MAX_WEIGHT, MAX_WEIGHT),
    bounds_unit="inverse_outcome_span",
    signal_name="V(context) × [go]",
    needs_values=True,
)
FORGONE_COMPONENT = Component(
    "forgone",
    "forgone rate",
    "An unchosen option learns at a rate of its own.",
    "In this model, an unchosen option learned from its outcome by ΔV = rate_forgone × "
    "(outcome − V), instead of by the learner's rule.",
    parameter=RATE_FORGONE,
    needs_values=True,
)
FICTIVE_COMPONENT = Component(
    "fictive",
    "fictive updating",
    "An unchosen option learns from the opposite of the outcome.",
    "Each unchosen option whose outcome was not shown learned from the fictive outcome "
    "2 × start − outcome (Gläscher et al., 2009).",
    (_GLAESCHER_2009,),
    needs_values=True,
)
DRIFT_COMPONENT = Component(
    "drift",
    "drift",
    "The response also changes steadily over trials.",
    "The linear predictor included drift × t, where t rose evenly from 0 on a participant's first "
    "trial to 1 on their last. The baseline had the same term.",
    parameter=RESPONSE_DRIFT,
    bounds=(-0.5, 0.5),
    bounds_unit="intercept_range",
    signal_name="t",
    behavior_name="response",
)
COMPONENTS = {
    component.id: component
    for component in (
        KERNEL_COMPONENT,
        LAPSE_COMPONENT,
        BIAS_COMPONENT,
        PAVLOVIAN_COMPONENT,
        FORGONE_COMPONENT,
        FICTIVE_COMPONENT,
        DRIFT_COMPONENT,
    )
}
"""By id. The weights of a composed model, and their signals, are in this order."""
