"""gPPI against SPM12's own output."""

from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from latentbold.config.study import Imaging
from latentbold.core.tables.reader import read_table
from latentbold.imaging.coupling.ppi import SeedModel, interactions, psychological_terms
from latentbold.imaging.glm.design import contrast_weights
from latentbold.imaging.glm.events import conditions_of
from latentbold.imaging.glm.first_level import estimate_noise, fit_glm
from latentbold.imaging.glm.participant import Participant
from latentbold.imaging.runs.series import read_series
from latentbold.imaging.runs.timing import Timing
from latentbold.imaging.space.images import read_mask
from latentbold.stages.ppi.seeds import seed_designs

TIMING = Timing.spm(270, 2)


@pytest.fixture(scope="module")
def reference(spm):
    split = {"modulators": "inequity"}
    glm = {"events": {"split_identified": split, "split_unidentified": split, "response": {}}, "orthogonalize": True}
    ppi = {"glm": "m", "seeds": {"s": {"mask": spm / "ppi/seed_mask.nii.gz"}}, "contrasts": {"c": "seed"}}
    imaging = Imaging(glms={"m": glm}, ppi={"p": ppi | {"hrf_derivatives": "none"}})
    events = [read_table(spm / f"design/main_run-{run}_events.tsv") for run in (1, 2)]
    conditions = {"m": [conditions_of(imaging.glms["m"], own, None, TIMING) for own in events]}
    runs = [SimpleNamespace(timing=TIMING, confounds=None, left_out=None)] * 2
    series = read_series([spm / f"first_level/simulated/run-{run}_bold.nii.gz" for run in (1, 2)], threshold=0.8)
    inside = read_mask(spm / "ppi/seed_mask.nii.gz", series.grid)[series.mask]
    return Participant(imaging, imaging.glms, runs, conditions), imaging.ppi["p"], series, inside


@pytest.mark.parametrize("summary", ["mean", "eigenvariate"])
def test_seed_neural_signal_and_regressors(spm, reference, summary):
    participant, _, series, inside = reference
    designs = participant.designs("m")
    for run, whitening in enumerate(estimate_noise(series, designs)[0]):
        seeds, neurals, regressors = (
            pd.read_csv(spm / f"ppi/run-{run + 1}_{name}.tsv", sep="\t") for name in ("seed", "neural", "regressors")
        )
        model = SeedModel.of(designs[run], whitening, TIMING)
        seed = model.series(series.runs[run][:, inside].astype(float) * series.scales[run], summary)
        assert_allclose(seed, seeds[f"{summary}_confounds_removed"], atol=1e-4, rtol=0)
        assert_allclose(model.neural(seed), neurals[summary], atol=1e-3, rtol=0)
        ours = interactions(model.neural(seed), psychological_terms(participant.conditions["m"][run], TIMING), TIMING)
        assert_allclose(ours, regressors.filter(like=f"ppi_{summary}").iloc[:, :5], atol=1e-3, rtol=0)


def test_fitted_model(spm, reference):
    participant, ppi, series, inside = reference
    ((_, designs),) = seed_designs(participant, ppi, series, {"s": inside})
    fit = fit_glm(series, designs)

    def theirs(name):
        return nib.load(spm / f"ppi/gppi_model/{name}.nii.gz").get_fdata()[series.mask].T

    betas = np.vstack([*(run[:-1] for run in fit.betas), *(run[-1:] for run in fit.betas)])
    assert fit.df == 500
    assert_allclose(betas, theirs("betas"), rtol=1e-5, atol=1e-4)
    assert_allclose(fit.residual_variance, theirs("ResMS"), rtol=1e-5)
    for name, term in (("ppi", ""), ("ppi_inequity", ":inequity")):
        weights = contrast_weights(designs, {f"split_identified{term}": 1, f"split_unidentified{term}": -1})
        assert_allclose(fit.t(weights), theirs(f"t_{name}_identified-unidentified"), atol=1e-4, rtol=0)
