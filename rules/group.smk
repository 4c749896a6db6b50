# Tests across participants, on the workflow's maps or anyone's.
from latentbold.imaging.inference.settings import Inference
from latentbold.stages.first_level import checks
from latentbold.stages.group import checks as group_checks
from latentbold.imaging.inference.sources import find_maps

with plain_errors():
    GROUP_MAPS = {name: find_maps(name, test, MAPS, study.data.exclude) for name, test in IMAGES.groups.items()}
    if CHECKING:
        covariates = [text for test in IMAGES.groups.values() for text in test.expressions]
        group_checks.check_groups(
            AS_GIVEN, GROUP_MAPS, checks.with_stand_ins(TABLES and TABLES.participants, covariates, study.models)
        )

GROUP = RESULTS / "imaging/group/{name}"
GROUP_TABLES = ("clusters", "peaks", "searches", "summary", "design", "left_out", "coverage", "cluster_means")
IMAGING += expand(GROUP / "clusters.tsv", name=IMAGES.groups)
if IMAGES.regions:
    IMAGING += expand(GROUP / "regions.tsv", name=IMAGES.groups)


def group_inputs(wildcards):
    covariates = IMAGES.groups[wildcards.name].expressions
    return {
        "maps": list(map(literal, GROUP_MAPS[wildcards.name].files)),
        "participants": participant_tables(covariates) if covariates else [],
        "regions": list(map(literal, IMAGES.files_of_test(wildcards.name))),
    }


def testing_maps(permutations):
    """The resources of a job on a test's maps; `permutations` gives its total from the number of participants."""
    count = lambda w: len(GROUP_MAPS[w.name].paths)
    return needs(mb=lambda w: 500 + 10 * count(w), seconds=lambda w: count(w) * (0.1 + 3e-5 * permutations(count(w))))


def group_settings(script, name, **values):
    return settings(script, test=IMAGES.groups[name], files=GROUP_MAPS[name], atlas=IMAGES.atlas, **values)


rule group_test:
    """Test one effect in every voxel, and correct its clusters."""
    input:
        unpack(group_inputs),
    output:
        maps=[GROUP / f"{name}.nii.gz" for name in ("t", "effect", "significant", "mask", "n")],
        **{name: GROUP / f"{name}.tsv" for name in GROUP_TABLES},
    params:
        settings=lambda w: group_settings("group_test", w.name, inference=IMAGES.inference_of(w.name), regions=IMAGES.small_volumes),
    log:
        RESULTS / "logs/group_test/{name}.log",
    resources:
        **testing_maps(lambda n: IMAGES.inference.permutations),
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/group_test.py"


rule group_without_each:
    """Repeat a group test without each participant, for regions that must not depend on their data."""
    input:
        unpack(group_inputs),
    output:
        directory(GROUP / "without"),
    params:
        settings=lambda w: group_settings("group_without_each", w.name, inference=IMAGES.inference_of(w.name), regions=IMAGES.small_volumes),
    log:
        RESULTS / "logs/group_without_each/{name}.log",
    resources:
        **testing_maps(lambda n: min(n, 40) * IMAGES.inference.permutations),
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/group_without_each.py"


rule region_means:
    """Average each participant's map within each region, and test the means."""
    input:
        unpack(group_inputs),
        clusters=expand(GROUP / "significant.nii.gz", name=[x.cluster for x in IMAGES.regions.values() if x.cluster]),
    output:
        means=GROUP / "region_means.tsv",
        tests=GROUP / "regions.tsv",
    params:
        settings=lambda w: group_settings(
            "region_means",
            w.name,
            inference=Inference(**IMAGES.inference_of(w.name).model_dump(include={"min_coverage", "mask"})),
            regions=IMAGES.regions,
            circular={key: IMAGES.is_circular(x, IMAGES.groups[w.name].maps) for key, x in IMAGES.regions.items()},
        ),
    log:
        RESULTS / "logs/region_means/{name}.log",
    resources:
        **testing_maps(lambda n: 0),
    group:
        "regions"
    conda:
        "../envs/imaging.yaml"
    script:
        "../scripts/region_means.py"
