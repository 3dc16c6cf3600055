from django.urls import include, path

from crtstudy.dashboard.machines import evaluations, experiments, saved

study_patterns = [
    path("", evaluations.list_models, name="models"),
    path("run", evaluations.run_model, name="run-model"),
    path("import", evaluations.import_table, name="import-predictions"),
    path("correct", evaluations.correct, name="correct-match"),
    path("remove", evaluations.remove, name="remove-evaluation"),
    path("experiment/", experiments.start, name="new-experiment"),
]
model_patterns = [
    path("", saved.show_model, name="model"),
    path("model.zip", saved.download, name="model-zip"),
    path("photo/", saved.try_photo, name="photo"),
    path("delete", saved.delete, name="delete-model"),
]
experiment_patterns = [
    path("", experiments.show_experiment, name="experiment"),
    path("table.csv", experiments.send_table, name="experiment-table"),
    path("change", experiments.change, name="change-experiment"),
]
urlpatterns = [
    path("studies/<int:pk>/models/", include(study_patterns)),
    path("datasets/<int:pk>/train/", saved.train, name="train"),
    path("models/", saved.list_saved, name="training"),
    path("models/upload/", saved.upload, name="upload-model"),
    path("models/<int:pk>/", include(model_patterns)),
    path("experiments/<int:pk>/", include(experiment_patterns)),
]
