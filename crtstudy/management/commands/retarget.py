from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.datasets.packing import stream_zip
from crtstudy.management.base import ProductCommand
from crtstudy.management.training import (
    add_training_options,
    find_labels,
    format_score,
    read_training,
    run_experiment,
)
from inference.availability import DEFAULT_MODEL, ModelError
from inference.cards import SIMULATED
from inference.extending import start_extension
from inference.keeping import pack_model
from inference.recipes import LAST_LAYER
from inference.retargeting import compare_retargeting, start_retargeting


class Command(ProductCommand):
    help = "Train a model on a study's new labels, and compare it with mapping the old answers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study", type=int, metavar="STUDY", help="the number in its dashboard address")
        add("--out", type=Path, required=True, metavar="DIR", help="where to write the model's zip")
        add("--population", default="", metavar="NAME", help="(default: everyone)")
        add("--model", default=DEFAULT_MODEL, metavar="NAME", help="a timm model (%(default)s)")
        add("--extend", action="store_true", help="also label and learn the dataset's other images")
        add_training_options(parser, LAST_LAYER)

    def handle(self, *, study: int, out: Path, model: str, extend: bool, **options: Any) -> None:
        training, labels = read_training(model, options), find_labels(study, options["population"])
        out.mkdir(parents=True, exist_ok=True)
        experiment = start_retargeting(labels, training, extend=extend)
        errors = run_experiment(experiment, self.say_step)
        if (comparison := compare_retargeting(experiment)) is None:
            raise ModelError(" ".join(errors))
        for line in [SIMULATED] * labels.simulated + [comparison.verdict]:
            self.say(line)
        for row in comparison.rows:
            self.say(f"  {format_score(row.score)}")
        with (out / f"{comparison.model}.zip").open("wb") as file:
            file.writelines(stream_zip(pack_model(comparison.model)))
        self.say(f"Model: {file.name}")
        if extend:
            extension = start_extension(labels, model)
            if errors := run_experiment(extension, self.say_step):
                raise ModelError(" ".join(errors))
            extension.refresh_from_db()
            (out / "labels.csv").write_text(extension.table, encoding="utf-8")
            self.say(f"Labels: {out / 'labels.csv'}")
