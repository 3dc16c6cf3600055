import functools
import secrets

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("datasets", "0001_initial"),
        ("hierarchy", "0001_initial"),
        ("regions", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LabelSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "population",
                    models.CharField(blank=True, help_text="Empty for everyone.", max_length=100),
                ),
                ("version", models.PositiveIntegerField()),
                (
                    "variant",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "The result"),
                            ("original", "Whole images, the dataset's labels"),
                            ("c1", "Objects, the dataset's labels (C1 only)"),
                            ("c2", "Whole images, people's concepts (C2 only)"),
                            ("expert", "The experts' concepts"),
                        ],
                        max_length=10,
                    ),
                ),
                ("simulated", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Population",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("language", models.CharField(default="en", max_length=15)),
                (
                    "is_expert",
                    models.BooleanField(default=False, help_text="Its answers are the reference."),
                ),
                (
                    "entry_key",
                    models.CharField(
                        default=functools.partial(secrets.token_hex, *(12,), **{}),
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "preview_key",
                    models.CharField(
                        default=functools.partial(secrets.token_hex, *(12,), **{}),
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "platform",
                    models.JSONField(
                        default=dict, help_text="A Platform; empty for the generic one."
                    ),
                ),
                (
                    "consent",
                    models.TextField(blank=True, help_text="Where empty, none is asked for."),
                ),
                (
                    "instructions",
                    models.JSONField(default=dict, help_text="The researcher's, by kind of task."),
                ),
                (
                    "questions",
                    models.JSONField(
                        default=list, help_text="The questionnaire: a list of Question."
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Slot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("arm", models.CharField(blank=True, max_length=30)),
                (
                    "population",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slots",
                        to="studies.population",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("crt", "Cognitive Relevance Transform"),
                            ("preference", "Preference between old and new labels"),
                            ("pilot", "Questionnaire only"),
                            ("walk", "vTelos walk"),
                            ("localisation", "Localisation of objects"),
                        ],
                        default="crt",
                        max_length=20,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=20,
                    ),
                ),
                ("seed", models.PositiveIntegerField(default=0)),
                (
                    "plan",
                    models.JSONField(
                        default=dict, help_text="What the researcher asked for: a Plan."
                    ),
                ),
                (
                    "design",
                    models.JSONField(
                        help_text="What the plan came to, once slots are dealt.", null=True
                    ),
                ),
                (
                    "analysis_settings",
                    models.JSONField(default=dict, help_text="Its method and its cleaning."),
                ),
                (
                    "imported",
                    models.BooleanField(
                        default=False, help_text="Its answers came in a study folder."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("launched_at", models.DateTimeField(null=True)),
                (
                    "archived",
                    models.BooleanField(default=False, help_text="Kept whole, but off the list."),
                ),
                (
                    "assumptions",
                    models.JSONField(default=dict, help_text="Behind estimates of time and cost."),
                ),
                ("exit_on_failed_checks", models.BooleanField(default=False)),
                (
                    "recounted_at",
                    models.DateTimeField(
                        help_text="When a decision, withdrawal or erasure last changed who counts.",
                        null=True,
                    ),
                ),
                (
                    "categories",
                    models.ManyToManyField(related_name="studies", to="datasets.category"),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        help_text="A pilot has none.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="studies",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "hierarchy",
                    models.ForeignKey(
                        help_text="Of a walk.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="studies",
                        to="hierarchy.hierarchy",
                    ),
                ),
                (
                    "hierarchy_version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="studies",
                        to="hierarchy.hierarchyversion",
                    ),
                ),
                ("images", models.ManyToManyField(related_name="studies", to="datasets.image")),
                (
                    "region_set",
                    models.ForeignKey(
                        help_text="A walk's objects. With none, each image is one.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="walks",
                        to="regions.regionset",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        help_text="The earlier result that a follow-up study builds on.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="follow_ups",
                        to="studies.labelset",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="studies",
                        to="accounts.team",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="population",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="populations",
                to="studies.study",
            ),
        ),
        migrations.AddField(
            model_name="labelset",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="label_sets",
                to="studies.study",
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField(help_text="From 0.")),
                (
                    "kind",
                    models.CharField(
                        help_text="A key of annotation.task_types.TASK_TYPES.", max_length=30
                    ),
                ),
                ("settings", models.JSONField(default=dict)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "is_check",
                    models.BooleanField(
                        default=False,
                        help_text="An instruction is shown instead, so it is no view of the image.",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="items",
                        to="datasets.image",
                    ),
                ),
                (
                    "region",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="items",
                        to="regions.region",
                    ),
                ),
                (
                    "slot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="studies.slot",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="studies.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                (
                    "named",
                    models.BooleanField(default=True, help_text="False if nameless or discharged."),
                ),
                (
                    "concept",
                    models.TextField(blank=True, help_text="Its id in a walk study's hierarchy."),
                ),
                (
                    "support",
                    models.FloatField(help_text="The share of people who reached it.", null=True),
                ),
                ("disputed", models.BooleanField(default=False)),
                ("doubt", models.TextField(blank=True, help_text="Why it is disputed.")),
                ("settled", models.BooleanField(default=False, help_text="By a researcher.")),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="labels",
                        to="datasets.image",
                    ),
                ),
                (
                    "region",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="labels",
                        to="regions.region",
                    ),
                ),
                (
                    "label_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="studies.labelset",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("region", None)),
                        fields=("label_set", "image"),
                        name="label_once",
                    ),
                    models.UniqueConstraint(
                        fields=("label_set", "region"), name="region_label_once"
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="slot",
            constraint=models.UniqueConstraint(fields=("population", "number"), name="slot_order"),
        ),
        migrations.AddConstraint(
            model_name="population",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="population_once"),
        ),
        migrations.AddConstraint(
            model_name="labelset",
            constraint=models.UniqueConstraint(
                fields=("study", "population", "version", "variant"), name="label_set_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("study", "position"), name="task_order"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["task", "slot"], name="item_of_task_and_slot"),
        ),
    ]
