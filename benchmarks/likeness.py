"""How often the intervals of likeness hold the truth, and how long the measures take.

python -m benchmarks.likeness coverage [--studies N]
python -m benchmarks.likeness speed
"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.methods.pipeline.context import StudyContext
from analysis.methods.pipeline.findings import Likeness
from analysis.methods.pipeline.likeness import clean_model_names, measure_likeness
from analysis.methods.settings import AnalysisSettings
from analysis.methods.tables import StudyTables, make_table, tabulate_participants
from annotation.lexicon import load_lexicon

# Pictures, views of each, and pictures in a batch.
DESIGNS = ((40, 8, 40), (160, 6, 20), (240, 2, 20))
WORDS = np.array(["dog", "cat", "boat", "chair", "tree", "lamp", "shoe", "bird"])
MODELS = ("a", "b")


def simulate_answers(images: int, views: int, batch: int, seed: int) -> StudyTables:
    """Return simulated answers of unequal people, and of two models that are equally like them."""
    rng = np.random.default_rng(seed)
    ids = np.array([f"i{number:06}" for number in range(images)])
    difficulty, place = rng.normal(size=images), rng.uniform(0, 4, images)
    batches = np.vstack([np.sort(rng.permutation(images).reshape(-1, batch)) for _ in range(views)])
    person, image = np.arange(len(batches)).repeat(batch), batches.ravel()
    skill, noise = rng.normal(1, 0.6, len(batches)), rng.uniform(0.1, 0.6, len(batches))

    def classify(image: np.ndarray, skill: np.ndarray | float) -> np.ndarray:
        return np.where(skill + rng.normal(size=len(image)) > difficulty[image], "right", "wrong")

    def look(image: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
        return place[image] + noise * rng.normal(size=len(image))

    def name(seen: np.ndarray) -> np.ndarray:
        return WORDS[np.floor(2 * seen).astype(int) % len(WORDS)]

    answers = pd.DataFrame({"participant": person.astype(str), "image": ids[image]})
    first, second = np.unique(
        batches[:, list(combinations(range(batch), 2))].reshape(-1, 2), axis=0
    ).T
    every, parts = np.arange(images), defaultdict(list)
    for model in MODELS:
        seen, rows = look(every, 0.4), pd.DataFrame({"model": model, "image": ids})
        pairs = pd.DataFrame({"model": model, "image_a": ids[first], "image_b": ids[second]})
        parts["predictions"].append(rows.assign(label=classify(every, 0.3)))
        parts["model_grouping"].append(rows.assign(group=np.floor(seen)))
        parts["model_naming"].append(rows.assign(label=name(seen)))
        parts["model_similarities"].append(
            pairs.assign(similarity=-abs(seen[first] - seen[second]))
        )
    tables = {table: pd.concat(rows) for table, rows in parts.items()} | {
        "images": pd.DataFrame({"image": ids, "category": "right"}),
        "classification": answers.assign(label=classify(image, skill[person])),
        "grouping": answers.assign(group=np.floor(look(image, noise[person]))),
        "naming": answers.assign(label=name(look(image, noise[person]))),
    }
    return StudyTables(**{table: make_table(table, rows) for table, rows in tables.items()})


def analyse_likeness(tables: StudyTables) -> Likeness:
    """Return the likeness of a study's models, without the rest of its analysis."""
    study = StudyContext(tables, tabulate_participants(tables), AnalysisSettings(), load_lexicon)
    names = study.clean_names(tables.naming, ())
    cleaned = replace(tables, model_naming=clean_model_names(study, names, ()))
    guesses = {str(model): rows for model, rows in tables.predictions.groupby("model")}
    return measure_likeness(study, cleaned, names, guesses, None)


def list_figures(likeness: Likeness) -> Iterator[dict[str, object]]:
    """Yield each figure with its interval, and whether the two models were told apart."""
    for comparison in likeness.comparisons:
        measure = comparison.measure + ", overlap" * comparison.overlap_only
        row = {"measure": measure, "apart": not comparison.models[0].level_with}
        figures = [("model", model.value, model.interval) for model in comparison.models]
        people = comparison.people
        for who, value, interval in (*figures, ("people", people.value, people.interval)):
            if interval:
                yield row | {"who": who, "value": value} | asdict(interval)


def report_coverage(studies: int) -> None:
    """Print the share of intervals that hold the truth, and of equal models that are told apart.

    The truth is the mean over the studies. `large` shows any bias: it is the figure of one study
    with 4,080 pictures, in which few pairs are seen twice.
    """
    key = ["measure", "who"]
    for images, views, batch in DESIGNS:
        rows = pd.DataFrame(
            row
            for seed in range(studies)
            for row in list_figures(analyse_likeness(simulate_answers(images, views, batch, seed)))
        )
        truth = rows.groupby(key)["value"].transform("mean")
        rows["held"] = truth.between(rows["low"], rows["high"])
        large = analyse_likeness(simulate_answers(4080, views, batch, studies))
        table = rows.groupby(key)[["held", "apart", "value"]].mean()
        table["intervals"] = rows.groupby(key).size()
        table["large"] = pd.DataFrame(list_figures(large)).groupby(key)["value"].mean()
        print(f"{images} pictures, {views} views of each, batches of {batch}")
        print(table.round(3).to_string(), flush=True)


def report_speed() -> None:
    """Print the CPU time for two models and every task, at 16,000 pictures and 1,600 people."""
    tables = simulate_answers(16_000, 4, 40, 0)
    start = time.process_time()
    analyse_likeness(tables)
    print(f"{time.process_time() - start:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("coverage", "speed"))
    parser.add_argument("--studies", type=int, default=100)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crtstudy.settings")
    if options.what == "coverage":
        report_coverage(options.studies)
    else:
        report_speed()
