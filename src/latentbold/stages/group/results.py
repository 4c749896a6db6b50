"""The tables of a group test, and of the means in its regions."""

import pandas as pd

from latentbold.core.result_tables import ResultTable
from latentbold.imaging.inference.columns import (
    CLUSTER_COLUMNS,
    COVERAGE_COLUMNS,
    MEAN_COLUMNS,
    PEAK_COLUMNS,
    REGION_COLUMNS,
)

FOLDER = "imaging/group/{name}"


def if_tested(columns: str) -> str:
    """These columns, marked as absent where there was nothing to test."""
    return " ".join(f"{name}?" for name in columns.split())


def _labelled(columns: list[str]) -> str:
    """The anatomical label follows the coordinates."""
    return " ".join("z label" if name == "z" else name for name in columns)


_SETTINGS = "cluster_p alpha method permutations direction min_coverage mask threshold_t"
_EXTENT = "min_n min_df voxels voxels_incomplete voxels_untested millilitres fwhm_x fwhm_y fwhm_z"
_FIELD = "voxels clusters resels_0 resels_1 resels_2 resels_3 expected_clusters"

CLUSTERS = ResultTable(f"{FOLDER}/clusters", _labelled(CLUSTER_COLUMNS), text="most_influential")
PEAKS = ResultTable(f"{FOLDER}/peaks", f"region cluster {_labelled(PEAK_COLUMNS)}")
SEARCHES = ResultTable(f"{FOLDER}/searches", f"region {if_tested(_FIELD)}")
SUMMARY = ResultTable(
    f"{FOLDER}/summary",
    f"tested? n df? {if_tested(_SETTINGS)} {if_tested(_EXTENT)} max_leverage? first_group? second_group? not_tested?",
    text="first_group second_group",
)
"""One row. It names two groups if what is tested is the first minus the second."""
DESIGN = ResultTable(f"{FOLDER}/design", "subject ...")
LEFT_OUT = ResultTable(f"{FOLDER}/left_out", "subject reason")
COVERAGE = ResultTable(f"{FOLDER}/coverage", " ".join(COVERAGE_COLUMNS))
CLUSTER_MEANS = ResultTable(f"{FOLDER}/cluster_means", " ".join(["cluster", *MEAN_COLUMNS]))
TEST_TABLES = {
    "clusters": CLUSTERS,
    "peaks": PEAKS,
    "searches": SEARCHES,
    "summary": SUMMARY,
    "design": DESIGN,
    "left_out": LEFT_OUT,
    "coverage": COVERAGE,
    "cluster_means": CLUSTER_MEANS,
}
"""Those that the test itself writes."""

REGION_MEANS = ResultTable(f"{FOLDER}/region_means", " ".join(["region", *MEAN_COLUMNS]))
REGIONS = ResultTable(f"{FOLDER}/regions", " ".join(REGION_COLUMNS))
TABLES = (*TEST_TABLES.values(), REGION_MEANS, REGIONS)


def surviving_once(clusters: pd.DataFrame) -> pd.DataFrame:
    """The surviving clusters from the largest down, without a small volume's copy of a whole-brain one."""
    surviving = clusters[clusters["significant"].astype(bool)].drop_duplicates(["x", "y", "z"])
    return surviving.sort_values("voxels", ascending=False, kind="stable")
