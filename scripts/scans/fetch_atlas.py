from pathlib import Path

import pandas as pd

from latentbold.core.jobs import Job
from latentbold.imaging.space.atlas import fetch_aal
from latentbold.imaging.space.images import write_image

with Job(snakemake) as job:  # type: ignore[name-defined]
    atlas = fetch_aal()
    write_image(Path(job.output.image), atlas.values.astype("int16"), atlas.grid)
    job.write(pd.DataFrame(atlas.names.items(), columns=["index", "name"]), job.output.labels)
