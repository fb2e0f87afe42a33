"""`sharebench doctor`."""

from pathlib import Path

import typer

from sharebench.cli.common import Json, print_json, say


def doctor(as_json: Json = False) -> None:
    """Check that this machine and these settings can run. Changes nothing."""
    from dataclasses import asdict

    from sharebench.experiments.targets.local.checks import run_checks

    checks = run_checks(Path.cwd())
    healthy = all(check.status != "fail" for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(check) for check in checks]})
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            detail = check.detail.replace("\n", "\n" + " " * (width + 8))
            print(f"{check.status:<4}  {check.name:<{width}}  {detail}")
        if healthy:
            say("Next: sharebench demo")
    raise typer.Exit(0 if healthy else 2)
