from pathlib import Path

import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.jobs import Job
from latentbold.environments import locked
from latentbold.imaging.preprocessing.alignment import align, failures
from latentbold.imaging.preprocessing.ants import Ants, RegistrationFailed
from latentbold.imaging.preprocessing.derivative import Derivative
from latentbold.imaging.preprocessing.inputs import find_t1, raw_run
from latentbold.imaging.preprocessing.settings import Preprocessing
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.settings import Scans
from latentbold.stages.preprocessing.quality_page import write_quality_page

with Job(snakemake) as job, Ants(int(job.rng().integers(2**31))) as ants:  # type: ignore[name-defined]
    scans, settings = job.get("scans", Scans), job.get("preprocessing", Preprocessing)
    job.versions["antspyx"] = locked("ants").versions["antspyx"]
    subject, home = job.wildcards.subject, Path(job.output.folder)
    runs = find_runs(scans, subject).runs[subject]
    raws = [raw_run(run, settings, scans.dummy_volumes) for run in runs]
    for raw in raws:
        if settings.slice_timing and not raw.slices:
            job.say(f"Slice timing is skipped in {raw.run.name}: its sidecar has no SliceTiming to correct.")
    # Snakemake removes the outputs of a failed job, so that participant's page goes beside the log.
    failed_page = job.get("failed_page", Path)
    failed_page.unlink(missing_ok=True)
    remedy = f"Repair the scans, or add {subject} to data.exclude"
    try:
        t1 = find_t1(runs) if settings.use_t1 else None
        alignment = align(ants, raws, t1, settings.voxel_size, scans.dummy_volumes, job.progress)
    except RegistrationFailed as error:
        raise InputError(f"Registration failed for {home.name}: {error}. {remedy}.") from None
    if (reasons := failures(alignment.checks)) and not settings.accept:
        write_quality_page(failed_page, home.name, alignment, [], job.simulated)
        raise InputError(
            f"Registration failed for {home.name}: {'; '.join(reasons)}. See {failed_page}. {remedy}; "
            "or to imaging.preprocessing.accept if the outlines fit."
        )
    derivative = Derivative(home, alignment, settings.voxel_size, "simulated" * job.simulated)
    derivative.write_anatomy()
    quality = list(map(derivative.write_functional, alignment.runs, alignment.to_runs))
    write_quality_page(Path(job.output.page), home.name, alignment, quality, job.simulated)
    job.write(pd.DataFrame({"subject": subject} | run.summary for run in quality), job.output.runs)
    job.write(alignment.checks.assign(subject=subject)[["subject", *alignment.checks]], job.output.registration)
