"""The models that have been run over a study's images."""

from django.db.models import Count, F, Q
from django.http import HttpResponse

from annotation.studies.models import Study
from crtstudy.dashboard.pages import Request, action, page, read_text, render_live
from inference.availability import DEFAULT_MODEL, HOW_TO_INSTALL, SUGGESTED_MODELS, has_cnn_extra
from inference.evaluating import start_evaluation
from jobs.models import Job
from jobs.queueing import list_jobs


@page(Study)
def list_models(request: Request, study: Study) -> HttpResponse:
    right = Q(predictions__category=F("predictions__image__category"))
    evaluations = study.evaluations.annotate(
        images=Count("predictions"), right=Count("predictions", filter=right)
    )
    jobs = list_jobs(study).filter(kind="evaluate_model").exclude(state=Job.State.DONE)
    context = {
        "study": study,
        "tab": "models",
        "evaluations": [(e, e.matches.items()) for e in evaluations.order_by("model")],
        "jobs": list(jobs[:5]),
        "default": DEFAULT_MODEL,
        "suggested": SUGGESTED_MODELS,
        "missing": "" if has_cnn_extra() else HOW_TO_INSTALL,
    }
    return render_live(request, "models", context)


@action(Study)
def run_model(request: Request, study: Study) -> str:
    start_evaluation(study, read_text(request, "model"))
    return "The model will run in a moment. The results are brought up to date when it ends."
