"""Analyse a study folder into the files of a result. The worker and `analyze` both use this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.folder.reader import StudyFolder
from analysis.folder.results_json import format_results_json
from analysis.methods.change_table import tabulate_changes
from analysis.methods.changes import round_confidence
from analysis.methods.differences.comparison import DIFFERENCE_COLUMNS
from analysis.methods.pipeline import Findings, PopulationFindings, analyse_tables
from analysis.methods.pipeline.replay import pin_edits
from analysis.methods.schema import UNKNOWN
from analysis.methods.settings import AnalysisSettings
from analysis.methods.walks import OBJECT_LABEL_COLUMNS
from analysis.publication.files import make_publication_files
from analysis.report.files import REPORT_FILE, name_population_folders
from analysis.report.pdf import draw_pdf, embed_pdfs
from analysis.report.render import render_report
from analysis.report.sections.names import count_names
from analysis.report.sections.walks.agreement import count_concepts
from analysis.report.sections.walks.confidence import tabulate_reliability
from annotation.lexicon import load_lexicon
from common.tables import format_csv

# Names the files of the last run, so that a new run removes those and none of the user's own.
MANIFEST = ".crtstudy-files"


@dataclass(frozen=True, eq=False)
class Outputs:
    """A result: its findings, its files by path, the report's body, and its summary.

    The site keeps the `stored_files`, and draws any of the `pdfs` when it is asked for.
    """

    findings: Findings
    stored_files: dict[str, bytes]
    pdfs: list[str]
    dashboard_body: str
    summary: list[str]

    @cached_property
    def files(self) -> dict[str, bytes]:
        """All of its files, with the PDFs drawn and put into the report."""
        stored = self.stored_files
        pdfs = {path: draw_pdf(path, stored.__getitem__) for path in self.pdfs}
        return stored | pdfs | {REPORT_FILE: embed_pdfs(stored[REPORT_FILE], pdfs.__getitem__)}


def apply_options(study: StudyFolder, options: Mapping[str, Any]) -> StudyFolder:
    """Return the study with other settings. Its edits keep the images that they were made for."""
    settings = replace(study.settings, **options)
    # Edits written by hand, in a folder with no settings of its own, were made under the options.
    has_own_settings = (
        study.settings != AnalysisSettings() or (study.tables.overrides["time"] != "").any()
    )
    tables = pin_edits(study.tables, study.settings if has_own_settings else settings, load_lexicon)
    if "clusters" in options:
        tables = replace(tables, overrides=tables.overrides.query("action != 'clusters'"))
    return replace(study, settings=settings, tables=tables)


def make_outputs(study: StudyFolder, progress: Callable[[str], None]) -> Outputs:
    """Analyse a study and draw its report, passing the name of each step to `progress`."""
    findings = analyse_tables(study.tables, study.settings, load_lexicon, progress)
    findings = replace(findings, caveats=(*study.caveats, *findings.caveats))
    progress("Drawing the report")
    rendered = render_report(study, findings)
    people = "simulated people" if findings.inputs.simulated_participants else "people"
    tables = _label_tables(findings.everyone, people)
    if walks := findings.everyone.walks:
        tables["concept-counts.csv"] = count_concepts(walks)
        if len(walks.reliability):
            tables["reliability.csv"] = tabulate_reliability(walks)
        if len(walks.pile_names):
            tables["pile-names.csv"] = walks.pile_names.drop(columns="as_labelled")
    if len(findings.names):
        tables["names.csv"] = findings.names[["participant", "image", "raw", "cleaned"]]
        tables["name-counts.csv"] = count_names(findings.names)
    if differences := findings.differences:
        tables["differences.csv"] = differences.table
    elif len(findings.populations) > 1 and not findings.is_walks_only:
        tables["differences.csv"] = pd.DataFrame(columns=list(DIFFERENCE_COLUMNS))
    folders = name_population_folders(findings.separate_populations)
    for name, population in findings.separate_populations.items():
        tables |= _label_tables(population, people, folders[name])
    files = {name: _to_csv(table) for name, table in tables.items()}
    files |= make_publication_files(study, findings, files, rendered.tables)
    files["results.json"] = format_results_json(study, findings).encode()
    files[REPORT_FILE] = rendered.page.encode()
    return Outputs(findings, files | rendered.files, rendered.pdfs, rendered.body, rendered.summary)


def write_outputs(files: dict[str, bytes], folder: Path) -> None:
    """Write a result, and remove the files of an earlier one that it does not replace."""
    manifest = folder / MANIFEST
    earlier = set(manifest.read_text().splitlines()) if manifest.exists() else set()
    for path in folder.rglob("*") if earlier else ():
        if path.relative_to(folder).as_posix() in earlier - files.keys():
            path.unlink()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    manifest.write_text("\n".join(sorted(files)) + "\n")


def _label_tables(
    population: PopulationFindings, people: str, folder: str = ""
) -> dict[str, pd.DataFrame]:
    tables = {}
    if population.labels is not None:
        tables[f"{folder}labels.csv"] = _add_provenance(population.labels, people)
    if population.review and population.transform and population.transform.flows:
        tables[f"{folder}changes.csv"] = tabulate_changes(population.transform, population.review)
    if (similarity := population.similarity) is not None:
        tables[f"{folder}similarity.csv"] = similarity.astype(object).where(pd.notna, None)
    if walks := population.walks:
        labels = walks.object_labels[list(OBJECT_LABEL_COLUMNS)]
        tables[f"{folder}object-labels.csv"] = labels.astype(object).where(pd.notna, None)
    return tables


def _add_provenance(labels: pd.DataFrame, people: str) -> pd.DataFrame:
    """Add the columns that say who put each image in its category, how surely, and who named it."""
    everyone = pd.Series(people, labels.index)
    nameless = labels["stand_in"] | (labels["label"] == UNKNOWN)
    placers = everyone.mask(labels["kept"], "the source dataset")
    unplaced = labels["moved"] | labels["kept"]
    return (
        labels[["image", "category", "cluster", "label"]]
        .assign(
            labelled_by=placers.mask(labels["moved"], "researcher"),
            named_by=everyone.mask(nameless, "nobody").mask(labels["renamed"], "researcher"),
            confidence=[
                None if moved or pd.isna(confidence) else round_confidence(confidence)
                for confidence, moved in zip(labels["confidence"], unplaced, strict=True)
            ],
        )
        .astype(object)
        .where(pd.notna, None)
    )


def _to_csv(table: pd.DataFrame) -> bytes:
    columns = (cells.tolist() for _, cells in table.items())
    return format_csv(list(table.columns), zip(*columns, strict=True)).encode()
