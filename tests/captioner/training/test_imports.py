import subprocess
import sys


def test_finding_a_trained_model_imports_no_large_library():
    """A captioning run with nothing to do goes through these modules."""
    code = "import sys, captioner.training.trained; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "captioner.training.status" in loaded and not {"torch", "numpy", "PIL"} & set(loaded)
