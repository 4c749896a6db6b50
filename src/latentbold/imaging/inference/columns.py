"""The columns of a group test's tables. They stand apart so that naming them imports no library."""

PEAK_COLUMNS = [
    *("peak_t", "x", "y", "z", "peak_z", "peak_p_uncorrected", "peak_p_fwe_permutation", "peak_p_fwe_random_field"),
    *("peak_n", "peak_df"),
]
CLUSTER_COLUMNS = [
    *("region", "cluster", "sign", "voxels", "significant", "p_fwe_permutation", "p_fwe_random_field"),
    *("p_uncorrected", "q_fdr", *PEAK_COLUMNS, "depends_on_one", "most_influential", "t_without"),
]
MEAN_COLUMNS = ["subject", "mean", "covariate", "fitted"]
REGION_COLUMNS = ["region", "voxels", "coverage", "n", "effect", "t", "df", "p", "circular"]
COVERAGE_COLUMNS = ["subject", "voxels_lacking", "share_lacking", "scale"]
