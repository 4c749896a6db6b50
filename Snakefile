"""latentbold: from trial-by-trial choices to corrected brain maps. See README.md."""


include: "rules/setup.smk"


for _name in (*PLAN.stages, "figures", "report"):

    include: f"rules/{_name}.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
        rules.provenance.output,
        PLAN.targets("behavior", "imaging", "figures"),


rule behavior:
    input:
        PLAN.targets("behavior"),


rule imaging:
    input:
        PLAN.targets("imaging"),


rule figures:
    input:
        PLAN.targets("figures"),
