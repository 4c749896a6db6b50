"""The methods text on gPPI."""

from collections.abc import Iterator

from latentbold.imaging.space.settings import defined
from latentbold.render.wording import joined, sentences
from latentbold.stages.first_level.methods import DERIVATIVES, contrasts_text
from latentbold.stages.ppi.config import Config
from latentbold.stages.ppi.results import SEEDS
from latentbold.stages.scans.region_text import regions_text
from latentbold.stages.stage import Paragraphs


def connectivity(study: Config) -> Iterator[str]:
    for name, own in study.imaging_as_run.ppi.items():
        seeds = SEEDS.read(study.results, name=name)
        empty = [seed for seed, rows in seeds.groupby("seed", sort=False) if not (rows["voxels"] > 0).any()]
        yield sentences(
            f"The analysis {name} used generalised psychophysiological interactions (McLaren et al., 2012), with these "
            f"seeds: {regions_text(defined(own.seeds))}.",
            empty and f"No voxels were found for {joined(empty)}.",
            f"A seed's series was the {'first eigenvariate' if own.summary == 'eigenvariate' else 'mean'} of its "
            f"voxels, after filtering and removal of the nuisance regressors. It was deconvolved (Gitelman et al., "
            f"2003), multiplied by each event and modulator of the model {own.glm} "
            f"({'' if own.center else 'not '}centred over the run), and convolved again. The new model held these "
            f"interactions, the seed's series, the nuisance regressors, and the task's regressors with the canonical "
            f"response{DERIVATIVES[own.hrf_derivatives]}.",
            "In its contrasts, each term stands for its interaction with the seed.",
            contrasts_text(own.contrasts),
        )


def paragraphs(study: Config) -> Paragraphs:
    return {"Connectivity": connectivity(study)}
