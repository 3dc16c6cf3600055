import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("inference", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="evaluation",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evaluations",
                to="studies.study",
            ),
        ),
        migrations.AddField(
            model_name="prediction",
            name="category",
            field=models.ForeignKey(
                help_text="None for a guess outside the study.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                to="datasets.category",
            ),
        ),
        migrations.AddField(
            model_name="prediction",
            name="evaluation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="predictions",
                to="inference.evaluation",
            ),
        ),
        migrations.AddField(
            model_name="prediction",
            name="image",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="predictions",
                to="datasets.image",
            ),
        ),
        migrations.AddConstraint(
            model_name="evaluation",
            constraint=models.UniqueConstraint(fields=("study", "model"), name="evaluation_once"),
        ),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(
                fields=("evaluation", "image"), name="prediction_once"
            ),
        ),
    ]
