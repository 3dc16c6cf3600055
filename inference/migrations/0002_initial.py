import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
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
            model_name="experiment",
            name="label_set",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="experiments",
                to="studies.labelset",
            ),
        ),
        migrations.AddField(
            model_name="experiment",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="experiments",
                to="accounts.team",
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
        migrations.AddField(
            model_name="savedmodel",
            name="dataset",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="saved_models",
                to="datasets.dataset",
            ),
        ),
        migrations.AddField(
            model_name="savedmodel",
            name="experiment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="members",
                to="inference.experiment",
            ),
        ),
        migrations.AddField(
            model_name="savedmodel",
            name="label_set",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="saved_models",
                to="studies.labelset",
            ),
        ),
        migrations.AddField(
            model_name="savedmodel",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="saved_models",
                to="accounts.team",
            ),
        ),
        migrations.AddField(
            model_name="photo",
            name="model",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="photos",
                to="inference.savedmodel",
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
