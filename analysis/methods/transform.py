"""From clusters and names to merges, separations and renames: Algorithms 4 and 5."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count

import pandas as pd

from analysis.methods.changes import (
    LabelChange,
    OpenQuestion,
    list_changes,
    list_open_questions,
)
from analysis.methods.cluster_names import (
    NameShare,
    find_commonest_spellings,
    find_local_names,
    find_shared_values,
    name_clusters,
    squeeze_name,
)
from analysis.methods.clustering.inference import Inference
from analysis.methods.clustering.naming import Naming
from analysis.methods.edits import ImageLabel
from analysis.methods.schema import UNKNOWN, Method
from common.sentinels import UNNAMED, is_unnamed

MAX_CATEGORIES_IN_NAME = 3
# Of several clusters with one name, the one with this share of their images has it unqualified.
MAIN_SHARE = 2 / 3

# Each cluster's images, counted by the dataset's categories.
Contents = dict[int, Counter[str]]


@dataclass(frozen=True)
class Flow:
    """The images that go from an old category to a new one. `share` is the paper's n(i, j)."""

    category: str
    label: str
    images: int
    share: float


@dataclass(frozen=True)
class Merge:
    """Several of the dataset's categories that have images under one label."""

    label: str
    categories: tuple[str, ...]
    confidence: float | None = None


@dataclass(frozen=True)
class Separation:
    """One category whose images have several labels, with the share of each."""

    category: str
    labels: tuple[str, ...]
    shares: tuple[float, ...]
    confidence: float | None = None


@dataclass(frozen=True)
class Rename:
    """A category that mostly goes by another name."""

    category: str
    label: str
    confidence: float | None = None


@dataclass(frozen=True)
class NewCategory:
    """A category of the transformed dataset.

    `names` are the commonest names for its images, less runners-up that only one person typed.
    """

    label: str
    images: int
    clusters: tuple[int, ...]
    names: tuple[NameShare, ...]
    tied: bool


@dataclass(frozen=True)
class Transform:
    """The operations that lead from the dataset's categories to people's.

    `merges` and `separations` count every stray image. `changes` lists strays apart, and ranks all.
    For the robust method, `open` has what the answers don't settle, and `settled` the dataset's
    categories that no question touches. Answers that are `no_better_than_chance` change nothing.
    """

    merges: tuple[Merge, ...]
    separations: tuple[Separation, ...]
    renames: tuple[Rename, ...]
    categories: tuple[NewCategory, ...]
    flows: tuple[Flow, ...]
    changes: tuple[LabelChange, ...]
    open: tuple[OpenQuestion, ...] | None
    settled: tuple[str, ...] | None
    no_better_than_chance: bool


def label_images(
    clusters: pd.Series,
    images: pd.DataFrame,
    names: pd.DataFrame,
    method: Method,
    inference: Inference | None = None,
) -> pd.DataFrame:
    """Return the re-targeted dataset: `image, category, cluster, label, stand_in, confidence`.

    With no `inference`, clusters that people gave one name become one category (§6.1), and in the
    paper's method so do all that they couldn't name, as "unknown". With one, the names have been
    weighed already, so every cluster keeps a label of its own.
    """
    labels = clusters.rename("cluster").rename_axis("image").sort_index().reset_index()
    category = images.set_index("image")["category"].reindex(labels["image"], fill_value="")
    labels.insert(1, "category", category.array)
    contents: Contents = {}
    local = find_local_names(labels, names)
    for cluster, name in zip(labels["cluster"].tolist(), labels["category"].tolist(), strict=True):
        contents.setdefault(cluster, Counter())[local[name] or name] += 1
    named = name_clusters(clusters, names, method)
    chosen: dict[int, str] = {}
    stand_ins: dict[int, str] = {}
    for cluster in sorted(contents):
        if cluster not in named or (inference and inference.is_chance):
            stand_ins[cluster] = _name_after_categories(contents[cluster])
        elif named[cluster].name or method == "paper":
            chosen[cluster] = named[cluster].name or UNKNOWN
        else:
            stand_ins[cluster] = UNNAMED
    if inference:
        namings = {cluster: inference.names.get(cluster) for cluster in chosen}
        chosen, kept = _choose_distinct_names(namings, find_commonest_spellings(names), contents)
        stand_ins |= kept
    chosen |= _number_namesakes(stand_ins, set(chosen.values()), contents)
    return labels.assign(
        label=labels["cluster"].map(chosen).astype(str),
        stand_in=labels["cluster"].isin(list(stand_ins)),
        confidence=labels["image"].map(inference.confidence) if inference else math.nan,
    )


def tabulate_edited_labels(
    labels: pd.DataFrame, edited: Mapping[str, ImageLabel] | None = None
) -> pd.DataFrame:
    """Return the labels of `label_images` as `edited`, with a column for each ImageLabel field."""
    if edited is None:
        return labels.assign(moved=False, renamed=False, kept=False)
    table = pd.DataFrame([vars(edited[image]) for image in labels["image"]], labels.index)
    return labels.assign(**table.rename(columns={"text": "label"}))


def derive_transform(
    labels: pd.DataFrame, names: pd.DataFrame, method: Method, inference: Inference | None = None
) -> Transform:
    """Return the merges, separations and renames from each image's `category` to its `label`.

    Categories that share a label merge, and a category with several labels separates. A category is
    renamed where most of it, and most of no other, goes by another name.
    """
    categorised = labels[labels["category"] != ""]
    sizes = categorised["category"].value_counts()
    flows = [
        Flow(category, label, int(size), float(size / sizes[category]))
        for (category, label), size in categorised.value_counts(["category", "label"]).items()
    ]
    flows.sort(key=lambda flow: (-flow.images, flow.category, flow.label))
    into: dict[str, list[Flow]] = {}
    out_of: dict[str, list[Flow]] = {}
    for flow in flows:
        into.setdefault(flow.label, []).append(flow)
        out_of.setdefault(flow.category, []).append(flow)
    main_flows = [parts[0] for _, parts in sorted(out_of.items()) if parts[0].share > 0.5]
    main_counts, typed = Counter(flow.label for flow in main_flows), set(names["cleaned"])
    local = find_local_names(labels, names)
    renames = {
        flow.category: flow.label
        for flow in main_flows
        if main_counts[flow.label] == 1
        and _is_new_name(flow, [f.category for f in into[flow.label]], typed)
        # A translation is no rename, and where none is known any name may be one.
        and local[flow.category]
        and _is_new_name(
            replace(flow, category=local[flow.category]),
            [local[f.category] for f in into[flow.label]],
            typed,
        )
    }
    changes = list_changes(labels, renames, inference)
    confidences: dict[tuple[str, str], list[float | None]] = {}
    for change in changes:
        for kind in ("merge", "separation") if change.kind == "move" else (change.kind,):
            subject = change.labels[0] if kind == "merge" else change.categories[0]
            confidences.setdefault((kind, subject), []).append(change.confidence)

    def find_confidence(kind: str, subject: str) -> float | None:
        """Return the confidence of an operation's least sure part, counting its strays."""
        known = [part for part in confidences[kind, subject] if part is not None]
        return min(known) if known == confidences[kind, subject] else None

    return Transform(
        merges=tuple(
            Merge(label, tuple(flow.category for flow in parts), find_confidence("merge", label))
            for label, parts in sorted(into.items())
            if len(parts) > 1
        ),
        separations=tuple(
            Separation(
                category,
                tuple(flow.label for flow in parts),
                tuple(flow.share for flow in parts),
                find_confidence("separation", category),
            )
            for category, parts in sorted(out_of.items())
            if len(parts) > 1
        ),
        renames=tuple(
            Rename(old, new, find_confidence("rename", old)) for old, new in renames.items()
        ),
        categories=_describe_categories(labels, names, method),
        flows=tuple(flows),
        changes=changes,
        no_better_than_chance=bool(inference and inference.is_chance),
        open=tuple(list_open_questions(labels, inference)) if inference else None,
        settled=tuple(inference.categories.query("settled").index) if inference else None,
    )


def _choose_distinct_names(
    namings: dict[int, Naming | None], spellings: dict[str, str], contents: Contents
) -> tuple[dict[int, str], dict[int, str]]:
    """Return the clusters that take people's name, and stand-ins where it is unclear or taken."""
    wanted = {cluster: spellings[n.meanings[0]] for cluster, n in namings.items() if n and n.firm}
    chosen, stand_ins = _keep_main_bearers(wanted, contents), {}
    origins = {cluster: _name_after_categories(contents[cluster]) for cluster in namings}
    origin_counts = Counter(name for name, _ in {(n, origins[c]) for c, n in wanted.items()})
    for cluster in namings.keys() - chosen.keys():
        naming, origin = namings[cluster], origins[cluster]
        if naming is None or naming.category:
            stand_ins[cluster] = naming.category if naming and naming.category else origin
        else:
            # The parts of one category can't be told apart by it, and are numbered.
            is_telling = any(contents[cluster]) and origin_counts[wanted[cluster]] > 1
            stand_ins[cluster] = wanted[cluster] + (f" ({origin})" if is_telling else "")
    return chosen, stand_ins


def _number_namesakes(names: dict[int, str], taken: set[str], contents: Contents) -> dict[int, str]:
    """Return the names, numbered where they are taken or shared."""
    labels = _keep_main_bearers(
        {c: name for c, name in names.items() if name not in taken}, contents
    )
    taken, numbers = taken | set(labels.values()), Counter[str]()
    for cluster in sorted(names.keys() - labels.keys()):
        name = names[cluster]
        numbers[name] = next(n for n in count(numbers[name] + 1) if f"{name} {n}" not in taken)
        labels[cluster] = f"{name} {numbers[name]}"
    return labels


def _keep_main_bearers(names: dict[int, str], contents: Contents) -> dict[int, str]:
    """Return the names of the clusters that have most of the images of all with that name."""
    totals = Counter[str]()
    for cluster, name in names.items():
        totals[name] += contents[cluster].total()
    return {
        c: name for c, name in names.items() if contents[c].total() >= MAIN_SHARE * totals[name]
    }


def _name_after_categories(counts: Counter[str]) -> str:
    order = sorted(filter(None, counts), key=lambda category: (-counts[category], category))
    # A stray image or two should not put its category into the name.
    main = [category for category in order if counts[category] * 4 > counts[order[0]]]
    if len(main) > MAX_CATEGORIES_IN_NAME:
        listed = MAX_CATEGORIES_IN_NAME - 1
        main = [*main[:listed], f"{len(main) - listed} more"]
    return " + ".join(main) or "cluster"


def _is_new_name(flow: Flow, sources: list[str], typed: set[str]) -> bool:
    """Return False for a respelling of the old name, a stand-in made of old names, or no name."""
    first = flow.label.split(" + ")[0]
    stand_in = flow.label not in typed and (
        (first in sources and first != flow.label)
        or first.rstrip("0123456789").removesuffix(" ") == flow.category
    )
    return not (
        is_unnamed(flow.label)
        or stand_in
        or squeeze_name(flow.label) == squeeze_name(flow.category)
    )


def _describe_categories(
    labels: pd.DataFrame, names: pd.DataFrame, method: Method
) -> tuple[NewCategory, ...]:
    named = name_clusters(labels.set_index("image")["label"], names, method)
    shared = find_shared_values(names, "cleaned")
    categories = []
    for label, clusters in labels.groupby("label")["cluster"]:
        ranking = named[label].ranking if label in named else ()
        # The name that became the label stays even if one person typed it: it is the finding.
        public_names = tuple(
            replace(name, synonyms=tuple(word for word in name.synonyms if word in shared))
            for name in ranking
            if name.name in (label, UNKNOWN) or name.name in shared
        )
        tied = bool(public_names) and public_names[0].name == ranking[0].name and named[label].tied
        numbers = tuple(sorted(map(int, set(clusters))))
        categories.append(NewCategory(label, len(clusters), numbers, public_names, tied))
    return tuple(sorted(categories, key=lambda category: (-category.images, category.label)))
