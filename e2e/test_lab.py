"""Browser tests of the lab page: editing, simulation, files, errors and playback."""

import json
import re

import pytest
from playwright.sync_api import expect
from pytest import approx

from e2e.support import find_textbox, parse_csv
from rwcore import MODELS, read_design, simulate
from rwlab.ui.pages.lab import PAGE
from rwlab.ui.pages.lab.examples import EXAMPLES
from rwlab.ui.pages.lab.tabs import TABS
from tests.design.test_parser import ERROR_CASES
from tests.support import FIXTURE_DIRECTORY, REFERENCE_DESIGNS

SHUFFLED_DESIGN = "@orders=40; seed=9\nG | 3A+ | rand/repeat=3/2AB+[60%]/BC-/#C | wait=4/#A"


@pytest.fixture
def lab(tab):
    return tab.open_url("#/lab")


@pytest.mark.one_build
def test_reference_designs_match_under_pyodide(lab):
    code = f"""
import json
from rwcore.common.job import finish
from rwcore.design import read_design
from rwcore.engine import run_design
json.dumps([
    {{run.group.name: {{cue: run.strength(cue).tolist() for cue in run.cues}}
     for run in finish(run_design(read_design(text))).runs}}
    for text in {[case["design"] for case in REFERENCE_DESIGNS]!r}
])"""
    for case, groups in zip(REFERENCE_DESIGNS, json.loads(lab.run_python(code)), strict=True):
        for group, cues in case["expected"].items():
            assert groups[group] == {cue: approx(values, abs=1e-9) for cue, values in cues.items()}


@pytest.mark.one_build
def test_every_model_matches_native_simulation(lab):
    lab.enter_design(SHUFFLED_DESIGN)
    for model in MODELS.values():
        expected = simulate(SHUFFLED_DESIGN, model.id)["G"]
        lab.select_option("Model", model.id)
        assert lab.get_plotted_values("strengths", "G: B") == approx(
            expected.strength("B"), abs=1e-12
        )
        lab.click("Trial by trial")
        expect(lab.page.locator(".equations:visible")).to_have_id(f"equations-{model.id}")
        assert model.working[-1].symbolic_form in lab.get_text("working")
        lab.click("Probes and errors")
        for key, label in model.inner_state_labels.items():
            lab.click_checkbox(label, "radio")
            assert lab.get_plotted_values("measure", "G: B") == approx(
                expected.inner[key][:, 1], abs=1e-12
            )
    assert [
        float(row["v_sd"]) for row in parse_csv(lab.download_file("Download the results"))
    ] == approx(expected.v_sd[1:].ravel(), abs=1e-9)


@pytest.mark.one_build
def test_problem_set_workflow_gives_expected_values(lab):
    lab.click("Probes and errors")
    assert lab.get_plotted_values("measure", "B") == approx(
        [0.85**10 * (1 - 0.7**10) / 2, (1 - 0.7**10) / 2]
    )
    lab.click("New").type_number("Salience", 0.25).set_slider(
        "Rate with the outcome", 1
    ).type_number("Outcome size", 100)
    assert lab.find_slider("Outcome size").input_value() == "100"
    find_textbox(lab, "Group 1, phase 1").fill("2a+")
    lab.click("Add a phase")
    find_textbox(lab, "Group 1, phase 2").press_sequentially("2AB-")
    assert lab.wait_until_idle().get_text("cell\\:0\\:2\\:reading") == "2 × A and B, no outcome"
    assert lab.get_plotted_values("strengths", "Group 1: A") == approx(
        [0, 25, 43.75, 32.8125, 27.34375]
    )
    lab.click("Trial by trial").type_number("Trial", 2).click("Next trial").select_option(
        "Decimals", "2"
    )
    assert "0.25 × 1 × (0 − 43.75) ≈ −10.94" in lab.get_text("working")
    assert (
        "Group 1\t3\t2\tAB-\tB\t0.00\t43.75\t0.00\t-43.75\t-10.94\t-10.94"
        in lab.click("Copy the table").read_clipboard()
    )
    lab.expand_details("Values for single cues").type_number("Salience of B", 0.5)
    assert lab.get_plotted_values("strengths", "Group 1: B")[3] == approx(-21.875)
    assert (
        lab.click("Use the shared value for Salience of B")
        .find_number_input("Salience of B")
        .input_value()
        == "0.25"
    )
    lab.click("Probes and errors")
    lab.click_checkbox("Keep the two rates equal").set_slider(
        "Rate without the outcome", 0
    ).click_checkbox("Error", "radio")
    assert lab.get_plotted_values("measure", "Group 1: Error") == approx([100, 75, -43.75, -43.75])
    assert lab.click_checkbox("Compounds", "radio").get_plotted_values(
        "measure", "Group 1: AB"
    ) == approx([43.75] * 2)
    assert "Group 1: (AB)" in lab.click_checkbox("Give each compound its own cue").get_traces(
        "strengths"
    )


@pytest.mark.one_build
def test_invalid_cell_is_marked_and_keeps_last_result(lab):
    initial_traces, textbox = lab.get_traces("strengths"), find_textbox(lab, "Group 2, phase 2")
    textbox.fill("10Tone+")
    lab.wait_until_idle()
    expect(textbox).to_have_attribute("aria-invalid", "true")
    expect(textbox).to_be_focused()
    assert "one cue or 4" in lab.get_text("design-problem") and "Out of date" in lab.get_text(
        "stale"
    )
    assert lab.get_traces("strengths") == initial_traces
    textbox.fill("10(Tone)+")
    assert "Control: (Tone)" in lab.wait_until_idle().get_traces("strengths")
    expect(lab.page.locator("#stale")).to_be_hidden()


@pytest.mark.one_build
def test_examples_and_model_comparison_are_plotted(lab):
    for key, text in EXAMPLES.items():
        run = simulate(text).runs[-1]
        assert lab.select_option("Load an example", key).get_plotted_values(
            "strengths", f"{run.group.name}: A" if "A" in run.cues else f"{run.group.name}: B"
        )[-1] == approx(run.v[-1, 0])
    lab.select_option("Load an example", "blocking").click("Add a group").click(
        "Remove group 1"
    ).click("Remove phase 3")
    lab.click("Compare").click_checkbox("Kalman filter").click("Probes and errors")
    lab.select_option("Arrangement", "overlay")
    lab.select_option("Groups to plot", "Control").select_option("Horizontal axis", "presentation")
    find_textbox(lab, "Cues to plot").fill("b")
    assert list(lab.wait_until_idle().get_traces("strengths")) == [
        "Control (Rescorla-Wagner): B",
        "Control (Kalman filter): B",
    ]
    assert lab.get_plotted_values("strengths", "Control (Kalman filter): B")[-1] == approx(
        0.4831, abs=0.02
    )


def test_design_files_open_save_convert_and_undo(new_tab):
    lab = new_tab("offline").open_url("#/lab")
    fixture_path = FIXTURE_DIRECTORY / "format-1" / "everything.rw"
    with lab.page.expect_file_chooser() as chooser:
        lab.page.get_by_role("button", name="Open", exact=True).click()
    chooser.value.set_files(fixture_path)
    expect(lab.page.locator("#design-title")).to_have_text("Every part of the notation")
    assert (
        read_design(lab.wait_until_idle().download_file("Save").decode()).inputs
        == read_design(fixture_path.read_text("utf-8")).inputs
    )

    files = lab.navigate_to("Lesson").page.evaluate_handle("""() => {
      const files = new DataTransfer();
      files.items.add(new File(["group;P1\\r\\nG;2A>(US)"], "table.txt"));
      return files;
    }""")
    lab.page.dispatch_event("h1", "drop", {"dataTransfer": files})
    assert lab.click("Convert from calmr").get_plotted_values("strengths", "G: A") == approx(
        [0, 0.16, 0.2944]
    )
    undo = lab.page.get_by_role("button", name="Undo", exact=True)
    undo.click()
    undo.click()
    assert lab.wait_until_idle().get_text("design-title") == "Every part of the notation"

    for content, expected_message in (
        (b"\x81 | A+", "not text"),
        (b"A" * 2_000_000, "at most 0.8 MB"),
    ):
        lab.page.locator("#file").set_input_files(
            {"name": "bad.rw", "mimeType": "text/plain", "buffer": content}
        )
        expect(lab.page.locator("#notice-text")).to_contain_text(expected_message)
    assert lab.get_text("design-title") == "Every part of the notation"


@pytest.mark.one_build
def test_grid_accepts_spreadsheet_paste(lab):
    lab.page.evaluate(
        "navigator.clipboard.writeText('Group\\tPhase 1\\tPhase 2\\nX\\t2A+\\tA-\\nY\\t\\tB+\\n')"
    )
    find_textbox(lab, "Group 1, name").press("ControlOrMeta+v")
    expect(find_textbox(lab, "Group 2, phase 2")).to_have_value("B+")
    assert lab.wait_until_idle().get_plotted_values("strengths", "X: A")[2] == approx(0.2775)


@pytest.mark.one_build
def test_names_are_escaped_in_every_output(lab):
    anchor_html, cue = '<a href="https://example.invalid">x</a>', "(<b>%{y}&amp;)"
    lab.enter_design(
        f"{anchor_html} | 2{cue}A+ | #{cue}\n=1+1 | (<img src=x onerror=alert`1`>)+ | #A"
    )
    lab.expand_details("Values for single cues").expand_details("Data").click_checkbox(
        "Grid", "radio"
    ).click("Trial by trial")
    assert (
        lab.page.locator(
            "main img, main a[href*=example], .plot a, .plot tspan[style*=bold]"
        ).count()
        == 0
    )
    assert anchor_html[3:20] in lab.page.locator("#strengths").text_content()
    assert (
        cue in lab.get_text("strengths")
        and cue in lab.get_text("strengths-table")
        and cue in lab.get_text("working")
    )
    assert {row["group"] for row in parse_csv(lab.download_file("Download the results"))} == {
        anchor_html,
        "'=1+1",
    }
    svg_text = lab.download_file("SVG of Associative strength").decode()
    assert "<a " not in svg_text and "<img" not in svg_text


@pytest.mark.one_build
def test_divergent_or_invalid_designs_show_message(lab):
    lab.enter_design("@alpha=1; beta=1\nG | 5000ABCD+")
    assert "add up to 4" in lab.get_text("design-notes")
    assert lab.get_plotted_values("strengths", "G: A")[:4] == [0, 1, -2, 7]
    for design, expected_message in (
        ("@orders=20000\nG | 200000A+[50%]", "Too large"),
        ("@alpah=1\nG | A+", "Did you mean alpha"),
        ("@model=kalman\nG | A++", "cannot use a doubled β"),
        ("G | A\u200b+", "ZERO WIDTH SPACE"),
        ("@model=MLAB Model\nG | A+", "not offered"),
    ):
        assert expected_message in lab.enter_design(design).get_text("design-problem")
    assert lab.select_option("Model", "mackintosh").get_plotted_values(
        "strengths", "G: A"
    ) == approx([0, 0.16])


def test_trimmed_runtime_reports_every_parse_error(new_tab):
    lab = new_tab().open_url("#/lab")
    for text, line, column, expected_message in ERROR_CASES:
        problem = lab.enter_design(text).get_text("design-problem")
        has_location = problem.startswith(f"Line {line}, column {column}:")
        assert re.search(expected_message, problem) and has_location == (text != "# nothing")


def test_trimmed_runtime_supports_every_lab_tab(new_tab):
    """Run every tab and export, as the build cannot detect a library's rarely executed imports."""
    lab = new_tab().open_url("#/lab")
    texts = [
        *EXAMPLES.values(),
        (FIXTURE_DIRECTORY / "format-1" / "everything.rw").read_text("utf-8"),
    ]
    figure_line = "@figure.show=predictions; figure.block=2; figure.colour=grey; figure.groups=G\n"
    texts.append(
        f"@compare=kalman; [G].alpha=1; predict=A in phase 3 > 0\n{figure_line}{SHUFFLED_DESIGN}"
    )
    events = [{"name": "route:lab"}]
    for text in texts:
        events += [{"name": "text", "value": text}, {"name": "pin"}]
        events += [{"name": "tool", "value": tab_id} for tab_id in TABS]
    events += [{"name": name} for name in PAGE.exports]
    lab.run_python(f"""
import json, rwlab.ui.framework.app
app = rwlab.ui.framework.app.App()
for event in {events!r}:
    patch = json.loads(app.receive_events(json.dumps([event])))
    while "resume" in patch:
        patch = json.loads(app.resume_tasks())""")
    assert lab.errors == []


@pytest.mark.one_build
def test_palms_design_with_500_cues_matches_native_result(lab):
    novel_trials = "/".join(f"S^{cue_index}-" for cue_index in range(500))
    design = f"@model=Le Pelley's Hybrid\n@num_trials=1500;kay=2\nNovel|rand/20A+/{novel_trials}"
    expected = simulate(design)["Novel"].strength("A")[-1]
    assert lab.enter_design(design).get_plotted_values("strengths", "Novel: A")[-1] == approx(
        expected, abs=1e-9
    )
    assert "kay" in lab.get_text("design-notes") and "8 of 501" in lab.get_text("strengths-summary")


@pytest.mark.one_build
def test_long_job_can_be_cancelled_or_superseded(lab):
    editor = lab.click_checkbox("Text", "radio").page.locator("#design-text")
    editor.fill("@orders=1500\nG | rand/90000AB+[50%]/9000A-")
    lab.page.wait_for_function("document.getElementById('status-bar').value > 0.002")
    assert "Stopped" in lab.click("Cancel").get_text("stale")
    lab.find_button("Run again").click()
    expect(lab.find_button("Cancel")).to_be_visible()
    editor.fill("G | A+")
    assert lab.wait_until_idle().get_plotted_values("strengths", "G: A") == approx([0, 0.1])


def test_url_from_offline_build_opens_in_hosted_build(new_tab):
    offline = new_tab("offline").open_url("#/lab").enter_design(SHUFFLED_DESIGN)
    url = offline.click("Copy link").read_clipboard()
    assert url.startswith("rwlab-offline.html#/lab?")
    hosted = new_tab().open_url().click("Share")
    find_textbox(hosted, "Paste a link").fill(url)
    assert hosted.click("Open the link").wait_until_idle().get_traces(
        "strengths"
    ) == offline.get_traces("strengths")
    assert hosted.click("Copy link").read_clipboard() == hosted.page.url


def test_trial_playback_fits_phone_and_projector(new_tab):
    def assert_in_viewport(*selectors):
        for selector in selectors:
            expect(lab.page.locator(selector)).to_be_in_viewport(ratio=0.99)

    lab = new_tab(width=360, height=640).open_url("#/lab")
    assert_in_viewport("#strengths", "#play")
    lab.find_button("Play").click()
    expect(lab.find_number_input("Trial")).not_to_have_value(re.compile("^1?$"))
    lab.click("Pause").type_number("Trial", 10).click("Next trial")
    assert_in_viewport("#strengths", "#play", ".trial-diagram")
    assert lab.get_plotted_values("strengths", "Control: B") == approx([0] * 11 + [0.15])
    gap_heights = [gap.bounding_box()["height"] for gap in lab.page.locator(".gap").all()]
    assert gap_heights[0] / gap_heights[1] == approx(0.85**10, abs=0.005)

    for preference, animation in (("no-preference", "grow"), ("reduce", "none")):
        lab.page.emulate_media(reduced_motion=preference)
        expect(lab.page.locator(".strength-stack .step").first).to_have_css(
            "animation-name", animation
        )
    lab.page.set_viewport_size({"width": 1280, "height": 720})
    lab.click("Projector")
    assert_in_viewport("#strengths", "#play", ".trial-diagram", "#trial-explanation", "#undo")
    expect(find_textbox(lab, "Group 1, phase 1")).to_be_hidden()
    expect(find_textbox(lab.click("Edit the design"), "Group 1, phase 1")).to_have_value("10A+")
