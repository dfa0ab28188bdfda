"""A run's own maps by empirical Bayes, after template ICA (Mejia et al. 2020).

A dual-regression map is a multiple of the template, plus a true deviation, plus noise. In each
spatial band and voxel, the deviation keeps the share true variance / (true + noise variance).
Without a lattice there is one band, and variances are pooled where the template is alike.
"""

from dataclasses import dataclass

import numpy as np

from icaneuro.core.arrays import Matrix, Vector, centre
from icaneuro.core.group.lattice import Lattice
from icaneuro.core.ica.gaussianity import standardise

BAND_SD_MM = 5
POOLING_SD_MM = 7
LEAST_SD_VOXELS = 0.6
LEVELS = 24
TINY = np.float32(1e-30)


@dataclass(frozen=True)
class MapNoise:
    """The variance of the noise in a run's maps: a level for each map, times one profile."""

    levels: Matrix  # (bands, networks)
    profile: Matrix  # (bands, voxels) with mean 1
    power: Vector  # (networks,) sum of squares, of all bands together

    def variances(self) -> Matrix:
        return self.levels[:, :, None] * self.profile[:, None]


@dataclass(frozen=True)
class Posterior:
    maps: Matrix  # (networks, voxels)
    difference: Matrix  # (networks, voxels) from the template, in posterior SDs
    accuracy: Vector  # (networks,) expected r with the true maps


def contrast_of_halves(courses: Matrix, colouring: Matrix) -> Matrix:
    """(networks, volumes) weights that give maps of noise alone, as strong as dual regression's.

    They take the second half's residual from the first's. `colouring` is a (volumes, rank) root
    of the noise's covariance in time.
    """
    design = standardise(courses.T).T
    weights = np.linalg.pinv(design)
    contrast = weights * np.where(np.arange(len(design)) < len(design) / 2, 1, -1)
    contrast -= contrast @ design @ weights
    wanted, got = (
        np.linalg.norm(x @ colouring, axis=1, keepdims=True) for x in (weights, contrast)
    )
    return contrast * wanted / got.clip(1e-30)


def map_noise(noise_maps: Matrix, lattice: Lattice | None) -> MapNoise:
    if not len(noise_maps):
        return MapNoise(noise_maps, noise_maps, np.zeros(0))
    squares = _bands(noise_maps, lattice) ** 2
    levels = squares.mean(axis=2)
    profile = (squares / np.maximum(levels, TINY)[:, :, None]).mean(axis=1)
    if lattice:
        profile = lattice.local_mean(profile, _sd_mm(BAND_SD_MM, lattice))
    else:  # as if a few more maps had shown the typical level
        profile = (profile * len(noise_maps) + 4) / (len(noise_maps) + 4)
    return MapNoise(levels, profile, np.vecdot(noise_maps, noise_maps))


def deviations(maps: Matrix, templates: Matrix, lattice: Lattice | None) -> tuple[Vector, Matrix]:
    """Each map's multiple of its template, and the (bands, networks, voxels) rest."""
    centred = centre(templates)
    gains = (np.vecdot(maps, centred) / np.maximum(np.vecdot(centred, centred), TINY)).clip(0)
    return gains, _bands(maps - gains[:, None] * templates, lattice)


def pooled(excess: Matrix, templates: Matrix, lattice: Lattice | None) -> Matrix:
    """True variances, from (bands, networks, voxels) squared deviations less the noise's share."""
    if lattice:
        rows = excess.reshape(-1, excess.shape[2])
        means = lattice.local_mean(rows, _sd_mm(POOLING_SD_MM, lattice))
    else:
        means = np.array(list(map(_mean_by_level, excess[0], templates, strict=False)), np.float32)
    return means.reshape(excess.shape).clip(0)


def posterior(expected: Matrix, observed: Matrix, true: Matrix, noise: MapNoise) -> Posterior:
    """`observed` deviations from the `expected` maps and their `true` variances are in bands."""
    variances = noise.variances()
    shares = true / np.maximum(true + variances, TINY)
    deviation = np.einsum("bkv,bkv->kv", shares, observed)
    # The bands overlap, so their variances sum to less than the whole's.
    overlap = noise.power / np.maximum(variances.sum(axis=(0, 2)), TINY)
    error = np.einsum("bkv,bkv->kv", shares, variances) * overlap[:, None]
    maps = expected + deviation
    power = maps.var(axis=1)
    accuracy = np.sqrt(power / np.maximum(power + error.mean(axis=1), TINY))
    return Posterior(maps, deviation / np.sqrt(np.maximum(error, TINY)), accuracy)


def _bands(rows: Matrix, lattice: Lattice | None) -> Matrix:
    if lattice is None:
        return rows[None]
    coarse = lattice.convolve(rows, _sd_mm(BAND_SD_MM, lattice))
    return np.stack([rows - coarse, coarse])


def _sd_mm(wanted: float, lattice: Lattice) -> float:
    """Smaller brains get smaller kernels, and coarse voxels larger ones."""
    longest = (lattice.step_mm * lattice.shape).max()
    return max(min(wanted, wanted * longest / 150), LEAST_SD_VOXELS * lattice.step_mm.min())


def _mean_by_level(values: Vector, template: Vector) -> Vector:
    """Levels are narrow in the template's upper tail, where a network's few locations lie."""
    edges = np.quantile(template, 1 - np.geomspace(0.9, min(20 / len(values), 0.5), LEVELS))
    levels = np.searchsorted(edges, template)
    return np.bincount(levels, values)[levels] / np.bincount(levels)[levels]
