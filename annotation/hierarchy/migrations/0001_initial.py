import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("datasets", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Hierarchy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "key",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="Its name in SKOS.", unique=True
                    ),
                ),
                ("concepts", models.JSONField(help_text="A Tree.")),
                (
                    "last_id",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="So that no new concept gets the id of one that was removed.",
                    ),
                ),
                ("changed_at", models.DateTimeField(auto_now=True)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hierarchies",
                        to="accounts.team",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "hierarchies",
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Example",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("file", models.FileField(upload_to="")),
                ("thumbnail", models.FileField(upload_to="")),
                (
                    "source",
                    models.ForeignKey(
                        help_text="Null for an upload.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="datasets.image",
                    ),
                ),
                (
                    "hierarchy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="examples",
                        to="hierarchy.hierarchy",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("description", models.TextField()),
                ("concepts", models.JSONField(help_text="The Tree on the other side of the edit.")),
                ("undone", models.BooleanField(default=False)),
                (
                    "hierarchy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="hierarchy.hierarchy",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="HierarchyVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("concepts", models.JSONField(help_text="A Tree.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "hierarchy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="hierarchy.hierarchy",
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("hierarchy", "number"), name="hierarchy_version"
                    )
                ],
            },
        ),
    ]
