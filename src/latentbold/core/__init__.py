"""What every other layer stands on: errors, tables, expressions, result files, records and the toolchain."""
