from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from crtstudy.dashboard import (
    categories,
    datasets,
    designing,
    jobs,
    machines,
    names,
    people,
    results,
    studies,
    tokens,
)

app_name = "dashboard"

dataset_patterns = [
    path("", datasets.show_dataset, name="dataset"),
    path("images/<uuid:key>", datasets.send_thumbnail, name="thumbnail"),
    path("new-study/", designing.start_study, name="new-study"),
    path("delete", datasets.delete, name="delete-dataset"),
]
study_patterns = [
    path("", studies.show_study, name="study"),
    path("state", studies.set_state, name="state"),
    path("folder.zip", studies.send_folder, name="folder"),
    path("design/", designing.edit_design, name="design"),
    path("participants/", people.list_people, name="people"),
    path("links", people.add_links, name="add-links"),
    path("links.csv", people.send_links, name="links"),
    path("models/", machines.list_models, name="models"),
    path("models/run", machines.run_model, name="run-model"),
    path("results/", results.show_result, name="results"),
    path("results/<int:version>/", results.show_result, name="result"),
    path("results/<int:version>/files/<path:name>", results.send_file, name="result-file"),
    path("analyse", results.analyse, name="analyse"),
    path("follow-up", results.follow_up, name="follow-up"),
    path("categories/", categories.show_categories, name="categories"),
    path("categories/edit", categories.edit, name="edit"),
    path("names/", names.review_names, name="names"),
    path("names/override", names.override, name="override"),
]
urlpatterns = [
    path("", studies.list_studies, name="studies"),
    path("sign-in/", LoginView.as_view(template_name="dashboard/login.html"), name="login"),
    path("sign-out", LogoutView.as_view(), name="logout"),
    path("datasets/", datasets.list_datasets, name="datasets"),
    path("datasets/new/", datasets.upload, name="upload"),
    path("datasets/<int:pk>/", include(dataset_patterns)),
    path("studies/<int:pk>/", include(study_patterns)),
    path("jobs/", jobs.list_all_jobs, name="jobs"),
    path("jobs/<int:pk>/retry", jobs.retry, name="retry"),
    path("tokens/", tokens.list_tokens, name="tokens"),
    path("tokens/revoke", tokens.revoke, name="revoke-token"),
]
