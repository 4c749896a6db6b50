"""A participant's gPPI from start to end: a model per seed, all fitted to one read of the runs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from latentbold.imaging.coupling.names import seed_model
from latentbold.imaging.coupling.ppi import SeedModel, interactions, psychological_terms
from latentbold.imaging.glm.design import Design, variance_inflation
from latentbold.imaging.glm.first_level import estimate_noise, fit_glm
from latentbold.imaging.glm.map_writer import MapWriter
from latentbold.imaging.glm.outputs import design_table
from latentbold.imaging.glm.participant import Participant
from latentbold.imaging.runs.series import Series
from latentbold.imaging.space.left_out import EMPTY_SEED
from latentbold.imaging.space.regions import Region
from latentbold.stages.ppi.results import SEEDS
from latentbold.stages.ppi.settings import SEED, TASK, Ppi


def seed_designs(
    participant: Participant, ppi: Ppi, series: Series, seeds: Mapping[str, np.ndarray]
) -> Iterator[tuple[str, list[Design]]]:
    """For each seed, given as which of the series' voxels it holds, the runs' designs.

    An interaction takes the name of its term, so that contrasts read as in the task's model.
    """
    glm = participant.glms[ppi.glm].model_copy(update={"hrf_derivatives": ppi.hrf_derivatives})
    tasks = replace(participant, glms={ppi.glm: glm}).regressors(ppi.glm)
    designs, timings = participant.completed(tasks), [own.timing for own in participant.used]
    whitening = estimate_noise(series, designs, ar1=participant.scans.noise == "ar1")[0]
    columns: dict[str, list[pd.DataFrame]] = {name: [] for name in seeds}
    for run, conditions in enumerate(participant.conditions[ppi.glm]):
        model = SeedModel.of(designs[run], whitening[run], timings[run])
        terms = psychological_terms(conditions, timings[run], orthogonalize=glm.orthogonalize, center=glm.center)
        for name, inside in seeds.items():
            seed = model.series(series.runs[run][:, inside].astype(float) * series.scales[run], ppi.summary)
            products = interactions(model.neural(seed), terms, timings[run], ppi.center)
            products[SEED] = seed - seed.mean()
            columns[name].append(pd.concat([tasks[run].add_prefix(TASK), products], axis=1))
    for name, own in columns.items():
        yield name, participant.completed(own)


def _max_vif(design: Design) -> float:
    return variance_inflation(replace(design, task=tuple(x for x in design.task if not x.startswith(TASK)))).max()


def fit_seeds(
    writer: MapWriter, name: str, ppi: Ppi, regions: Mapping[str, Region]
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Write each seed's contrasts. Returns a row per seed and contrast, and each seed's design."""
    participant, series = writer.participant, writer.series
    seeds = {key: region.on(series.grid)[series.mask] for key, region in regions.items()} if series else {}
    usable = {key: inside for key, inside in seeds.items() if inside.any()}
    designs = dict(seed_designs(participant, ppi, series, usable)) if series and usable else {}
    rows = []
    for key, region in regions.items():
        about: dict[str, Any] = {"subject": participant.subject, "seed": key}
        fit, reason = None, EMPTY_SEED if not region.mask.any() else None
        if series:
            about |= {"voxels": seeds[key].sum(), "coverage": region.coverage(series.mask, series.grid)}
            reason = reason or "the seed has no voxel with data"
        if series and key in designs:
            fit = fit_glm(series, designs[key], ar1=participant.scans.noise == "ar1")
            about["max_vif"] = np.max([_max_vif(design) for design in designs[key]])
        for contrast, terms in ppi.contrasts.items():
            written = writer.contrast(seed_model(name, key), contrast, terms, fit, reason)
            rows.append(about | {"contrast": contrast} | written)
    tables = {key: design_table(participant, designs.get(key, [])) for key in regions}
    return pd.DataFrame(rows, columns=SEEDS.columns), tables
