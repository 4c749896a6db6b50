"""A gPPI's tables: a row per participant, seed and contrast. Each seed's design is stored as the first level's are."""

from latentbold.core.result_tables import ResultTable
from latentbold.stages.first_level.results import DESIGN, OF_SUBJECT

_COLUMNS = "subject seed voxels coverage max_vif contrast runs df left_out"
_TEXT = "seed contrast left_out"

OWN_SEEDS = ResultTable(OF_SUBJECT + "desc-{desc}_seeds", _COLUMNS, _TEXT)
SEEDS = ResultTable("imaging/ppi/{name}/seeds", _COLUMNS, _TEXT)
TABLES = (OWN_SEEDS, SEEDS, DESIGN)
