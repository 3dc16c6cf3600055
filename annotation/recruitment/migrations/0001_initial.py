import functools
import secrets

import django.utils.crypto
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sequence", models.PositiveBigIntegerField()),
                ("value", models.JSONField()),
                (
                    "milliseconds",
                    models.PositiveIntegerField(help_text="How long it took, by the browser."),
                ),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("counted", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("given_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="FinishedTask",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
            ],
            options={
                "verbose_name_plural": "identities",
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=functools.partial(secrets.token_hex, *(16,), **{}),
                        max_length=64,
                        unique=True,
                    ),
                ),
                (
                    "code",
                    models.CharField(
                        default=functools.partial(
                            django.utils.crypto.get_random_string,
                            *(8, "ACDFGHJKMNPQRTUVWY34679"),
                            **{},
                        ),
                        help_text="Shown on completion.",
                        max_length=20,
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("person", "Person"),
                            ("simulated", "Simulated"),
                            ("preview", "Preview"),
                        ],
                        default="person",
                        max_length=20,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("invited", "Not started"),
                            ("arrived", "Before the tasks"),
                            ("started", "Under way"),
                            ("completed", "Completed"),
                            ("no_consent", "Did not consent"),
                            ("screened_out", "Screened out"),
                            ("failed_checks", "Failed attention checks"),
                            ("withdrawn", "Withdrew"),
                        ],
                        default="invited",
                        max_length=20,
                    ),
                ),
                (
                    "position",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Of the task they are on."
                    ),
                ),
                (
                    "practised",
                    models.PositiveSmallIntegerField(default=0, help_text="Tasks, from the first."),
                ),
                ("asked_to_comment", models.BooleanField(default=False)),
                ("platform_id", models.CharField(blank=True, max_length=100)),
                (
                    "parameters",
                    models.JSONField(default=dict, help_text="What else the platform sent."),
                ),
                (
                    "usable",
                    models.BooleanField(default=True, help_text="Whether their answers may count."),
                ),
                ("payable", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "arrived_at",
                    models.DateTimeField(help_text="When they left the first page.", null=True),
                ),
                ("active_at", models.DateTimeField(null=True)),
                (
                    "finished_at",
                    models.DateTimeField(help_text="When they first had an outcome.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Questionnaire",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "replies",
                    models.JSONField(
                        help_text="A list of texts by question's key; empty if skipped."
                    ),
                ),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
    ]
