"""A posterior's draws, and their file, which ArviZ opens."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from latentbold.core.errors import InputError
from latentbold.core.results import FORMAT_VERSION
from latentbold.models.spec.parameters import Parameters


@dataclass(frozen=True)
class Draws:
    """Posterior draws; every array starts with the axes chain and draw."""

    parameters: Parameters
    component: np.ndarray
    """By component and unit."""
    mu: np.ndarray
    """By component and group; without a hierarchy there are no groups."""
    sigma: np.ndarray
    stats: dict[str, np.ndarray]

    @property
    def probit(self) -> np.ndarray:
        """By slot and unit."""
        return self.parameters.basis @ self.component

    @property
    def values(self) -> np.ndarray:
        """The parameters by slot and unit."""
        return self.parameters.natural(self.probit)

    @property
    def group_values(self) -> np.ndarray:
        """By slot and group: the typical participant of a hierarchy, or else the mean over units."""
        parameters = self.parameters
        if parameters.hierarchical:
            return parameters.natural(parameters.basis @ self.mu)
        values = self.values[..., parameters.unit_of]
        return np.stack(
            [values[..., parameters.group_of == g].mean(axis=-1) for g in range(len(parameters.groups))], axis=-1
        )

    @property
    def quantities(self) -> np.ndarray:
        """All that must have converged, by quantity, chain and draw: units' values, then group means, then SDs."""
        parts = self.probit, self.parameters.basis @ self.mu, self.sigma
        side_by_side = np.concatenate([part.reshape(*self.component.shape[:2], -1) for part in parts], axis=2)
        return side_by_side.transpose(2, 0, 1).copy()

    def flat(self, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`component`, `mu` and `sigma` of evenly spaced draws, with the chains joined."""
        return flat(self.component, most), flat(self.mu, most), flat(self.sigma, most)

    def at(self, kept: slice) -> "Draws":
        """These draws of each chain."""
        stats = {name: values[:, kept] for name, values in self.stats.items()}
        return Draws(self.parameters, self.component[:, kept], self.mu[:, kept], self.sigma[:, kept], stats)

    def followed_by(self, later: "Draws") -> "Draws":
        """Each chain with its continuation."""
        joined = {name: np.hstack([getattr(self, name), getattr(later, name)]) for name in ("component", "mu", "sigma")}
        return Draws(
            self.parameters, **joined, stats={k: np.hstack([x, later.stats[k]]) for k, x in self.stats.items()}
        )

    def theta(self, most: int | None = None) -> np.ndarray:
        """Stan's vector for each draw, or for `most` evenly spaced ones."""
        return self.parameters.theta(self.parameters.natural(self.parameters.basis @ flat(self.component, most)))


def flat(values: np.ndarray, most: int | None = None) -> np.ndarray:
    """Chains joined end to end, evenly thinned to `most` draws."""
    joined = values.reshape(values.shape[0] * values.shape[1], *values.shape[2:])
    return joined if most is None or most >= len(joined) else joined[np.linspace(0, len(joined) - 1, most).astype(int)]


def write_draws(draws: Draws, path: Path | str, attrs: Mapping[str, object]) -> None:
    """Each parameter by participant, `mu_` before its name by group, and `sigma` on the probit scale."""
    parameters, sample = draws.parameters, ("chain", "draw")
    n_chains, n_draws = draws.component.shape[:2]
    coords = {"chain": np.arange(n_chains), "draw": np.arange(n_draws)}
    posterior = xr.Dataset(coords={**coords, "subject": parameters.subjects})
    values, group_values = (
        draws.values[..., parameters.unit_of].astype(np.float32),
        draws.group_values.astype(np.float32),
    )
    for name, slots in parameters.slots_of.items():
        level, levels = f"{name}_level", [parameters.slots[slot].level for slot in slots]
        own = xr.Dataset(
            {
                name: ((*sample, level, "subject"), values[:, :, slots]),
                f"mu_{name}": ((*sample, level, "group"), group_values[:, :, slots]),
            }
        )
        for dim, labels in {level: levels, "group": parameters.groups}.items():
            own = own.squeeze(dim) if labels == [None] else own.assign_coords({dim: labels})
        posterior = posterior.assign(own)
    if parameters.hierarchical:
        scales = list(dict.fromkeys(parameters.scale_names))
        posterior["sigma"] = xr.DataArray(draws.sigma, dims=(*sample, "scale"), coords={"scale": scales})
    stats = {name: (sample, x.astype(bool) if name == "diverging" else x) for name, x in draws.stats.items()}
    sampled = {"component": ((*sample, "slot", "unit"), draws.component.astype(np.float32))}
    if parameters.hierarchical:
        sampled["mu"] = ((*sample, "slot", "mean"), draws.mu)
    groups = {
        "/": xr.Dataset(attrs={**attrs, "converged": int(not attrs["problem"]), "format_version": FORMAT_VERSION}),
        "posterior": posterior,
        "sample_stats": xr.Dataset(stats, coords),
        "unconstrained_posterior": xr.Dataset(sampled, coords),
    }
    xr.DataTree.from_dict(groups).to_netcdf(path, engine="h5netcdf")


def has_converged(path: Path | str) -> bool:
    """Whether the fit in a file passed its diagnostics."""
    with xr.open_datatree(path, engine="h5netcdf") as tree:
        return not tree.attrs["problem"]


def read_draws(path: Path | str, parameters: Parameters, *, converged: bool = True) -> Draws:
    """The draws in a file. Unless `converged` is waived, those of a fit that failed its diagnostics are refused."""
    with xr.open_datatree(path, engine="h5netcdf") as tree:
        if converged and tree.attrs["problem"]:
            raise InputError(
                f"{tree.attrs['model']} did not converge ({tree.attrs['problem']}), so nothing is computed from it. "
                "Raise sampler.draws or sampler.retries, simplify the model, or use `priors: default`."
            )
        sampled = tree["unconstrained_posterior"]
        component = sampled["component"].to_numpy().astype(float)
        if not parameters.hierarchical:
            return Draws(parameters, component, component[..., :0], component[:, :, 0, :0], {})
        return Draws(parameters, component, sampled["mu"].to_numpy(), tree["posterior"]["sigma"].to_numpy(), {})
