"""The tables that show what a learner's parameters do."""

from latentbold.core.result_tables import ResultTable

GRID = ResultTable("accuracy/grids/{name}", "alpha tau accuracy smoothed optimum trials reverse_every")
CURVES = ResultTable("accuracy/curves", "curve value x y")
TABLES = (GRID, CURVES)
