"""Stateful property tests: random event sequences on each page, with invariants for every step."""

import csv
import io
import re
from base64 import b64encode
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from urllib.parse import parse_qsl

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from pytest import approx

from rwcore import MODELS, simulate, td
from rwcore.figures.data_options import SHOW_OPTION_LABELS
from rwcore.figures.style_options import BAND_OPTION_LABELS, PANEL_OPTION_LABELS
from rwcore.phenomena import MODEL_VARIANTS, PHENOMENA
from rwlab.ui.framework.url_state import QueryReader, compress_text, decompress_text
from rwlab.ui.pages.dopamine.questions import DOPAMINE_QUESTIONS
from rwlab.ui.pages.dopamine.state import PROCEDURE_LABELS
from rwlab.ui.pages.lab.examples import EXAMPLES
from rwlab.ui.pages.lab.tabs import TABS
from rwlab.ui.pages.lesson.questions import LESSON_QUESTIONS
from tests.fitting.synthetic_data import simulate_choice_dataset, to_csv_text
from tests.support import LAB_DISPLAY_OPTIONS, SAVED_LINKS
from tests.ui.driver import AppDriver
from tests.ui.upload_helpers import write_uploads


def build_event_strategy(**values):
    """Return a strategy for (name, value) events. In a keyword, `__` stands for a colon."""
    return st.one_of(
        st.tuples(st.just(name.replace("__", ":")), st.sampled_from(list(options)))
        for name, options in values.items()
    )


def extract_numbers(text):
    """Return the numbers in the HTML `text`."""
    plain_text = re.sub("<[^>]*>|&#x27;", "", text).replace("−", "-").replace(",", "")
    return [float(numeral) for numeral in re.findall(r"-?\d+\.\d+|-?\d+(?!\.\d)", plain_text)]


def approx_displayed(value, decimals=2):
    """Match `value` to within rounding to `decimals`."""
    return approx(value, abs=0.5001 * 10**-decimals)


def _parse_undoable_fields(query):
    """Return the fields of `query`, without defaults and the view fields that Undo ignores."""
    fields = dict(parse_qsl(query))
    ignored_values = {"design": compress_text(EXAMPLES["blocking"]), "v": "2"}
    ignored_values |= {
        key: fields.get(key) for key in ("tool", "so_far", "slider_model", "slider_group")
    }
    ignored_values["visit"] = fields.get("visit")
    return {key: value for key, value in fields.items() if value != ignored_values.get(key)}


class PageStateMachine(RuleBasedStateMachine):
    """The rules and invariants common to all pages."""

    page_name: str
    discrete_events: st.SearchStrategy
    """Events from buttons, checkboxes and selects."""
    numeric_events: st.SearchStrategy
    """Events with values to type or drag to, some of them out of range."""

    def __init__(self):
        super().__init__()
        self.page = AppDriver(self.page_name)
        self.url_queries = [""] + [
            saved_case["link"].partition("?")[2]
            for saved_case in SAVED_LINKS
            if saved_case["link"].startswith(f"#/{self.page_name}")
        ]

    def check_undoable_edit(self, edit):
        """Call `edit`. If it changes the URL, assert that one Undo reverts it completely."""
        driver = self.page
        if driver.timer_ms:
            return edit()
        query_before = driver.url_query
        edit()
        query_after = driver.url_query
        if (
            _parse_undoable_fields(query_after) != _parse_undoable_fields(query_before)
            and not driver.timer_ms
        ):
            assert _parse_undoable_fields(
                driver.send_event("undo").url_query
            ) == _parse_undoable_fields(query_before)
            assert driver.send_event("redo").url_query == query_after
        self.url_queries.append(query_after)
        return None

    @rule(data=st.data())
    def send_discrete_event(self, data):
        event = data.draw(self.discrete_events)
        self.check_undoable_edit(lambda: self.page.send_event(*event))

    @rule(data=st.data())
    def type_number(self, data):
        name, value = data.draw(self.numeric_events)
        self.check_undoable_edit(lambda: self.page.type_text(name, str(value), "number"))

    @rule(data=st.data())
    def drag_slider(self, data):
        name, value = data.draw(self.numeric_events)

        def send_drag_events():
            for intermediate_value in (value / 2, value):
                self.page.send_event(name, intermediate_value, kind="slider", live=True)
            self.page.send_event(name, value, kind="slider")

        self.check_undoable_edit(send_drag_events)

    @rule(name=st.sampled_from(["undo", "redo"]))
    def undo_or_redo(self, name):
        self.page.send_event(name)

    @rule(data=st.data())
    def open_url(self, data):
        query = data.draw(st.sampled_from(self.url_queries))
        self.page.send_event(f"link:{self.page_name}", query)
        self.page.url_query = self.page.app.url_query

    @precondition(lambda self: "play" in self.page.html)
    @rule(tick_count=st.integers(0, 3))
    def toggle_playback(self, tick_count):
        self.page.send_event("play")
        for _ in range(tick_count):
            self.page.send_event("tick")

    @invariant()
    def check_url_restores_page(self):
        driver, reopened = self.page, self.page.reopen_page()
        assert reopened.notice == ""
        assert reopened.values == {name: driver.values[name] for name in reopened.values}
        if not driver.stale_message:
            element_ids = reopened.html.keys() - {"play"}
            assert {key: reopened.html[key] for key in element_ids} == {
                key: driver.html[key] for key in element_ids
            }
            assert reopened.charts == {name: driver.charts[name] for name in reopened.charts}


class LessonMachine(PageStateMachine):
    page_name = "lesson"
    discrete_events = build_event_strategy(
        visit=[1, 10, 50],
        step=[-1, 1],
        ask=[question.id for question in LESSON_QUESTIONS],
        **{name: [""] for name in ("pin", "reseed", "reset")},
    )
    numeric_events = build_event_strategy(
        true_value=[0, 3, 10, 15], noise=[0, 4], alpha=[0, 0.35, 1], initial=[0, 10], pick=[1, 66]
    )

    @invariant()
    def check_text_matches_results(self):
        driver = self.page
        meals = driver.get_trace("learning-curve", "Feedback")
        if meals["x"] != list(range(1, len(meals["x"]) + 1)) or len(meals["x"]) > 250:
            return  # The series is downsampled.
        estimates = [driver.values["initial"]]
        for meal in meals["y"]:
            estimates.append(estimates[-1] + driver.values["alpha"] * (meal - estimates[-1]))
        assert extract_numbers(driver.html["tile-estimate"]) == [approx_displayed(estimates[-1])]
        if meals["y"]:
            visit = driver.values["pick"]
            assert extract_numbers(driver.html["term-new"]) == [approx_displayed(estimates[visit])]
            assert extract_numbers(driver.html["learning-curve-summary"])[:3] == [
                len(meals["y"]),
                approx_displayed(estimates[0]),
                approx_displayed(estimates[-1]),
            ]


class LabMachine(PageStateMachine):
    page_name = "lab"
    discrete_events = build_event_strategy(
        example=EXAMPLES,
        model=MODELS,
        new=[""],
        add=["group", "phase"],
        configural=["true", "false"],
        tied=["true", "false"],
        compare__kalman=["true", "false"],
        compare__mackintosh=["true", "false"],
        group=["", "Control"],
        cues=["", "B", "?"],
        paste__0__0=["X\t3A+\t#A\nY\tB+", "group,P1\nG,2A>(US)", "@beta=1\nG | 3A+ | A-"],
        paste__1__1=["A+\tB+"],
        convert=[""],
        pin=[""],
        rewrite=[0, 1],
        pick__1__kalman=[1, 30],
        step=[-1, 1],
        open__file=[b64encode(data).decode() for data in (b"G | 10CS+", b"\xff", b"G | 9Tone+")],
        **{"remove-group": [0, 1], "remove-phase": [1, 2]},
        **{name: options for name, options in LAB_DISPLAY_OPTIONS.items() if name != "editor"},
    )
    numeric_events = build_event_strategy(
        set__alpha=[0, 1, 12], set__beta=[0.25, 1], set__betan=[0.1], set__orders=[1, 12], pick=[3]
    )

    figure_events = build_event_strategy(
        figure__show=[*SHOW_OPTION_LABELS, "alpha"],
        figure__panels=["", *PANEL_OPTION_LABELS],
        figure__across=["", "trial", "presentation"],
        figure__bands=BAND_OPTION_LABELS,
        figure__colour=["true", "false"],
        figure__series=["", "A", "Both: A, B\nA minus B", "reinforced", "#B", "?"],
        figure__block=["", "3", "0"],
        figure__width=["", "50", "18"],
        figure__title=["", "<b>A | B", "a; b"],
        **{
            f"figure-{checkbox}__{number}": ["true", "false"]
            for checkbox in ("phase", "group")
            for number in (1, 2)
        },
        **{"figure-name__1": ["", "Early, long"]},
    )

    @rule(events=st.lists(figure_events, max_size=3), image_format=st.sampled_from(["svg", "png"]))
    def export_figure(self, events, image_format):
        """Assert that the exported figure equals the preview, and is absent without one."""
        driver = self.page
        if driver.attributes["tool-figure"]["hidden"]:
            driver.send_event("tool", "figure")
        for event in events:
            self.check_undoable_edit(partial(driver.send_event, *event))
        export = driver.send_event(f"figure-{image_format}").image_export
        if driver.stale_message or driver.html["figure-problem"]:
            assert export is None and driver.notice
        else:
            preview = driver.draw_charts(["paper"], (3000, 32)).charts["paper"]
            assert export["figure"] == preview
            driver.draw_charts(["paper"])

    @rule(tab=st.sampled_from(list(TABS)))
    def open_tab(self, tab):
        self.page.send_event("tool", tab)

    @rule(slider_scope=st.sampled_from([":", "kalman:", ":Control", "mackintosh:Blocking"]))
    def select_slider_scope(self, slider_scope):
        self.page.send_event("adjust", slider_scope)

    @rule(
        first_parameter=st.sampled_from(["alpha", "beta", "lambda"]),
        events=st.lists(
            build_event_strategy(
                vary1=["", "betan", "alpha_B"],
                vary2=["", "beta", "v"],
                to1=[0, 0.5, 12],
                rival=["", "kalman", "pearce-configural"],
                **{"map-point": ["0.3 0.8"]},
                nudge__0=["up", "down"],
                nudge__1=["up"],
                hypothesis__0__sign=["<", ">"],
                hypothesis__1__right=["0", "B in Blocking"],
                **{"add-hypothesis": [""], "remove-hypothesis": [0, 1], "add-probes": [""]},
            ),
            max_size=4,
        ),
    )
    def edit_hypothesis(self, first_parameter, events):
        if "tool=prediction" not in self.page.url_query:
            self.page.send_event("tool", "prediction")
        for event in [("steps", 3), ("add-hypothesis", ""), ("vary1", first_parameter), *events]:
            self.check_undoable_edit(partial(self.page.send_event, *event))

    @rule(
        row=st.integers(0, 1),
        column=st.integers(0, 2),
        text=st.sampled_from(["3AB+", "A|B", "2A*", "#A", "Phase 1", "A+[x]/B+[y]", "rand/A+/B"]),
    )
    def type_in_cell(self, row, column, text):
        self.check_undoable_edit(lambda: self.page.type_text(f"cell:{row}:{column}", text))

    @invariant()
    def check_text_matches_results(self):
        driver = self.page
        if driver.stale_message or driver.values["cues"] or driver.values["group"]:
            return
        text = QueryReader(driver.url_query).read_value(
            "design", decompress_text, EXAMPLES["blocking"]
        )
        run = next(run for run in simulate(text).runs if run.group.trial_count)
        displayed = re.search(r" = (\S+?),? ", driver.html["strengths-summary"])[1]
        trial_number = run.trials
        # Where groups differ in length, the summary counts from the start of the phase.
        pattern = r"after trial (\d+)(?: of [Pp]hase (\d+))?"
        if match := re.search(pattern, driver.html["strengths-summary"]):
            earlier_phases = run.group.phases[: int(match[2] or 1) - 1]
            trial_number = int(match[1]) + sum(phase.trial_count for phase in earlier_phases)
        final_strength = run.v[min(trial_number, run.trials), 0]
        assert abs(final_strength) > 1e5 or extract_numbers(displayed) == [
            approx_displayed(final_strength)
        ]


class PhenomenaMachine(PageStateMachine):
    page_name = "phenomena"
    discrete_events = build_event_strategy(
        show=[*list(PHENOMENA)[::5], "negative-patterning:rescorla-wagner-configural"],
        column=MODEL_VARIANTS,
        guess=["predicts", "opposite", "skip"],
        defaults=[""],
    )
    numeric_events = build_event_strategy(
        set__alpha=[0.08, 1, 7], set__beta=[0, 1], set__lambda=[-1, 2]
    )

    @invariant()
    def check_text_matches_results(self):
        driver = self.page
        if driver.attributes["workbench"]["hidden"]:
            return
        lines = [
            trace for trace in driver.charts["effect-curves"]["data"] if "hoverinfo" not in trace
        ]
        displayed = re.findall(r"([\d.−×⁰-⁹¹²³]+) \(", driver.html["effect-curves-summary"])
        if "diverged" in driver.html["effect-curves-summary"]:
            return
        for line, text in zip(lines, displayed, strict=True):
            assert abs(line["y"][-1]) > 1e5 or extract_numbers(text) == [
                approx_displayed(line["y"][-1])
            ]


class DopamineMachine(PageStateMachine):
    page_name = "dopamine"
    discrete_events = build_event_strategy(
        procedure=PROCEDURE_LABELS,
        reseed=[""],
        ask=[question.id for question in DOPAMINE_QUESTIONS],
        preset=["montague", "opening"],
        withheld=["", "every 3"],
    )
    numeric_events = build_event_strategy(
        steps=[5, 50],
        gamma=[1.1],
        alpha=[0, 1],
        cue_time=[2, 30],
        reward_time=[30, 4],
        probability=[0, 0.5],
        trials=[4, 40],
        pick=[2, 100],
    )

    @invariant()
    def check_text_matches_results(self):
        driver, values = self.page, self.page.values
        assert values["cue_time"] < values["reward_time"] and values["pick"] <= values["trials"]
        if (
            values["procedure"] == "simple"
            and values["probability"] == 1
            and not values["withheld"]
        ):
            trial = td.Episode(
                {"A": (values["cue_time"], values["steps"])},
                {values["reward_time"]: values["size"]},
            )
            rates = (values[name] for name in ("alpha", "gamma", "trace_decay"))
            run = td.learn([trial] * values["pick"], values["steps"], *rates)
            trial_number, peak, *_ = extract_numbers(driver.html["td-trial-summary"])
            assert (trial_number, peak) == (values["pick"], approx_displayed(run.values[-1].max()))


class FitMachine(PageStateMachine):
    """Uses uploads, which a URL cannot restore, so it checks the page against its CSV export."""

    page_name = "fit"
    discrete_events = build_event_strategy(
        data=["own", "ratings"],
        method=["each", "hierarchical"],
        model__bias=["true", "false"],
        filter=["participant"],
        option__condition__0=["[]", '["site"]'],
        option__participant__0=["[]", '["site"]'],
        option__response__0=["[]", '["outcome"]'],
        **{"clear-overrides": [""]},
    )
    numeric_events = build_event_strategy(fixed__rate=[0.3, 15])
    check_url_restores_page = None

    def __init__(self):
        super().__init__()
        self.upload_directory, self.url_queries = TemporaryDirectory(), ["data=own&models=bias&v=2"]
        self.upload_files(5)

    def teardown(self):
        self.upload_directory.cleanup()

    @rule(participant_count=st.sampled_from([1, 5]))
    def upload_files(self, participant_count):
        text = to_csv_text(
            simulate_choice_dataset(
                participant_count, [0.3] * participant_count, [4] * participant_count, trials=12
            ),
            site="xyxyx",
        )
        self.page.send_event(
            "files", write_uploads(Path(mkdtemp(dir=self.upload_directory.name), "a"), a=text)
        )

    @invariant()
    def check_table_matches_export(self):
        driver = self.page
        if any(driver.attributes[name]["hidden"] for name in ("workbench", "fit-details")):
            assert driver.send_event("csv").notice and not driver.downloaded_text
            return
        assert not driver.attributes["fit-participant-table"]["data-outdated"]
        displayed_nlls = re.findall(
            r"<td>([^<]*)</td><td>[^<]*</td></tr>", driver.html["fit-participant-table"]
        )
        rows = csv.DictReader(io.StringIO(driver.send_event("csv").downloaded_text))
        exported_nlls = [
            float(row["nll"]) for row in rows if row["model"] == driver.values["shown"]
        ]
        assert extract_numbers(" ".join(displayed_nlls)) == list(
            map(approx_displayed, exported_nlls)
        )


TestFit = FitMachine.TestCase
TestFit.settings = settings(max_examples=3, stateful_step_count=8)
TestLesson, TestLab, TestPhenomena, TestDopamine = (
    machine.TestCase for machine in (LessonMachine, LabMachine, PhenomenaMachine, DopamineMachine)
)
for case in (TestLesson, TestLab, TestPhenomena, TestDopamine):
    case.settings = settings(max_examples=10, stateful_step_count=15)
del case
