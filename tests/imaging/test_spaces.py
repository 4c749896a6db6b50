"""Maps that hold no effect, regions of another space, and atlases whose lists and images disagree."""

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose

import latentbold as lb
from latentbold.config.study import Imaging
from latentbold.core.errors import InputError
from latentbold.imaging.inference.sources import find_maps
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.space.atlas import read_atlas
from latentbold.imaging.space.images import Grid, write_image
from latentbold.imaging.space.regions import fixed_region, sphere
from latentbold.imaging.space.settings import RegionSettings
from latentbold.stages.group.checks import check_groups, check_run_spaces

GRID = Grid((8, 7, 6), nib.affines.from_matvec(np.diag([-3.0, 3, 3]), [9, -6, -3]))
VALUES = np.random.default_rng(0).normal(size=(6, *GRID.shape)).astype(np.float32)
BALL = {"sphere": [9, 9, 9], "radius": 5}


@pytest.fixture
def dry_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(pattern, **settings):
        imaging = Imaging(groups={"g": {"maps": pattern}}, **settings)
        check_groups(imaging, {"g": find_maps("g", imaging.groups["g"], {}, ())}, None)

    return check


@pytest.mark.parametrize(
    ("name", "header", "values", "message"),
    [
        ("{subject}.nii.gz", {"intent": ("f test", (2, 90))}, VALUES**2, "map of F values"),
        ("{subject}.nii.gz", {"description": "SPM{F_[2.0,90.0]} - contrast 1"}, VALUES**2, "map of F values"),
        ("{subject}_zfstat1.nii.gz", {}, VALUES, "map of F values"),
        ("{subject}_stat-F_statmap.nii.gz", {}, VALUES**2, "map of F values"),
        ("{subject}.nii.gz", {}, VALUES**2, "no map has a value below zero"),
        ("{subject}.nii.gz", {}, 0.5 + VALUES / 20, "subtract the chance level"),
        ("{subject}_space-T1w.nii.gz", {}, VALUES, "each participant's own"),
    ],
)
def test_maps_that_cannot_be_tested(dry_run, tmp_path, name, header, values, message):
    for subject, volume in enumerate(values):
        write_image(tmp_path / name.format(subject=subject), volume, GRID, **header)
    for attempt in (dry_run, lb.group_test):
        with pytest.raises(InputError, match=message):
            attempt(name)


def test_a_damaged_map_or_a_region_of_another_template_stops_the_dry_run(dry_run, tmp_path):
    pattern = "{subject}_space-MNIPediatricAsym.nii.gz"
    for subject, volume in enumerate(VALUES):
        write_image(path := tmp_path / pattern.format(subject=subject), volume, GRID)
    with pytest.raises(InputError, match="r is in MNI space"):
        dry_run(pattern, regions={"r": BALL})
    dry_run(pattern, regions={"r": BALL | {"space": "MNIPediatricAsym"}})
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"5_space.*cut short"):
        dry_run(pattern)


@pytest.mark.parametrize("axes", ["LAS", "RAS"])
def test_analyze_maps_lie_where_the_user_says(tmp_path, axes):
    order = np.s_[:] if axes == "LAS" else np.s_[::-1]
    origin = [4 if axes == "LAS" else 5, 3, 2]
    for subject, volume in enumerate(VALUES):
        image = nib.Spm2AnalyzeImage(volume[order], None)
        image.header.set_zooms((3, 3, 3))
        image.to_filename(tmp_path / f"bare{subject}.img")
        image.header["origin"][:3] = origin
        image.to_filename(tmp_path / f"spm{subject}.img")
    expected = lb.group_test([nib.Nifti1Image(x, GRID.affine) for x in VALUES]).maps["t"]
    for name, orientation in {"spm": axes, "bare": {"axes": axes, "origin": origin}}.items():
        t = lb.group_test(f"{tmp_path}/{name}{{subject}}.img", orientation=orientation).maps["t"]
        ours, theirs = nib.as_closest_canonical(t), nib.as_closest_canonical(expected)
        assert_allclose(ours.affine, theirs.affine)
        assert_allclose(ours.get_fdata(), theirs.get_fdata())
    with pytest.raises(InputError, match="orientation: LAS"):
        lb.group_test(f"{tmp_path}/spm{{subject}}.img")
    with pytest.raises(InputError, match="does not state its origin"):
        lb.group_test(f"{tmp_path}/bare{{subject}}.img", orientation=axes)


@pytest.mark.parametrize("region", [BALL, {"labels": "Insula"}])
@pytest.mark.parametrize(("space", "message"), [("T1w", "each one's own space"), ("OASIS30ANTs", "is in MNI space")])
def test_mni_regions_on_other_runs(dataset, region, space, message):
    for subject in (1, 2):
        dataset.add(f"sub-0{subject}_task-x", space=space)
    uses = {
        "ppi": {"p": {"glm": "m", "seeds": "r", "contrasts": {"c": "seed"}}},
        "decoding": {"d": {"glm": "m", "events": "cue", "labels": "kind", "regions": "r"}},
    }
    unused = Imaging(**dataset.config(regions={"r": region}))
    check_run_spaces(unused, find_runs(unused), [])
    for key, analysis in uses.items():
        imaging = Imaging(**dataset.config(regions={"r": region}, **{key: analysis}))
        with pytest.raises(InputError, match=message):
            check_run_spaces(imaging, find_runs(imaging), [])
    with pytest.raises(InputError, match=message):
        check_run_spaces(unused, find_runs(unused), ["r"])


@pytest.mark.parametrize("space", ["T1w", "T2w", "individual"])
def test_individual_spaces_are_not_pooled(dataset, space):
    dataset.add(space=space)
    imaging = Imaging(**dataset.config(None, {"c": "cue"}, groups={"g": {"maps": "m/c"}}))
    with pytest.raises(InputError, match="needs images in a standard space"):
        check_run_spaces(imaging, find_runs(imaging), [])


def test_a_notebooks_seed_must_be_in_the_runs_space(dataset):
    dataset.add(space="T1w")
    runs = lb.find_runs(dataset.root, "01", derivatives=dataset.derivatives)
    raw = nib.Nifti1Image(np.asarray(nib.load(runs.runs[0].bold).dataobj), dataset.GRID.affine)
    raw.set_sform(dataset.GRID.affine, "scanner")
    model, contrasts = {"events": {"cue": {}}}, {"c": "seed"}
    for own in (runs, lb.load_runs(runs.runs[0].bold, dataset.events(), 2), lb.load_runs(raw, dataset.events(), 2)):
        with pytest.raises(InputError, match="is in MNI space"):
            lb.ppi(own, model, seeds={"s": BALL}, contrasts=contrasts)
    assert lb.ppi(runs, model, seeds={"s": BALL | {"space": "T1w"}}, contrasts=contrasts).seeds.voxels[0] == 19


def atlas_of(folder, values, names, first=1):
    write_image(folder / "a.nii.gz", np.reshape(values, (-1, 1, 1)).astype(float), Grid((len(values), 1, 1), np.eye(4)))
    (folder / "a.txt").write_text("".join(f"{value} {name} {value}\n" for value, name in enumerate(names, first)))
    return read_atlas(folder / "a.nii.gz", folder / "a.txt")


def test_aal3_lists_regions_that_it_has_divided(tmp_path):
    kept = ["Insula", "Frontal_Sup_Medial", "Frontal_Med_Orb", "Rectus", "Frontal_Mid_2", "Frontal_Sup_2", "Caudate"]
    stems = [*kept, "Putamen", "ACC_sub", "ACC_pre", "ACC_sup", "Thal_AV", "Thal_PuM", "Amygdala"]
    names = [f"{stem}_{side}" for stem in (*stems, "Cingulate_Ant", "Thalamus", "Thal_Re") for side in "LR"]
    atlas = atlas_of(tmp_path, range(1, 28), names)
    assert list(np.flatnonzero(fixed_region(RegionSettings(preset="feng2023"), atlas).mask)) == list(range(22))
    assert list(np.flatnonzero(atlas.mask(["Cingulate_Ant_R"]))) == [17, 19, 21]
    assert list(np.flatnonzero(atlas.mask(["Thalamus_L"]))) == [22, 24]
    for label in ("Thal_Re", "Amygdala"):
        with pytest.raises(InputError, match=f"{label}_R, but its image has no such voxel"):
            atlas.mask(["Insula", label])


@pytest.mark.parametrize(
    ("values", "first", "message"),
    [([1, 3, 4], 1, "the image has no 2, and the list no 4"), ([1, 2, 3], 0, "from 0"), ([1, 1.5, 2], 1, "fractions")],
)
def test_labels_of_another_atlas(tmp_path, values, first, message):
    with pytest.raises(InputError, match=message):
        atlas_of(tmp_path, values, ["A", "B", "C"], first)


def test_a_sphere_between_the_voxels():
    with pytest.raises(InputError, match="holds no voxel"):
        sphere((1.5, 1.5, 1.5), 2, GRID)
