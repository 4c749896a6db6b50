# Imaging: the runs, then each stage that makes participants' maps, then the group tests on any of those maps.
from latentbold.config.imaging import Imaging
from latentbold.imaging import checks, group_checks

BOLD = study.simulate and study.simulate.bold
with plain_errors():
    IMAGES = (study.imaging or Imaging()).as_run(RESULTS, bool(BOLD))
    if CHECKING and (IMAGES.glms or IMAGES.groups):
        _regions = IMAGES.all_regions
        checks.once(repr((IMAGES.atlas, _regions)), IMAGES.files_of(_regions.values()), lambda: group_checks.check_regions(IMAGES))
if CHECKING and study.imaging and study.imaging.glms and not IMAGES.bids:
    print("Note: imaging.bids is null, so the analyses of scans are skipped.", file=sys.stderr)

# What a group test can name under `maps`: {name: {subject: path}}. Each stage adds its own.
MAPS = {}


wildcard_constraints:
    subject=r"[A-Za-z0-9+]+",


if BOLD:

    include: "bold.smk"


if IMAGES.preprocessing:

    include: "preprocessing.smk"


if IMAGES.glms:

    include: "first_level.smk"
    include: "decoding.smk"
    include: "ppi.smk"


if IMAGES.groups:

    include: "group.smk"
