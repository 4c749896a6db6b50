"""latentbold: from trial-by-trial choices to corrected brain maps. See README.md."""


include: "rules/setup.smk"
include: "rules/data.smk"
include: "rules/mixed.smk"
include: "rules/traits.smk"
include: "rules/imaging.smk"
include: "rules/timecourse.smk"


rule all:
    default_target: True
    input:
        BEHAVIOR + IMAGING + FIGURES,


rule behavior:
    input:
        BEHAVIOR,


rule imaging:
    input:
        IMAGING,


rule figures:
    input:
        FIGURES,
