"""Sample sheets: what is known of each sample besides its data."""

from oncorigin.engine.io.matrices import SAMPLE_NAMES
from oncorigin.engine.io.sheet.reader import read_sheet
from oncorigin.engine.io.sheet.samples import DONOR_NAMES, LABEL_NAMES, Sheet

__all__ = ["DONOR_NAMES", "LABEL_NAMES", "SAMPLE_NAMES", "Sheet", "read_sheet"]
