"""`profile doctor`."""

import click

from missrate.experiment.checkup import checks


@click.command("doctor")
def command() -> int:
    """Check each tool, counter access and CPU feature.

    The exit status is 2 if something essential is missing, and 0 otherwise.
    """
    essentials_work = can_grade = True
    for check in checks():
        essentials_work &= check.passed or bool(check.needed_for)
        can_grade &= check.passed or "grading" not in check.needed_for
        verdict, colour = ("absent", "yellow") if check.needed_for else ("BROKEN", "red")
        if check.passed:
            verdict, colour = "ok", "green"
        needed = (
            f" Needed for: {check.needed_for}." if check.needed_for and not check.passed else ""
        )
        click.echo(f"{click.style(f'{verdict:7}', colour)} {check.name:20} {check.detail}{needed}")
    ready = "Ready to run." if can_grade else "Not ready to grade. The rest is ready."
    click.echo(f"\n{ready}" if essentials_work else "\nMend what is BROKEN, then try again.")
    return 0 if essentials_work else 2
