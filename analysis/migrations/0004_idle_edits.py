from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0003_people"),
    ]

    operations = [
        migrations.AddField(
            model_name="result",
            name="idle_edits",
            field=models.JSONField(default=dict, help_text="By population, why edits did nothing."),
        ),
    ]
