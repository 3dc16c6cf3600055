from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_shards"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pulse",
            fields=[
                ("queue", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
            ],
        ),
    ]
