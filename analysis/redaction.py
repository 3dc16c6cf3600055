"""Redact participants' words from a stored result's report, tables and figures."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from xml.sax.saxutils import escape as escape_xml

from django.core.files.storage import default_storage
from django.utils.html import escape

from analysis.methods.edits import ERASED, WITHHELD, Edit
from analysis.models import Result
from analysis.report.latex import escape_latex
from common.files import read_stored

# A figure truncates a long name, at this length or later.
MIN_TRUNCATED_LENGTH = 19
# What a report puts before and after a name, so that its own sentences are left alone.
OPENERS = r"^|“|``|>|, |typed: |\(with | and |& |→ "
CLOSERS = r"$|”|''|<|,|\)| \(| and | &| \\\\| →| (?:\d|&lt;|&gt;)"
# By suffix: how a file escapes text, and what else may stand before and after it.
SYNTAXES: dict[str, tuple[Callable[[str], str], str, str]] = {
    # Templates may leave white space between a tag and its text.
    ".html": (escape, r"|>\s+", r"|\s+<"),
    ".svg": (escape_xml, "", ""),
    ".tex": (escape_latex, "", ""),
    ".csv": (lambda text: text.replace('"', '""'), "|,\"?'?|^\"?'?", '|"'),
    "": (str, "", ""),
}


def list_quoted_words(result: Result, options: bool) -> Iterator[str]:
    """Yield the typed names in a result's pooled files and, with `options`, questions' answers."""
    results_json = json.loads(result.read_file(Result.JSON))
    for part in _list_population_results(results_json):
        for category in part.get("transform", {}).get("categories", ()):
            for name in category["names"]:
                yield from (name["name"], *name["synonyms"])
        for change in part.get("decisions", {}).get("changes", ()):
            for side in change["parts"]:
                yield from (name["name"] for name in side["names"])
        for pile in part.get("vtelos", {}).get("piles", ()):
            yield from pile["names"]
        for case in part.get("likeness", {}).get("disagreements", ()):
            if case["measure"] == "names":
                yield case["people_answer"]
    for question in results_json.get("questionnaire", ()) if options else ():
        yield from (option["option"] for option in question["options"])
    if "differences.csv" in result.files:
        yield from (name for (name,) in result.read_csv("differences.csv", ("name",)) if name)
    for name in result.files:
        if name.endswith("changed-names.csv"):
            for cells in result.read_csv(name, ("typed", "counted as")):
                yield from cells


def redact_result(result: Result, words: Mapping[str, str], erased: Mapping[int, Edit]) -> None:
    """Replace `words` in all of a result's files, and the text of the `erased` edits, by number."""
    if not words and not erased:
        return
    results_json = json.loads(result.read_file(Result.JSON))
    sentences = _erase_edits(results_json, erased)
    if not words and not sentences:
        return
    replacements = sentences | _add_truncations(words) | _find_prompts(results_json, words)
    redactors = {suffix: _make_redactor(replacements, *SYNTAXES[suffix]) for suffix in SYNTAXES}
    pages, pdfs, changed = {}, set(), {}
    for name in [*result.files, Result.BODY]:
        path = PurePosixPath(name)
        if path.suffix == ".html":
            pages[name] = read_stored(f"{result.folder}/{name}").decode()
        elif path.suffix in redactors:
            old = result.read_file(name)
            if (new := redactors[path.suffix](old.decode()).encode()) != old:
                changed[name] = old, new
                pdfs |= {str(path.with_suffix(".pdf"))} if path.suffix == ".svg" else set()

    # The files that tell what is to be replaced change last, so a run that fails can be repeated.
    for name, page in pages.items():
        for old, new in changed.values():
            page = page.replace(_data_uri_payload(old), _data_uri_payload(new))
        for pdf in pdfs:
            link = rf'href="[^"]*"\s+download="{re.escape(PurePosixPath(pdf).name)}"'
            page = re.sub(link, f'href="{pdf}"', page)
        result.write_file(name, redactors[".html"](page).encode())
    result.summary = _redact_json(result.summary, redactors[""])
    result.idle_edits = _redact_json(result.idle_edits, redactors[""])
    result.save(update_fields=["summary", "idle_edits"])
    # An old release stored PDFs, and embedded them. They will be drawn from the redacted SVGs.
    for pdf in pdfs:
        default_storage.delete(f"{result.folder}/{pdf}")
    for name, (_, new) in changed.items():
        result.write_file(name, new)
    redacted = _redact_json(results_json, redactors[""])
    result.write_file(Result.JSON, json.dumps(redacted, ensure_ascii=False, indent=1).encode())


def _list_population_results(results_json: dict[str, Any]) -> list[dict[str, Any]]:
    return [results_json, *results_json.get("populations", {}).values()]


def _erase_edits(results_json: dict[str, Any], erased_edits: Mapping[int, Edit]) -> dict[str, str]:
    """Erase the edits in `results_json`, and map each one's old description to its new one."""
    sentences = {}
    parts = _list_population_results(results_json)
    for row in (row for part in parts for row in part.get("edits", ())):
        if (erased := erased_edits.get(row["number"])) and row["subject"] not in (ERASED, WITHHELD):
            quoting = replace(erased, subject=row["subject"], value=row["value"])
            sentences[quoting.description] = erased.description
            row.update(subject=erased.subject, value=erased.value)
    return sentences


def _find_prompts(results_json: dict[str, Any], words: Mapping[str, str]) -> dict[str, str]:
    """Map each prompt that an open-vocabulary model was given for a word to its replacement."""
    return {
        prompt["text"]: words[prompt["label"]]
        for part in _list_population_results(results_json)
        for run in part.get("model_runs", {}).values()
        for prompt in run.get("prompts", ())
        if prompt["label"] in words
    }


def _add_truncations(words: Mapping[str, str]) -> dict[str, str]:
    truncations = {
        f"{word[:length].rstrip()}…": placeholder
        for word, placeholder in words.items()
        for length in range(MIN_TRUNCATED_LENGTH, min(len(word), 2 * MIN_TRUNCATED_LENGTH))
    }
    return truncations | dict(words)


def _make_redactor(
    replacements: Mapping[str, str], escape_text: Callable[[str], str], openers: str, closers: str
) -> Callable[[str], str]:
    escaped = {escape_text(old): escape_text(new) for old, new in replacements.items()}
    choices = "|".join(map(re.escape, sorted(escaped, key=len, reverse=True)))
    pattern = re.compile(f"({OPENERS}{openers})({choices})(?={CLOSERS}{closers})", re.MULTILINE)
    return partial(pattern.sub, lambda match: match[1] + escaped[match[2]])


def _redact_json(value: Any, redact: Callable[[str], str], key: str = "") -> Any:
    if isinstance(value, dict):
        # Only a pile's names and a model's labels have people's words for keys.
        return {
            redact(name) if key in ("names", "labels") else name: _redact_json(part, redact, name)
            for name, part in value.items()
        }
    if isinstance(value, list):
        return [_redact_json(part, redact) for part in value]
    return redact(value) if isinstance(value, str) else value


def _data_uri_payload(content: bytes) -> str:
    return f'base64,{base64.b64encode(content).decode()}"'
