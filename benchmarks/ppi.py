"""gPPI: its speed against nilearn's, and its error rate where regions share a task response but are not coupled."""

import tempfile
import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from _common import cpu_seconds
from threadpoolctl import threadpool_limits

SEEDS = {"ventral": (-34, 18, -16), "dorsal": (-26, 26, 14), "dacc": (6, 12, 34)}
TERMS = ("split[unidentified]", "split[identified]")
CONTEXTS = ["identified", "unidentified"]


def _imaging(derivatives: str = "dispersion", **settings: Any) -> Any:
    from latentbold.config.study import Imaging

    events = {"split": {"by": "context", "modulators": {"inequity": "dictator - recipient"}}, "response": {}}
    seeds = {name: {"sphere": centre, "radius": 6} for name, centre in SEEDS.items()}
    ppi = {"glm": "m", "seeds": seeds, "contrasts": {"c": " - ".join(TERMS)}, "hrf_derivatives": derivatives}
    return Imaging(glms={"m": {"events": events}}, ppi={"p": ppi}, **settings)


def _trials(runs: int, rng: np.random.Generator) -> pd.DataFrame:
    dictator = rng.choice([6, 7, 10, 11, 12], 40 * runs)
    trials = pd.DataFrame({"subject": "01", "run": np.arange(40 * runs) // 40 + 1, "trial": np.arange(40 * runs)})
    return trials.assign(dictator=dictator, recipient=12 - dictator, context=rng.permutation(CONTEXTS * 20 * runs))


def ppi() -> None:
    """Three seeds in two runs at 3 mm, files to contrast maps, against nilearn on the same designs (target: 5)."""
    import nibabel as nib
    from nilearn.glm.first_level import FirstLevelModel

    from latentbold.imaging.glm.map_writer import MapWriter, into_folder
    from latentbold.imaging.glm.participant import load_participant
    from latentbold.imaging.runs.bids import find_runs
    from latentbold.imaging.space.regions import sphere
    from latentbold.simulate.bold import Head, start_dataset, write_participant
    from latentbold.simulate.bold_events import trial_weights
    from latentbold.simulate.bold_settings import Bold
    from latentbold.stages.ppi.seeds import fit_seeds

    rng, bold = np.random.default_rng(0), Bold(voxel_size=3)
    trials, head = _trials(2, rng), Head.of(bold)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        root = Path(folder)
        start_dataset(root / "simulated/bids", ["01"], bold)
        write_participant(root / "simulated/bids", trials, trial_weights(trials, bold), head, bold, rng)
        imaging = _imaging().as_run(root, True)
        runs = find_runs(imaging).runs["01"]

        def ours() -> dict[str, pd.DataFrame]:
            participant = load_participant(runs, imaging, imaging.glms, trials)
            writer = MapWriter.reading(into_folder(root, "01", {}), participant, imaging.smoothing)
            seeds = {name: sphere(centre, 6, head.grid) for name, centre in SEEDS.items()}
            return fit_seeds(writer, "p", imaging.ppi["p"], seeds)[1]

        def theirs() -> None:
            for seed, table in designs.items():
                matrices = [_with_drift(own.drop(columns="run"), bold.tr) for _, own in table.groupby("run")]
                model = FirstLevelModel(mask_img=runs[0].mask, smoothing_fwhm=imaging.smoothing)
                model.fit([run.bold for run in runs], design_matrices=matrices)
                weights = [1.0 * (x.columns == TERMS[0]) - (x.columns == TERMS[1]) for x in matrices]
                maps = model.compute_contrast(weights, output_type="all")
                for name in ("effect_size", "effect_variance", "stat"):
                    maps[name].to_filename(root / f"nilearn_{seed}_{name}.nii.gz")

        designs, own = cpu_seconds(ours)
        _, peer = cpu_seconds(theirs)
        t_maps = [nib.load(next(root.rglob(x))).get_fdata()[head.mask] for x in ("*Ventral*stat-t_*", "*ventral_stat*")]
    print(f"{head.mask.sum()} voxels, 8 mm smoothing, AR(1); one thread. nilearn is given the finished designs.")
    print(f"latentbold {own:6.1f} CPU s\nnilearn    {peer:6.1f} CPU s")
    print(f"The first seed's t maps correlate at {np.corrcoef(t_maps)[0, 1]:.3f}.")
    print(f"ratio {peer / own:.1f}")


def _with_drift(matrix: pd.DataFrame, tr: float) -> pd.DataFrame:
    from latentbold.imaging.runs.timing import cosines

    drift = cosines(len(matrix), range(1, int(2 * len(matrix) * tr / 128) + 1))
    return matrix.reset_index(drop=True).join(pd.DataFrame(drift).add_prefix("drift"))


def _uncoupled(rng: np.random.Generator, delay: float, derivatives: str, targets: int) -> np.ndarray:
    """One participant's contrast in `targets` regions, which respond as the seed does but have their own noise."""
    from scipy import signal

    from latentbold.imaging.glm.design import contrast_weights, task_regressors
    from latentbold.imaging.glm.events import conditions_of
    from latentbold.imaging.glm.first_level import fit_glm
    from latentbold.imaging.glm.participant import Participant
    from latentbold.imaging.runs.series import Series
    from latentbold.simulate.bold_events import timed_events
    from latentbold.simulate.bold_settings import Bold
    from latentbold.stages.ppi.seeds import seed_designs

    imaging, trials = _imaging(derivatives), _trials(1, rng)
    events, timing = timed_events(trials, Bold(), rng)
    events = events.merge(trials)
    events.attrs["file"] = "events"
    modelled, true = (conditions_of(imaging.glms["m"], events, None, timing, shift) for shift in (0, -delay))
    evoked = task_regressors(true, timing)[[*TERMS, "response"]].to_numpy() @ rng.normal([2, 1, 1], 0.3)
    noise = signal.lfilter([0.5], [1, -0.3], rng.standard_normal((timing.scans, targets + 1)), axis=0)
    series = Series([100 + evoked[:, None] + noise], [1], np.ones(targets + 1, bool), None)
    run = SimpleNamespace(timing=timing, confounds=None, left_out=None)
    participant = Participant(imaging, imaging.glms, [run], {"m": [modelled]})
    ((_, designs),) = seed_designs(participant, imaging.ppi["p"], series, {"seed": np.arange(targets + 1) == 0})
    return fit_glm(series, designs).effect(contrast_weights(designs, {TERMS[0]: 1, TERMS[1]: -1}))[1:]


def ppi_error_rate(groups: int = 5, participants: int = 27, targets: int = 2000) -> None:
    """How often regions that only share a task response show an interaction at p < .05 (target: 5%)."""
    from scipy import stats

    rng = np.random.default_rng(0)
    print(f"{groups} groups of {participants}, with {targets} target regions each")
    for delay, derivatives in ((0, "dispersion"), (2, "dispersion"), (2, "none")):
        with threadpool_limits(1):
            effects = [_uncoupled(rng, delay, derivatives, targets) for _ in range(groups * participants)]
        p = stats.ttest_1samp(np.reshape(effects, (groups, participants, -1)), 0, axis=1).pvalue
        print(f"response {delay} s later than modelled, hrf_derivatives: {derivatives}: {(p < 0.05).mean():.1%}")


CASES = {"ppi": ppi, "ppi-error-rate": ppi_error_rate}
