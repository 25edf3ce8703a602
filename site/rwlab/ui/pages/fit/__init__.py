"""The fit page: imports participants' data files, fits models and shows the estimates."""

from dataclasses import replace

from rwcore.common.errors import InputError
from rwlab.ui.framework.dom_patch import DomPatch, RenderStream, YieldPoint
from rwlab.ui.framework.page import Page, RenderContext
from rwlab.ui.framework.page_session import format_state_query
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.framework.url_state import QueryReader
from rwlab.ui.pages.fit.controls import render_model_controls
from rwlab.ui.pages.fit.event_handlers import handle_event
from rwlab.ui.pages.fit.exports import EXPORTS
from rwlab.ui.pages.fit.fit_cache import LoadedDataset, get_dataset_key, load_dataset
from rwlab.ui.pages.fit.import_view import render_data_source, render_import_report
from rwlab.ui.pages.fit.results_view import render_results
from rwlab.ui.pages.fit.stale_results import StaleResultTracker
from rwlab.ui.pages.fit.state import UPLOADED_DATA, FitPageState
from rwlab.ui.pages.fit.uploads import UploadedFile, parse_files

_OPEN_FILES = SessionLocal(list[UploadedFile])
"""The uploaded files at the last render. They outlive navigation, but no URL holds them."""
_STALE_RESULT_TRACKER = SessionLocal(StaleResultTracker)


def _attach_open_files(state: FitPageState, query: QueryReader) -> FitPageState:
    """Return `state`, just parsed from a URL, with the session's uploaded files attached."""
    return replace(state, uploaded_files=tuple(_OPEN_FILES.get()))


def _render_visibility(*, has_dataset: bool, has_fit: bool, error_message: str = "") -> DomPatch:
    """Show or hide the sections that need a dataset or a fit, and set the fit's error message."""
    patch = DomPatch({"fit-error": error_message}, commands={"stale": None})
    patch.set_visibility(workbench=has_dataset, fit_overview=has_fit, fit_details=has_fit)
    return patch


def _render_sections(state: FitPageState, context: RenderContext) -> RenderStream:
    """Render the data source, the import report, the model controls and then the results."""
    yield render_data_source(state)
    yield from parse_files(state.files)
    if state.data == UPLOADED_DATA and state.saved_overrides:
        # The headings, which were unknown when the event was handled, select the overrides.
        yield DomPatch(commands={"url_query": format_state_query(state)})
    loaded_dataset = yield from load_dataset(state)
    yield from render_import_report(state, loaded_dataset, context.open_details)
    if not isinstance(loaded_dataset, LoadedDataset):
        yield _render_visibility(has_dataset=False, has_fit=False)
        return
    yield render_model_controls(state, loaded_dataset, context.open_details)
    yield YieldPoint.DEBOUNCE
    try:
        fits = yield from loaded_dataset.fit_models(state)
        yield _render_visibility(has_dataset=True, has_fit=True)
        yield from render_results(state, loaded_dataset, fits, context.open_details)
    except InputError as error:
        yield _render_visibility(has_dataset=True, has_fit=False, error_message=str(error))


def _render_page(state: FitPageState, context: RenderContext) -> RenderStream:
    """Record the uploaded files, and render the page with stale results hidden."""
    _OPEN_FILES.get()[:] = state.uploaded_files
    return _STALE_RESULT_TRACKER.get().mark_stale_results(
        lambda: get_dataset_key(state), _render_sections(state, context)
    )


PAGE = Page(FitPageState(), handle_event, _render_page, EXPORTS, migrate_state=_attach_open_files)
