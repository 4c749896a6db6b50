"""A decoding's tables: each participant's trials and scores, everyone's scores, and the tests of those."""

from latentbold.core.result_tables import ResultTable
from latentbold.imaging.patterns.columns import SCORE_COLUMNS, TRIAL_COLUMNS
from latentbold.stages.first_level.results import OF_SUBJECT

OWN_TRIALS = ResultTable(OF_SUBJECT + "desc-{desc}_trials", " ".join(TRIAL_COLUMNS))
OWN_SCORES = ResultTable(OF_SUBJECT + "desc-{desc}_scores", " ".join(SCORE_COLUMNS), text="left_out")
SCORES = ResultTable("imaging/decoding/{name}/scores", " ".join(SCORE_COLUMNS), text="left_out")
TESTS = ResultTable("imaging/decoding/{name}/tests", "region level n score se t df p circular")
TABLES = (OWN_TRIALS, OWN_SCORES, SCORES, TESTS)
