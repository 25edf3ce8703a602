"""Tests that an exported image of a fit names its model and its participant."""

import json

import pytest

import rwcore
from tests.fitting.synthetic_data import simulate_choice_dataset, to_table_rows
from tests.ui.driver import AppDriver


def read_image_caption(page, chart_id):
    request = {"chart": chart_id, "title": "Title", "display_mode": {}}
    layout = json.loads(page.app.export_image(json.dumps(request)))["answer"]["layout"]
    return " ".join(annotation["text"] for annotation in layout["annotations"])


def test_image_caption_names_selected_model_and_participant():
    page = AppDriver("fit", "models=rescorla-wagner,bias&v=2")
    for model_id, model_name, participant_number in [
        ("bias", "Bias", 3),
        ("rescorla-wagner", "Rescorla", 12),
    ]:
        page.send_event("shown", model_id).send_event("person", participant_number)
        for chart_id in ("fit-estimates", "fit-simulated", "fit-curve", "fit-likelihood-surface"):
            text = read_image_caption(page, chart_id)
            assert f"Simulated data. Model: {model_name}" in text
            has_participant = f"Participant: sim{participant_number:02}." in text
            assert has_participant == (chart_id in ("fit-curve", "fit-likelihood-surface"))


@pytest.mark.parametrize("plot_type", ["estimates", "simulated", "curve", "map"])
def test_library_plot_title_names_model_and_participant(plot_type):
    rows = to_table_rows(
        simulate_choice_dataset(1, [0.2, 0.6], [5, 5], trials=20), condition=["drug", "<b>sham"]
    )
    fit = rwcore.fit(rows, ["bias", "rescorla-wagner"], intervals=False)
    text = fit.plot(plot_type, model="rescorla-wagner", participant="p1").layout.title.text
    assert "Model: Rescorla-Wagner." in text
    assert ("Participant: p1 (&lt;b&gt;sham)." in text) == (plot_type in ("curve", "map"))
