"""Small hand-made and simulated tables for scoring people and models."""

import json
from dataclasses import asdict, fields, is_dataclass

import numpy as np
import pandas as pd

from analysis.methods.tables import make_table


def make_images(**counts):
    """`make_images(cat=2)` has the images cat0 and cat1."""
    rows = [(f"{name}{n}", name, "") for name, count in counts.items() for n in range(count)]
    return make_table("images", rows)


def make_labels(images, **changes):
    """A transform that gives the named images or categories a new label."""
    new = [
        changes.get(row.image, changes.get(row.category, row.category))
        for row in images.itertuples()
    ]
    return images[["image", "category"]].assign(label=new)


def make_predictions(images, **changes):
    """A model that is right but for the named images or categories."""
    return make_labels(images, **changes)[["image", "label"]]


def make_probabilities(**images):
    rows = [("m", image, *entry) for image, row in images.items() for entry in row.items()]
    return make_table("probabilities", rows)


def make_votes(**images):
    """`make_votes(cat0=["cat", "dog"])`: the first person says cat and the second dog."""
    rows = [
        (f"p{n:02}", image, label, None)
        for image, labels in images.items()
        for n, label in enumerate(labels)
    ]
    return make_table("classification", rows)


def simulate_crowd(seed, *, categories=5, images=6, people=8, accuracy=0.6, seen=0.8):
    generator = np.random.default_rng(seed)
    table = make_images(**{f"c{n}-": images for n in range(categories)})
    rows = table.merge(pd.DataFrame({"participant": [f"p{n}" for n in range(people)]}), how="cross")
    guesses = generator.choice([*table["category"].unique(), "unknown"], len(rows))
    rows["label"] = rows["category"].where(generator.random(len(rows)) < accuracy, guesses)
    return make_table("classification", rows[generator.random(len(rows)) < seen]), table


def simulate_model(seed, images, *, top=3):
    """Predictions and the top few probabilities of a model that knows 20 other classes too."""
    generator = np.random.default_rng(seed)
    names = [*images["category"].unique(), *["unknown"] * 20]
    predictions, probabilities = [], []
    for row in images.itertuples():
        logits = generator.normal(size=len(names))
        logits[names.index(row.category)] += 2
        shares = (np.exp(logits) / np.exp(logits).sum()).round(2)
        predictions.append(("m", row.image, names[logits.argmax()]))
        for n in np.argsort(-logits[:-20])[:top]:
            probabilities.append(("m", row.image, names[n], shares[n]))
    columns = ["model", "image", "label"]
    return pd.DataFrame(predictions, columns=columns), make_table("probabilities", probabilities)


def shuffle_rows(table):
    return table.sample(frac=1, random_state=1)


def assert_plain(result):
    """Only plain Python values, and no NaN: a NumPy number would pass for a float in JSON."""
    json.dumps(asdict(result), allow_nan=False)
    pending = [result]
    while pending:
        value = pending.pop()
        if is_dataclass(value):
            pending.extend(getattr(value, field.name) for field in fields(value))
        elif type(value) is tuple:
            pending.extend(value)
        else:
            assert type(value) in (str, int, float, bool, type(None)), repr(value)
