"""`targman doctor`."""

import json

import click


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(as_json: bool) -> None:
    """Say which engines, programs and devices are usable, and how to get the rest."""
    from targman.experiment.doctor import examine

    findings = examine()
    if as_json:
        click.echo(json.dumps([finding._asdict() for finding in findings], indent=2))
        return
    width = max(len(finding.name) for finding in findings)
    for name, usable, detail in findings:
        verdict = click.style("yes", fg="green") if usable else click.style("no ", fg="yellow")
        click.echo(f"{name:{width}}  {verdict}  {detail}")
