"""SPM12's formulas written out with dense matrices and loops. Nothing here imports latentbold."""

from itertools import combinations, product

import numpy as np
from scipy import linalg, ndimage, special, stats

BINS, SAMPLED_BIN = 16, 7
ROUGHNESS = 4 * np.log(2)
EIGHTEEN_NEIGHBOURS = ndimage.generate_binary_structure(3, 2)


def rounded(value):
    """MATLAB's, which sends halves up."""
    return int(np.floor(value + 0.5))


def residuals(values, columns):
    return values - columns @ np.linalg.pinv(columns) @ values


def serially_orthogonal(columns):
    return np.column_stack([residuals(column, columns[:, :k]) for k, column in enumerate(columns.T)])


def response(dt, delay=0, dispersion=1):
    times = np.arange(int(32 / dt) + 1) * dt - delay
    shape = stats.gamma.pdf(times, 6 / dispersion, scale=dispersion) - stats.gamma.pdf(times, 16) / 6
    return shape / shape.sum()


def basis_set(dt, derivatives):
    canonical = response(dt)
    by_time, by_dispersion = canonical - response(dt, delay=1), (canonical - response(dt, dispersion=1.01)) / 0.01
    return serially_orthogonal(np.column_stack([canonical, by_time, by_dispersion]))[:, : 1 + derivatives]


def microtime_inputs(condition, scans, tr, orthogonalize):
    """Bins by terms: the events, then each modulator."""
    dt = tr / BINS
    weights = np.column_stack([np.ones(len(condition.onsets)), *condition.modulators.values()])
    if orthogonalize:
        weights = serially_orthogonal(weights)
    if not condition.durations.any():
        weights = weights / dt
    inputs = np.zeros((scans * BINS, weights.shape[1]))
    for onset, duration, weight in zip(condition.onsets, condition.durations, weights, strict=True):
        first = rounded(onset / dt)
        inputs[first : first + rounded(duration / dt) + 1] += weight
    return inputs


def at_scans(series, kernel):
    return np.convolve(series, kernel)[SAMPLED_BIN : len(series) : BINS]


def task_columns(conditions, scans, tr, derivatives=0, orthogonalize=True):
    basis, columns = basis_set(tr / BINS, derivatives), []
    for condition in conditions:
        inputs = microtime_inputs(condition, scans, tr, orthogonalize)
        by_term = [np.column_stack([at_scans(term, kernel) for kernel in basis.T]) for term in inputs.T]
        columns += map(serially_orthogonal, [np.hstack(by_term)] if orthogonalize else by_term)
    return np.hstack(columns)


def cosines(length, count):
    """The first orthonormal cosines, beginning with the constant."""
    waves = np.cos(np.pi * np.outer(2 * np.arange(length) + 1, np.arange(count)) / (2 * length))
    return waves / np.linalg.norm(waves, axis=0)


def drift(scans, tr, cutoff):
    return cosines(scans, int(2 * scans * tr / cutoff) + 1)[:, 1:]


def noise_components(scans):
    def autocorrelation(coefficient):
        return np.where(np.arange(scans) <= 5, coefficient ** np.arange(scans), 0)

    step = np.exp(-8)
    slope = (autocorrelation(0.2 + step) - autocorrelation(0.2)) / step
    return np.array([linalg.toeplitz(autocorrelation(0.2) + side * slope) for side in (-0.2, 0.2)])


def reml(sample, effects):
    """The weights of the two `noise_components`, by SPM's damped Fisher scoring."""
    components, z, prior = noise_components(len(sample)), linalg.orth(effects), np.exp(-8)
    weights, log_step, last_gain = np.array([1.0, 0]), 4, np.inf
    for _ in range(32):
        precision = np.linalg.inv(np.tensordot(weights, components, 1))
        p = precision - precision @ z @ np.linalg.inv(z.T @ precision @ z) @ z.T @ precision
        misfit = np.eye(len(sample)) - p @ sample
        gradient = np.array([-np.trace(p @ q @ misfit) / 2 for q in components]) - prior * weights
        fisher = np.array([[np.trace(p @ a @ p @ b) / 2 for a in components] for b in components]) + prior * np.eye(2)
        time = np.exp(log_step) / np.sqrt(np.linalg.det(fisher))
        step = (np.eye(2) - linalg.expm(-time * fisher)) @ np.linalg.solve(fisher, gradient)
        weights, gain = weights + step, gradient @ step
        log_step = max(log_step - 1, -8) if gain > last_gain else min(log_step + 1 / 4, 8)
        last_gain = gain
        if gain < 0.1:
            break
    return weights


def scaled_and_masked(runs):
    """From runs of scans by voxels: each scaled to a global signal of 100, within the mask; and that mask."""
    signals = [np.array([scan[scan > scan.mean() / 8].mean() for scan in run]) for run in runs]
    mask = np.all(np.vstack(runs) > 0.8 * np.concatenate(signals)[:, None], axis=0)
    return [100 * run[:, mask] / signal.mean() for run, signal in zip(runs, signals, strict=True)], mask


def noise_model(runs, designs, drifts):
    """Each run's weights, the whitening of all scans, and the number of pooled voxels. Designs end in a constant."""
    data, slow = np.vstack(runs), linalg.block_diag(*drifts)
    full = residuals(linalg.block_diag(*designs), slow)
    constants = residuals(linalg.block_diag(*(design[:, -1:] for design in designs)), slow)
    squares, null_squares = ((residuals(residuals(data, slow), x) ** 2).sum(axis=0) for x in (full, constants))
    tested, df = full.shape[1] - len(runs), len(data) - full.shape[1]
    pooled = stats.f.sf((null_squares - squares) / tested / (squares / df), tested, df) < 0.001
    weights, covariances = [], []
    for run, design, own_drift in zip(runs, designs, drifts, strict=True):
        scores = run[:, pooled] / np.sqrt(squares[pooled] / df)
        weights.append(reml(scores @ scores.T / pooled.sum(), np.hstack([design, own_drift])))
        covariances.append(np.tensordot(weights[-1], noise_components(len(run)), 1))
    covariance = linalg.block_diag(*covariances)
    whitening = np.linalg.inv(linalg.sqrtm(covariance * len(data) / np.trace(covariance)))
    return weights, np.where(np.abs(whitening) < 1e-6, 0, whitening), pooled.sum()


def t_map(runs, designs, drifts, whitening, contrast):
    slow = linalg.block_diag(*drifts)
    x, y = (residuals(whitening @ values, slow) for values in (linalg.block_diag(*designs), np.vstack(runs)))
    inverse, df = np.linalg.pinv(x), len(y) - x.shape[1] - slow.shape[1]
    variance = (residuals(y, x) ** 2).sum(axis=0) / df
    return contrast @ inverse @ y / np.sqrt(variance * (contrast @ inverse @ inverse.T @ contrast))


def seed_series(voxels, whitening, slow, summary):
    """A seed's series without the run's confounds, and those confounds."""
    confounds = np.column_stack([whitening.sum(axis=1), slow])
    adjusted = residuals(whitening @ voxels, confounds)
    if summary == "mean":
        return adjusted.mean(axis=1), confounds
    loadings = np.linalg.eigh(adjusted.T @ adjusted)[1][:, -1]
    return adjusted @ loadings * np.sign(loadings.sum()) / np.sqrt(len(loadings)), confounds


def deconvolved(series, whitening, confounds, tr):
    scans, lead = len(series), 128
    basis = cosines(scans * BINS + lead, scans)
    bold = np.column_stack([np.convolve(wave, response(tr / BINS))[lead : len(wave) : BINS] for wave in basis.T])
    model = np.hstack([whitening @ bold, confounds])
    priors = np.array([scans / (bold**2).sum()] * scans + [1e6] * confounds.shape[1])
    weights = np.linalg.solve(4 * model.T @ model + np.diag(1 / priors), 4 * model.T @ series)
    neural = (basis @ weights[:scans])[lead:]
    return neural - neural.mean()


def interaction(neural, psychological, tr):
    bold = at_scans(neural * (psychological - psychological.mean()), response(tr / BINS))
    return bold - bold.mean()


def shifted(series, scans_later):
    """What a slice acquired so many scans after the reference would have held at the reference's time."""
    length = 2 ** (int(np.log2(len(series))) + 1)
    closed = np.concatenate([series, np.linspace(series[-1], series[0], length - len(series))])
    phase = np.exp(-2j * np.pi * np.fft.fftfreq(length) * scans_later)
    return np.fft.ifft(np.fft.fft(closed) * phase).real[: len(series)]


def smoothed(volume, fwhm_voxels):
    for axis, fwhm in enumerate(fwhm_voxels):
        sigma = fwhm / np.sqrt(8 * np.log(2))
        x = np.arange(-rounded(6 * sigma), rounded(6 * sigma) + 1) + np.array([[1], [0], [-1]])
        kernel = [1, -2, 1] @ (x * stats.norm.cdf(x / sigma) + sigma * stats.norm.pdf(x / sigma))
        # Only along the third axis is the kernel renormalised at the edges.
        total = ndimage.convolve1d(np.ones(volume.shape), kernel, axis, mode="constant") if axis == 2 else kernel.sum()
        volume = ndimage.convolve1d(volume, kernel, axis, mode="constant") / total
    return volume


def smoothness(images, mask, df):
    """FWHM in voxels, from at most 64 residual images and a mask that does not touch their edges."""
    standardised = images / np.sqrt((images**2).sum(axis=0) / df)
    moments = []
    for x, y, z in np.argwhere(mask):
        if mask[x : x + 2, y : y + 2, z : z + 2].all():
            ahead = standardised[:, [x + 1, x, x], [y, y + 1, y], [z, z, z + 1]]
            gradients = ahead - standardised[:, x, y, z, None]
            moments.append(gradients.T @ gradients / df / ROUGHNESS)
    resels_per_voxel = np.sqrt(np.linalg.det(moments)).mean()
    by_axis = np.sqrt(np.diagonal(moments, axis1=1, axis2=2)).mean(axis=0)
    return stats.gmean(by_axis) / (by_axis * resels_per_voxel ** (1 / 3))


def resel_counts(mask, fwhm):
    """Worsley et al. (1996), from the numbers of points, edges, faces and cubes."""
    points = set(map(tuple, np.argwhere(mask).tolist()))

    def cells(*axes):
        corners = list(product(*((0, 1) if axis in axes else (0,) for axis in range(3))))
        return sum(all((x + i, y + j, z + k) in points for i, j, k in corners) for x, y, z in points)

    edges, cubes = [cells(axis) for axis in range(3)], cells(0, 1, 2)
    faces = {pair: cells(*pair) for pair in combinations(range(3), 2)}
    beside = [sum(count for pair, count in faces.items() if axis in pair) for axis in range(3)]
    return np.array(
        [
            len(points) - sum(edges) + sum(faces.values()) - cubes,
            sum((edges[axis] - beside[axis] + cubes) / fwhm[axis] for axis in range(3)),
            sum((count - cubes) / (fwhm[i] * fwhm[j]) for (i, j), count in faces.items()),
            cubes / fwhm.prod(),
        ]
    )


def euler_densities(t, df):
    decay = (1 + t**2 / df) ** ((1 - df) / 2)
    gammas = special.gamma((df + 1) / 2) / (np.sqrt(df / 2) * special.gamma(df / 2))
    return np.array(
        [
            stats.t.sf(t, df),
            ROUGHNESS**0.5 / (2 * np.pi) * decay,
            ROUGHNESS / (2 * np.pi) ** 1.5 * decay * t * gammas,
            ROUGHNESS**1.5 / (2 * np.pi) ** 2 * decay * ((df - 1) * t**2 / df - 1),
        ]
    )


def cluster_table(t, search, df, fwhm, cluster_p):
    """A row per positive cluster of a t volume within the mask `search`, from the highest peak down."""
    threshold, resels = stats.t.isf(cluster_p, df), resel_counts(search, fwhm)
    at_threshold = euler_densities(threshold, df)
    labels, count = ndimage.label(search & (t > threshold), EIGHTEEN_NEIGHBOURS)
    rows = []
    for label in range(1, count + 1):
        size, peak = (labels == label).sum(), ndimage.maximum_position(t, labels, label)
        at_peak = euler_densities(t[peak], df)
        p = np.exp(-((special.gamma(5 / 2) * size / fwhm.prod() * at_threshold[3] / at_threshold[0]) ** (2 / 3)))
        rows.append(
            {
                "voxels": size,
                "peak": peak,
                "peak_t": t[peak],
                "p_uncorrected": p,
                "p_fwe_random_field": -np.expm1(-resels @ at_threshold * p),
                "peak_p_fwe_random_field": min(-np.expm1(-resels @ at_peak), search.sum() * at_peak[0]),
            }
        )
    return sorted(rows, key=lambda row: -row["peak_t"])
