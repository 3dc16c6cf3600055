from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from common.errors import UserError
from crtstudy.management.base import ProductCommand
from inference.catalog import DEFAULT_MODEL
from inference.prompts import default_template

DEFAULT_OUT = Path("predictions.csv")


class Command(ProductCommand):
    help = "Run a model over a folder of category folders, and write its predictions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("images", type=Path, metavar="IMAGES", help="a folder of category folders")
        what = "a timm or Hugging Face model, or a folder that `train` wrote (%(default)s)"
        add("--model", default=DEFAULT_MODEL, metavar="NAME", help=what)
        add("--out", type=Path, metavar="FILE", help=f"where to write (a new {DEFAULT_OUT} here)")
        add("--probabilities", type=Path, metavar="FILE", help="also write a probabilities.csv")
        add("--exact", action="store_true", help="compute in fp32 throughout, which is slower")
        asking = parser.add_argument_group("open-vocabulary models, such as SigLIP and CLIP")
        what = f"the prompt, with {{}} for each name ({default_template('')})"
        asking.add_argument("--template", default="", metavar="TEXT", help=what)
        add = asking.add_mutually_exclusive_group().add_argument
        what = "a table of `category, name`: ask by these names, such as translations"
        add("--names", type=Path, metavar="FILE", help=what)
        add("--labels", type=Path, metavar="FILE", help="a labels.csv: ask by people's labels")

    def handle(self, *, images: Path, model: str, out: Path | None, **options: Any) -> None:
        from inference.offline import read_shortlists_beside, write_predictions
        from inference.offline_prompts import evaluate_any_model, write_prompts

        if not out and DEFAULT_OUT.exists():
            raise UserError(
                f"{DEFAULT_OUT} is here already. Say with --out what to write or replace."
            )
        out = out or DEFAULT_OUT
        for path in filter(None, (out, options["probabilities"])):
            path.parent.mkdir(parents=True, exist_ok=True)
        shortlists = read_shortlists_beside(table) if (table := options["probabilities"]) else {}
        self.write_progress("Loading the model")
        asking = {name: options[name] for name in ("exact", "template", "names", "labels")}
        predictions, prompts = evaluate_any_model(images, model, shortlists, **asking)
        class_file = write_predictions(predictions, out, options["probabilities"])
        prompt_file = write_prompts(out, predictions.rows[0][0], prompts)
        for warning in predictions.warnings:
            self.write_note(warning)
        wrote = f"Wrote {len(predictions.rows)} predictions to {out}"
        if predictions.right is not None:
            self.write_line(f"{wrote}; {predictions.right} match their folder.")
        else:
            self.write_line(
                f"{wrote}. They are people's labels, for `analyze` to score by their categories. "
                f"Keep {class_file} beside them: it says which images each label stands for."
            )
        if prompts:
            self.write_line(
                f"It chose among {len(prompts)} prompts such as “{prompts[0].prompt}”, which is "
                f"easier than among 1,000 classes. Keep {prompt_file}, which lists them."
            )
