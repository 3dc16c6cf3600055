import subprocess
import sys


def test_an_analysis_loads_the_slowest_libraries_only_if_it_uses_them():
    script = "import django, sys; django.setup(); import analysis.outputs; print(*sys.modules)"
    command = [sys.executable, "-c", script]
    modules = set(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    )
    assert "scipy.sparse" in modules
    assert not modules & {"scipy.stats", "scipy.optimize", "scipy.linalg"}
    assert not modules & {"celery", "fontTools.subset", "simplemma", "typst"}
