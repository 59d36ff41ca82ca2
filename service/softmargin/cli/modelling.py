"""Commands that train and use models. Each imports the client only once its options have passed."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from softmargin.cli.options import (
    CHECK_FAILED,
    AsJson,
    Model,
    Reading,
    Ref,
    RequiredAccuracy,
    Ties,
    Url,
    given,
    name_after,
    with_groups,
)
from softmargin.cli.output_files import check_output, choose_format, write_predictions
from softmargin.cli.problem import Candidates, Fitting, Preprocessing, Validation, training_options


def _file(text: str) -> Any:
    return typer.Argument(exists=True, dir_okay=False, show_default=False, help=f"{text} a table or a LIBSVM file.")


def _output(text: str) -> Any:
    return typer.Option("--output", "-o", dir_okay=False, help=text)


@with_groups
def train(
    file: Annotated[Path, _file("Labelled rows:")],
    *,
    name: Annotated[str | None, typer.Option(help="The model's name. Default: the file's.")] = None,
    candidates: Candidates,
    fitting: Fitting,
    preprocessing: Preprocessing,
    validation: Validation,
    ties: Ties,
    reading: Reading,
    job: Annotated[
        bool | None, typer.Option(help="Train as a job. Default: for long work.", show_default=False)
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Train on a file and store the model's next version. Several kernels or Cs are compared, and the best is kept."""
    options = training_options(candidates, fitting, validation) | preprocessing.options() | given(ties)
    from softmargin.cli import reports, terminal
    from softmargin.cli.session import session

    name = name_after(file) if name is None else name
    with session(url, store="create") as service:
        dataset = service.upload(file, reading)
        as_job = False if job is None and not service.runs_jobs else job
        with terminal.working(f"Training {name}") as progress:
            version = service.client.train(name, dataset, as_job=as_job, progress=progress, **options)
        if as_json:
            terminal.show_json(version)
        else:
            reports.show_version(version)
        reports.show_warnings(version.warnings)


@with_groups
def predict(
    model: Model,
    file: Annotated[Path | None, _file("Rows, with or without labels:")] = None,
    *,
    record: Annotated[
        list[str] | None, typer.Option(metavar="JSON", help='A row such as {"age": 41}, for the file. May be repeated.')
    ] = None,
    version: Ref = "latest",
    output: Annotated[Path | None, _output("Write every row's score and prediction to this CSV file.")] = None,
    ties: Ties,
    reading: Reading,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Score and classify the rows of a file, or records."""
    if (file is None) == (record is None):
        raise typer.BadParameter("Give a file of rows, or else --record.", param_hint="FILE")
    records = list(map(_record, record or ()))
    check_output(output, file)
    from softmargin.cli import reports, terminal
    from softmargin.cli.session import session

    with session(url) as service:
        number = service.client.version(model, version).version
        unlabelled = reading if reading.label_column else replace(reading, label_column="none")
        rows = records if file is None else service.upload(file, unlabelled, model=model, version=number)
        with terminal.working("Predicting"):
            answer = service.client.predict(model, rows, version=number, **given(ties))
        if output is not None:
            write_predictions(output, answer)
            terminal.remark(f"Wrote {output}.")
        if as_json:
            terminal.show_json(answer)
        else:
            reports.show_predictions(answer, output)
        reports.show_warnings(answer.warnings or ())


@with_groups
def evaluate(
    model: Model,
    file: Annotated[Path, _file("Labelled rows:")],
    *,
    version: Ref = "latest",
    required_accuracy: RequiredAccuracy = None,
    ties: Ties,
    reading: Reading,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model on labelled rows, and check its accuracy."""
    from softmargin.cli import reports, terminal
    from softmargin.cli.session import session

    with session(url) as service:
        number = service.client.version(model, version).version
        dataset = service.upload(file, reading, model=model, version=number)
        with terminal.working("Evaluating"):
            answer = service.client.evaluate(
                model, dataset, version=number, required_accuracy=required_accuracy, **given(ties)
            )
        if as_json:
            terminal.show_json(answer)
        else:
            reports.show_evaluation(answer, required_accuracy)
        reports.show_warnings(answer.warnings or ())
    if answer.summary.passed is False:
        raise typer.Exit(CHECK_FAILED)


@with_groups
def plot(
    model: Model,
    file: Annotated[Path | None, _file("Rows to draw instead of the training rows:")] = None,
    *,
    version: Ref = "latest",
    kind: Annotated[
        Literal["boundary", "scores", "losses", "search", "roc", "precision_recall", "calibration"] | None,
        typer.Option(
            "--kind",
            metavar="KIND",
            help="boundary (default for two features), scores, losses, search, roc, precision_recall or calibration.",
        ),
    ] = None,
    output: Annotated[Path | None, _output("An .svg or .png file. Default: named after the model.")] = None,
    image_format: Annotated[
        Literal["svg", "png"] | None, typer.Option("--format", help="Default: as --output ends, else svg.")
    ] = None,
    reading: Reading,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Draw a model's boundary and margins, its scores, the losses, its search, or curves such as the ROC."""
    check_output(output, file)
    chosen = choose_format(output, image_format, ("svg", "png"))
    from softmargin.cli import reports, terminal
    from softmargin.cli.session import session

    with session(url) as service:
        number = service.client.version(model, version).version
        dataset = service.upload(file, reading, model=model, version=number) if file else None
        with terminal.working("Drawing"):
            picture = service.client.plot(model, dataset, version=number, kind=kind, format=chosen)
        stem = "-".join(filter(None, (model, f"v{number}", file.stem if file else None, kind)))
        (output := output or Path(f"{stem}.{chosen}")).write_bytes(picture)
        reports.show_written(output, model, number, as_json)


def models(
    model: Annotated[str | None, typer.Argument(help="List this model's versions.", show_default=False)] = None,
    version: Annotated[str | None, typer.Option(metavar="REF", help="Show this version of the model.")] = None,
    find: Annotated[str | None, typer.Option(help="Only models with these words in a name or description.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only models with a version that has this tag.")] = None,
    sort: Annotated[Literal["name", "updated"] | None, typer.Option(help="The order of the models.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List the models, list one's versions, or show one version."""
    if model is None and version is not None:
        raise typer.BadParameter("Name the model as well.", param_hint="--version")
    if model is not None and (find or tag or sort):
        raise typer.BadParameter("--find, --tag and --sort apply to the list of all models.", param_hint="MODEL")
    from softmargin.cli import reports, terminal
    from softmargin.cli.session import session

    with session(url) as service:
        if model is None:
            listed = list(service.client.models(q=find, tag=tag, sort=sort))
            if as_json:
                terminal.show_json(listed)
            elif not listed and (find or tag):
                terminal.say("No model matches.")
            else:
                reports.show_models(listed)
        elif version is None:
            (terminal.show_json if as_json else reports.show_versions)(list(service.client.versions(model)))
        else:
            found = service.client.version(model, version)
            if as_json:
                terminal.show_json(found)
            else:
                reports.show_version(found)
            reports.show_warnings(found.warnings)


def _record(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(text), dict):
            return record
    raise typer.BadParameter("""Write one JSON object, such as '{"age": 41}'.""", param_hint="--record")


COMMANDS = (train, predict, evaluate, plot, models)
