"""Validation of the `model` argument that the library's functions share."""

from collections.abc import Iterable
from typing import Any

from rwcore.models.base import Model


def to_model_list(model: object) -> list[str | Model]:
    """Return `model` as a list: it is None, an id, a `Model`, or an iterable of ids and models."""
    if model is None:
        return []
    entries: list[Any] = [model]
    if isinstance(model, Iterable) and not isinstance(model, str):
        entries = list(model)
    for entry in entries:
        if not isinstance(entry, str | Model):
            raise TypeError(
                f"model must be an id, a rwcore.Model or a list of them, not {entry!r}. Pass an "
                "update function as rwcore.Model(id, name, parameters, update)."
            )
    return entries
