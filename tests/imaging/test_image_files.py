"""Files that hold no usable image get one message with the cause; Analyze files can be given an orientation."""

import nibabel as nib
import numpy as np
import pytest

from latentbold.config.study import Imaging
from latentbold.core.errors import InputError
from latentbold.imaging.space.images import Grid, read_volume, write_image

GRID = Grid((20, 20, 20), nib.affines.from_matvec(np.diag([-2.0, 2, 2]), [20, -16, -10]))
VALUES = np.random.default_rng(0).normal(size=GRID.shape).astype(np.float32)
DAMAGE = {
    "cut in the header": (lambda x: x[:60], "damaged, cut short"),
    "cut in the voxels": (lambda x: x[: len(x) // 2], "damaged, cut short"),
    "cut in the checksum": (lambda x: x[:-6], "damaged, cut short"),
    "web page": (lambda x: b"<html>Not found</html>", "not a NIfTI image"),
    "empty": (lambda x: b"", "is empty"),
    "unlocked annex": (lambda x: b"/annex/objects/MD5E-s10--ab.nii.gz\n", "datalad get"),
    "lfs": (lambda x: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damaged_files(tmp_path, name):
    path, (damage, message) = tmp_path / "x.nii.gz", DAMAGE[name]
    write_image(path, VALUES, GRID)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=rf"x\.nii\.gz: .*{message}"):
        read_volume(path)


def test_no_changed_byte_gives_other_values(tmp_path):
    write_image(path := tmp_path / "x.nii.gz", VALUES, GRID)
    whole = path.read_bytes()
    for at in [*range(20, 320, 10), *np.random.default_rng(0).integers(320, len(whole), 60)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
        try:
            volume, grid = read_volume(path)
        except InputError:
            continue
        assert np.array_equal(volume, VALUES) and grid.matches(GRID)


def test_a_link_without_content_and_half_a_pair(tmp_path):
    (tmp_path / "x.nii.gz").symlink_to(".git/annex/objects/ab")
    with pytest.raises(InputError, match="datalad get"):
        read_volume(tmp_path / "x.nii.gz")
    nib.Nifti1Pair(VALUES, GRID.affine).to_filename(tmp_path / "y.img")
    (tmp_path / "y.hdr").unlink()
    with pytest.raises(InputError, match=r"y\.hdr: there is no such file"):
        read_volume(tmp_path / "y.img")


def test_other_formats(tmp_path):
    axes = nib.cifti2.ScalarAxis(["c"]), nib.cifti2.BrainModelAxis.from_mask(np.ones(5), "cortex_left")
    images = {
        "x.dscalar.nii": (nib.Cifti2Image(np.ones((1, 5)), axes), "CIFTI"),
        "x.func.gii": (nib.GiftiImage(darrays=[nib.gifti.GiftiDataArray(VALUES[0, 0])]), "GIFTI"),
        "x.mgz": (nib.MGHImage(VALUES, GRID.affine), "Convert it to NIfTI"),
        "x.nii": (nib.Nifti1Image(VALUES.astype(np.complex64), GRID.affine), "complex"),
    }
    for name, (image, message) in images.items():
        image.to_filename(tmp_path / name)
        with pytest.raises(InputError, match=message):
            read_volume(tmp_path / name)


def test_both_halves_of_a_pair_are_inputs(tmp_path):
    imaging = Imaging(regions={"r": {"mask": tmp_path / "r.img"}}, atlas={"image": "a.hdr", "labels": "a.txt"})
    (tmp_path / "r.mat").touch()
    names = [path.name for path in imaging.files_of(imaging.regions.values())]
    assert names == ["a.hdr", "a.img", "a.txt", "r.hdr", "r.img", "r.mat"]
