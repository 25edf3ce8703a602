"""Tests of building a composed model on the fit page, and of opening a link to one."""

from urllib.parse import unquote

from tests.ui.driver import AppDriver
from tests.ui.fit.helpers import click_button

CSV = "choice,reward,pace\n" + "A,1,slow\nA,1,fast\nA,0,slow\nB,1,fast\nB,0,slow\n" * 4


def test_ticked_components_become_a_model_that_is_fitted_and_linked(upload_files):
    page = upload_files(a=CSV).send_event("learner", "forgetting")
    for name in ("lapse", "bias", "kernel"):
        page.send_event(f"component:{name}", "true")
    page.send_event("component:bias", "false")
    assert "models" not in page.url_query
    page.send_event("add-model", page.attributes["add-model"]["value"])
    assert "forgetting+kernel+lapse" in unquote(page.url_query)
    assert "Forgetting + kernel + lapse" in page.html["fit-comparison"]
    assert page.values["model:forgetting+kernel+lapse"]
    assert "models" not in page.send_event("model:forgetting+kernel+lapse", "false").url_query


def test_linked_model_that_does_not_apply_is_explained_and_removable(upload_files):
    page = AppDriver("fit", "data=own&models=rescorla-wagner,two-rates+pavlovian&v=2")
    upload_files(page, a=CSV)
    assert "needs a go/no-go task" in page.html["fit-models"]
    assert "models" not in click_button(page, "fit-models", "Remove it").url_query


def test_levels_are_estimated_but_never_enter_a_control_or_the_link(upload_files):
    page = upload_files(a=CSV).send_event("option-text:by", "rate=pace", kind="text")
    page.send_event("toggle:parameters", "true").send_event("bounds:rate", "0:0.5", kind="text")
    assert "[slow]" in page.html["fit-participant-table"]
    assert "pace" in page.url_query
    assert "slow" not in page.url_query + page.html["fit-parameters"]
