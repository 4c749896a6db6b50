"""When each simulated trial happens, and what it evokes."""

import math

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.expressions import numeric
from latentbold.core.results import quantity_name
from latentbold.core.tables.ids import id_key
from latentbold.imaging.glm.design import convolved, hrf, neural_inputs
from latentbold.imaging.runs.bids import Found
from latentbold.imaging.runs.timing import Condition, Timing
from latentbold.imaging.space.template import SPACE
from latentbold.simulate.bold_settings import Bold

TASK = "simulated"
_REST_BEFORE, _REST_AFTER = 6, 14
_FLUCTUATION_FWHM = 3  # seconds


def simulated_runs(subjects: list[str], exclude: list[str]) -> Found:
    """What a search of the simulated data set will find, for use before it exists: the runs are not yet listed."""
    excluded = set(map(id_key, exclude))
    return Found({x: [] for x in subjects if id_key(x) not in excluded}, {"task": [TASK], "space": [SPACE]}, [])


def timed_events(trials: pd.DataFrame, bold: Bold, rng: np.random.Generator) -> tuple[pd.DataFrame, Timing]:
    """One run's events file, a row per trial and phase, and the scans that cover it."""
    phases = list(bold.phases.values()) * len(trials)
    durations = np.array([phase.duration for phase in phases])
    ends = _REST_BEFORE + np.cumsum(durations + rng.uniform(*np.array([phase.gap for phase in phases]).T))
    events = {
        "onset": np.append(_REST_BEFORE, ends[:-1]).round(3),
        "duration": durations,
        "trial_type": list(bold.phases) * len(trials),
        "trial": np.repeat(trials["trial"].to_numpy(), len(bold.phases)),
    }
    return pd.DataFrame(events), Timing(math.ceil((ends[-1] + _REST_AFTER) / bold.tr), bold.tr, bold.tr / 2)


def _z_scores(text: str, table: pd.DataFrame, where: str) -> pd.Series:
    values = numeric(text, table, where)
    if not values.std() > 0:
        raise InputError(f"{where}: '{text}' does not vary, so it cannot scale an effect.")
    return ((values - values.mean()) / values.std()).fillna(0)


def trial_weights(trials: pd.DataFrame, bold: Bold) -> pd.DataFrame:
    """Trials by effects: the size of each response at an amplitude of 1."""
    weights = {}
    for name, effect in bold.effects.items():
        where = f"simulate.bold.effects.{name}"
        modulator = _z_scores(effect.modulator, trials, where) if effect.modulator else 1
        weights[name] = modulator * numeric(effect.factor, trials, where).fillna(0)
    return pd.DataFrame(weights, index=trials.index)


def amplitudes(subjects: list[str], truth: pd.DataFrame, bold: Bold, rng: np.random.Generator) -> pd.DataFrame:
    """Participants by effects. `truth` has the columns subject, parameter, level and value."""
    names = list(map(quantity_name, truth["parameter"], truth["level"]))
    people = truth.assign(name=names).pivot(index="subject", columns="name", values="value").loc[subjects]
    columns = {}
    for name, effect in bold.effects.items():
        scale = _z_scores(effect.scale, people, f"simulate.bold.effects.{name}.scale") if effect.scale else 1
        columns[name] = effect.amplitude * scale + effect.sd * rng.standard_normal(len(people))
    return pd.DataFrame(columns, index=people.index)


def responses(
    events: pd.DataFrame, weights: pd.DataFrame, bold: Bold, timing: Timing, rng: np.random.Generator
) -> np.ndarray:
    """Scans by effects: the BOLD response to one run's trials, with these `trial_weights`."""
    columns, response = np.zeros((timing.scans, len(bold.effects))), hrf(timing.dt)
    fluctuations: dict[str | None, np.ndarray] = {None: np.ones(timing.bins)}
    for index, (name, effect) in enumerate(bold.effects.items()):
        if effect.fluctuation not in fluctuations:
            fluctuations[effect.fluctuation] = _fluctuation(timing, rng)
        neural = weights[name].iloc[0]
        if effect.event:
            own, sizes = events[events["trial_type"] == effect.event], {"w": weights[name].to_numpy()}
            condition = Condition("x", own["onset"].to_numpy(), own["duration"].to_numpy(), sizes)
            neural = neural_inputs(condition, timing, center=False)["x:w"].to_numpy()
        columns[:, index] = convolved(neural * fluctuations[effect.fluctuation], response, timing)
    return columns


def _fluctuation(timing: Timing, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise of variance 1 in microtime, smooth over a few seconds."""
    kernel = np.hanning(round(2 * _FLUCTUATION_FWHM / timing.dt))
    return np.convolve(rng.standard_normal(timing.bins + len(kernel) - 1), kernel / np.linalg.norm(kernel), "valid")
