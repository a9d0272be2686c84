"""Augmenters, at their defaults unless a peer lacks them. Random results cannot be compared."""

import importlib
from functools import partial
from typing import Any

import numpy as np
from scipy import interpolate, ndimage

from ..data import Spectra
from . import Case, Peer


def _n4m(path: str, *settings: Any, axis: bool = False, **named: Any) -> Peer:
    def prepare(data: Spectra) -> Any:
        module, name = path.split(".")
        method = getattr(importlib.import_module(f"n4m.augmentation.{module}"), name)
        where = {"wavelengths": data.axis} if axis else {}
        return partial(method(*settings, **named, **where).fit(data.X[:16]).transform, data.X)

    return Peer("nirs4all-methods", prepare, None)


def _chemotools(name: str, **settings: Any) -> Peer:
    def prepare(data: Spectra) -> Any:
        method = getattr(importlib.import_module("chemotools.augmentation"), name)
        return partial(method(**settings, random_state=0).fit(data.X[:16]).transform, data.X)

    return Peer("chemotools", prepare, None)


def _numpy_noise(data: Spectra) -> Any:
    return partial(np.random.default_rng(0).normal, data.X, 0.01)


def _scipy_blur(data: Spectra) -> Any:
    step = abs(data.axis[1] - data.axis[0])
    return partial(ndimage.gaussian_filter1d, data.X, 3 / (np.sqrt(8 * np.log(2)) * step))


def _scipy_spline(data: Spectra) -> Any:
    channels = np.arange(float(data.X.shape[1]))
    return lambda: interpolate.make_smoothing_spline(channels, data.X, lam=1, axis=1)(channels)


def _case(*peers: Peer, **parameters: Any) -> Case:
    return Case(parameters, peers)


CASES = {
    "aug_gaussian_noise": _case(
        _n4m("noise.GaussianAdditiveNoise", 0.01),
        _chemotools("AddNoise", scale=0.01),
        Peer("numpy", _numpy_noise, None),
    ),
    "aug_hetero_noise": _case(_n4m("noise.HeteroscedasticNoiseAugmenter", 0.001, 0.005)),
    "aug_multiplicative_noise": _case(
        _n4m("noise.MultiplicativeNoise", 0.05), _chemotools("SpectrumScale", scale=0.05)
    ),
    "aug_random_x_operation": _case(_n4m("mixup.RandomXOperation")),
    "aug_spike_noise": _case(_n4m("noise.SpikeNoise", 1, 3, -0.5, 0.5)),
    "aug_linear_drift": _case(
        _n4m("drift.LinearBaselineDrift", -0.1, 0.1, -0.001, 0.001),
        _chemotools("ScatterShift", order=1, additive_scale=0.1),
    ),
    "aug_poly_drift": _case(
        _n4m("drift.PolynomialBaselineDrift", 3),
        _chemotools("ScatterShift", order=3, additive_scale=0.1),
    ),
    "aug_path_length": _case(
        _n4m("drift.PathLengthAugmenter", 0.05, 0.5), _chemotools("SpectrumScale", scale=0.05)
    ),
    "aug_scatter_sim": _case(
        _n4m("scattering.ScatterSimulationMSC", -0.1, 0.1),
        _chemotools("ScatterShift", order=0, multiplicative_scale=0.1, additive_scale=0.1),
    ),
    "aug_emsc_distort": _case(
        _n4m("scattering.EMSCDistortionAugmenter", axis=True),
        _chemotools("ScatterShift", order=2, multiplicative_scale=0.1, additive_scale=0.05),
    ),
    "aug_batch_effect": _case(
        _n4m("scattering.BatchEffectAugmenter", 0.02, 0.01, 0.03, axis=True), scope="sample"
    ),
    "aug_particle_size": _case(_n4m("scattering.ParticleSizeAugmenter", axis=True)),
    "aug_rotate_translate": _case(_n4m("mixup.RotateTranslateAugmenter")),
    "magnitude_warp": _case(_n4m("spectral.MagnitudeWarp", axis=True)),
    "aug_spline_y_perturbations": _case(_n4m("splines.SplineYPerturbationAugmenter")),
    "wavelength_shift": _case(
        _n4m("wavelength.WavelengthShift", -2, 2, axis=True),
        _chemotools("FractionalShift", shift=1, padding_mode="extend"),
    ),
    "wavelength_stretch": _case(_n4m("wavelength.WavelengthStretch", axis=True)),
    "local_warp": _case(_n4m("wavelength.LocalWarpAugmenter", axis=True)),
    "aug_spline_x_perturbations": _case(
        _n4m("splines.SplineXPerturbationAugmenter", 3, 0.05, -10, 10)
    ),
    "gauss_jitter": _case(
        # As many taps as ours has on average.
        _n4m("spectral.GaussianJitter", 0.5, 2, 11),
        _chemotools("GaussianBroadening", sigma=2),
    ),
    "aug_instrument_broaden": _case(
        _n4m("scattering.InstrumentalBroadeningAugmenter", 3, axis=True),
        Peer("scipy", _scipy_blur),
    ),
    "unsharp_mask": _case(_n4m("spectral.UnsharpMask", kernel_width=9)),
    "aug_spline_smoothing": _case(
        _n4m("splines.SplineSmoothingAugmenter"), Peer("scipy", _scipy_spline), lam=1
    ),
    "band_mask": _case(_n4m("spectral.BandMasking", 1, 3, 5, 20, "interp")),
    "band_perturb": _case(_n4m("spectral.BandPerturbationAugmenter", 3, 5, 20)),
    "aug_dead_band": _case(_n4m("scattering.DeadBandAugmenter", 1, 10, 30, 0.05, 1)),
    "channel_dropout": _case(_n4m("spectral.ChannelDropout", 0.01, "interp")),
    "local_clip": _case(_n4m("spectral.LocalClip", 1, 5, 20)),
    "aug_mixup": _case(_n4m("mixup.MixupAugmenter")),
    "aug_local_mixup": Case(peers=[_n4m("mixup.LocalMixupAugmenter")], most_rows=1000),
    "aug_temperature": _case(
        _n4m("instrument.TemperatureAugmenter", use_temp_range=True, axis=True)
    ),
    "aug_moisture": _case(
        _n4m("instrument.MoistureAugmenter", 0, True, 0.4, 0.6, axis=True),
    ),
    "aug_detector_rolloff": _case(_n4m("instrument.DetectorRollOffAugmenter", axis=True)),
    "aug_stray_light": _case(
        _n4m("instrument.StrayLightAugmenter", include_peak_truncation=False, axis=True)
    ),
    "aug_edge_curvature": _case(_n4m("instrument.EdgeCurvatureAugmenter", axis=True)),
    "aug_truncated_peak": _case(_n4m("instrument.TruncatedPeakAugmenter", 0.3, axis=True)),
    "aug_edge_artifacts_combined": _case(_n4m("instrument.EdgeArtifactsAugmenter", axis=True)),
}
