"""Table 1 of the 2013 paper: how a baseline's score depends on its training data."""

from __future__ import annotations

from typing import Any

from baselines import running
from baselines.taggers.base import Progress
from competition.scoring.metrics.base import Metric
from competition.scoring.results import score_file
from competition.scoring.solution import Solution
from datasets.folders import CasingData
from leaderboard import drawing

Table = list[dict[str, Any]]


def conditions(data: CasingData) -> dict[str, str]:
    """With 18 Wikipedia files these are the paper's; with another number, the same shares of them."""
    numbers = data.wiki_numbers()
    spans = [f"{numbers[0]}-{numbers[(len(numbers) * share - 1) // 18]}" for share in (6, 11, 18)] if numbers else []
    found = {"Train data": "train"} | {f"Wikipedia {span}": f"wiki{span}" for span in spans}
    return found | {"Train + Wikipedia": "train,wiki"} if numbers else found


def run(name: str, data: CasingData, solution: Solution, metric: Metric, progress: Progress, **options: Any) -> Table:
    """The solution reaches only the scorer."""
    table: Table = []
    for title, parts in (wanted := conditions(data)).items():

        def report(done: float, message: str, title: str = title) -> None:
            progress((len(table) + done) / len(wanted), f"{title}: {message}")

        result = score_file(
            solution, running.predict(running.train(name, data, parts, report, **options), data), metric
        )
        words = sum(len(data.training(file).words) for file in data.select(parts))
        table.append(
            {"training": title, "words": words, "public": result.public.score, "private": result.private.score}
        )
    return table


def curve(table: Table) -> drawing.Draw:
    def draw(axes: Any, palette: drawing.Palette) -> None:
        for partition, colour in (("public", palette.accent), ("private", palette.others[0])):
            for source, style in (("Wikipedia", "o-"), ("Train", "s--")):
                if rows := [row for row in table if row["training"].startswith(source)]:
                    label = (
                        f"{'Wikipedia alone' if source == 'Wikipedia' else 'Train, then with Wikipedia'}, {partition}"
                    )
                    axes.plot(
                        [row["words"] for row in rows],
                        [row[partition] for row in rows],
                        style,
                        color=colour,
                        label=label,
                    )
        axes.set(xlabel="Training words", ylabel="Score")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.figure.legend(loc="outside upper center", ncols=2, fontsize="small")

    return draw
