"""Calls in tables: MAF, the output of annotators and portals, and plain CSV, TSV, xlsx, Parquet or Arrow."""
