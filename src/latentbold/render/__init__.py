"""How figures, tables and the report look. It knows no analysis."""
