import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0001_initial"),
        ("hierarchy", "0001_initial"),
        ("regions", "0001_initial"),
        ("studies", "0004_item_regions"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="label",
            name="label_once",
        ),
        migrations.RemoveConstraint(
            model_name="labelset",
            name="label_set_version",
        ),
        migrations.AddField(
            model_name="label",
            name="concept",
            field=models.TextField(blank=True, help_text="Its id in a walk study's hierarchy."),
        ),
        migrations.AddField(
            model_name="label",
            name="disputed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="label",
            name="region",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="labels",
                to="regions.region",
            ),
        ),
        migrations.AddField(
            model_name="label",
            name="settled",
            field=models.BooleanField(default=False, help_text="By a researcher."),
        ),
        migrations.AddField(
            model_name="label",
            name="support",
            field=models.FloatField(help_text="The share of people who reached it.", null=True),
        ),
        migrations.AddField(
            model_name="labelset",
            name="variant",
            field=models.CharField(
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
        migrations.AddField(
            model_name="population",
            name="is_expert",
            field=models.BooleanField(default=False, help_text="Its answers are the reference."),
        ),
        migrations.AddField(
            model_name="study",
            name="hierarchy",
            field=models.ForeignKey(
                help_text="Of a walk.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="studies",
                to="hierarchy.hierarchy",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="hierarchy_version",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="studies",
                to="hierarchy.hierarchyversion",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="region_set",
            field=models.ForeignKey(
                help_text="A walk's objects. With none, each image is one.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="walks",
                to="regions.regionset",
            ),
        ),
        migrations.AlterField(
            model_name="label",
            name="named",
            field=models.BooleanField(default=True, help_text="False if nameless or discharged."),
        ),
        migrations.AlterField(
            model_name="study",
            name="kind",
            field=models.CharField(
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
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(
                condition=models.Q(("region", None)),
                fields=("label_set", "image"),
                name="label_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(
                fields=("label_set", "region"), name="region_label_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="labelset",
            constraint=models.UniqueConstraint(
                fields=("study", "population", "version", "variant"), name="label_set_version"
            ),
        ),
    ]
