"""A study folder's pictures, as a dataset."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from accounts.models import Team
from analysis.folder.reading import FolderError, StudyFolder
from analysis.methods.layouts import LAYOUTS
from annotation.datasets.models import Category, Dataset, Image
from annotation.datasets.pictures import PictureError
from annotation.datasets.storing import delete_files, store_blank, store_image
from annotation.studies.slots import ROWS_AT_ONCE


@contextmanager
def store_pictures(
    folder: StudyFolder, report: Callable[[str, int, int], None]
) -> Iterator[dict[str, Image]]:
    """Each image's unsaved row, by its name. If anything fails, their files are removed."""
    categories = _assign_categories(folder)
    images: dict[str, Image] = {}
    blank = None
    try:
        for name, category in sorted(categories.items()):
            report("Importing pictures", len(images), len(categories))
            if name in folder.pictures:
                images[name] = _store_picture(folder, name, category)
            else:
                blank = blank or store_blank()
                shared = {field: getattr(blank, field) for field in ("width", "height", "digest")}
                files = {"file": blank.file.name, "thumbnail": blank.thumbnail.name}
                images[name] = Image(name=name, category=category, **shared, **files)
        yield images
    except BaseException:
        delete_files(images.values())
        raise


def _store_picture(folder: StudyFolder, name: str, category: Category) -> Image:
    try:
        return store_image(folder.pictures[name](), name, category)
    except PictureError as error:
        raise FolderError(f"The picture of “{name}” is {error}. Replace or remove it.") from None


def _assign_categories(folder: StudyFolder) -> dict[str, Category]:
    """An image that only the answers name is in a category with no name, as in the analysis."""
    categories, assigned = {"": Category(name="")}, dict[str, Category]()
    for name, layout in LAYOUTS.items():
        if "image" in layout.columns:
            assigned |= dict.fromkeys(getattr(folder.tables, name)["image"], categories[""])
    listed = folder.tables.images[["image", "category", "concept"]]
    for image, name, concept in listed.itertuples(index=False):
        assigned[image] = category = categories.setdefault(name, Category(name=name))
        if concept and category.concept not in ("", concept):
            raise FolderError(f"In images.csv, the category “{name}” has two concepts. Keep one.")
        category.concept = category.concept or concept
    return assigned


def save_dataset(team: Team, name: str, images: dict[str, Image]) -> Dataset:
    lacks = not all(image.digest for image in images.values())
    dataset = Dataset.objects.create(team=team, name=name, ready=True, lacks_pictures=lacks)
    categories = {image.category.name: image.category for image in images.values()}
    for row in (*categories.values(), *images.values()):
        row.dataset = dataset  # type: ignore[attr-defined]
    Category.objects.bulk_create(categories.values(), ROWS_AT_ONCE)
    Image.objects.bulk_create(images.values(), ROWS_AT_ONCE)
    return dataset
