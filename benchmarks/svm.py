"""Time a whole training with our SVM solver, and with scikit-learn's in its place.

python benchmarks/svm.py DATA/blip DATA/msrvtt
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from measuring import processor
from sklearn.svm import LinearSVC

from vidgenre import Options, Spec
from vidgenre.inputs import read_examples
from vidgenre.learn.metrics import mean_average_precision
from vidgenre.learn.svm import Linear, Matrix, fit_svms
from vidgenre.model import fit
from vidgenre.model.training import prepare_training


def with_liblinear(x: Matrix, signs: np.ndarray, costs: np.ndarray, _: Linear | None) -> Linear:
    """Solve the same problems, a column at a time, to a like tolerance."""
    weights, bias = np.zeros((x.shape[1], signs.shape[1]), "f4"), np.zeros(signs.shape[1], "f4")
    for column in np.flatnonzero(costs.any(0)):
        rows = np.flatnonzero(costs[:, column])
        svm = LinearSVC(dual=True, tol=0.1).fit(x[rows], signs[rows, column], costs[rows, column])
        weights[:, column], bias[column] = svm.coef_[0], svm.intercept_[0]
    return Linear(weights, bias)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    print(processor())
    for folder in arguments.sets:
        examples = read_examples(folder / "manifest.csv")
        start, collection = prepare_training(examples, Spec(), Options())
        held = collection.folds == collection.folds[0]
        rest, test = collection.only(~held), collection.only(held)
        times_s: dict[str, list[float]] = {"ours": [], "scikit-learn": []}
        maps = {}
        for _ in range(arguments.rounds):
            for name, solver in zip(times_s, (fit_svms, with_liblinear), strict=True):
                with patch("vidgenre.learn.svm_search.fit_svms", solver):
                    started_s = time.process_time()
                    model = fit(start, rest.features, rest.targets())
                    times_s[name].append(time.process_time() - started_s)
                chances = model.judge(test.features).probabilities
                maps[name] = mean_average_precision(test.labels, chances)
        ours, theirs = map(min, times_s.values())
        each = (
            f"{name} {min(own):.2f} CPU s, MAP {maps[name]:.3f}" for name, own in times_s.items()
        )
        print(f"{folder.name}: {'; '.join(each)}; {theirs / ours:.1f} times as fast", flush=True)


if __name__ == "__main__":
    main()
