"""Limits on input, far above real use. Anything past them is refused before it is allocated."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 256
MAX_CATEGORIES = 4_095
MAX_FIELD_BITS = 32
MAX_THRESHOLD_BITS = 16
MAX_TABLE_ROWS = 65_536
MAX_TABLE_ENTRIES = 5_000_000  # in all the tables of one network
MAX_MODEL_BYTES = 256 * 2**20
