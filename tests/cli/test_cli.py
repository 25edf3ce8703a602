"""Tests of the commands `run`, `phenomena` and `build`, and of their shared error handling."""

import argparse
import csv
import io
import shutil
import subprocess

import pytest

from rwcore import simulate
from rwcore.cli.errors import CommandError, run_command
from rwcore.common.errors import InputError
from rwcore.phenomena import PHENOMENA
from rwlab import build, cli
from rwlab.build import dependencies

BLOCKING_DESIGN = "@rho=1\nÑ | 10A+ | 10AB+ | #B\n"


@pytest.fixture
def run_cli(capsys, tmp_path, monkeypatch):
    """Return a function that runs `rwlab` and returns (exit status, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run_main(*arguments, content=None):
        if content is not None:
            (tmp_path / "design").write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        return (cli.main(arguments), *capsys.readouterr())

    return run_main


def test_run_separates_csv_from_notes(run_cli):
    exit_status, stdout, stderr = run_cli(
        "run", "design", "--model", "Mackintosh Extended", content=BLOCKING_DESIGN
    )
    assert (exit_status, stdout) == (0, simulate(BLOCKING_DESIGN, "mackintosh-extended").to_csv())
    assert stderr == "rwlab: note: Not used by this model (Extended Mackintosh): rho.\n"


def test_run_converts_calmr_table(run_cli):
    exit_status, _, stderr = run_cli("run", "design", content="group,P1\nG,1A>(US)")
    assert exit_status == 2 and "--from calmr" in stderr
    _, stdout, _ = run_cli("run", "design", "--from", "calmr")
    assert float(next(csv.DictReader(io.StringIO(stdout)))["v_after"]) == pytest.approx(0.16)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\nG | 10Tone+", "design: line 2, column 7: Is “Tone”"),
        (b"G | A+\n\x81 | A+", "not text in UTF-8"),
        (None, "No such file"),
    ],
)
def test_run_exits_with_2_for_invalid_design(run_cli, content, message):
    exit_status, stdout, stderr = run_cli("run", "design", content=content)
    assert (exit_status, stdout) == (2, "") and message in stderr


def test_run_reports_progress(run_cli, monkeypatch):
    monkeypatch.setattr("rwcore.common.progress.PROGRESS_DELAY_SECONDS", 0)
    assert run_cli("run", "design", content="G | 256A+")[2] == "Simulating: 50%\n"


def test_phenomena_prints_scoreboard(run_cli, monkeypatch):
    monkeypatch.setattr("rwcore.phenomena.scoring.PHENOMENA", {"blocking": PHENOMENA["blocking"]})
    rows = list(csv.reader(io.StringIO(run_cli("phenomena")[1])))
    assert rows[0] == ["phenomenon", "model", "verdict", "robustness"]
    assert len(rows) == 1 + 12 and ["blocking", "rescorla-wagner", "predicts", "1.0"] in rows


def test_build_reports_missing_node(run_cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RWLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shutil, "which", lambda name: None)
    exit_status, _, stderr = run_cli("build")
    assert exit_status == 1 and "needs Node.js 20" in stderr


def test_failed_download_leaves_no_cache_entry(run_cli, tmp_path, monkeypatch):
    def fake_run(command, **options):
        return subprocess.CompletedProcess(command, "ci" in command, "v20.0.0", "ENOTFOUND")

    monkeypatch.setenv("RWLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(dependencies.subprocess, "run", fake_run)
    exit_status, _, stderr = run_cli("build")
    assert exit_status == 1 and "could not download" in stderr and "ENOTFOUND" in stderr
    assert list((tmp_path / "cache").glob("*/*")) == []


def test_build_preserves_user_index_file(run_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(build, "load_or_build_site", lambda: {"index.html": b"generated"})
    (tmp_path / "index.html").write_text("user content")
    assert run_cli("build", "--out", ".")[0] == 1
    assert (tmp_path / "index.html").read_text() == "user content"


@pytest.mark.parametrize("error_type", [CommandError, InputError, OSError])
@pytest.mark.parametrize(("defaults", "expected_status"), [({}, 2), ({"error_status": 1}, 1)])
def test_run_command_reports_expected_error(error_type, defaults, expected_status, capsys):
    def raise_error(options):
        raise error_type("message")

    assert run_command(argparse.Namespace(action=raise_error, **defaults)) == expected_status
    assert capsys.readouterr() == ("", "rwlab: message\n")
