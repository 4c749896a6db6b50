"""Methods: how a region was defined."""

from collections.abc import Mapping

from latentbold.imaging.space.atlas import PRESETS
from latentbold.imaging.space.settings import RegionSettings
from latentbold.render.wording import joined, point


def region_text(region: RegionSettings) -> str:
    if region.sphere:
        return f"a sphere of radius {region.radius:g} mm at {point(region.sphere)}" + (
            f" in {region.space} space" if region.space else ""
        )
    if region.mask:
        return f"the mask {region.mask.name}"
    if region.near:
        return (
            f"the surviving cluster of the test {region.cluster} nearest to {point(region.near)}, if within "
            f"{region.within:g} mm"
        )
    if region.cluster:
        return f"the surviving clusters of the test {region.cluster}"
    if region.preset:
        names = joined(PRESETS[region.preset])
        return f"the union of the AAL regions {names}, or their successors in later releases, in both hemispheres"
    return f"the atlas region{'s' * (len(region.labels) > 1)} {joined(region.labels, 100)}"


def regions_text(regions: Mapping[str, RegionSettings]) -> str:
    return "; ".join(f"{name}, {region_text(region)}" for name, region in regions.items())
