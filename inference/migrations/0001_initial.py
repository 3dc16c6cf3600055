from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(help_text="As results call it.", max_length=200)),
                (
                    "network",
                    models.CharField(blank=True, help_text="Empty where imported.", max_length=200),
                ),
                ("device", models.CharField(max_length=20)),
                ("precision", models.CharField(blank=True, max_length=20)),
                (
                    "matches",
                    models.JSONField(
                        help_text="Each category's name → the model's classes within it."
                    ),
                ),
                (
                    "corrections",
                    models.JSONField(
                        default=list, help_text="Pairs of a category and its classes."
                    ),
                ),
                (
                    "trained_on",
                    models.PositiveIntegerField(default=0, help_text="Images left out for that."),
                ),
                (
                    "skipped",
                    models.JSONField(
                        default=list, help_text="What is wrong with each unread picture."
                    ),
                ),
                ("heat_maps", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["model"],
            },
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("retargeting", "Re-targeting"),
                            ("extension", "Extended labels"),
                            ("ablation", "Ablation"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "result",
                    models.JSONField(
                        help_text="Of an extension; others' are their models'.", null=True
                    ),
                ),
                ("table", models.TextField(blank=True, help_text="An extension's labels, as CSV.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Photo",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.BinaryField(help_text="Emptied once it is answered.")),
                (
                    "answers",
                    models.JSONField(help_text="For each model a title and a HeatMap.", null=True),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("guess", models.TextField(help_text="The model's own name for its top class.")),
                ("guess_concept", models.CharField(blank=True, max_length=9)),
                (
                    "probabilities",
                    models.JSONField(help_text="Of the likeliest categories, by name."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        db_index=True, help_text="It ends in the row's id.", max_length=200
                    ),
                ),
                (
                    "origin",
                    models.TextField(
                        help_text="Whose labels it learns, or which file it came from."
                    ),
                ),
                (
                    "simulated",
                    models.BooleanField(
                        default=False, help_text="Simulated people gave its labels."
                    ),
                ),
                (
                    "training",
                    models.JSONField(help_text="A Training; null where uploaded.", null=True),
                ),
                (
                    "extended",
                    models.BooleanField(
                        default=False, help_text="It also learns images nobody saw."
                    ),
                ),
                (
                    "old_labels",
                    models.BooleanField(
                        default=False, help_text="It learns the images' categories."
                    ),
                ),
                ("keep_weights", models.BooleanField(default=True)),
                (
                    "history",
                    models.JSONField(default=list, help_text="An Epoch for each that has ended."),
                ),
                (
                    "checkpoint",
                    models.TextField(blank=True, help_text="The stored file to go on from."),
                ),
                (
                    "folder",
                    models.TextField(
                        blank=True, help_text="Its stored files, once they are usable."
                    ),
                ),
                ("labels", models.JSONField(default=list)),
                (
                    "outcome",
                    models.JSONField(help_text="An Outcome, once it is trained.", null=True),
                ),
                ("heat_maps", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
    ]
