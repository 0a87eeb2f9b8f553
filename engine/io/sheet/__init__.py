"""Sample sheets: what is known of each sample besides its data."""

from oncorigin.engine.io.sheet.reader import read_sheet
from oncorigin.engine.io.sheet.samples import DONOR_NAMES, LABEL_NAMES, SAMPLE_NAMES, Sheet, is_index, sample_column

__all__ = ["DONOR_NAMES", "LABEL_NAMES", "SAMPLE_NAMES", "Sheet", "is_index", "read_sheet", "sample_column"]
