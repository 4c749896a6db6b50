"""The tables of a time-course test, and the participants' series that it reads."""

from latentbold.core.result_tables import ResultTable
from latentbold.stages.first_level.results import OF_SUBJECT
from latentbold.stages.group.results import if_tested

_EFFECTS = if_tested(
    "observed observed_se p_observed expected expected_se p_expected expected_if_pure bound p_equivalence"
)
_COLLINEARITY = if_tested("r_observed_expected r_observed_error r_expected_error")

VERDICT = ResultTable(
    "time_courses/{name}/verdict", f"start? end? verdict {_EFFECTS} n? alpha? {_COLLINEARITY} not_tested? circular"
)
WINDOWS = ResultTable("time_courses/{name}/windows", f"start end verdict? {_EFFECTS}")
COURSE = ResultTable("time_courses/{name}/course", "regressor lag mean? se? ci_low? ci_high?")
SUBJECTS = ResultTable(
    "time_courses/{name}/subjects",
    f"subject trials? left_out? {_COLLINEARITY} sd_ratio? observed? expected? trials_left_out?",
    text="left_out",
)
TRIALS = ResultTable("time_courses/{name}/trials", "subject observed? expected? error?")
TEST_TABLES = {"verdict": VERDICT, "windows": WINDOWS, "course": COURSE, "subjects": SUBJECTS, "trials": TRIALS}

OWN_SERIES = ResultTable(OF_SUBJECT + "series", "test run voxels time signal", text="test")
TABLES = (*TEST_TABLES.values(), OWN_SERIES)
