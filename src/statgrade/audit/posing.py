"""Puts an author's code before the real judge, as if a student had written it."""

from typing import Any

import numpy as np

from statgrade.answers.namespace import LocalAnswers
from statgrade.author.key import Key
from statgrade.author.questions import AnyQuestion, Code
from statgrade.grading.examiner import mark_reading
from statgrade.judge.marks import Mark
from statgrade.judge.plots import Bars, Curve, Histogram, Plot, judge_plot


def mark_of(key: Key, question: AnyQuestion, code: Code) -> Mark:
    if question.is_code:
        return mark_reading(key, question, LocalAnswers({question.name: code}), {})
    try:
        answer = key.run(question, code, {})
    except Exception as error:
        return Mark("error", repr(error))
    if question.kind == "plot":
        return judge_plot(question.name, [_sketch(answer)], key.ways(question, {}))
    return mark_reading(key, question, LocalAnswers({question.name: answer}), {})


def _sketch(plot: Plot) -> dict[str, Any]:
    """What would be read from a figure that shows just this."""
    series, bars = [], []
    names: list[list[list[str]]] = []
    for layer in plot.layers:
        if isinstance(layer, Histogram):
            heights, edges = np.histogram(np.asarray(layer.data), 20, density=bool(layer.density))
            bars.append(np.column_stack([edges[:-1], edges[1:], heights]))
            names.append([])
        elif isinstance(layer, Bars):
            places = np.arange(len(layer.values()))
            bars.append(np.column_stack([places - 0.4, places + 0.4, layer.values()]))
            names.append([[str(label), ""] for label in layer.labels or ()])
        elif isinstance(layer, Curve):
            grid = np.linspace(*layer.over, 100, dtype=np.float64)
            series.append(np.column_stack([grid, np.asarray(layer.function(grid))]).astype(float))
        else:
            series.append(np.column_stack([layer.x, layer.y]).astype(float))
    return {"series": series, "bars": bars, "bars_names": names, "unlabelled": []}
