"""A covariate test repeated over draws of its covariates, to see which clusters their uncertainty leaves standing."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from latentbold.imaging.inference.covariates import Sample
from latentbold.imaging.inference.group import cluster_members, group_test
from latentbold.imaging.inference.maps import Maps
from latentbold.imaging.inference.settings import Inference
from latentbold.imaging.space.regions import Region


def with_draw(participants: pd.DataFrame, draws: Sequence[pd.DataFrame], number: int) -> pd.DataFrame:
    """The participants, with one draw of each model's parameters in place of their means."""
    table = participants.copy()
    for own in draws:
        values = own[own["draw"] == number].set_index("subject").reindex(table["subject"])
        names = [name for name in values if "." in name]
        table[names] = values[names].to_numpy()
    return table


def reliability(samples: Sequence[Sample]) -> pd.DataFrame:
    """The share of a covariate's variance between participants that is not the uncertainty of its estimates."""
    values = np.stack([sample.values.to_numpy(float) for sample in samples])
    # What all participants share in a draw cannot reorder them.
    values -= values.mean(axis=1, keepdims=True)
    noise, total = values.var(axis=0, ddof=1).mean(axis=0), values.var(axis=1).mean(axis=0)
    table = pd.DataFrame({"covariate": samples[0].values.columns, "reliability": (1 - noise / total).clip(0)})
    return table[noise > 1e-12 * total]


def survival(
    maps: Maps,
    sample: Sample,
    drawn: Sequence[Sample],
    clusters: pd.DataFrame,
    inference: Inference,
    regions: Mapping[str, Region],
    rng: np.random.Generator,
    progress: Callable[[Sequence[Sample]], Iterable[Sample]] = iter,
) -> pd.DataFrame:
    """For each of `clusters`, the share of draws with a surviving cluster of its search and sign that overlaps it."""
    members = cluster_members(maps, sample.design, inference, regions)
    kinds = list(zip(clusters["region"], clusters["sign"], strict=True))
    survived = np.zeros(len(clusters))
    for other in progress(drawn):
        result = group_test(maps, other.design, inference, rng, regions)
        standing = {kind: np.zeros(len(result.t), bool) for kind in kinds}
        for row in result.clusters[result.clusters["significant"]].itertuples():
            if (row.region, row.sign) in standing:
                standing[row.region, row.sign][result.members[row.cluster - 1]] = True
        survived += [standing[kind][voxels].any() for kind, voxels in zip(kinds, members, strict=True)]
    kept = clusters[["region", "cluster", "sign", "voxels", "significant", "peak_t", "x", "y", "z"]]
    return kept.assign(survives=survived / len(drawn), draws=len(drawn))
