"""Figures 3 and 4 and Table 1 of Nio et al."""

from pathlib import Path

import numpy as np

from dialogkit.evaluation.paraphrase import MEASURES, SELECTORS, CaseScores, ProtocolReport
from dialogkit.evaluation.plots import figure
from dialogkit.paraphrase.model import Comparison
from dialogkit.text import printable

_MEASURE_NAMES = {"tfidf": "TF-IDF cosine", "rae": "Paraphrase probability"}
_LABEL_CHARACTERS = 28
_FARTHEST = 1.5  # unrelated unit vectors lie about 1.41 apart


def plot_protocol(report: ProtocolReport, path: Path) -> None:
    swept = [row for row in report.sweep if row.case == "OOV"]
    with figure(path, 2, 2) as axes:
        for measure, lines, bars in zip(MEASURES, axes[:2], axes[2:], strict=True):
            label = f"{_MEASURE_NAMES[measure]} with the true response"
            for selector in SELECTORS[:2]:  # in this case the cascade is rae
                lines.plot(
                    [row.threshold for row in swept], _scores(swept, measure, selector), ".-", label=selector
                )
            lines.axvline(report.threshold, color="grey", linestyle=":")
            lines.set(title="OOV queries at each threshold", xlabel="Threshold", ylabel=label, xlim=(0, 1))
            lines.set_ylim(bottom=0)
            lines.legend()

            places = np.arange(len(report.cases))
            for shift, selector in enumerate(SELECTORS, -1):
                bars.bar(places + shift / 4, _scores(report.cases, measure, selector), 0.25, label=selector)
            bars.set_xticks(places, [f"{row.case}\n{row.examples:,} queries" for row in report.cases])
            bars.set(title=f"Each case at threshold {report.threshold}", ylabel=label)
            bars.legend()


def plot_comparison(comparison: Comparison, path: Path) -> None:
    side = max(5.5, 2.5 + 0.14 * max(comparison.distances.shape))
    with figure(path, 1, 2, (side, side)) as (whole, pooled):
        whole.imshow(comparison.distances, cmap="gray", vmin=0, vmax=_FARTHEST)
        whole.set_yticks(range(len(comparison.first)), map(_short_label, comparison.first), fontsize=7)
        whole.set_xticks(
            range(len(comparison.second)), map(_short_label, comparison.second), fontsize=7, rotation=90
        )
        for draw, nodes in ((whole.axhline, comparison.first), (whole.axvline, comparison.second)):
            draw(len(nodes) / 2, color="tab:orange", linewidth=1)  # between the words and the phrases
        whole.set_title("Words, then phrases")
        image = pooled.imshow(comparison.pooled, cmap="gray", vmin=0, vmax=_FARTHEST)
        pooled.set(
            title=f"Pooled: a paraphrase with probability {comparison.probability:.2f}", xticks=[], yticks=[]
        )
        pooled.figure.colorbar(image, ax=pooled, label="Euclidean distance", shrink=0.6)


def _short_label(text: str) -> str:
    half = _LABEL_CHARACTERS // 2
    return printable(text if len(text) <= _LABEL_CHARACTERS else f"{text[: half - 1]}…{text[-half:]}")


def _scores(rows: list[CaseScores], measure: str, selector: str) -> list[float]:
    return [row.scores[measure][selector] if row.examples else np.nan for row in rows]
