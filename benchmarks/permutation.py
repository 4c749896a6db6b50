"""Cluster-size permutation tests on real maps, against nilearn's."""

import warnings

import numpy as np
import pandas as pd
from _common import cpu_seconds, shared
from threadpoolctl import threadpool_limits

PERMUTATIONS = 5000
PEER_PERMUTATIONS = 200


def _compare(covariates: pd.DataFrame, tested: str) -> None:
    import nibabel as nib
    from nilearn.glm.second_level import non_parametric_inference

    from latentbold.imaging.inference.covariates import group_design
    from latentbold.imaging.inference.group import group_test
    from latentbold.imaging.inference.maps import read_maps
    from latentbold.imaging.inference.settings import Inference

    paths, design = sorted(shared("data/ott2022").glob("sub-*")), group_design(covariates, tested)
    mask = nib.load(shared("reference/spm12/group/one_sample/mask.nii.gz"))

    def ours() -> pd.DataFrame:
        maps = read_maps([[path] for path in paths], min_coverage=1)
        return group_test(maps, design, Inference(permutations=PERMUTATIONS), np.random.default_rng(0)).clusters

    def peer(permutations: int) -> float:
        options = {"mask": mask, "n_perm": permutations, "two_sided_test": True, "threshold": 0.002, "random_state": 0}
        given = {"design_matrix": design.reset_index(drop=True), "second_level_contrast": tested}
        return cpu_seconds(lambda: non_parametric_inference(paths, **given, **options, n_jobs=1))[1]

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        clusters, own = cpu_seconds(ours)
        peer(1)  # its first call also pays for imports
        start, longer = peer(1), peer(1 + PEER_PERMUTATIONS)
    scaled = start + (longer - start) * (PERMUTATIONS - 1) / PEER_PERMUTATIONS
    largest = clusters.loc[clusters["voxels"].idxmax()]
    print(f"{len(paths)} maps at 2 mm, both directions, files to cluster table, CPU seconds on one thread")
    print(f"latentbold {own:8.1f} s  largest cluster: {largest['voxels']} voxels, p {largest['p_fwe_permutation']:.4f}")
    print(f"nilearn    {scaled:8.1f} s  scaled from {PEER_PERMUTATIONS} permutations to {PERMUTATIONS}, set-up once")
    print(f"ratio {scaled / own:.1f}")


def permutation() -> None:
    """5000 sign flips with cluster sizes, against nilearn (target: 50)."""
    _compare(pd.DataFrame(index=range(27)), "mean")


def permutation_covariate() -> None:
    """The same for a covariate, by Freedman-Lane (target: 20)."""
    _compare(pd.read_csv(shared("reference/spm12/group/covariate.tsv"), sep="\t", index_col=0), "covariate")


CASES = {"permutation": permutation, "permutation-covariate": permutation_covariate}
