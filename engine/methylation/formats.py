"""The readers of methylation tables."""

from oncorigin.engine.methylation.columnar import open_arrow
from oncorigin.engine.methylation.text import open_text

__all__ = ["open_arrow", "open_text"]
