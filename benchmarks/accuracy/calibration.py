"""What each stage of the calibration adds."""

from __future__ import annotations

from collections.abc import Mapping
from unittest.mock import patch

import numpy as np

from benchmarks.arguments import Manifests
from benchmarks.data_sets import prepared
from vidgenre.learn import calibration as stages
from vidgenre.learn import metrics
from vidgenre.learn.fusion import Fusion, Member, Scores, sources_present
from vidgenre.learn.targets import Targets
from vidgenre.model.fitting import fit_channels

SETTINGS = stages.Calibration()


def compare_stages(
    fusion: Fusion, members: Mapping[str, Member], scores: Scores, targets: Targets
) -> None:
    having, labels = sources_present(scores, members), targets.labels
    chances = {stage: np.zeros(labels.shape) for stage in ("nothing", "saturation", "curve", "all")}
    for held in targets.held_out():
        own, rest = {name: s[~held] for name, s in scores.items()}, targets.only(~held)
        fused = fusion.terms(scores, members, fusion.fit(own, members, rest))
        inner = stages.HeldOutFusion(fusion, own, members, rest), own, members
        states = {"nothing": stages.fit_calibration(*inner, rest, SETTINGS)}
        states["curve"] = {"table": states["nothing"]["table"]}
        with patch.object(stages, "_BOUNDS", [(-5, 5), (0, 0), (-20, 20)]):
            states["saturation"] = stages.fit_calibration(*inner, rest, SETTINGS)
        for stage, found in chances.items():
            terms = (
                fused
                if stage == "all"
                else stages.calibrated(fused, having, states[stage], SETTINGS)
            )
            found[held] = terms.probabilities(targets.multi_label)[held]
    for stage, found in chances.items():
        error = metrics.calibration_error(found.max(1), metrics.top_is_right(labels, found))
        print(
            f"  without {stage:<11} log loss {-np.log(found[labels]).mean():.3f}"
            f"  calibration error {error:.3f}"
            f"  MAP {metrics.mean_average_precision(labels, found):.3f}"
        )


def calibration(manifests: Manifests) -> None:
    """The channels are trained once, and the fusion and the calibration are cross-validated on
    their out-of-fold scores.
    """
    for manifest in manifests:
        start, collection = prepared(manifest)
        targets = collection.targets()
        states, scores = fit_channels(start, collection.features, targets)
        print(manifest.parent.name)
        compare_stages(start.recipe.fusion, start.recipe.only(states).members, scores, targets)
