"""The tables of `tables.py`, as lists of `(x, y)`. A number is a float, a category a string, a gap None."""

import random
from pathlib import Path

import arff
from river import datasets
from sklearn import datasets as bundled

ARFF = [
    "balance.scale",
    "car",
    "credit.a",
    "dermatology",
    "diabetes",
    "glass",
    "hypothyroid",
    "ionosphere",
    "kr.vs.kp",
    "soybean",
]
# Name: file, separator, the label's position, and the position of a row name.
UCI = {
    "mushroom": ("agaricus-lepiota.data", ",", 0, None),
    "monks-1": ("monks-1.test", None, 0, 7),
    "monks-3": ("monks-3.test", None, 0, 7),
    "monks-3-noisy": ("monks-3.train", None, 0, 7),
    "tic-tac-toe": ("tic-tac-toe.data", ",", 9, None),
    "zoo": ("zoo.data", ",", 17, 0),
}
RIVER = {"phishing": datasets.Phishing, "bananas": datasets.Bananas, "segments": datasets.ImageSegments}
SKLEARN = {"iris": bundled.load_iris, "wine": bundled.load_wine, "cancer": bundled.load_breast_cancer}
MAIN = [*UCI, *RIVER, *SKLEARN, *ARFF]


def _solar_flare():
    return [({k: str(v) for k, v in x.items()}, y["c-class-flares"] > 0) for x, y in datasets.SolarFlare()]


def _friedman():
    return [(x, int(y // 5)) for x, y in datasets.synth.Friedman(seed=1).take(1500)]


OTHERS = {
    "digits": lambda: _arrays(*bundled.load_digits(return_X_y=True)),
    "solar-flare": _solar_flare,
    "yeast": lambda: _numbers((x, y["Class1"]) for x, y in datasets.Yeast().take(1200)),
    "agrawal": lambda: _numbers(datasets.synth.Agrawal(4, seed=1, perturbation=0.05).take(2000)),
    "led": lambda: _numbers(
        datasets.synth.LED(seed=1, noise_percentage=0.1, irrelevant_features=True).take(1500)
    ),
    "waveform": lambda: _numbers(datasets.synth.Waveform(seed=1).take(1500)),
    "random-rbf": lambda: _numbers(datasets.synth.RandomRBF(1, 1, n_classes=4).take(2000)),
    "random-tree": lambda: _numbers(datasets.synth.RandomTree(1, 1, n_classes=3).take(2000)),
    "hyperplane": lambda: _numbers(datasets.synth.Hyperplane(seed=1).take(2000)),
    "friedman": lambda: _numbers(_friedman()),
}
"""Tables that come with River and scikit-learn, as a check that the defaults fit more than `MAIN`."""


def load(name, folder):
    """The rows of a table, shuffled by `random.Random(0)`. `folder` holds `uci/` and `arff/`."""
    if name in UCI:
        rows = _uci(Path(folder, "uci"), *UCI[name])
    elif name in RIVER:
        rows = _numbers(RIVER[name]())
    elif name in SKLEARN:
        rows = _arrays(*SKLEARN[name](return_X_y=True))
    elif name in OTHERS:
        rows = OTHERS[name]()
    else:
        table = arff.loads(Path(folder, "arff", f"{name}.arff").read_text("latin-1"))
        rows = [({f"c{i}": value for i, value in enumerate(row[:-1])}, row[-1]) for row in table["data"]]
        rows = [({k: float(v) if isinstance(v, int) else v for k, v in x.items()}, y) for x, y in rows]
    random.Random(0).shuffle(rows)
    return rows


def _uci(folder, file, separator, label, row_name):
    lines = [line.split(separator) for line in (folder / file).read_text().splitlines() if line.strip()]
    return [
        ({f"c{i}": cell for i, cell in enumerate(cells) if i not in (label, row_name)}, cells[label])
        for cells in lines
    ]


def _numbers(stream):
    return [({str(name): float(value) for name, value in x.items()}, str(y)) for x, y in stream]


def _arrays(xs, ys):
    return _numbers(({f"c{i}": value for i, value in enumerate(x)}, y) for x, y in zip(xs, ys, strict=True))
