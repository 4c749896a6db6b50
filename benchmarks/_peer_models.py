"""The peers' models and samplers. This runs as a script in their own environment, which has no latentbold.

Arguments: the peer's name, an .npz of the data and settings, and the .npz to write.
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import nutpie
import pymc as pm
import pytensor.tensor as pt
from jax.flatten_util import ravel_pytree
from numpyro.infer import MCMC, NUTS
from numpyro.infer.util import initialize_model
from nutpie.compiled_pyfunc import from_pyfunc

Arrays = dict[str, Any]
Sample = Callable[[], Arrays]
"""Runs compiled chains. Its arrays start with the axes chain and draw."""
SITES = ("mu", "sigma", "component")


def learning(data: Arrays, theta: jax.Array) -> jax.Array:
    """The log-likelihood of Rescorla-Wagner."""
    alpha, tau = theta
    chose_first, chose_second, outcome = data["chose_first"], data["chose_second"], data["outcome"]

    def learn(values: tuple[jax.Array, ...], trial: tuple[jax.Array, ...]) -> tuple[tuple[jax.Array, ...], jax.Array]:
        *chosen, reward = trial
        updated = tuple(value + alpha * chose * (reward - value) for value, chose in zip(values, chosen, strict=True))
        return updated, values[1] - values[0]

    initial = jnp.full(outcome.shape[1:], data["initial"])
    _, advantage = jax.lax.scan(learn, (initial, initial), (chose_first, chose_second, outcome))
    log_odds_against = (chose_first - chose_second) * tau * advantage
    # Faster than Bernoulli or log_sigmoid, whose guard against overflow a bounded tau does not need.
    return -jnp.sum((chose_first + chose_second) * jnp.log(1 + jnp.exp(log_odds_against)))


def punishment(data: Arrays, theta: Any, maximum: Callable, log_softmax: Callable) -> Any:
    """The log-likelihood of M5, in the array library that lends the two functions."""
    delta, eta, inverse_temperature = theta[0], theta[1:3], theta[3]
    utility = data["kept"] - delta * maximum(data["gap"] - eta, 0)
    return (data["counts"] * log_softmax(inverse_temperature * utility, axis=0)).sum()


def numpyro_model(data: Arrays) -> None:
    """Each parameter is the probit of a normal component, by participant."""
    group_shape, shape = data["low"].shape, (len(data["low"]), int(data["participants"]))
    sigma_prior = dist.HalfCauchy if data["sigma_is_cauchy"] else dist.HalfNormal
    mu = numpyro.sample("mu", dist.Normal(0, data["mu_scale"]).expand(group_shape))
    sigma = numpyro.sample("sigma", sigma_prior(data["sigma_scale"]).expand(group_shape))
    if data["centred"]:
        component = numpyro.sample("component", dist.Normal(mu, sigma).expand(shape))
    else:
        component = numpyro.deterministic("component", mu + sigma * numpyro.sample("z", dist.Normal().expand(shape)))
    theta = data["low"] + data["width"] * jax.scipy.special.ndtr(component)
    if "counts" in data:
        numpyro.factor("choices", punishment(data, theta, jnp.maximum, jax.nn.log_softmax))
    else:
        numpyro.factor("choices", learning(data, theta))


def pymc_model(data: Arrays) -> pm.Model:
    """M5, centred."""
    group_shape, shape = data["low"].shape, (len(data["low"]), int(data["participants"]))
    sigma_prior = pm.HalfCauchy if data["sigma_is_cauchy"] else pm.HalfNormal
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, data["mu_scale"], shape=group_shape)
        sigma = sigma_prior("sigma", data["sigma_scale"], shape=group_shape)
        component = pm.Normal("component", mu, sigma, shape=shape)
        theta = data["low"] + data["width"] * pm.math.invprobit(component)
        pm.Potential("choices", punishment(data, theta, pt.maximum, pt.special.log_softmax))
    return model


def compile_numpyro(data: Arrays) -> Sample:
    """NumPyro's NUTS, one chain after another. Compiling the whole run ahead keeps that out of its time."""

    def chain(key: jax.Array) -> Arrays:
        lengths = {"num_warmup": int(data["warmup"]), "num_samples": int(data["draws"])}
        mcmc = MCMC(NUTS(numpyro_model), **lengths, progress_bar=False)
        mcmc.run(key, data)
        return mcmc.get_samples() | mcmc.get_extra_fields()

    keys = jax.random.split(jax.random.PRNGKey(int(data["seed"])), int(data["chains"]))
    chains = jax.jit(partial(jax.lax.map, chain)).lower(keys).compile()
    return lambda: jax.block_until_ready(chains(keys))


def compile_nutpie(data: Arrays) -> Sample:
    """nutpie's NUTS on the faster gradient: numba's for a small model, and JAX's for a scan over trials."""
    settings = {"tune": int(data["warmup"])} | {name: int(data[name]) for name in ("chains", "draws", "seed")}
    model = nutpie.compile_pymc_model(pymc_model(data)) if "counts" in data else _nutpie_on_jax(data)

    def sample() -> Arrays:
        trace = nutpie.sample(model, **settings, cores=1, progress_bar=False, save_warmup=False)
        return {name: trace.posterior[name] for name in SITES} | {"diverging": trace.sample_stats["diverging"]}

    return sample


def _nutpie_on_jax(data: Arrays) -> Any:
    info = initialize_model(jax.random.PRNGKey(0), partial(numpyro_model, data))
    start, unravel = ravel_pytree(info.param_info.z)
    gradient = jax.jit(jax.value_and_grad(lambda x: -info.potential_fn(unravel(x)))).lower(start).compile()
    constrain = jax.jit(lambda x: info.postprocess_fn(unravel(x))).lower(start).compile()

    def log_density(position: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = gradient(position)
        return float(value), np.asarray(slope)

    def sites(position: np.ndarray) -> Arrays:
        constrained = constrain(position)
        return {name: np.asarray(constrained[name]) for name in SITES}

    shapes = [site.shape for site in sites(start).values()]
    dtypes = [np.dtype(float)] * len(SITES)
    return from_pyfunc(len(start), lambda: log_density, lambda *_: sites, dtypes, shapes, list(SITES))


def main(peer: str, data_file: str, result_file: str) -> None:
    # XLA sizes its thread pool by the cores it may use. With more than one, its threads' waiting counts as CPU time.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    numpyro.enable_x64()
    data = dict(np.load(data_file))
    began = time.process_time()
    sample = {"NumPyro": compile_numpyro, "nutpie": compile_nutpie}[peer](data)
    compiled = time.process_time()
    draws = sample()
    seconds = {"compile_seconds": compiled - began, "seconds": time.process_time() - compiled}
    np.savez(result_file, **{name: draws[name] for name in (*SITES, "diverging")}, **seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
