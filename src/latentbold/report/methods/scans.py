"""Methods: from scans to each participant's maps."""

from collections.abc import Iterator, Mapping

import pandas as pd

from latentbold.config.glm import Event, Glm
from latentbold.config.imaging import Imaging
from latentbold.config.regions import defined
from latentbold.config.study import Study
from latentbold.imaging.bids import read_json
from latentbold.imaging.confounds import compcor_needs_cosines
from latentbold.imaging.design import IMPRECISE
from latentbold.imaging.participant import SPM_MASK_THRESHOLD
from latentbold.imaging.voxel_checks import AS_STORED
from latentbold.preprocessing.template import SPACE
from latentbold.report.decoding import SCORE_NAMES, trials_left_out
from latentbold.report.methods.regions import regions_text
from latentbold.report.runs import first_level_table, lost_events
from latentbold.report.section import imaging_of, result
from latentbold.report.wording import counted, joined, sentences, span

DERIVATIVES = {"none": "", "time": " and its time derivative", "dispersion": " and its time and dispersion derivatives"}
MOTION_LIMITS = {
    "mean_fd": "a mean framewise displacement over {:g} mm",
    "max_translation": "a translation over {:g} mm",
    "max_rotation": "a rotation over {:g}°",
}


def _own_preprocessing(study: Study, voxel_size: float) -> str:
    checks, runs = (result(study, f"preprocessed/{name}") for name in ("registration", "runs"))
    people, timed = runs["subject"].nunique(), runs["slice_timing"].sum()
    direct = checks["subject"][checks["step"] == "EPI to template"].nunique()
    accepted = checks["subject"][~checks["passed"]].unique()
    return sentences(
        f"We preprocessed {counted(len(runs), 'run')} of {counted(people, 'participant')}. Volumes were realigned "
        "rigidly to their run's most typical volume.",
        f"Slice timing was corrected to the middle of the acquisition by Fourier interpolation"
        f"{f' in {timed} of the runs' * bool(timed < len(runs))}."
        if timed
        else "We did not correct slice timing.",
        "After bias correction (Tustison et al., 2010), each participant's run means were aligned rigidly with each "
        f"other{' and with the T1-weighted image' * (direct < people)} by mutual information.",
        f"The {'T1-weighted' if direct < people else 'mean functional'} image was normalised to the {SPACE} template "
        "(Fonov et al., 2011) by an affine and then a symmetric diffeomorphic registration in ANTs (Avants et al., "
        f"2008).",
        0 < direct < people and f"For {counted(direct, 'participant')}, the mean functional image stood in for the T1.",
        f"All spatial transforms were applied in one cubic B-spline interpolation, to voxels of {voxel_size:g} mm. "
        "We did not correct susceptibility distortion.",
        len(accepted) and f"The registration of {joined(accepted)} failed an automatic check but was accepted.",
    )


def preprocessing(study: Study) -> Iterator[str]:
    imaging = imaging_of(study)
    if imaging.preprocessing:
        yield _own_preprocessing(study, imaging.preprocessing.voxel_size)
    elif imaging.derivatives == "none" and imaging.glms:
        yield "The images were analysed as supplied, without realignment or normalisation in this workflow."
    elif imaging.derivatives and imaging.derivatives != "none" and imaging.glms and not study.simulate:
        description = imaging.derivatives / "dataset_description.json"
        makers = read_json(description).get("GeneratedBy", []) if description.is_file() else []
        names = joined(f"{maker.get('Name', '')} {maker.get('Version', '')}".strip() for maker in makers)
        citation = " (Esteban et al., 2019)" * ("fmriprep" in names.lower())
        yield f"The images had been preprocessed {f'with {names}{citation}' if names else 'outside this workflow'}."


def _confounds(imaging: Imaging, unsteady: bool) -> str:
    known = {
        "motion": "six motion parameters",
        "motion24": "24 motion terms (six parameters, their differences, and the squares of both)",
        "compcor": f"up to {imaging.compcor_components} leading anatomical CompCor components (Behzadi et al., 2007)"
        + " with any cosines that the confounds table held" * compcor_needs_cosines(imaging),
        "wm_csf": "the mean signals of white matter and cerebrospinal fluid",
        "scrub": f"one regressor per volume with a framewise displacement over {imaging.scrub_fd:g} mm",
    }
    texts = [
        known.get(name, f"any confounds named {name}" if set(name) & set("*?[") else f"the confound {name}")
        for name in imaging.wanted_confounds
    ]
    texts += ["one regressor for each volume flagged as not yet steady"] * unsteady
    return f"The nuisance regressors were {joined(texts, 100)}." if texts else "There were no nuisance regressors."


def _mask(imaging: Imaging, used: pd.DataFrame) -> str:
    masked = used.groupby("subject")["brain_mask"].any()
    needs = ["have signal in each of a participant's runs"]
    if masked.any():
        needs.append(f"lie in the brain mask of every run{'' if used['brain_mask'].all() else ' that had one'}")
    if imaging.mask_threshold:
        needs.append(f"exceed {imaging.mask_threshold:g} of the global signal")
    elif imaging.mask_threshold is None and not masked.all() and (used["unit"] != AS_STORED).all():
        whose = " in participants without any mask" if masked.any() else ""
        needs.append(f"exceed {SPM_MASK_THRESHOLD:g} of the global signal{whose}")
    return f"A voxel had to {joined(needs)}."


def _reasons(lost: pd.DataFrame) -> str:
    kinds = lost.groupby(_kind_of(lost["left_out"]), sort=False).size()
    return sentences(
        *(
            f"{counted(count, 'run')} {'was left out' if count == 1 else 'were left out, each'} because {why}."
            for why, count in kinds.items()
        )
    )


def _kind_of(reasons: pd.Series) -> pd.Series:
    """Reasons without a run's own figures, or advice in brackets."""
    plain = reasons.astype(str).str.replace(r" \(.*", "", regex=True)
    return plain.mask(plain.str.startswith(tuple(MOTION_LIMITS)), "the head moved too much")


def _event(name: str, event: Event) -> str:
    modulators = [key if key == text else f"{key} ({text})" for key, text in event.modulators.items()]
    seconds = " s" * event.duration.replace(".", "").isdecimal()
    details = [
        *[f"the events with {event.rows}"] * bool(event.rows),
        *[f"separately for each {' and '.join(event.by)}"] * bool(event.by),
        *[f"at {event.onset}"] * (event.onset != "onset"),
        "over its recorded duration" if event.duration == "duration" else f"lasting {event.duration}{seconds}",
        *[f"modulated by {joined(modulators, 50)}"] * bool(modulators),
        *[f"apart from trials with {event.missed}"] * bool(event.missed),
    ]
    return f"{name} ({', '.join(details)})"


def _contrasts(contrasts: Mapping[str, list[str]]) -> str:
    texts = [
        f"{name} = {rows[0]}" if len(rows) == 1 else f"{name}, an F test of {joined(rows, 50)}"
        for name, rows in contrasts.items()
    ]
    listed = "; ".join(texts).replace("`", "")
    return f"The contrast{'s were' if len(texts) > 1 else ' was'} {listed}." if texts else ""


def _glm(name: str, glm: Glm, events: pd.DataFrame) -> str:
    lost = lost_events(events).groupby("left_out", sort=False)["events"].sum()
    return sentences(
        f"The model {name} held the events {joined((_event(*item) for item in glm.events.items()), 100)}, convolved "
        f"with the canonical haemodynamic response{DERIVATIVES[glm.hrf_derivatives]}.",
        any(event.modulators for event in glm.events.values())
        and f"Modulators were {'centred within condition and run' if glm.center else 'not centred'}, and were "
        f"{'serially' if glm.orthogonalize else 'not'} orthogonalised.",
        events["missed"].notna().any()
        and "Missed trials, and those that lacked a value, had a regressor of their own.",
        events["note"].notna().any()
        and "Where most durations of a regressor were 0 in some run, each of its events weighed at least as much as "
        "one of 1 s.",
        *(f"We left out {counted(count, 'event')} because {why}." for why, count in lost.items()),
        _contrasts(glm.contrasts),
    )


def first_level(study: Study) -> Iterator[str]:
    imaging = imaging_of(study)
    if not imaging.glms:
        return
    runs, events = result(study, "imaging/runs"), first_level_table(study, "events")
    # A row without a run stands for a participant of whom none is known.
    known, absent = runs[runs["run"].notna()], runs["run"].isna().sum()
    used, lost = known[known["left_out"].isna()], known[known["left_out"].notna()]
    scaled = "kept in its own units, since it varied around zero" if (used["unit"] == AS_STORED).any() else ""
    limits = [
        MOTION_LIMITS[key].format(most) for key, most in imaging.motion_limit.model_dump(exclude_none=True).items()
    ]
    smoothed = f"smoothed with a Gaussian kernel of {imaging.smoothing:g} mm FWHM"
    yield sentences(
        limits and f"A run was left out if it had {' or '.join(limits)}.",
        len(lost)
        and f"We left out {counted(len(lost), 'run')} of {counted(lost['subject'].nunique(), 'participant')}.",
        f"We modelled {counted(len(used), 'run')} of {counted(used['subject'].nunique(), 'participant')} "
        f"({span(used['volumes'])} volumes each; repetition time {span(used['tr'])} s)"
        + (
            f", without the first {counted(imaging.dummy_volumes, 'volume')} of each." if imaging.dummy_volumes else "."
        ),
        _reasons(lost),
        absent and f"{counted(absent, 'participant')} had no run to analyse.",
        "The general linear model follows the conventions of SPM12, in an independent implementation.",
        f"Each run was {smoothed if imaging.smoothing else 'used without further smoothing'}, "
        f"{scaled or 'scaled to a global mean of 100'}, and "
        + (
            f"high-pass filtered with discrete cosines (cut-off {imaging.high_pass:g} s)."
            if imaging.high_pass
            else "left without further filtering."
        ),
        _mask(imaging, used),
        f"Regressors were sampled {span(used['sampled_at'])} s into each volume.",
        _confounds(imaging, bool(used["unsteady"].any())),
        "Serial correlation was modelled as AR(1), expanded around a coefficient of 0.2 and estimated by restricted "
        "maximum likelihood from the pooled voxels that responded to the model, or from all if none did (Friston et "
        "al., 2002)."
        if imaging.noise == "ar1"
        else "Errors were treated as serially independent.",
        "Contrasts were averaged over the runs that could estimate them. A run did not count if its design gave the "
        f"contrast over {IMPRECISE} times the standard error of the participant's best run, or if the nuisance "
        f"regressors took over {1 - IMPRECISE**-2:.0%} of the variance of one of its terms.",
    )
    yield from (_glm(name, glm, events[events["glm"] == name]) for name, glm in imaging.glms.items())


def decoding(study: Study) -> Iterator[str]:
    imaging = imaging_of(study)
    for name, own in imaging.decoding.items():
        models = "all in one model" if own.betas == "lsa" else "each in a model of its own (Mumford et al., 2012)"
        machine = "Linear support vector regression" if own.target else "A linear support vector machine"
        native, smoothing = imaging.is_native(name), imaging.score_smoothing(name)
        lost = int(trials_left_out(result(study, f"imaging/decoding/{name}/scores")).sum())
        after = ["normalised"] * native + [f"smoothed within the mask by {smoothing:g} mm FWHM"] * bool(smoothing)
        yield sentences(
            f"For the analysis {name}, we estimated one beta for each trial of {joined(own.events)} from the "
            f"runs{' in native space' * native}, which we did not smooth, {models}, with the other events "
            f"and the nuisance terms of the model {own.glm}.",
            f"{machine} (C = {own.c:g}) predicted {own.decoded}{f' in the trials with {own.rows}' * bool(own.rows)}"
            f"{f', separately for each {own.by}' * bool(own.by)}, leaving out one run at a time.",
            lost and f"We left out {counted(lost, 'trial')} that had been missed, lacked a value or gave no beta.",
            own.standardize and "Voxels were z-scored by the training runs.",
            f"The score was {SCORE_NAMES[own.scored_by]}"
            f"{' with pseudo-counts in proportion to class size' * (own.scored_by == 'd_prime')}, averaged over folds; "
            "its chance level is zero.",
            own.searchlight
            and f"A searchlight (Kriegeskorte et al., 2006) took the voxels nearer than {own.radius:g} "
            f"{own.radius_unit} to each centre."
            + f" Its maps were {joined(after)}." * bool(after),
            own.regions
            and f"We decoded from these regions, and tested their scores by two-sided, uncorrected t tests unless the "
            f"decoded variable had helped to define them: {regions_text(defined(own.regions))}.",
        )


def connectivity(study: Study) -> Iterator[str]:
    for name, own in imaging_of(study).ppi.items():
        seeds = result(study, f"imaging/ppi/{name}/seeds")
        empty = [seed for seed, rows in seeds.groupby("seed", sort=False) if not (rows["voxels"] > 0).any()]
        yield sentences(
            f"The analysis {name} used generalised psychophysiological interactions (McLaren et al., 2012), with these "
            f"seeds: {regions_text(defined(own.seeds))}.",
            empty and f"No voxels were found for {joined(empty)}.",
            f"A seed's series was the {'first eigenvariate' if own.summary == 'eigenvariate' else 'mean'} of its "
            f"voxels, after filtering and removal of the nuisance regressors. It was deconvolved (Gitelman et al., "
            f"2003), multiplied by each event and modulator of the model {own.glm} "
            f"({'' if own.center else 'not '}centred over the run), and convolved again. The new model held these "
            f"interactions, the seed's series, the nuisance regressors, and the task's regressors with the canonical "
            f"response{DERIVATIVES[own.hrf_derivatives]}.",
            "In its contrasts, each term stands for its interaction with the seed.",
            _contrasts(own.contrasts),
        )
