"""Any method at its typical settings, and data that suit it."""

import numpy as np

import overtone as ot
from overtone._native import core


def example(name, **changes):
    """The declared example, which is written for Tecator's channels."""
    info = core.method_info(name)
    takes_axis = any(parameter["name"] == "wavelengths" for parameter in info["parameters"])
    axis = {"wavelengths": np.arange(850.0, 1050, 2)} if takes_axis else {}
    return ot.create(name, **axis | info["example"] | changes)


def training_data(name, tecator, repeats=1):
    """X and the second argument of fit."""
    X, fat = np.tile(tecator.X, (repeats, 1)), np.tile(tecator.reference("fat"), repeats)
    X = X + np.random.default_rng(0).normal(0, 1e-4, X.shape)
    kind = core.method_info(name)["kind"]
    if kind == "classifier":
        cuts = [15] if core.method_info(name)["two_classes_only"] else [10, 25]
        return X, np.array(["lean", "medium", "rich"])[np.digitize(fat, cuts)]
    return X, 1.1 * X + 0.2 if kind == "transfer" else fat
