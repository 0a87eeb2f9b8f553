"""Opening files, tables and sheets, and writing results safely."""
