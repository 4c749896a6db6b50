import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from latentbold.core.errors import InputError
from latentbold.imaging.preprocessing.slice_timing import correct_slice_timing, slice_times


def image_of(data):
    return nib.Nifti1Image(data, np.eye(4))


def test_spm(shared):
    before, after = (nib.load(shared / f"reference/spm12/preproc/slicetiming_{x}.nii.gz") for x in ("input", "output"))
    times = np.argsort([1, 3, 5, 7, 2, 4, 6, 8]) * 0.25
    run = before.get_fdata(dtype=np.float32)
    correct_slice_timing(run, slice_times({"SliceTiming": times.tolist()}, before, 2), times[1], 2)
    assert_allclose(run, after.get_fdata(), atol=1e-4, rtol=0)


@given(st.permutations(range(4)), st.integers(1, 3), st.sampled_from(["i", "j", "k", "i-", "j-", "k-"]))
def test_any_order_bands_and_axis_give_the_signal_at_the_middle(order, bands, direction):
    def signal(seconds):
        return np.sin(seconds / 3) + np.cos(seconds / 7)

    times, onsets = np.tile(order, bands) * 0.5, 2 * np.arange(100)
    stored = times[::-1] if "-" in direction else times
    run = np.moveaxis(np.tile(signal(stored[:, None] + onsets), (2, 3, 1, 1)), 2, "ijk".index(direction[0]))
    slices = slice_times({"SliceTiming": times.tolist(), "SliceEncodingDirection": direction}, image_of(run), 2)
    correct_slice_timing(run, slices, slices.middle, 2)
    assert np.abs(run - signal(onsets + 0.75))[..., 5:-5].max() < 0.01


def test_the_header_names_the_axis_if_the_sidecar_does_not():
    image = image_of(np.zeros((3, 3, 3, 9)))
    image.header.set_dim_info(slice=1)
    assert slice_times({"SliceTiming": [0, 1, 0.5]}, image, 2).axis == 1
    assert slice_times({}, image, 2) is None
    assert slice_times({"SliceTiming": [0, 1, 0.5], "SliceTimingCorrected": True}, image, 2) is None


@pytest.mark.parametrize(
    ("sidecar", "message"),
    [
        ({"SliceTiming": [0, 1000, 500]}, "not in milliseconds"),
        ({"SliceTiming": [1, 3, 2]}, "or as an order"),
        ({"SliceTiming": [0, 1]}, "3 slices along its axis k, but SliceTiming lists 2"),
        ({"SliceTiming": "interleaved"}, "list of numbers"),
        ({"SliceTiming": [0, 1, 0.5], "SliceEncodingDirection": "z"}, "must be i, j, k"),
    ],
)
def test_bad_sidecars(sidecar, message):
    with pytest.raises(InputError, match=message):
        slice_times(sidecar, image_of(np.zeros((3, 3, 3, 9))), 2)
