import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("recruitment", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="answers",
                to="studies.item",
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="slot",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="claims",
                to="studies.slot",
            ),
        ),
        migrations.AddField(
            model_name="finishedtask",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="finishes",
                to="studies.task",
            ),
        ),
        migrations.AddField(
            model_name="identity",
            name="population",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="identities",
                to="studies.population",
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="population",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="participants",
                to="studies.population",
            ),
        ),
        migrations.AddField(
            model_name="identity",
            name="participant",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="identity",
                to="recruitment.participant",
            ),
        ),
        migrations.AddField(
            model_name="finishedtask",
            name="participant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="finished_tasks",
                to="recruitment.participant",
            ),
        ),
        migrations.AddField(
            model_name="consent",
            name="participant",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="consent",
                to="recruitment.participant",
            ),
        ),
        migrations.AddField(
            model_name="comment",
            name="participant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="comments",
                to="recruitment.participant",
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="participant",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="claim",
                to="recruitment.participant",
            ),
        ),
        migrations.AddField(
            model_name="answer",
            name="participant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="answers",
                to="recruitment.participant",
            ),
        ),
        migrations.AddField(
            model_name="questionnaire",
            name="participant",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="questionnaire",
                to="recruitment.participant",
            ),
        ),
        migrations.AddConstraint(
            model_name="identity",
            constraint=models.UniqueConstraint(fields=("digest", "population"), name="enter_once"),
        ),
        migrations.AddConstraint(
            model_name="finishedtask",
            constraint=models.UniqueConstraint(fields=("participant", "task"), name="finish_once"),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(
                condition=models.Q(("counted", True)), fields=("slot",), name="one_counted_claim"
            ),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(
                fields=("participant", "item", "sequence"), name="answer_once"
            ),
        ),
    ]
