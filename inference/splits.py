"""Labelled examples, split into a training set and a held-out test set."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from annotation.datasets.models import Dataset, Image
from annotation.lexicon import load_lexicon
from annotation.regions.models import Region
from annotation.studies.models import Label, LabelSet
from annotation.studies.usable_labels import list_usable_labels
from inference.class_matching import name_key
from inference.errors import ModelError
from inference.sources import DIGEST_LENGTH, ImageSource, stored_source, thumbnail_source
from jobs.runner import ProgressCallback

HELD_OUT_SHARE = 0.2


class Origin(Enum):
    """Whose an example's label is. What a rule or a model gave never tests a model."""

    PEOPLE = "people"
    DATASET = "dataset"
    MODEL = "model"


@dataclass(frozen=True)
class LabelledExample:
    """An image or a crop of one, with its label.

    `digest` and `perceptual_hash` are of the whole image. The split fills in the second.
    """

    source: ImageSource
    digest: str
    category: str
    label: str
    origin: Origin = Origin.PEOPLE
    perceptual_hash: bytes = b""


@dataclass(frozen=True)
class DataSplit:
    """The examples that a model is trained on, and those that it is tested on."""

    training: list[LabelledExample]
    held_out: list[LabelledExample]
    # Each category's WordNet id, or "".
    concepts: Mapping[str, str]
    origin: str
    simulated: bool = False
    # The model learns the examples' categories, and the transform maps its answers to labels.
    old_labels: bool = False
    # A second test, and what the experts call each of the model's classes.
    expert_test: list[LabelledExample] = field(default_factory=list)
    expert_labels: Mapping[str, str] = field(default_factory=dict)
    # A second test of a relabelled dataset, on pictures that have the dataset's own label.
    dataset_test: list[LabelledExample] = field(default_factory=list)
    # The labels are a hierarchy's concepts, which are matched to categories like any classes.
    from_walk: bool = False
    # The files came in a study folder, and so may be copies of unknown originals.
    imported: bool = False
    # Each file's category before the transform, where its folder is people's label.
    source_categories: Mapping[str, str] = field(default_factory=dict)

    def target_of(self, example: LabelledExample) -> str:
        """Return the class that the model should learn for an example."""
        return example.category if self.old_labels else example.label

    def class_names(self) -> list[str]:
        """Return the model's classes, in the order of its outputs."""
        return sorted({self.target_of(example) for example in self.training})

    def validate(self) -> None:
        """Refuse a split with fewer than two classes, or with nothing held out."""
        if len(self.class_names()) < 2:
            raise ModelError("Training needs pictures of at least two different labels.")
        if not self.held_out:
            raise ModelError(
                "There are too few pictures to hold any out for testing. Give each category at "
                "least two different ones: copies of a picture count as one."
            )


def choose_held_out(files: Iterable[tuple[str, str]], seed: int) -> set[str]:
    """Return the digests of a fifth of each category's files, given as digest and category.

    At least one of each is left to train on. It looks at no label that people gave, so that all
    label sets of these images share a split.
    """
    category_of = dict(sorted(files))
    groups = defaultdict(list)
    for digest, category in category_of.items():
        groups[category].append(digest)
    held_out: set[str] = set()
    for digests in groups.values():
        digests.sort(key=lambda digest: hashlib.sha256(f"{seed}:{digest}".encode()).digest())
        count = max(1, round(len(digests) * HELD_OUT_SHARE))
        held_out.update(digests[: min(count, len(digests) - 1)])
    return held_out


@dataclass(frozen=True)
class FileSplit:
    """Which files, by digest, are kept out of training.

    `tested` has the group of near-duplicates of each one that may test the model. That leaves out
    any that is also a near-duplicate of a training file, as at the edge of a group it can be.
    """

    held_out: set[str]
    tested: Mapping[str, str]
    hashes: Mapping[str, bytes]

    def split_examples(
        self, examples: Sequence[LabelledExample]
    ) -> tuple[list[LabelledExample], list[LabelledExample]]:
        """Return the training and the test examples. A picture's copies are tested only once."""
        tests = {
            (self.tested[e.digest], e.label, e.source.crop and e.source.name): e
            for e in reversed(examples)
            if e.digest in self.tested
        }
        training = [
            replace(example, perceptual_hash=self.hashes[example.digest])
            for example in examples
            if example.digest not in self.held_out
        ]
        return training, sorted(tests.values(), key=lambda example: example.source.name)

    def exclude_held_out(
        self, examples: Sequence[LabelledExample], progress: ProgressCallback = lambda *_: None
    ) -> list[LabelledExample]:
        """Return those of some further examples that are no copy of a held-out picture."""
        from inference.near_duplicates import hash_sources, match_known

        hashes = hash_sources([example.source for example in examples], progress)
        is_copy = match_known(hashes, [self.hashes[digest] for digest in sorted(self.held_out)])
        return [
            replace(example, perceptual_hash=perceptual_hash)
            for example, perceptual_hash, copied in zip(examples, hashes, is_copy, strict=True)
            if not copied and example.digest not in self.held_out
        ]


def split_files(
    files: Iterable[tuple[str, str, ImageSource]],
    seed: int,
    progress: ProgressCallback = lambda *_: None,
    choose: Callable[[Mapping[str, str]], set[str]] | None = None,
) -> FileSplit:
    """Split files, given as digest, category and picture, keeping near-duplicates on one side.

    `choose` picks the groups of near-duplicates to hold out, from each digest's group. By default
    they are a fifth of each category's.
    """
    from inference.near_duplicates import find_near_duplicates, group_near_duplicates, hash_sources

    ordered = sorted(files, key=lambda file: file[:2])
    categories = {digest: category for digest, category, _ in ordered}
    sources = {digest: source for digest, _, source in ordered}
    digests, hashes = list(sources), hash_sources(list(sources.values()), progress)
    pairs = find_near_duplicates(hashes)
    centres = group_near_duplicates(len(digests), pairs)
    groups = {digest: digests[centre] for digest, centre in zip(digests, centres, strict=True)}
    categorised = ((group, categories[group]) for group in groups.values())
    chosen = choose(groups) if choose else choose_held_out(categorised, seed)
    held_out = {digest for digest, group in groups.items() if group in chosen}
    tested = {digest: groups[digest] for digest in held_out}
    for pair in pairs.tolist():
        if len(held := held_out.intersection(digests[index] for index in pair)) == 1:
            tested.pop(held.pop(), None)
    return FileSplit(held_out, tested, dict(zip(digests, hashes, strict=True)))


def describe_label_set(label_set: LabelSet) -> str:
    """Return a label set's study, version and variant, as a model's origin."""
    variant = f"; {label_set.get_variant_display()}" if label_set.variant else ""
    simulated = "; simulated people" if label_set.simulated else ""
    return f"{label_set.study} ({label_set}{variant}{simulated})"


def split_dataset(
    dataset: Dataset, seed: int, origin: str, progress: ProgressCallback = lambda *_: None
) -> DataSplit:
    """Split a dataset's images, labelled with its own categories."""
    images = list(dataset.images.select_related("category").order_by("name"))
    examples = [make_example(image, image.category.name) for image in images]
    training, tests = _split_images(images, seed, progress).split_examples(examples)
    return DataSplit(training, tests, read_category_concepts(dataset), origin)


def split_walk(
    label_set: LabelSet, seed: int, origin: str, progress: ProgressCallback = lambda *_: None
) -> DataSplit:
    """Split the images or regions of a walk's label set, with the experts' as a second test."""
    study = label_set.study
    siblings = study.label_sets.filter(version=label_set.version)
    images = Image.objects.filter(labels__label_set__in=siblings).distinct()
    files = _split_images(images.select_related("category"), seed, progress)
    labels = _list_labels(label_set)
    training, tests = files.split_examples(_make_examples(labels))
    split = DataSplit(
        training,
        tests,
        read_category_concepts(study.require_dataset()),
        origin,
        label_set.simulated,
        from_walk=True,
        imported=study.imported,
    )
    if expert := siblings.filter(variant=LabelSet.Variant.EXPERT).exclude(pk=label_set.pk).first():
        _, tests = files.split_examples(_make_examples(_list_labels(expert)))
        translation = {} if labels and labels[0].concept else _expert_labels_by_category(expert)
        split = replace(split, expert_test=tests, expert_labels=translation)
    return split


def _list_labels(label_set: LabelSet) -> list[Label]:
    """Return a label set's usable labels in a fixed order, with their images and regions."""
    labels = list_usable_labels(label_set).select_related("image__category", "region")
    return list(labels.order_by("image__name", "region__number"))


def make_example(
    image: Image, label: str, region: Region | None = None, *, origin: Origin = Origin.PEOPLE
) -> LabelledExample:
    """Return the example of a stored image, or of one region of it."""
    source, digest = stored_source(image, region), image.digest[:DIGEST_LENGTH]
    return LabelledExample(source, digest, image.category.name, label, origin)


def read_category_concepts(dataset: Dataset) -> dict[str, str]:
    """Return each category's WordNet id, which may be empty."""
    return dict(dataset.categories.values_list("name", "concept"))


def _split_images(images: Iterable[Image], seed: int, progress: ProgressCallback) -> FileSplit:
    files = ((i.digest[:DIGEST_LENGTH], i.category.name, thumbnail_source(i)) for i in images)
    return split_files(files, seed, progress)


def _make_examples(labels: Iterable[Label]) -> list[LabelledExample]:
    return [make_example(label.image, label.text, label.region) for label in labels]


def _expert_labels_by_category(expert: LabelSet) -> dict[str, str]:
    """Return what the experts call each category, so that `Sax` is not wrong for `saxophone`."""
    texts = dict(expert.labels.values_list("concept", "text"))
    tree, lexicon = list(expert.study.require_tree()), load_lexicon()
    ids = {name_key(n): c.id for c in tree for n in (*lexicon.lemmas(c.wordnet), *c.synonyms)}
    ids |= {name_key(c.label): c.id for c in tree} | {c.wordnet: c.id for c in tree if c.wordnet}
    return {
        name: texts.get(ids.get(wordnet or name_key(name)) or ids.get(name_key(name), ""), "")
        for name, wordnet in read_category_concepts(expert.study.require_dataset()).items()
    }
