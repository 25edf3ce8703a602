"""The lazy module that installs what `rwcore.common.text_decoding` imports by name.

scripts/event_queue.js imports it before it sends an `open` event.
"""

import encodings.cp1252
import encodings.utf_16  # noqa: F401

import charset_normalizer  # noqa: F401
