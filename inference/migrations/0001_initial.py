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
                ("model", models.CharField(max_length=200)),
                ("device", models.CharField(max_length=20)),
                (
                    "matches",
                    models.JSONField(
                        help_text="Each category's name → the model's classes within it."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["model"],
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
    ]
