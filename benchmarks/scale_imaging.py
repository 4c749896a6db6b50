"""What every imaging rule, the dry run and the API cost at the paper's size, and at ten times that."""

import multiprocessing
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Cost = tuple[str, float, float]
"""What was run, its CPU seconds and its peak memory in MB."""
_SAMPLED_SPHERES = 1000
_FIRST = "results/imaging/sub-001/sub-001_"
METHOD = """
One thread. CPU seconds (peak MB), start-up included.
- The paper's size is 27 participants, 80 trials and 2 x 270 volumes of 97 x 115 x 97 voxels at 2 mm, 16-bit.
  The other columns have 270 participants, 800 trials, or 2 x 2700 volumes.
- Only one person has real scans. Rules on one participant's runs were run for them; the others got copies of the
  results. Group rules take separate maps of smooth noise, and are run only where the participants change.
- first_level fits three models, and the API's glm one. decode has LSS betas and two levels, and ppi two seeds.
- With 800 trials, decode and the API's searchlight decode only a region; the searchlight is scaled from 1000 spheres.
- group_test has 5000 permutations; group_without_each and carry_uncertainty (10 draws) have 1000.
- simulate_bold makes 2 participants, or 20; its volumes grow with its trials.
- preprocess takes one participant at 6 mm to 4 mm: 8 trials in about 2 x 35 volumes, or 80 in about 2 x 270.
"""


def _run_measured(work: Callable[..., object], *arguments: Any) -> tuple[float, float]:
    from latentbold.core.reruns.witness import usage

    work(*arguments)
    return usage()


def _in_new_process[T](work: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _dry_run(folder: Path, config: dict[str, Any]) -> tuple[float, float]:
    from _scale import run_workflow

    from latentbold.core.reruns.witness import usage

    return run_workflow(folder, config, "--dry-run"), usage()[1]


def _api(folder: Path, call: str, searchlight: bool) -> None:
    import _scanned_study as study

    import latentbold as lb

    os.chdir(folder)
    if call == "load_results":
        results = lb.load_results()
        results.table("imaging/contrasts"), results.maps("value/stake")
    elif call == "group_test":
        lb.group_test(study.MAPS, regions={"striatum": study.SEEDS["striatum"]})
    else:
        runs = lb.find_runs("bids", "001", derivatives="bids/derivatives/fmriprep", trials="trials.csv")
        decoding = study.DECODING | {"regions": {"striatum": study.SEEDS["striatum"]}, "searchlight": searchlight}
        getattr(lb, call)(runs, study.GLMS["value"], **{"glm": {}, "searchlight": decoding, "ppi": study.PPI}[call])


def _jobs(folder: Path) -> Iterator[Cost]:
    from latentbold.core.reruns.records import read_records

    for record in read_records(folder / "results"):
        if record.rule != "prepare_data":
            name = record.job if record.rule == "group_test" else record.rule
            yield name, record.cpu_seconds, record.peak_mb


def _sampled_spheres(folder: Path) -> float:
    """The CPU seconds of both levels' searchlights on the rule's betas, scaled from a sample of spheres."""
    from latentbold.core.results import read_result
    from latentbold.imaging.patterns.folds import fold_sets_of
    from latentbold.imaging.patterns.searchlight import Machine, Spheres
    from latentbold.imaging.space.images import read_volume, stream_volumes

    mask, trials = read_volume(folder / "mask.nii.gz")[0] > 0, read_result(folder / f"{_FIRST}desc-risky_trials.tsv")
    chosen = (trials["decoded"] & (trials["level"] == "gain")).to_numpy()
    volumes = zip(stream_volumes(folder / f"{_FIRST}desc-risky_betas.nii.gz"), chosen, strict=True)
    betas, spheres = np.array([volume[mask] for volume, kept in volumes if kept]), Spheres(mask, 4)
    sets = spheres[:: len(spheres) // _SAMPLED_SPHERES][:_SAMPLED_SPHERES]
    voxels = np.unique(sets[sets >= 0])
    betas, sets = betas[:, voxels], np.where(sets >= 0, np.searchsorted(voxels, sets), -1)
    fold_sets, seconds = fold_sets_of(trials["truth"][chosen].to_numpy(), trials["run"][chosen].to_numpy(), False), []
    for rows in (sets[:1], sets):  # the first loads the solver and arranges the betas, which the sample must not bear
        Machine().scores(betas[:, :300], fold_sets, np.arange(9)[None])
        start = time.process_time()
        Machine().scores(betas, fold_sets, rows)
        seconds.append(time.process_time() - start)
    return 2 * len(spheres) / _SAMPLED_SPHERES * (seconds[1] - seconds[0])


def dry_runs(folder: Path, bold: Path, size: Any, name: str = "dry run") -> Iterator[Cost]:
    """Write a study, and time its dry run with the checks, and again once they have passed."""
    import _scanned_study as study

    study.write_study(folder, size, bold)
    study.write_maps(folder, size)
    for turn in ("first", "again"):
        yield f"{name}, {turn}", *_in_new_process(_dry_run, folder, study.config())


def scanned(folder: Path, bold: Path, size: Any, groups: bool) -> Iterator[Cost]:
    """The dry run, the rules and the API on a study in fMRIPrep's layout."""
    import _scanned_study as study
    from _scale import run_workflow

    config, searchlight = study.config(), size.trials == study.Size().trials
    yield from dry_runs(folder, bold, size)
    config["imaging"]["decoding"]["risky"]["searchlight"] = searchlight
    run_workflow(
        folder, config, *(f"{_FIRST}{x}.tsv" for x in ("runs", "desc-risky_scores", "desc-links_seeds", "series"))
    )
    study.copy_first_participant(folder, size)
    targets = [
        "imaging/runs",
        "imaging/decoding/risky/tests",
        "imaging/ppi/links/seeds",
        "time_courses/striatum/verdict",
    ]
    if groups:
        study.write_links(folder)
        targets += ["imaging/group/mean/clusters", "imaging/group/mean/regions", "uncertainty/clusters"]
    rules = ["smooth_scores_risky"] if searchlight else []
    run_workflow(folder, config, *(f"results/{x}.tsv" for x in targets), *rules, planted=True)
    if groups:
        config["imaging"]["inference"] = {"permutations": 1000}
        run_workflow(folder, config, "results/imaging/group/mean/without", planted=True)
    yield from _jobs(folder)
    if not searchlight:
        yield "searchlight, scaled", _in_new_process(_sampled_spheres, folder), np.nan
    for call in ("load_results", *(["group_test"] if groups else []), "glm", "searchlight", "ppi"):
        yield f"API {call}", *_in_new_process(_run_measured, _api, folder, call, searchlight)


def simulated(folder: Path, participants: int, trials: int, voxel_size: float, raw: bool = False) -> Iterator[Cost]:
    """`simulate_bold` on made-up trials; with `raw`, `preprocess` on its scans."""
    from _scale import run_workflow

    from latentbold.core.results import write_result

    rng, subjects = np.random.default_rng(0), [f"{number:02d}" for number in range(1, participants + 1)]
    keys = {"subject": subjects, "run": [1, 2], "trial": range(trials // 2)}
    table = pd.MultiIndex.from_product(keys.values(), names=keys).to_frame(index=False)
    levels, offers = ["identified", "unidentified"], rng.integers(6, 13, len(table))
    table = table.assign(dictator=offers, recipient=12 - offers, context=rng.choice(levels, len(table)), choice=0)
    truth = pd.DataFrame([(x, "eta", level, rng.random()) for x in subjects for level in levels])
    tables = {"trials": table, "truth/latents": table[["subject"]], "participants": pd.DataFrame({"subject": subjects})}
    tables["truth/parameters"] = truth.set_axis(["subject", "parameter", "level", "value"], axis=1)
    (folder / "results/simulated/truth").mkdir(parents=True)
    for name, own in tables.items():
        write_result(own, folder / f"results/simulated/{name}.tsv")
    config: dict[str, Any] = {"simulate": {"participants": max(participants, 3), "bold": {"voxel_size": voxel_size}}}
    if raw:
        config["simulate"]["bold"]["raw"], config["imaging"] = {}, {"preprocessing": {"voxel_size": 4}}
    run_workflow(folder, config, "results/preprocessed/sub-01.html" if raw else "simulate_bold")
    for name, seconds, mb in _jobs(folder):
        if name == ("preprocess" if raw else "simulate_bold"):
            yield name if raw else f"{name} at {voxel_size} mm", seconds, mb


def scale_imaging() -> None:
    """Every imaging rule, the dry run and the API, at 1 and 10 times the paper's size (target: 12 times the time)."""
    from _scanned_study import VOLUMES, Size, write_bold

    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, short, long = (Path(scratch, name) for name in ("study", "short.nii.gz", "long.nii.gz"))
        write_bold(short, VOLUMES)
        write_bold(long, 10 * VOLUMES)
        for size, costs in (
            ("paper", scanned(folder, short, Size(), groups=True)),
            ("participants", scanned(folder, short, Size(participants=270), groups=True)),
            ("trials", scanned(folder, short, Size(trials=800), groups=False)),
            ("volumes", scanned(folder, long, Size(volumes=10 * VOLUMES), groups=False)),
            ("participants", dry_runs(folder, short, Size(participants=200), "dry run of 200")),
            ("paper", simulated(folder, 2, 80, 2)),
            ("paper", simulated(folder, 2, 80, 4)),
            ("participants", simulated(folder, 20, 80, 4)),
            ("volumes", simulated(folder, 2, 800, 4)),
            ("paper", simulated(folder, 2, 8, 6, raw=True)),
            ("volumes", simulated(folder, 2, 80, 6, raw=True)),
        ):
            folder.mkdir()
            for name, seconds, mb in costs:
                rows.append({"job": name, "size": size, "seconds": seconds, "mb": mb})
                print(f"{size:13}{name:28}{seconds:8.2f} s{mb:7.0f} MB", flush=True)
            shutil.rmtree(folder)
    table = pd.DataFrame(rows)
    table["cell"] = [f"{x.seconds:.1f}" + ("" if pd.isna(x.mb) else f" ({x.mb:.0f})") for x in table.itertuples()]
    seconds, cells = (
        table.pivot(index="job", columns="size", values=x).loc[table["job"].unique()] for x in ("seconds", "cell")
    )
    growth = (seconds.drop(columns="paper").max(axis=1) / seconds["paper"]).round(1)
    print(METHOD, cells[table["size"].unique()].assign(growth=growth).to_string(na_rep=""), sep="\n")
    others = growth[~growth.index.str.contains("decode|searchlight")]
    print(f"Largest growth, decoding apart: {others.max():g} in {others.idxmax()}")
    print(f"Largest memory at the paper's size: {table['mb'][table['size'] == 'paper'].max():.0f} MB")


CASES = {"scale-imaging": scale_imaging}
