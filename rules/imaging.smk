# Imaging: the runs, then each stage that makes participants' maps, then the group tests on any of those maps.
from latentbold.stages.scans.config import Imaging
from latentbold.imaging.space.settings import AtlasFiles
from latentbold.stages.first_level import checks
from latentbold.stages.group import checks as group_checks

BOLD = study.simulate and study.simulate.bold
with plain_errors():
    IMAGES = AS_GIVEN = (study.imaging or Imaging()).as_run(RESULTS, bool(BOLD))
    if CHECKING and (IMAGES.glms or IMAGES.groups):
        _regions = IMAGES.all_regions
        checks.once(repr((IMAGES.atlas, _regions)), IMAGES.files_of(_regions.values()), lambda: group_checks.check_regions(IMAGES))
if CHECKING and study.imaging and study.imaging.glms and not IMAGES.bids:
    print("Note: imaging.bids is null, so the analyses of scans are skipped.", file=sys.stderr)

# What a group test can name under `maps`: {name: {subject: path}}. Each stage adds its own.
MAPS = {}


wildcard_constraints:
    subject=r"[A-Za-z0-9+]+",


if IMAGES.atlas == "aal":
    # As files among the results, the atlas is an input like any other, and cluster nodes need no network.
    _atlas = AtlasFiles(image=RESULTS / "imaging/atlas/aal.nii.gz", labels=RESULTS / "imaging/atlas/aal.tsv")
    IMAGES = IMAGES.model_copy(update={"atlas": _atlas})

    rule fetch_atlas:
        """Copy AAL from nilearn's data folder."""
        output:
            image=_atlas.image,
            labels=_atlas.labels,
        params:
            settings=settings("fetch_atlas"),
        log:
            RESULTS / "logs/fetch_atlas.log",
        localrule: True
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/fetch_atlas.py"


if BOLD:

    include: "bold.smk"


if IMAGES.preprocessing:

    include: "preprocessing.smk"


if IMAGES.glms:

    include: "first_level.smk"
    include: "decoding.smk"
    include: "ppi.smk"

    # Scans that the workflow simulates or preprocesses are in MNI space.
    if CHECKING and not BOLD and not IMAGES.preprocessing:
        with plain_errors():
            group_checks.check_run_spaces(AS_GIVEN, FOUND, [test.region for test in study.time_courses_as_run.values()])


if IMAGES.groups:

    include: "group.smk"
