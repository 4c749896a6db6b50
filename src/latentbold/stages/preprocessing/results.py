"""The checks on the preprocessed scans: each participant's own, and everyone's together."""

from latentbold.core.result_tables import ResultTable

_RUNS = "subject run volumes unsteady slice_timing mean_fd max_fd max_translation max_rotation tsnr coverage"
_REGISTRATION = "subject step image measure value low high passed"

OWN_RUNS = ResultTable("preprocessed/quality/sub-{subject}_runs", _RUNS)
OWN_REGISTRATION = ResultTable("preprocessed/quality/sub-{subject}_registration", _REGISTRATION)
RUNS = ResultTable("preprocessed/runs", _RUNS)
REGISTRATION = ResultTable("preprocessed/registration", _REGISTRATION)
LEFT_OUT = ResultTable("preprocessed/left_out", "subject run left_out", text="left_out")
TABLES = (OWN_RUNS, OWN_REGISTRATION, RUNS, REGISTRATION, LEFT_OUT)
