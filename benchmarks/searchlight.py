"""The searchlight against nilearn's with scikit-learn's linear SVC, which is timed on a sample of the spheres."""

import warnings

import numpy as np
from _common import cpu_seconds
from threadpoolctl import threadpool_limits

RADIUS, VOXEL_MM = 4, 3.5


def _compare(trials: int, runs: int, own_sample: int | None, peer_sample: int) -> None:
    import nibabel as nib
    from nilearn.decoding import SearchLight
    from scipy import ndimage
    from sklearn.model_selection import LeaveOneGroupOut
    from sklearn.svm import SVC

    from latentbold.imaging.patterns.folds import fold_sets_of
    from latentbold.imaging.patterns.searchlight import Machine, Spheres

    rng, shape = np.random.default_rng(0), np.array([42, 50, 38])
    mask = np.linalg.norm((np.moveaxis(np.indices(shape), 0, -1) - (shape - 1) / 2) / [20, 24, 18], axis=-1) < 1
    labels, run = np.arange(trials) % 2, np.arange(trials) * runs // trials
    volumes = ndimage.gaussian_filter(rng.standard_normal((*shape, trials), np.float32), (0.5, 0.5, 0.5, 0))
    volumes /= volumes.std()
    volumes[15:25, 20:30, 15:25] += 0.3 * rng.standard_normal((10, 10, 10, 1)) * labels
    count, order = int(mask.sum()), rng.permutation(int(mask.sum()))
    timed, sample = np.sort(order[:own_sample]), np.sort(order[:peer_sample])

    def ours(voxels: np.ndarray) -> np.ndarray:
        spheres = Spheres(mask, RADIUS)
        sets = spheres if len(voxels) == count else np.vstack([spheres[v : v + 1] for v in voxels])
        return Machine().scores(volumes[mask].T, fold_sets_of(labels, run, False), sets, "balanced_accuracy")

    def theirs(voxels: np.ndarray) -> np.ndarray:
        centres = np.zeros(shape, np.uint8)
        centres[tuple(np.argwhere(mask)[voxels].T)] = 1
        images = [nib.Nifti1Image(x, np.diag([VOXEL_MM] * 3 + [1])) for x in (mask.astype(np.uint8), centres, volumes)]
        # Its default score, accuracy, is the cheapest, and equals ours with these equal classes.
        peer = SearchLight(*images[:2], RADIUS * VOXEL_MM - 0.01, SVC(kernel="linear"), cv=LeaveOneGroupOut())
        return peer.fit(images[2], labels, groups=run).scores_[centres > 0] - 0.5

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ours(sample[:1]), theirs(sample[:1])  # both sides' imports, and our compilation, which is cached
        (own_scores, own), (_, fixed) = cpu_seconds(lambda: ours(timed)), cpu_seconds(lambda: theirs(sample[:1]))
        peer_scores, peer = cpu_seconds(lambda: theirs(sample))
    own, peer = own * count / len(timed), fixed + (peer - fixed) * (count - 1) / (len(sample) - 1)
    equal = np.isclose(own_scores[np.searchsorted(timed, sample)], peer_scores).mean()
    print(f"{count} spheres of radius {RADIUS}, {trials} trials in {runs} runs; one thread")
    for name, seconds, spheres in (("latentbold", own, len(timed)), ("nilearn", peer, len(sample))):
        print(f"{name:10} {seconds:8.1f} CPU s" + f", scaled from {spheres} random spheres" * (spheres < count))
    print(f"The scores are equal in {equal:.1%} of those spheres.")
    print(f"ratio {peer / own:.1f}")


def searchlight() -> None:
    """40 trials in 2 runs, against nilearn's SearchLight (target: 100)."""
    _compare(40, 2, None, 1500)


def searchlight_96() -> None:
    """96 trials in 12 runs (target: 20)."""
    _compare(96, 12, None, 300)


def searchlight_400() -> None:
    """400 trials in 8 runs (target: 3)."""
    _compare(400, 8, 40, 40)


CASES = {"searchlight": searchlight, "searchlight-96": searchlight_96, "searchlight-400": searchlight_400}
