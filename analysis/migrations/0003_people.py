from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0002_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="result",
            name="erased",
            field=models.PositiveIntegerField(
                default=0, help_text="People taken out of its files."
            ),
        ),
        migrations.AddField(
            model_name="result",
            name="people",
            field=models.JSONField(
                default=list, help_text="The ids of those whose answers it holds."
            ),
        ),
    ]
