"""Commands that take models out of the store and into it."""

from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from softmargin.cli.options import AsJson, Model, Ref, Url, name_after
from softmargin.cli.output_files import check_output, choose_format

Format = Literal["joblib", "json", "onnx", "libsvm", "liblinear"]


def export(
    model: Model,
    version: Ref = "latest",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="The file. Default: named after the model.")
    ] = None,
    file_format: Annotated[
        Format | None,
        typer.Option(
            "--format", metavar="FORMAT", help="joblib, json, onnx, libsvm or liblinear. Default: as --output ends."
        ),
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Write a file that scores the same without Softmargin. By default it is a scikit-learn estimator."""
    check_output(output)
    chosen = choose_format(output, file_format, get_args(Format))
    from softmargin.cli import reports, terminal
    from softmargin.cli.session import session

    with session(url) as service:
        number = service.client.version(model, version).version
        with terminal.working("Exporting"):
            content = service.client.export(model, version=number, format=chosen)
        (output := output or Path(f"{model}-v{number}.{chosen}")).write_bytes(content)
        reports.show_written(output, model, number, as_json)


def import_model(
    file: Annotated[
        Path,
        typer.Argument(exists=True, dir_okay=False, show_default=False, help="JSON export, LIBSVM or LIBLINEAR."),
    ],
    name: Annotated[str | None, typer.Option(help="The model's name. Default: the file's.")] = None,
    positive_label: Annotated[str | None, typer.Option(help="The label that is +1, unless they are 1 and -1.")] = None,
    n_features: Annotated[int | None, typer.Option(help="The length of a row, if the model uses fewer.")] = None,
    first_index: Annotated[int | None, typer.Option(help="0 or 1: how a LIBSVM model counts features.")] = None,
    feature_names: Annotated[str | None, typer.Option(help="A name for each feature, with commas.")] = None,
    description: Annotated[str | None, typer.Option(help="Kept with the version.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Store a model that was trained elsewhere as the next version. It has no certificate."""
    from softmargin.cli import reports, terminal
    from softmargin.cli.session import session

    with session(url, store="create") as service:
        with terminal.working("Importing"):
            version = service.client.import_model(
                name_after(file) if name is None else name,
                file,
                positive_label=positive_label,
                n_features=n_features,
                first_index=first_index,
                feature_names=None if feature_names is None else list(map(str.strip, feature_names.split(","))),
                description=description,
            )
        if as_json:
            terminal.show_json(version)
        else:
            reports.show_version(version)
        reports.show_warnings(version.warnings)
