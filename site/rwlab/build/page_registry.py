"""The registry of the site's pages, in menu order. The first is the home page."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rwcore.data import limits as data_limits
from rwcore.design.parser.tokenizer import MAX_BYTES
from rwcore.exercises.exercise import DECIMALS
from rwcore.fitting.recovery.plots import GOOD_RECOVERY_THRESHOLD
from rwcore.hypotheses import contrast, robustness
from rwcore.models import MODELS
from rwcore.td import spike_simulation
from rwlab.build.bundle_plan import PageDependencies
from rwlab.build.scoreboard_cache import build_scoreboard_context
from rwlab.ui.pages.choice import questions as choice_questions
from rwlab.ui.pages.choice import recovery_settings
from rwlab.ui.pages.choice import state as choice_state
from rwlab.ui.pages.dopamine import state as dopamine_state
from rwlab.ui.pages.dopamine.presets import PRESETS
from rwlab.ui.pages.dopamine.questions import DOPAMINE_QUESTIONS
from rwlab.ui.pages.lab.examples import EXAMPLE_TITLES
from rwlab.ui.pages.lab.sliders import SEED_SLIDER, SEQUENCE_COUNT_SLIDER
from rwlab.ui.pages.lesson import state as lesson_state
from rwlab.ui.pages.lesson.diagrams import build_normal_density_path
from rwlab.ui.pages.lesson.questions import LESSON_QUESTIONS


class PageConfig(NamedTuple):
    """The build configuration of a page.

    Its key in PAGES also names its package in `rwlab.ui.pages` and its template in
    `rwlab/web/templates`.
    """

    title: str
    dependencies: PageDependencies = PageDependencies()
    max_file_bytes: int = 0
    """The size limit for opened files, or 0 if the page opens none."""
    max_file_count: int = 1
    get_template_context: Callable[[], dict[str, Any]] = dict
    """Returns the variables of the page's template."""
    parent_page: str = ""
    """The page whose menu item this page uses, if it has no menu item."""
    progress_keys: tuple[str, ...] = ()
    """The URL query keys that hold a student's progress, which reopening the URL resumes."""


PAGES = {
    "lesson": PageConfig(
        "Lesson",
        get_template_context=lambda: {
            "lesson_state": lesson_state,
            "guided_questions": LESSON_QUESTIONS,
            "build_normal_density_path": build_normal_density_path,
        },
    ),
    "lab": PageConfig(
        "Lab",
        PageDependencies(
            ["numpy"], lazy_modules={"rwlab.ui.framework.text_codecs": ["charset_normalizer"]}
        ),
        max_file_bytes=MAX_BYTES,
        get_template_context=lambda: {
            "decimals_parameter": DECIMALS,
            "example_titles": EXAMPLE_TITLES,
            "min_difference_fraction": contrast.MIN_DIFFERENCE_FRACTION,
            "parameter_set_count": robustness.ROBUSTNESS_SAMPLE_COUNT,
            "models": list(MODELS.values()),
            "randomization_parameters": (SEQUENCE_COUNT_SLIDER, SEED_SLIDER),
        },
    ),
    "phenomena": PageConfig(
        "Phenomena",
        PageDependencies(["numpy"]),
        get_template_context=lambda: {
            "models": list(MODELS.values()),
            **build_scoreboard_context(),
        },
    ),
    "dopamine": PageConfig(
        "Dopamine",
        PageDependencies(["numpy"]),
        get_template_context=lambda: {
            "dopamine_state": dopamine_state,
            "spike_simulation": spike_simulation,
            "presets": PRESETS,
            "guided_questions": DOPAMINE_QUESTIONS,
        },
    ),
    "choice": PageConfig(
        "Choice",
        PageDependencies(["numpy"]),
        get_template_context=lambda: {
            "choice_state": choice_state,
            "recovery_settings": recovery_settings,
            "guided_questions": choice_questions.QUESTIONS,
            "good_recovery_threshold": GOOD_RECOVERY_THRESHOLD,
        },
        progress_keys=("game", "aside"),
    ),
    "fit": PageConfig(
        "Fit",
        PageDependencies(
            ["numpy", "charset_normalizer"],
            lazy_modules={"rwcore.data.readers.xlsx_reader": ["et_xmlfile", "openpyxl"]},
        ),
        max_file_bytes=data_limits.MAX_BYTES,
        max_file_count=data_limits.MAX_FILES,
    ),
    "exercises": PageConfig(
        "Exercises",
        PageDependencies(["numpy"]),
        get_template_context=lambda: {"models": list(MODELS.values())},
        parent_page="lab",
        progress_keys=("answers",),
    ),
}
