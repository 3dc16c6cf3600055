import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("regions", "0001_initial"),
        ("studies", "0003_alter_study_kind"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="region",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="items",
                to="regions.region",
            ),
        ),
    ]
