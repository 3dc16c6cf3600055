import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("regions", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="regionset",
            name="study",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="region_sets",
                to="studies.study",
            ),
        ),
        migrations.AddField(
            model_name="regionset",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="region_sets",
                to="accounts.team",
            ),
        ),
        migrations.AddField(
            model_name="region",
            name="region_set",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="regions",
                to="regions.regionset",
            ),
        ),
        migrations.AddField(
            model_name="coverage",
            name="region_set",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="coverage",
                to="regions.regionset",
            ),
        ),
        migrations.AddConstraint(
            model_name="regionset",
            constraint=models.UniqueConstraint(
                fields=("series", "version"), name="region_set_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="region",
            constraint=models.UniqueConstraint(
                fields=("region_set", "image", "number"), name="region_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="coverage",
            constraint=models.UniqueConstraint(fields=("region_set", "image"), name="covered_once"),
        ),
    ]
