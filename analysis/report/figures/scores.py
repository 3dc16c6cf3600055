"""Figures of people against machines."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from analysis.methods.scoring import Confusion, Interval, Scorecard, Verification
from analysis.report.figures.style import ACCENT, INK, SOFT, WARM, make_figure, shorten, styled
from analysis.report.wording import say_p

MATRIX_LABELS = 24
SHADES = LinearSegmentedColormap.from_list("shades", ["white", "#8fc1d4", "#0f465c"])


def plot_estimate(
    axes: Axes, y: float, value: float, interval: Interval | None, colour: str, label: str = ""
) -> None:
    if interval:
        axes.plot([interval.low, interval.high], [y, y], color=colour, lw=1.6)
    axes.plot(value, y, "o", color=colour, ms=5.5, label=label, clip_on=False)


@styled
def draw_scores(cards: Mapping[str, Scorecard]) -> Figure:
    figure = make_figure(1.15 + 0.5 * len(cards))
    accuracy, kappa = figure.subplots(1, 2, sharey=True)
    for row, card in enumerate(cards.values()):
        stages = [(card.before, SOFT, "The dataset's categories", -0.15 if card.after else 0)]
        if card.after:
            stages.append((card.after.blind, ACCENT, "People's categories (blind)", 0.15))
        for scores, colour, stage, shift in stages:
            y, label = row + shift, "" if row else stage
            plot_estimate(accuracy, y, scores.accuracy, scores.intervals.accuracy, colour, label)
            chance = "Chance" if not row and scores is stages[-1][0] else ""
            accuracy.plot(scores.chance, y, "|", color=WARM, ms=8, mew=1.6, label=chance)
            if scores.kappa is not None:
                plot_estimate(kappa, y, scores.kappa, scores.intervals.kappa, colour)
    accuracy.set_yticks(range(len(cards)), [shorten(name, 30) for name in cards])
    accuracy.set(title="Accuracy", xlim=(0, 1), ylim=(len(cards) - 0.5, -0.5))
    accuracy.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    kappa.set(title="Kappa (0 is chance)", xlim=(min(0, kappa.get_xlim()[0]), 1))
    for axes in (accuracy, kappa):
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def draw_confusion(confusion: Confusion) -> Figure:
    """Each row in percent. Of many labels, those with the most errors and what they became."""
    names = [*confusion.labels, *confusion.non_answers]
    counts = np.zeros((len(confusion.labels), len(names)))
    for row, column, count in confusion.cells:
        counts[row, column] = count
    totals = counts.sum(axis=1)
    errors = totals - counts.diagonal()
    worst = [row for row in np.argsort(-errors, kind="stable") if totals[row]]
    rows = sorted(worst[:MATRIX_LABELS])
    given = counts[rows].sum(axis=0)
    others = [c for c in np.argsort(-given, kind="stable") if given[c] and c not in rows]
    extra = sorted(others[:8], key=lambda column: (column >= len(confusion.labels), column))
    shares = counts[np.ix_(rows, rows + extra)] / totals[rows, None]
    titles = [shorten(names[column], 22) for column in rows + extra]
    if len(others) > len(extra):
        shares = np.c_[shares, (1 - shares.sum(axis=1)).clip(0)]
        titles.append("any other label")

    side = min(0.36, 6.4 / len(titles))
    margin = 0.07 * max(map(len, titles))
    figure = make_figure(len(rows) * side + 0.75 * margin + 0.6, len(titles) * side + margin + 0.7)
    axes = figure.subplots()
    axes.pcolormesh(shares, cmap=SHADES, vmin=0, vmax=1, edgecolors="#eeece6", linewidth=0.4)
    for (row, column), share in np.ndenumerate(shares):
        if share >= 0.005:
            colour = "white" if share > 0.7 else INK
            text = f"{min(share, 0.99) if share < 1 else 1:.0%}"[:-1]
            where = {"ha": "center", "va": "center_baseline", "in_layout": False}
            axes.text(column + 0.5, row + 0.5, text, color=colour, size=side * 12 + 4, **where)
    centres = np.arange(len(titles)) + 0.5
    axes.set_xticks(centres, titles, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(centres[: len(rows)], titles[: len(rows)])
    axes.set(xlabel="Answer", ylabel="True label", ylim=(len(rows), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


@styled
def draw_random_transforms(tests: Mapping[str, Verification]) -> Figure:
    columns = min(2, len(tests))
    rows = -(-len(tests) // columns)
    figure = make_figure(0.4 + 2.0 * rows)
    for place, (name, test) in enumerate(tests.items()):
        assert test.histogram and test.observed_kappa is not None and test.p_value is not None
        axes = figure.add_subplot(rows, columns, place + 1)
        histogram, first = test.histogram, place == 0
        random, real = ("Random transforms", "This transform") if first else ("", "")
        axes.stairs(histogram.counts, histogram.edges, fill=True, color="#a9b4c0", label=random)
        axes.axvline(test.observed_kappa, color=WARM, lw=2, label=real)
        axes.set(title=f"{shorten(name)}: {say_p(test.p_value)}", xlabel="Kappa", ylabel="Draws")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
