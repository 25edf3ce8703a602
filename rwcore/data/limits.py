"""The size limits on imported data."""

from rwcore.common.limits import enforce_limit
from rwcore.data.errors import CellLocation, DataError

MAX_BYTES = 64_000_000
"""The total size of all files."""
MAX_FILES = 5_000
MAX_ROWS = 12_500_000
MAX_COLUMNS = 2_000
MAX_PARTICIPANTS = 5_000
"""A participant counts once for each of their conditions."""
MAX_TRIALS = 10_000
"""Per participant."""
MAX_BLOCKS = 250_000
MAX_LABELS = 5_000
"""Applies to distinct options or cues, and to distinct block labels."""
MAX_STIMULI_PER_TRIAL = 100
"""Options or cues on one trial."""
MAX_CELLS = 64_000_000
"""Applies to rows × columns, and to trials × the maximum number of stimuli on one trial."""
MAX_UNCOMPRESSED_BYTES = 400_000_000
"""The total uncompressed size of a workbook's zip members."""
MAX_WORKBOOK_METADATA_BYTES = 20_000_000
"""The size of a workbook's shared strings and styles, whose parsing cannot be interrupted."""
MAX_COMPRESSION_RATIO = 100
"""Applies to a workbook of over 5 MB once unpacked. Spreadsheet programs stay under about 30."""
MAX_ROW_TAGS = 500_000
"""The XML tags from one row of a worksheet to the next."""
MAX_LINE_CELLS = 100_000
"""The cells in one line of delimited text, including blank ones past the last heading."""
MAX_JSON_DEPTH = 30
MAX_JSON_VALUES = 6_000_000
MAX_JSON_CONTAINERS = 1_500_000
"""The objects and arrays in one JSON file."""
MAX_RESHAPED_CELLS = 30_000_000
"""Rows × columns of a wide sheet, once it has a row per trial."""


def enforce_data_limit(
    limit: int, amount: int, unit: str, location: CellLocation | None = None
) -> None:
    """Raise a `DataError` at `location` if `amount`, a count of `unit`, exceeds `limit`."""
    enforce_limit(limit, amount, unit, create_error=lambda message: DataError(message, location))
