"""The GLM, the searchlight and gPPI on one participant's runs."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
from nibabel import Nifti1Image

from latentbold.api.arguments import Regions, imaging_of, region_settings, regions_on_runs
from latentbold.api.runs import Runs
from latentbold.core.errors import unknown
from latentbold.imaging.coupling.names import seed_model
from latentbold.imaging.glm.map_writer import MapWriter
from latentbold.imaging.glm.outputs import design_table, event_table, fit_and_write, regressor_table, run_table
from latentbold.imaging.glm.participant import Participant, load_participant
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.runs.inventory import with_unused_runs
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.images import as_image, unmask
from latentbold.imaging.space.in_memory import InMemory
from latentbold.imaging.space.settings import defined
from latentbold.stages.decoding.checks import DecodingChecks
from latentbold.stages.decoding.config import Imaging as WithDecoding
from latentbold.stages.first_level.checks import FurtherChecks, all_models, check_participants, check_scans
from latentbold.stages.first_level.config import Imaging
from latentbold.stages.ppi.checks import PpiChecks
from latentbold.stages.ppi.config import Imaging as WithPpi
from latentbold.stages.ppi.settings import Ppi

Maps = dict[str, dict[str, Nifti1Image]]
"""By the name of a contrast or level, and then by statistic."""
_MODEL, _SEARCHLIGHT, _PPI = "model", "searchlight", "ppi"
_OF_THE_WORKFLOW = ("bids", "derivatives", "select", "exclude_runs", "glm", "native")


@dataclass(frozen=True, eq=False)
class GlmResult:
    """`maps[contrast]` holds `effect`, `variance` and `t`, or `F`. The tables are the workflow's of these names."""

    maps: Maps = field(repr=False)
    design: pd.DataFrame = field(repr=False)
    regressors: pd.DataFrame = field(repr=False)
    runs: pd.DataFrame = field(repr=False)
    contrasts: pd.DataFrame
    events: pd.DataFrame = field(repr=False)


@dataclass(frozen=True, eq=False)
class SearchlightResult:
    """`maps[level]` holds the `score`, and as `effect` its smoothed form for the group test."""

    maps: Maps = field(repr=False)
    trials: pd.DataFrame = field(repr=False)
    scores: pd.DataFrame
    _betas: Callable[[], Nifti1Image] = field(repr=False)

    @cached_property
    def betas(self) -> Nifti1Image:
        """A volume per row of `trials`."""
        return self._betas()


@dataclass(frozen=True, eq=False)
class PpiResult:
    """`maps[seed][contrast]` is as for the GLM, and `designs[seed]` is that seed's design."""

    maps: dict[str, Maps] = field(repr=False)
    designs: dict[str, pd.DataFrame] = field(repr=False)
    seeds: pd.DataFrame


def _own_keys(settings: dict[str, Any], *keys: str) -> dict[str, Any]:
    """Take an analysis's keys out of `settings`, in which only those for reading the runs may remain."""
    valid = [key for key in (*keys, *Scans.model_fields) if key not in _OF_THE_WORKFLOW]
    for key in (key for key in settings if key not in valid):
        raise unknown("setting", key, valid)
    return {key: settings.pop(key) for key in keys if key in settings and key != "atlas"}


def _imaging[I: Imaging](runs: Runs, model: Mapping[str, Any], settings: Mapping[str, Any], kind: type[I]) -> I:
    return imaging_of({**runs.origin, **settings, "glms": {_MODEL: dict(model)}}, kind)


def _checked(runs: Runs, imaging: Imaging, *further: FurtherChecks) -> Participant:
    participant = load_participant(runs.runs, imaging.scans, all_models(imaging, further), runs.trials)
    check_participants(imaging, [participant], further)
    check_scans(imaging, [participant])
    for own in (own for own in participant.acquisitions if own.left_out):
        warnings.warn(f"{own.run.name} is left out because {own.left_out}.", stacklevel=3)
    return participant


def _writer(participant: Participant, fwhm: float) -> tuple[MapWriter, dict[str, Maps]]:
    """A writer, and the maps by model that it will keep in memory."""
    kept: dict[str, Maps] = {}

    def keep(model: str, name: str, stat: str, image: Nifti1Image) -> None:
        kept.setdefault(model, {}).setdefault(name, {})[stat] = image

    return MapWriter.reading(keep, participant, fwhm), kept


def glm(runs: Runs, model: Mapping[str, Any], **settings: Any) -> GlmResult:
    """Fit a first-level model. `model` is an entry of `imaging.glms`; `settings` are keys such as `smoothing`."""
    _own_keys(settings)
    imaging = _imaging(runs, model, settings, Imaging)
    participant = _checked(runs, imaging)
    designs = {_MODEL: participant.designs(_MODEL)}
    writer, maps = _writer(participant, imaging.smoothing)
    contrasts = fit_and_write(writer, designs)
    design, regressors = design_table(participant, designs[_MODEL]), regressor_table(participant, designs)
    listed = with_unused_runs(run_table(participant), runs.left_out)
    return GlmResult(maps.get(_MODEL, {}), design, regressors, listed, contrasts, event_table(participant))


def searchlight(
    runs: Runs, model: Mapping[str, Any], *, regions: Regions | None = None, **settings: Any
) -> SearchlightResult:
    """Decode single-trial betas. `settings` are the keys of an entry of `imaging.decoding`, and those of `glm`."""
    from latentbold.imaging.patterns.decoding import decode
    from latentbold.stages.decoding.summary import smoothed_scores

    own = _own_keys(settings, *Decoding.model_fields, "atlas") | {"glm": _MODEL, "regions": region_settings(regions)}
    imaging = _imaging(runs, model, settings | {"decoding": {_SEARCHLIGHT: own}}, WithDecoding)
    participant = _checked(runs, imaging, DecodingChecks(imaging))
    decoding, grid = imaging.decoding[_SEARCHLIGHT], participant.grid
    loaded = regions_on_runs(regions, defined(decoding.regions), imaging, runs.runs[0], grid)
    writer, maps = _writer(participant, 0)
    trials, betas, scores = decode(writer, _SEARCHLIGHT, decoding, loaded)
    for level, images in maps.get(_SEARCHLIGHT, {}).items():
        images["effect"] = smoothed_scores(InMemory(level, images["score"]), imaging.score_smoothing(_SEARCHLIGHT))
    assert writer.series, "the checks refuse a participant with no usable run"
    mask = writer.series.mask
    return SearchlightResult(maps.get(_SEARCHLIGHT, {}), trials, scores, lambda: as_image(unmask(betas.T, mask), grid))


def ppi(runs: Runs, model: Mapping[str, Any], *, seeds: Regions, **settings: Any) -> PpiResult:
    """Fit a gPPI model per seed. `settings` are the keys of an entry of `imaging.ppi`, and those of `glm`."""
    from latentbold.stages.ppi.seeds import fit_seeds

    own = _own_keys(settings, *Ppi.model_fields, "atlas") | {"glm": _MODEL, "seeds": region_settings(seeds)}
    imaging = _imaging(runs, model, settings | {"ppi": {_PPI: own}}, WithPpi)
    participant = _checked(runs, imaging, PpiChecks(imaging))
    loaded = regions_on_runs(seeds, defined(imaging.ppi[_PPI].seeds), imaging, runs.runs[0], participant.grid)
    writer, maps = _writer(participant, imaging.smoothing)
    table, designs = fit_seeds(writer, _PPI, imaging.ppi[_PPI], loaded)
    return PpiResult({seed: maps[seed_model(_PPI, seed)] for seed in seeds}, designs, table)
