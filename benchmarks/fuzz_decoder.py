"""Fuzzes the decoder of what a child sends, and the judge behind it. It needs `atheris`.

python benchmarks/fuzz_decoder.py CORPUS_FOLDER -max_total_time=600 -timeout=10
"""

import sys
import warnings
from pathlib import Path

import atheris
import msgspec
import numpy as np
import pandas as pd
from scipy import stats

with atheris.instrument_imports(include=["statgrade"]):
    from statgrade import Bars, Curve, Histogram, Plot, Points, kinds
    from statgrade.compare.marks import Cases, Form
    from statgrade.inspection.namespace import LocalAnswers
    from statgrade.inspection.plain import from_plain, normalise, to_plain
    from statgrade.kinds.plot import Described
    from statgrade.sandbox import protocol as wire

TABLE = pd.DataFrame([[1.5, 2.5], [3.5, 4.5]], ["a", "b"], ["c", "d"])
VALUES = [0.25, 7, True, "red", (1.5, 2.5), TABLE, TABLE["c"], TABLE.to_numpy(), {"a": 1.5}]
VALUES += [np.arange(3.0), (np.arange(2.0), 3.5), stats.norm()]
FIGURE = {"series": [np.eye(2)], "bars": [np.eye(3)], "unlabelled": ["x"]}
PLOT = Plot(Histogram([1, 2, 3]), Curve(np.sqrt, (0, 1)), Points([1, 2], [3, 4]), Bars([1, 2]))
REFERENCES = list(map(normalise, VALUES))


def attempt(data):
    for kind in (wire.Ran, wire.Called, list[wire.Parsed], wire.Names):
        try:
            wire.decode(data, kind)
        except ValueError:
            continue
    try:
        value = from_plain(wire.decode(data, wire.Inspected).value)
    except ValueError:
        return
    for reference in REFERENCES:
        kinds.Value(Form()).judge(
            "x", LocalAnswers({"x": value}), Cases(reference)
        ).message.encode()
    kinds.Choice(options="abc").judge("x", LocalAnswers({"x": value}), Cases("a"))
    for layer in PLOT.layers:
        kinds.Figure().judge("x", Described([value]), Cases(Plot(layer)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    others = [
        FIGURE,
        {1, 2},
        ...,
        np.array(["a", None]),
        np.array(["2020"], "M8[D]"),
        TABLE.stack(),
    ]
    for number, value in enumerate(VALUES + others):
        (corpus / str(number)).write_bytes(msgspec.msgpack.encode(wire.Inspected(to_plain(value))))
    atheris.Setup(sys.argv, attempt)
    atheris.Fuzz()
