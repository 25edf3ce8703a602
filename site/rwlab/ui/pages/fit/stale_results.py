"""Hides the previous dataset's or fit's results until each is replaced by an incremental render."""

from collections.abc import Callable, Hashable

from rwcore.fitting.estimation import ModelFit, ModelFitSet
from rwlab.ui.framework.dom_patch import DomPatch, RenderStream
from rwlab.ui.framework.session_local import SessionLocal

_FIT_SET_ELEMENT_IDS = (
    "fit-comparison", "fit-comparison-details", "fit-models-chart", "fit-methods",
    "fit-references", "fit-command",
)  # fmt: skip
"""The slow results that depend on all the selected models."""
_SHOWN_MODEL_ELEMENT_IDS = (
    "fit-group", "fit-effects", "fit-effects-chart", "fit-reliability", "fit-simulated",
)  # fmt: skip
"""The slow results that depend on the model whose estimates are shown."""
_RESULT_ELEMENT_IDS = (
    "fit-import-error", "fit-sample-size", "fit-summary-entries", "fit-trial-strip", "fit-notes",
    "fit-overrides", "fit-table-preview", "fit-error", "fit-chance-warning", "fit-headline",
    "fit-participant-table", "fit-flags", "person", "fit-recovery-summary",
    "fit-estimates", "fit-curve", "fit-likelihood-surface",
    "fit-parameters-chart", "fit-confusion-chart", "fit-inversion-chart",
    *_FIT_SET_ELEMENT_IDS, *_SHOWN_MODEL_ELEMENT_IDS,
)  # fmt: skip
_RENDERED_FITS = SessionLocal(dict[tuple[str, ...], Hashable])
"""The fits that each tuple of element ids was last rendered for."""


def mark_slow_results(fits: ModelFitSet, shown_fit: ModelFit) -> DomPatch:
    """Mark the slow results of other fits as outdated, so that none shows beside new estimates."""
    patch, rendered_fits = DomPatch(), _RENDERED_FITS.get()
    for element_ids, key in (
        (_FIT_SET_ELEMENT_IDS, fits.model_fits),
        (_SHOWN_MODEL_ELEMENT_IDS, shown_fit),
    ):
        if rendered_fits.get(element_ids) != key:
            rendered_fits[element_ids] = key
            patch.attributes |= {element_id: {"data-outdated": True} for element_id in element_ids}
    return patch


class StaleResultTracker:
    """Remembers which dataset the results on the page belong to."""

    def __init__(self) -> None:
        self._dataset_key: Hashable = None

    def mark_stale_results(
        self, get_dataset_key: Callable[[], Hashable], stream: RenderStream
    ) -> RenderStream:
        """Pass `stream` through, maintaining each result element's `data-outdated` attribute.

        A new dataset key sets it on all of them, and a patch that fills one clears it. The key is
        read again after `stream` has parsed the files, whose headings it depends on.
        """
        if get_dataset_key() != self._dataset_key:
            self._dataset_key = get_dataset_key()
            yield DomPatch(
                attributes={
                    element_id: {"data-outdated": True} for element_id in _RESULT_ELEMENT_IDS
                }
            )
        for item in stream:
            if isinstance(item, DomPatch):
                for element_id in {*item.html, *item.charts}.intersection(_RESULT_ELEMENT_IDS):
                    item.attributes.setdefault(element_id, {})["data-outdated"] = False
                    self._dataset_key = get_dataset_key()
            yield item
