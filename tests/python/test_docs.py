"""Runs the examples of the README and the docs: every python block, and each randlang line of an sh block."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    for target in re.findall(
        r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"```.*?```|`.*?`", "", text, flags=re.S)
    ):
        assert (page.parent / target).exists(), f"{page.name} links to {target}"
    if re.search(r"^import torch|^from randlang.torch", text, re.M):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace = {"__name__": "example"}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in re.findall(r"^randlang .*", code.replace("\\\n", ""), re.M):
            result = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)
            assert result.returncode == 0, f"{line}\n{result.stderr}"


def test_the_reference_is_current():
    page = subprocess.check_output([sys.executable, "-X", "utf8", ROOT / "tools/reference.py"])
    assert page == (ROOT / "docs/reference.md").read_bytes(), "run make format"
