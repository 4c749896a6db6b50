"""Other tools' maps, masks and atlases: the same answer in world coordinates, however they are stored."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import requests
from nilearn.image import resample_img
from numpy.testing import assert_allclose
from scipy import ndimage

from latentbold.core.errors import InputError
from latentbold.imaging.inference.covariates import group_design
from latentbold.imaging.inference.group import group_test
from latentbold.imaging.inference.maps import read_maps
from latentbold.imaging.inference.settings import GroupTest, Inference
from latentbold.imaging.inference.sources import find_maps
from latentbold.imaging.space.atlas import read_atlas
from latentbold.imaging.space.images import Grid, resample, write_image
from latentbold.imaging.space.regions import fixed_region, load_atlas, sphere
from latentbold.imaging.space.settings import RegionSettings

GRID = Grid((14, 12, 10), nib.affines.from_matvec(np.diag([3.0, 3, 4]), [-21, -18, -20]))
STORED = {
    "flipped": lambda image, k: image.as_reoriented([[0, -1], [1, 1], [2, 1]]),
    "some turned": lambda image, k: image.as_reoriented([[2, -1], [0, 1], [1, -1]]) if k % 3 else image,
    "trailing axis": lambda image, k: nib.Nifti1Image(image.get_fdata()[..., None], image.affine),
    "zeros outside": lambda image, k: nib.Nifti1Image(np.nan_to_num(image.get_fdata()), image.affine),
    "some cropped": lambda image, k: image if k % 4 else image.slicer[1:, :, 1:],
}


def clusters(folder, store):
    rng, paths = np.random.default_rng(0), [folder / f"{k}.nii" for k in range(12)]
    for k, path in enumerate(paths):
        volume = ndimage.gaussian_filter(rng.normal(size=GRID.shape), 1) + sphere((-9, 0, 0), 6, GRID).on(GRID)
        volume[~sphere((0, 0, 0), 14 + k % 2, GRID).on(GRID)] = np.nan
        store(nib.Nifti1Image(volume, GRID.affine), k).to_filename(path)
    maps, design = read_maps([[path] for path in paths]), group_design(pd.DataFrame(index=range(12)))
    regions = {"left": sphere((-9, 0, 0), 5, maps.grid)}
    return group_test(maps, design, Inference(permutations=100), rng, regions).clusters


@pytest.mark.parametrize("name", STORED)
def test_storage_does_not_matter(tmp_path, name):
    plain = clusters(tmp_path, lambda image, k: image)
    assert plain.significant[0] and plain.x[0] < 0
    pd.testing.assert_frame_equal(clusters(tmp_path, STORED[name]), plain)


def test_resampling_agrees_with_nilearn():
    volume = np.random.default_rng(0).normal(size=GRID.shape)
    target = Grid((9, 9, 9), nib.affines.from_matvec(np.diag([-2.0, 2, 2]), [8.3, -7.1, -9.2]))
    for nearest, name in ((True, "nearest"), (False, "linear")):
        theirs = resample_img(nib.Nifti1Image(volume, GRID.affine), target.affine, target.shape, name)
        assert_allclose(resample(volume, GRID, target, nearest=nearest), theirs.get_fdata(), atol=1e-6)


def test_written_maps_state_one_orientation(tmp_path):
    grid = Grid((3, 4, 5), nib.affines.from_matvec(np.diag([-2.0, 2, 2]), [78, -112, -70]), 4)
    write_image(tmp_path / "t.nii.gz", np.zeros(grid.shape), grid, intent=("t test", (26,)))
    header = nib.load(tmp_path / "t.nii.gz").header
    assert_allclose([header.get_sform(), header.get_qform()], [grid.affine] * 2)
    assert (header["sform_code"], header["qform_code"], header.get_intent()[:2]) == (4, 4, ("t test", (26,)))


def test_an_image_without_orientation_is_refused(tmp_path):
    nib.Nifti1Image(np.ones((3, 3, 3)), None).to_filename(tmp_path / "x.nii")
    with pytest.raises(InputError, match="left and right are unknown"):
        read_maps([[tmp_path / "x.nii"]])


def test_pairs_are_joined_by_id(tmp_path):
    for name in ("[a]/sub-01/sub-01_x.nii", "[a]/sub-02/sub-02_x.nii", "[a]/sub-03/sub-03_x.nii", "b2.nii", "b3.nii"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    test = GroupTest(maps=[f"{tmp_path}/[a]/sub-{{subject}}/sub-{{subject}}_*.nii", f"{tmp_path}/b{{subject}}.nii"])
    found = find_maps("g", test, {}, exclude=["sub-3"])
    assert found.paths == {"02": [tmp_path / "[a]/sub-02/sub-02_x.nii", tmp_path / "b2.nii"]}
    assert found.unpaired == ["01"]


def test_aal(aal):
    atlas = read_atlas(Path(aal["image"]), Path(aal["labels"]))
    preset = fixed_region(RegionSettings(preset="feng2023"), atlas)
    assert set(atlas.values[preset.mask]) == {3, 4, 7, 8, *range(23, 33), *range(71, 75)}
    assert set(atlas.values[atlas.mask(["Frontal_Sup_R"])]) == {4}
    assert atlas.label_at(np.array([-32, 22, 0])) == "Insula_L"
    assert atlas.label_at(np.array([0, 0, 200])) == "unlabelled"
    with pytest.raises(InputError, match="Did you mean 'Insula'"):
        atlas.mask(["Insual"])


@pytest.mark.parametrize("file", ["labels.txt", "labels.tsv", "labels.xml"])
def test_other_releases_of_aal(tmp_path, file):
    names = [
        "Frontal_Sup_2_L",
        "Frontal_Sup_Medial_L",
        "ACC_sub_L",
        "ACC_pre_R",
        "Frontal_Mid_Orb_L",
        "Frontal_Mid_Orb_L",
    ]
    pairs = list(enumerate(names, 2001))
    entries = "".join(f"<label><index>{value}</index><name>{name}</name></label>" for value, name in pairs)
    texts = {
        "labels.txt": "".join(f"{value - 2000} {name} {value}\r\n" for value, name in pairs),
        "labels.tsv": "index\tname\n" + "".join(f"{value}\t{name}\n" for value, name in pairs),
        "labels.xml": f"<atlas><data>{entries}</data></atlas>",
    }
    (tmp_path / file).write_text(texts[file])
    write_image(tmp_path / "atlas.nii.gz", np.arange(2001.0, 2007).reshape(6, 1, 1), Grid((6, 1, 1), np.eye(4)))
    atlas = read_atlas(tmp_path / "atlas.nii.gz", tmp_path / file)
    for label, expected in {"Frontal_Sup": [0], "Cingulum_Ant": [2, 3], "Frontal_Med_Orb": [5]}.items():
        assert list(np.flatnonzero(atlas.mask([label]))) == expected
    assert atlas.label_at(np.array([7, 0, 0])) == "near Frontal_Med_Orb_L"


def test_nilearns_copy_of_aal_needs_no_network(tmp_path, monkeypatch):
    def offline(*arguments, **options):
        raise requests.ConnectionError("offline")

    monkeypatch.setattr(requests.Session, "send", offline)
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path))
    with pytest.raises(InputError, match="Name a local copy"):
        load_atlas("aal")
    (folder := tmp_path / "aal_SPM12/aal/atlas").mkdir(parents=True)
    nib.Nifti1Image(np.array([0.0, 3001]).reshape(2, 1, 1), np.eye(4)).to_filename(folder / "AAL.nii")
    (folder / "AAL.xml").write_text("<atlas><label><index>3001</index><name>Insula_L</name></label></atlas>")
    assert load_atlas("aal").names == {3001: "Insula_L"}
