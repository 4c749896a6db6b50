"""The simulated scans, read back as any data set would be, against what was planted."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from latentbold.config.study import Imaging
from latentbold.imaging.glm.design import contrast_weights
from latentbold.imaging.glm.first_level import fit_glm
from latentbold.imaging.glm.participant import load_participant
from latentbold.imaging.runs.bids import find_runs
from latentbold.simulate.bold import Head, scans, start_dataset, write_participant
from latentbold.simulate.bold_events import amplitudes, simulated_runs, trial_weights
from latentbold.simulate.bold_settings import Bold


def test_planted_slopes_come_back(tmp_path):
    rng, bold = np.random.default_rng(0), Bold(voxel_size=8, noise=0.1, drift=0.1)
    bold.effects = {name: own for name, own in bold.effects.items() if not own.pattern and not own.fluctuation}
    dictator = rng.choice([6, 7, 10, 11, 12], 80)
    trials = pd.DataFrame({"subject": "01", "run": np.repeat([1, 2], 40), "trial": np.tile(range(1, 41), 2)})
    trials = trials.assign(dictator=dictator, recipient=12 - dictator, context=["identified", "unidentified"] * 40)
    head, root = Head.of(bold), tmp_path / "simulated/bids"
    start_dataset(root, ["01"], bold)
    write_participant(root, trials, 3 * trial_weights(trials, bold), head, bold, rng)

    split = {"by": "context", "modulators": {"x": "dictator - recipient"}}
    imaging = Imaging(glms={"m": {"events": {"split": split, "response": {}}}}).as_run(tmp_path, True)
    found = find_runs(imaging)
    assert simulated_runs(["01"], []).select.items() <= found.select.items()
    participant = load_participant(found.runs["01"], imaging, imaging.glms, trials)
    assert all(255 < own.timing.scans < 285 and not own.notes for own in participant.used)
    series, designs = participant.read(0), participant.designs("m")
    fit = fit_glm(series, designs)
    slope = fit.effect(contrast_weights(designs, {"split[identified]:x": 1, "split[unidentified]:x": -1}))
    in_percent = slope * (2 * dictator).std(ddof=1) * 100 / (head.baseline * np.mean(series.scales))
    assert_allclose(in_percent, 3 * head.blobs[1:4].sum(axis=0), atol=0.15)
    assert in_percent.max() > 1.5


def test_noise_has_its_stated_size_and_memory():
    bold = Bold(voxel_size=12, effects={}, drift=0, noise=2, autocorrelation=0.4)
    head = Head.of(bold)
    volumes = scans(head, np.zeros((400, 0)), np.zeros((400, 6)), bold, np.random.default_rng(0))
    noise = 100 * (volumes[head.mask] / head.baseline[:, None] - 1)
    assert noise.std() == pytest.approx(2, rel=0.02)
    assert (noise[:, 1:] * noise[:, :-1]).mean() / noise.var() == pytest.approx(0.4, abs=0.01)


def test_an_effect_follows_the_true_shift():
    subjects, shift = [f"{k:02d}" for k in range(40)], np.random.default_rng(0).exponential(size=40)
    levels = {"unidentified": 1 + shift, "identified": 1}
    parts = [pd.DataFrame({"subject": subjects, "parameter": "eta", "level": k, "value": v}) for k, v in levels.items()]
    truth = pd.concat([*parts, parts[0].assign(parameter="delta", level=np.nan)], ignore_index=True)
    sizes = amplitudes(subjects, truth[::-1], Bold(), np.random.default_rng(1))
    assert np.corrcoef(sizes.shift_tpj, shift)[0, 1] > 0.95 > 0.5 > abs(np.corrcoef(sizes.interaction, shift)[0, 1])
