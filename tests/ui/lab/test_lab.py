"""The lab page's editor, sliders, charts and exports."""

import html
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from rwcore import MODELS, simulate
from rwlab.ui.framework.url_state import compress_text
from rwlab.ui.pages.lab.examples import EXAMPLES
from tests.support import LAB_DISPLAY_OPTIONS, format_single_group_design, phase_list_strategy
from tests.ui.driver import AppDriver


@pytest.fixture
def lab():
    return AppDriver("lab")


def get_design_text(lab):
    return lab.send_event("editor", "text").values["text"]


def test_cell_error_is_highlighted_and_keeps_last_valid_results(lab):
    initial_charts = dict(lab.charts)
    lab.send_event("cell:1:2", "10Tone+")
    assert lab.attributes["cell:1:2"]["aria-invalid"] == "true"
    assert "<mark>T</mark>" in lab.html["cell:1:2:reading"]
    assert lab.stale_message and lab.charts == initial_charts
    assert "10Tone+" in lab.send_event("save").downloaded_text
    assert "Mend the design" in lab.send_event("csv").notice
    lab.send_event("cell:1:2", "rand/10(Tone)+[50%]/B")
    assert not lab.stale_message
    assert lab.html["cell:1:2:reading"] == (
        "10 × (Tone) → outcome, 50% of the time; 1 × B, no outcome; shuffled; 11 trials in all"
    )


def test_tied_checkbox_keeps_betas_equal(lab):
    assert lab.send_event("new").send_event("set:beta", 0.25).values["set:betan"] == 0.25
    lab.send_event("tied", "false").send_event("set:beta", 0.75)
    assert lab.values["set:betan"] == 0.25
    assert lab.send_event("set:beta", 0.25).reopen_page().values["tied"] is False
    assert lab.send_event("set:beta", 1).send_event("tied", "true").values["set:betan"] == 1


def test_open_preserves_unequal_betas(lab):
    lab.send_event("open:a.rw", b64encode(b"@beta=0.9; betan=0.4\nG | A+/A-").decode())
    assert (lab.values["tied"], lab.values["set:betan"]) == (False, 0.4)


def test_betan_follows_beta_until_untied(lab):
    lab.send_event("text", "@alpha=0.5; beta=0.5; v=100; lambda=100\nG | 2A-")
    assert lab.get_trace("strengths", "G: A")["y"] == [100, 75, 56.25]
    assert lab.send_event("set:betan", 1).get_trace("strengths", "G: A")["y"] == [100, 50, 25]
    lab.send_event("tied", "false").send_event("set:beta", 0.1)
    assert lab.get_trace("strengths", "G: A")["y"] == [100, 50, 25]


def test_format_1_url_keeps_default_betan_after_edits():
    design = compress_text("@alpha=0.5; beta=0.5; v=100; lambda=100\nG | 2A-")
    assert AppDriver("lab", f"design={design}&v=2").get_trace("strengths", "G: A")["y"][1] == 75
    lab = AppDriver("lab", f"design={design}&compare=pearce-kaye-hall&v=1").send_event(
        "decimals", 1
    )
    for page in (lab, lab.reopen_page()):
        assert page.get_trace("strengths", "G (Rescorla-Wagner): A")["y"] == [100, 80, 64]
        # S α β⁻ = 0.2 × 0.5 × 0.1, with that model's own default.
        assert page.get_trace("strengths", "G (Pearce-Kaye-Hall): A")["y"][1] == approx(99)
    assert (
        lab.send_event("set:betan", 1).get_trace("strengths", "G (Rescorla-Wagner): A")["y"][1]
        == 50
    )


def test_switching_models_preserves_settings(lab):
    lab.send_event("model", "pearce-kaye-hall").send_event("set:gamma", 0.77).send_event(
        "set:salience_B", 0.11
    )
    before = lab.charts["strengths"]
    for model in (*MODELS, "pearce-kaye-hall"):
        lab.send_event("model", model)
    assert lab.charts["strengths"] == before


def test_per_cue_slider_overrides_shared_value(lab):
    lab.send_event("toggle:cues", "true").send_event("set:alpha_B", 0.9)
    assert (lab.values["set:alpha_A"], lab.values["set:alpha_B"]) == (0.3, 0.9)
    assert lab.get_trace("strengths", "Control: B")["y"][11] == approx(0.45)
    assert lab.send_event("unset", "alpha_B").values["set:alpha_B"] == 0.3


def test_grid_add_remove_and_paste_update_text(lab):
    lab.send_event("add", "group").send_event("add", "phase").send_event(
        "remove-group", 0
    ).send_event("remove-phase", 1)
    lab.send_event("paste:1:2", "A+\tB+\nC+\n")
    assert get_design_text(lab).splitlines()[-3:] == [
        "Control | 10AB+ | #B |",
        "Group 3 | 10AB+ | A+ | B+",
        "Group 4 |  | C+",
    ]
    lab.send_event("new").send_event("paste:0:0", "Group\tPhase 1\nMine\t3A+\n")
    assert get_design_text(lab).splitlines()[-1] == "Mine | 3A+"


def test_invalid_file_and_undone_load_preserve_text(lab):
    edited_text = get_design_text(lab.send_event("cell:0:0", "Mine"))
    assert (
        "not text" in lab.send_event("open:old.rw", b64encode(b"G\x81 | A+").decode()).field_error
    )
    assert get_design_text(lab.send_event("example", "partial").send_event("undo")) == edited_text


def test_opened_calmr_table_offers_conversion(lab):
    lab.send_event("open:t.csv", b64encode(b"group,P1\nG,2A>(US)\n").decode())
    assert 'name="convert"' in lab.html["design-problem"]
    assert lab.send_event("convert").get_trace("strengths", "G: A")["y"] == approx(
        [0, 0.16, 0.2944]
    )


def test_copied_table_rounds_half_up(lab):
    lab.send_event("text", "@alpha=.5; beta=.5; lambda=1\n=1+1 | 2A+/#A").send_event("copy-table")
    assert lab.copied_text.splitlines()[2:] == [
        "'=1+1\t2\t1\tA+\tA\t0.250\t0.250\t1.000\t0.750\t0.188\t0.438",
        "'=1+1\t3\t1\t#A\tA\t0.438\t0.438\t\t\t0.000\t0.438",
    ]


def test_truncated_table_is_reported_and_not_copied(lab):
    compound = "".join(f"A^{number}" for number in range(50))
    lab.send_event("tool", "trials")
    assert (
        lab.send_event("text", f"G | {compound}+").send_event("copy-table").copied_text.count("\n")
        == 51
    )
    lab.send_event("text", f"G | {compound}B+").send_event("copy-table")
    assert "Only 50 cues" in lab.html["trial-table"]
    assert (lab.copied_text, lab.notice) == (
        "",
        "A trial has more than 50 cues. Download the CSV instead.",
    )


def test_compared_models_are_plotted_and_exported(lab):
    lab.send_event("cell:0:1", "10A++").send_event("compare:kalman", "true").send_event(
        "compare:mackintosh", "true"
    )
    assert "cannot use a doubled β" in html.unescape(lab.html["design-notes"])
    expected = simulate(get_design_text(lab), "mackintosh")["Blocking"].strength("B")
    assert lab.get_trace("strengths", "Blocking (Mackintosh): B")["y"] == expected.tolist()
    assert lab.send_event("csv").downloaded_text.count("\nmackintosh,") == 21 * 5


def test_divergence_before_probe_falls_back_to_error_chart(lab):
    lab.send_event("tool", "measures").send_event("text", "@alpha=1; beta=1\nG | 99ABCD+ | #A")
    assert lab.get_trace("measure", "G: Error")["y"][:3] == [1, -3, 9]


def test_presentation_axis_counts_cue_presentations(lab):
    lab.send_event("text", "@alpha=.5; beta=1\nG | rand/3A+/9B+").send_event(
        "across", "presentation"
    )
    line = lab.get_trace("strengths", "G: A")
    assert (line["x"], line["y"]) == ([1, 2, 3], approx([0.5, 0.75, 0.875]))


def test_500_cues_are_merged_into_few_traces_until_filtered(lab):
    lab.send_event("text", "G | 9(Tone)+/" + "/".join(f"A^{number}+" for number in range(500)))
    assert len(lab.charts["strengths"]["data"]) == 11
    lab.send_event("cues", "tone, a^77")
    assert [trace["name"] for trace in lab.charts["strengths"]["data"]] == [
        "G: (Tone)",
        "G: A^77",
        "Leaders",
        "Labels",
    ]


@pytest.mark.parametrize("example", EXAMPLES)
def test_examples_run_without_diagnostics(lab, example):
    lab.send_event("example", example)
    assert (lab.stale_message, lab.html["design-notes"], lab.values["tied"]) == (None, "", True)
    assert lab.send_event("csv").downloaded_text == simulate(EXAMPLES[example]).to_csv()


edge_case_phase_strategy = st.sampled_from(
    ["#A", "wait=1", "", "999ABCDEFG+[1000]", "repeat=3/A+/#A", "A+[x]/B+[y]", "rand/#A/#B"]
)
display_options_strategy = st.fixed_dictionaries(
    {name: st.sampled_from(options) for name, options in LAB_DISPLAY_OPTIONS.items()}
)


@given(
    phase_list_strategy,
    st.lists(edge_case_phase_strategy, min_size=1, max_size=2),
    st.sampled_from(list(MODELS)),
    display_options_strategy,
)
def test_any_design_and_display_options_round_trip_through_url(
    phase_texts, edge_case_phases, model, display_options
):
    lab = AppDriver("lab").send_event(
        "text",
        format_single_group_design(phase_texts, f"alpha=1; beta=1; model={model}")
        + "\nH |"
        + "|".join(edge_case_phases),
    )
    lab.send_event("tool", "measures")
    for name, value in display_options.items():
        lab.send_event(name, value)
    lab.send_event("toggle:table-strengths", "true").send_event(
        "toggle:table-measure", "true"
    ).send_event("pick:1", 900)
    reopened = lab.reopen_page()
    assert lab.charts["strengths"]["data"] and not lab.stale_message
    assert (reopened.notice, reopened.charts) == ("", lab.charts)
    assert (
        reopened.send_event("tool", "trials").html["working"]
        == lab.send_event("tool", "trials").html["working"]
    )
