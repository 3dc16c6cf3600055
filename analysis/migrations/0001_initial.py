from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Override",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("action", models.CharField(max_length=20)),
                ("subject", models.TextField(blank=True)),
                ("value", models.TextField(blank=True)),
                (
                    "population",
                    models.CharField(blank=True, help_text="Empty for everyone.", max_length=100),
                ),
                ("author", models.CharField(max_length=150)),
                ("time", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                (
                    "folder",
                    models.CharField(
                        help_text="Where its files are in the storage.", max_length=100
                    ),
                ),
                ("files", models.JSONField(help_text="Their paths within the folder.")),
                ("settings", models.JSONField()),
                ("summary", models.JSONField(help_text="The findings in sentences.")),
                (
                    "settling",
                    models.JSONField(help_text="By population, whether there are enough people."),
                ),
                (
                    "idle_edits",
                    models.JSONField(
                        default=dict, help_text="By population, why edits did nothing."
                    ),
                ),
                (
                    "author",
                    models.CharField(
                        blank=True, help_text="Empty if nobody asked.", max_length=150
                    ),
                ),
                (
                    "last_edit",
                    models.PositiveIntegerField(
                        help_text="The number of the last edit that it holds."
                    ),
                ),
                ("participants", models.PositiveIntegerField()),
                (
                    "people",
                    models.JSONField(
                        default=list, help_text="The ids of those whose answers it holds."
                    ),
                ),
                (
                    "erased",
                    models.PositiveIntegerField(
                        default=0, help_text="People taken out of its files."
                    ),
                ),
                ("simulated", models.BooleanField()),
                ("read_at", models.DateTimeField(help_text="When its answers were read.")),
            ],
            options={
                "ordering": ["-version"],
            },
        ),
    ]
