"""HTML builders and number formatting. Only `Markup` is HTML; any other string is escaped."""

import html
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from markupsafe import Markup, escape

from rwcore.common.formatting import format_count
from rwcore.common.parameter import Parameter, format_number
from rwcore.common.rounding import format_fixed, round_half_up

__all__ = [
    "Markup",
    "escape",
    "format_count",
    "format_display_number",
    "format_fixed",
    "format_operand",
    "join_markup",
    "render_button",
    "render_options",
    "render_slider",
    "render_table",
    "render_tag",
    "round_half_up",
    "typeset_number",
]

_VOID_ELEMENTS = ("input", "br", "img")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def typeset_number(number: str) -> str:
    """Typeset the numeral `number` with a Unicode minus sign, and "×10ⁿ" for an exponent."""
    mantissa, _, exponent = number.partition("e")
    mantissa = mantissa.replace("-", "−")
    return f"{mantissa}×10{str(int(exponent)).translate(_SUPERSCRIPTS)}" if exponent else mantissa


def format_display_number(value: float, decimals: int = 2, *, signed: bool = False) -> str:
    """Round and typeset `value` for prose. If `signed`, prefix a positive result with "+"."""
    text = typeset_number(format_fixed(value, decimals))
    return f"+{text}" if signed and round_half_up(value, decimals) > 0 else text


def format_operand(text: str) -> str:
    """Parenthesize the typeset number `text` if it is negative or has an exponent."""
    return f"({text})" if text.startswith("−") or "×" in text else text


def join_markup(fragments: Iterable[str], separator: str = "") -> Markup:
    """Join `fragments` with `separator`, escaping every string that is not `Markup`."""
    return Markup(escape(separator).join(fragments))


def _format_attributes(attributes: Mapping[str, object]) -> str:
    """Format HTML attributes. True gives a boolean attribute, and None or False omits it."""
    return "".join(
        f" {name.rstrip('_').replace('_', '-')}" + ("" if value is True else f'="{escape(value)}"')
        for name, value in attributes.items()
        if value is not None and value is not False
    )


def render_tag(element: str, /, *content: str, **attributes: object) -> Markup:
    """Render the HTML tag `element`, escaping attribute values and non-`Markup` `content`.

    In an attribute's name, a trailing underscore is dropped (`for_`) and others become hyphens.
    """
    content_and_end_tag = "" if element in _VOID_ELEMENTS else f"{join_markup(content)}</{element}>"
    return Markup(f"<{element}{_format_attributes(attributes)}>{content_and_end_tag}")


def render_button(
    name: str, value: object, text: str, aria_label: str = "", css_class: str = ""
) -> Markup:
    """Render a button labeled `text` that sends the event `name` with `value`."""
    attributes = {
        "name": name,
        "value": str(value),
        "aria-label": aria_label or None,
        "class": css_class or None,
    }
    return render_tag("button", text, type="button", **attributes)


def render_options(labels: Mapping[str, str]) -> Markup:
    """Render an <option> for each item of `labels`, which maps values to labels."""
    return join_markup(render_tag("option", label, value=value) for value, label in labels.items())


def render_slider(parameter: Parameter, name: str = "", *, label_suffix: str = "") -> Markup:
    """Render a slider with its label, number input, help text and error message element.

    Args:
        parameter: Supplies the label, range, step and help text.
        name: The control name. By default, `parameter.key`.
        label_suffix: Content to insert after the label.
    """
    name = name or parameter.key
    low, high = map(format_number, parameter.slider_range or (parameter.low, parameter.high))
    id_suffix, step = name.replace(" ", "~"), format_number(parameter.step)
    symbol = " " + render_tag("span", parameter.symbol, class_="symbol") if parameter.symbol else ""
    number_input = render_tag(
        "input", type="number", name=name, min=format_number(parameter.low),
        max=format_number(parameter.high), step="any", data_step=step,
        aria_label=f"{parameter.name}, as a number", aria_describedby=f"problem-{id_suffix}",
    )  # fmt: skip
    range_input = render_tag(
        "input", type="range", id=f"slider-{id_suffix}", name=name, min=low, max=high,
        data_default_range=f"{low} {high}", step=step, aria_describedby=f"help-{id_suffix}",
    )  # fmt: skip
    return render_tag(
        "div",
        render_tag("label", parameter.name, symbol, for_=f"slider-{id_suffix}"),
        label_suffix,
        number_input,
        range_input,
        render_tag("p", parameter.help, class_="help", id=f"help-{id_suffix}"),
        render_tag("p", class_="problem", id=f"problem-{id_suffix}", aria_live="polite"),
        class_="control",
    )


def render_table(
    caption: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    row_attributes: Iterable[Mapping[str, object]] = (),
) -> Markup:
    """Render a table of plain text cells, with optional attributes for each row's <tr>.

    Cells are escaped directly, because creating `Markup` for each of thousands would be slow.
    """
    body = "".join(
        f"<tr{_format_attributes(attributes or {})}>"
        f"<td>{'</td><td>'.join(map(html.escape, row or ()))}</td></tr>"
        for row, attributes in zip_longest(rows, row_attributes)
    )
    header_row = render_tag("tr", *(render_tag("th", text, scope="col") for text in header))
    return render_tag(
        "table",
        render_tag("caption", caption),
        render_tag("thead", header_row),
        render_tag("tbody", Markup(body)),
    )
