"""Browser tests of the phenomena and dopamine pages."""

import json
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from playwright.sync_api import expect
from pytest import approx

from rwcore import simulate
from rwcore.common.job import finish
from rwcore.phenomena import MODEL_VARIANTS, PHENOMENA
from rwcore.td import experiments, spike_simulation
from rwcore.td.experiments import Experiment
from rwlab.ui.pages.dopamine.questions import DOPAMINE_QUESTIONS
from rwlab.ui.pages.phenomena.state import GUIDED_PATH


def get_verdicts(tab):
    return tab.page.locator("[data-verdict]").evaluate_all(
        "nodes => nodes.map(node => node.dataset.verdict)"
    )


@pytest.mark.one_build
def test_scoreboard_cells_match_pyodide_results(new_tab):
    tab = new_tab().open_url("#/phenomena")
    cells = [
        *zip(PHENOMENA, cycle(MODEL_VARIANTS)),
        *(("relative-validity", variant_id) for variant_id in MODEL_VARIANTS),
    ]
    computed_json = tab.run_python(f"""
import json
from rwcore.common.job import finish
from rwcore.phenomena import MODEL_VARIANTS, PHENOMENA
from rwcore.phenomena.robustness import evaluate_cell
cells = (
    finish(evaluate_cell(PHENOMENA[phenomenon_id], MODEL_VARIANTS[variant_id]))
    for phenomenon_id, variant_id in {cells!r}
)
json.dumps([[cell.verdict, cell.is_fragile, bool(cell.verdict_changes)] for cell in cells])""")
    displayed = tab.page.evaluate(
        """cells => cells.map(cell => document.getElementById(`cell:${cell.join(":")}`))
          .map(({ classList, textContent }) =>
            [classList[0], classList.contains("fragile"), textContent.includes("†")])""",
        cells,
    )
    assert displayed == json.loads(computed_json)
    assert tab.page.locator("#scoreboard .open").count() == 1

    tab.page.locator("[value='second-order:heidi']").click()
    tab.wait_until_idle().page.get_by_role(
        "link", name="gives the effect on the dopamine page"
    ).click()
    assert tab.wait_until_idle().get_plotted_values("td-comparison", "TD: error at B alone")[-1] > 0
    assert "good news or bad" in tab.get_text("question-text")


@pytest.mark.one_build
def test_guided_path_leads_to_same_result_in_lab(tab):
    tab.open_url("#/phenomena")
    for phenomenon_id in GUIDED_PATH:
        tab.click(PHENOMENA[phenomenon_id].name)
        expect(tab.page.locator("#effect-curves")).to_be_hidden()
        *other_verdicts, selected_verdict = get_verdicts(tab.click("The same"))
        assert (
            selected_verdict == "predicts"
            and len(other_verdicts) == (phenomenon_id != "blocking")
            and "predicts" not in other_verdicts
        )

    tab.page.locator("[value='relative-validity']").click()
    assert get_verdicts(tab.wait_until_idle().click("as in animals")) == ["predicts"]
    assert "You guessed right" in tab.get_text("guess-result")
    assert get_verdicts(tab.set_slider("Rate without the outcome", 0.5)) == ["no-effect"]
    assert get_verdicts(tab.click("Restore defaults").select_option("Model", "kalman")) == [
        "predicts",
        "no-effect",
    ]
    expected = simulate(
        MODEL_VARIANTS["kalman"].build_design_text(PHENOMENA["relative-validity"], {"noise": 2})
    )
    curve = tab.type_number("Outcome noise", 2).get_plotted_values(
        "effect-curves", "Control: X (Kalman filter)"
    )
    assert curve == approx(expected["Control"].strength("X")[:-1], abs=1e-12)
    assert (
        tab.download_file("Download the results").count(b"\n")
        == 2 * expected.to_csv().count("\n") - 1
    )
    tab.page.get_by_role("link", name="Open in the lab").click()
    assert tab.wait_until_idle().get_plotted_values("strengths", "Control: X")[:-1] == approx(
        curve, abs=1e-12
    )


def test_scoreboard_navigation_restores_cell_on_phone(new_tab):
    tab = new_tab(width=360).open_url("#/phenomena")
    cell = tab.page.locator("[value='overshadowing:kalman']")
    cell.click()
    expect(tab.wait_until_idle().page.locator("[data-verdict]").last).to_be_in_viewport(ratio=1)
    tab.click("Find it on the scoreboard")
    expect(cell).to_be_focused()
    expect(cell).to_be_in_viewport(ratio=0.9)
    expect(cell).to_have_attribute("aria-current", "true")
    assert cell.evaluate("""cell => [cell, cell.closest("tr").firstElementChild].every(node => {
      const { x, y, width, height } = node.getBoundingClientRect();
      return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    })""")

    other_cell = tab.page.locator("[value='biconditional:heidi']")
    other_cell.click()
    expect(tab.wait_until_idle().page.locator("#result-name")).to_be_in_viewport()
    tab.page.go_back()
    expect(tab.wait_until_idle().page.locator("#scoreboard :focus")).to_have_id(
        "cell:biconditional:heidi"
    )
    expect(other_cell).to_be_in_viewport(ratio=0.9)
    tab.page.go_forward()
    expect(tab.wait_until_idle().page.locator("#result-name")).to_be_in_viewport()

    tab.page.locator("[value='renewal']").click()
    pending_cell = tab.wait_until_idle().page.locator("[value='renewal:kalman']")
    expect(pending_cell).to_have_css("color", "rgba(0, 0, 0, 0)")
    has_no_overflow = (
        "box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight"
    )
    assert tab.page.locator("#effect-design").evaluate(has_no_overflow)
    tab.click("Just show me")
    expect(pending_cell).not_to_have_css("color", "rgba(0, 0, 0, 0)")


def get_heatmap(tab):
    return np.array(tab.get_traces("td-heatmap")["Prediction error"]["z"])


def test_dopamine_controls_match_native_results(new_tab):
    tab = new_tab("offline")
    tab.open_url().page.get_by_role("link", name="try on the dopamine page").click()
    errors = get_heatmap(tab.wait_until_idle())
    assert errors.shape == (120, 40) and (errors[0].argmax(), errors[-1].argmax()) == (24, 9)
    sliders = {
        "Learning rate": 0.4, "Discount": 0.9, "Trace decay": 0.3, "Cue time": 5, "Reward time": 12,
        "Reward size": 2, "Reward probability": 0.75, "Trials": 60,
    }  # fmt: skip
    for name, value in sliders.items():
        tab.set_slider(name, value)
    tab.select_option("In the last quarter", "late").page.locator("#slider-pick").fill("7")
    expected = finish(experiments.run_experiment(Experiment(*sliders.values(), procedure="late")))
    assert get_heatmap(tab.wait_until_idle()) == approx(expected.errors, abs=1e-6)
    assert tab.get_plotted_values("td-trial", "Value V") == approx(expected.values[6], abs=1e-12)
    assert tab.get_plotted_values("td-omitted", "Error δ") == approx(
        expected.probe_errors[2], abs=1e-12
    )
    traces = tab.page.locator("#td-omitted").evaluate("chart => chart.data")
    spike_sweep_numbers = [
        sweep for trace in traces if trace["type"] == "scatter" for sweep in trace["y"]
    ]
    assert (
        sorted(spike_sweep_numbers)
        == spike_simulation.simulate_spikes(expected.probe_errors[2], 6).sweep_numbers.tolist()
    )
    assert tab.get_plotted_values("td-comparison", "1972: the trial's one error") == approx(
        expected.trial_errors
    )
    assert tab.download_file("Download every step").count(b"\n") == 1 + 60 * 40
    assert tab.download_file("PNG of Prediction error").startswith(b"\x89PNG")

    tab.page.reload()
    assert get_heatmap(tab.wait_until_idle()) == approx(expected.errors, abs=1e-6)
    assert get_heatmap(tab.click("New random rewards")) != approx(expected.errors, abs=1e-6)
    tab.page.locator("#slider-pick").fill("56")
    tab.find_button("Play").click()
    expect(tab.page.locator("#td-trial-title")).to_contain_text("Trial 60")
    expect(tab.find_button("Play")).to_be_visible()
    assert tab.set_slider("Cue time", 20).find_slider("Reward time").input_value() == "21"
    assert get_heatmap(tab.type_number("Trials", 20_000)).shape == (400, 40)

    assert get_heatmap(tab.select_option("preset", "montague"))[14, 53] == approx(
        0.7**14 - 1, abs=1e-6
    )
    for name, value in {
        "Reward time": 150,
        "Cue time": 100,
        "Reward size": 10,
        "Steps": 200,
    }.items():
        tab.type_number(name, value)
    assert get_heatmap(tab)[:2, 149] == approx([10, 7]) and get_heatmap(tab).shape == (120, 200)
    assert tab.find_slider("Reward time").input_value() == "150"


@pytest.mark.one_build
@pytest.mark.extended
def test_dopamine_answers_follow_sliders(tab):
    tab.open_url("#/dopamine")
    for question in DOPAMINE_QUESTIONS:
        tab.click(f"Set it up : {question.title}").expand_details(f"to {question.title}")
        assert get_heatmap(tab) == approx(
            finish(experiments.run_experiment(question.initial_scenario)).errors, abs=1e-6
        )
        scenario = replace(question.initial_scenario, alpha=0.35)
        comparison = (
            finish(question.compute_comparison(scenario)) if question.compute_comparison else ""
        )
        answer = tab.set_slider("Learning rate", 0.35).get_text(f"answer-{question.id}")
        assert answer == f"{question.compute_answer(scenario)} {comparison}".strip()
