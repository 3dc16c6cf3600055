from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recruitment", "0003_recruiting"),
    ]

    operations = [
        migrations.AlterField(
            model_name="participant",
            name="role",
            field=models.CharField(
                choices=[("person", "Person"), ("simulated", "Simulated"), ("preview", "Preview")],
                default="person",
                max_length=20,
            ),
        ),
    ]
