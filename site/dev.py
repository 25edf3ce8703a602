"""Sets up a checkout in .venv, then runs one task. Needs only Python 3.11 and Node 20.

Usage: python3 site/dev.py serve | test | bench | browsers | fuzz [arguments]
"""

import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parent.parent
VENV_DIRECTORY = PROJECT_ROOT / ".venv"
BIN_DIRECTORY = VENV_DIRECTORY / ("Scripts" if os.name == "nt" else "bin")

# These run in parallel. e2e.hosting builds the site, which the tests then take from the cache.
CHECK_COMMANDS = [
    "mypy",
    "python -m tests.javascript",
    "python -m e2e.hosting",
    "lint-imports",
    "ruff check",
    "ruff format --check",
]
PYTEST_COMMAND = "pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal"
CHROMIUM_COMMAND = "python -m e2e.chromium"
# Each task's extra dependencies, its checks and its commands. Further arguments go to the last.
TASKS = {
    "serve": ("", [], ["rwlab serve"]),
    "test": ("[test]", CHECK_COMMANDS, [CHROMIUM_COMMAND, PYTEST_COMMAND]),
    "bench": ("[test]", [], [CHROMIUM_COMMAND, "python -m e2e.bench"]),
    "browsers": ("[browsers]", [], ["python -m e2e.other_browsers"]),
    "fuzz": ("[fuzz]", [], ["python -m tests.fuzz"]),
}


def run_or_exit(*command: str | Path) -> None:
    """Run `command` in the project root, and exit with its status if it fails."""
    if exit_status := subprocess.run(command, cwd=PROJECT_ROOT, check=False).returncode:
        sys.exit(exit_status)


def resolve_venv_command(command: str) -> list[str | Path]:
    """Split `command` into arguments, with the path of its program in the virtual environment."""
    program, *arguments = command.split()
    return [BIN_DIRECTORY / program, *arguments]


def run_concurrently(commands: list[str]) -> None:
    """Run `commands` in parallel, buffering their output so that it is not interleaved."""

    def run_captured(command: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            resolve_venv_command(command),
            cwd=PROJECT_ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    failed_commands = []
    with ThreadPoolExecutor() as pool:
        for command, result in zip(commands, pool.map(run_captured, commands), strict=True):
            sys.stdout.buffer.write(result.stdout)
            sys.stdout.flush()
            if result.returncode:
                failed_commands.append(command)
    if failed_commands:
        sys.exit(f"Failed: {', '.join(failed_commands)}")


def set_up_venv(extras: str) -> None:
    """Install the project with `extras`, unless that was done for the current pyproject.toml."""
    config_hash = hashlib.sha256(
        (PROJECT_ROOT / "pyproject.toml").read_bytes() + extras.encode()
    ).hexdigest()
    marker_path = VENV_DIRECTORY / f"installed-{config_hash[:12]}"
    if not marker_path.exists():
        print("Setting up .venv…", flush=True)
        run_or_exit(sys.executable, "-m", "venv", VENV_DIRECTORY)
        run_or_exit(
            BIN_DIRECTORY / "python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}"
        )
        marker_path.touch()


def main(arguments: list[str]) -> None:
    """Run the task `arguments[0]`, passing the other arguments to its last command."""
    if not arguments or arguments[0] not in TASKS:
        sys.exit(__doc__)
    extras, checks, commands = TASKS[arguments[0]]
    set_up_venv(extras)
    run_concurrently(checks)
    for command in commands[:-1]:
        run_or_exit(*resolve_venv_command(command))
    run_or_exit(*resolve_venv_command(commands[-1]), *arguments[1:])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
