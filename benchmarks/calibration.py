"""Leave out each stage of the calibration in turn.

python benchmarks/calibration.py DATA/blip DATA/msrvtt DATA/youtube

The channels are trained once, and the fusion and the calibration are cross-validated on their
out-of-fold scores.
"""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path
from unittest.mock import patch

import numpy as np

from vidgenre import Options, Spec
from vidgenre.inputs import read_examples
from vidgenre.learn import calibration, metrics
from vidgenre.learn.fusion import Fusion, Member, Scores, sources_present
from vidgenre.learn.targets import Targets
from vidgenre.model.fitting import fit_channels
from vidgenre.model.training import prepare_training

SETTINGS = calibration.Calibration()


def compare(
    fusion: Fusion, members: Mapping[str, Member], scores: Scores, targets: Targets
) -> None:
    having, labels = sources_present(scores, members), targets.labels
    chances = {stage: np.zeros(labels.shape) for stage in ("nothing", "saturation", "curve", "all")}
    for held in targets.held_out():
        own, rest = {name: s[~held] for name, s in scores.items()}, targets.only(~held)
        fused = fusion.terms(scores, members, fusion.fit(own, members, rest))
        inner = calibration.HeldOutFusion(fusion, own, members, rest), own, members
        states = {"nothing": calibration.fit_calibration(*inner, rest, SETTINGS)}
        states["curve"] = {"table": states["nothing"]["table"]}
        with patch.object(calibration, "_BOUNDS", [(-5, 5), (0, 0), (-20, 20)]):
            states["saturation"] = calibration.fit_calibration(*inner, rest, SETTINGS)
        for stage, found in chances.items():
            terms = (
                fused
                if stage == "all"
                else calibration.calibrated(fused, having, states[stage], SETTINGS)
            )
            found[held] = terms.probabilities(targets.multi_label)[held]
    for stage, found in chances.items():
        error = metrics.calibration_error(found.max(1), metrics.top_is_right(labels, found))
        print(
            f"  without {stage:<11} log loss {-np.log(found[labels]).mean():.3f}"
            f"  calibration error {error:.3f}"
            f"  MAP {metrics.mean_average_precision(labels, found):.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    for folder in parser.parse_args().sets:
        examples = read_examples(folder / "manifest.csv")
        start, collection = prepare_training(examples, Spec(), Options())
        targets = collection.targets()
        states, scores = fit_channels(start, collection.features, targets)
        print(folder.name)
        compare(start.recipe.fusion, start.recipe.only(states).members, scores, targets)


if __name__ == "__main__":
    main()
