"""Parameters that have a separate value for each level of a column, such as `rate[gain]`.

`level_indices` has a row on axis 0 for each entry of `parameter_levels`.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.dataset import ParameterLevels


def get_base_key(key: str) -> str:
    """Return `key` without its level: "rate" for "rate[gain]" and for "rate"."""
    return key.partition("[")[0]


def expand_keys(
    keys: Iterable[str], parameter_levels: Sequence[ParameterLevels]
) -> tuple[str, ...]:
    """Return `keys`, with each one that has levels replaced by the keys of its levels."""
    level_keys = {levels.key: levels.level_keys for levels in parameter_levels}
    return tuple(level_key for key in keys for level_key in level_keys.get(key, (key,)))


def split_signals_by_level(
    signal_by_key: Mapping[str, Array],
    parameter_levels: Sequence[ParameterLevels],
    level_indices: Array,
) -> list[Array]:
    """Return a signal for each of the expanded keys. A level's signal is 0 at the other levels."""
    signals_by_key = {key: [signal] for key, signal in signal_by_key.items()}
    for levels, indices in zip(parameter_levels, level_indices, strict=True):
        if levels.key in signal_by_key:
            signals_by_key[levels.key] = [
                signal_by_key[levels.key] * (indices == level_index)
                for level_index in range(len(levels.labels))
            ]
    return [signal for signals in signals_by_key.values() for signal in signals]


def select_level_values(
    values: Mapping[str, Array],
    keys: Sequence[str],
    parameter_levels: Sequence[ParameterLevels],
    level_indices: Array,
) -> dict[str, Array]:
    """Return `values`, plus the value at `level_indices` of each of `keys` that has levels."""
    selected = dict(values)
    for levels, indices in zip(parameter_levels, level_indices, strict=True):
        if levels.key in keys and levels.level_keys[0] in values:
            value = values[levels.level_keys[0]]
            for level_index, level_key in enumerate(levels.level_keys[1:], 1):
                value = np.where(indices == level_index, values[level_key], value)
            selected[levels.key] = value
    return selected
