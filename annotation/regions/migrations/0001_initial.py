import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Coverage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "viewers",
                    models.PositiveIntegerField(help_text="Null where imported.", null=True),
                ),
                (
                    "saw_nothing",
                    models.PositiveIntegerField(default=0, help_text="Those who found no object."),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="coverage",
                        to="datasets.image",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Region",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(
                        help_text="From 1 in each image, from left to right."
                    ),
                ),
                ("box", models.JSONField(help_text="Left, top, right and bottom.")),
                ("polygon", models.JSONField(help_text="Its corners, each [x, y].", null=True)),
                (
                    "support",
                    models.PositiveIntegerField(help_text="How many people marked it.", null=True),
                ),
                (
                    "label",
                    models.TextField(blank=True, help_text="As imported. No participant sees it."),
                ),
                ("accepted", models.BooleanField(default=True)),
                (
                    "reviewer",
                    models.CharField(
                        blank=True, help_text="Who decided that, if any.", max_length=150
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="regions",
                        to="datasets.image",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RegionSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "series",
                    models.UUIDField(
                        default=uuid.uuid4, help_text="The same in all of its versions."
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                (
                    "frozen",
                    models.BooleanField(default=False, help_text="A study builds on it as it is."),
                ),
                ("simulated", models.BooleanField(default=False)),
                (
                    "people",
                    models.JSONField(
                        default=list, help_text="The ids of those whose regions it joins."
                    ),
                ),
                (
                    "settings",
                    models.JSONField(default=dict, help_text="How their regions were matched."),
                ),
                (
                    "report",
                    models.JSONField(default=list, help_text="What an import left out or changed."),
                ),
                (
                    "read_at",
                    models.DateTimeField(help_text="When its answers were read.", null=True),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="region_sets",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "images",
                    models.ManyToManyField(
                        related_name="region_sets", through="regions.Coverage", to="datasets.image"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
    ]
