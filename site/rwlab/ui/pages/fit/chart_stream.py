"""Sends one chart of the fit page's incremental render."""

from rwlab.ui.framework.dom_patch import Chart, DomPatch, RenderStream, YieldPoint


def render_chart(element_id: str, chart: Chart) -> RenderStream:
    """Send `chart` in a message of its own, yielding to the browser before and after."""
    yield YieldPoint.YIELD_TO_BROWSER
    yield DomPatch(charts={element_id: chart})
    yield YieldPoint.YIELD_TO_BROWSER
