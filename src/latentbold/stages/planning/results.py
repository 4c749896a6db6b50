"""The tables of a planned study."""

from latentbold.core.result_tables import ResultTable
from latentbold.stages.checks.results import COMPARED_COLUMNS, SCORE_COLUMNS

SIZE_COLUMNS = "participants runs trials"

BATCH = ResultTable("planning/batches/{size}/{first}-{last}", f"{COMPARED_COLUMNS} group {SIZE_COLUMNS} simulation")
POWER = ResultTable(
    "planning/power", f"{SIZE_COLUMNS} parameter level group assumed power simulations unconverged low high"
)
RECOVERY = ResultTable("planning/recovery", f"{SIZE_COLUMNS} parameter level kind {SCORE_COLUMNS}")
TABLES = (BATCH, POWER, RECOVERY)
