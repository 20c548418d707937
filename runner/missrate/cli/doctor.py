"""`profile doctor`."""

import click

from missrate.experiment.checkup import checks, verdict


@click.command("doctor")
def command() -> int:
    """Check each tool, counter access and CPU feature.

    The exit status is 2 if something essential is missing, and 0 otherwise.
    """
    made = []
    for check in checks():
        made.append(check)
        mark, colour = ("absent", "yellow") if check.needed_for else ("BROKEN", "red")
        if check.passed:
            mark, colour = "ok", "green"
        needed = (
            f" Needed for: {check.needed_for}." if check.needed_for and not check.passed else ""
        )
        click.echo(f"{click.style(f'{mark:7}', colour)} {check.name:20} {check.detail}{needed}")
    click.echo(f"\n{verdict(made)}")
    return 0 if all(check.passed or check.needed_for for check in made) else 2
