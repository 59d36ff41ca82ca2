"""Writes the files that follow from the declared options and routes. Run it as scripts/generate."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ByteSize, SecretStr
from pydantic.fields import FieldInfo

from softmargin.contract.classes import ClassOptions
from softmargin.contract.comparing import CompareRequest
from softmargin.contract.datasets import UploadOptions
from softmargin.contract.drift import DriftRequest
from softmargin.contract.export import ExportOptions, ImportOptions
from softmargin.contract.options import CATALOGUE, Option, Shown, python_name
from softmargin.contract.plots import PlotOptions, PlotRequest
from softmargin.contract.registry import AliasRequest, DeleteOptions
from softmargin.contract.scoring import (
    EvaluateRequest,
    HyperplaneEvaluateRequest,
    HyperplanePredictRequest,
    PredictRequest,
    ScoreRequest,
)
from softmargin.contract.training import TrainingRequest
from softmargin.settings import Settings

ROOT = Path(__file__).parents[1]
GENERATED = "scripts/generate writes this from the declarations in"

Schema = dict[str, Any]


@dataclass(frozen=True)
class Group:
    """The options of one kind of request."""

    name: str  # In options.json. A group without a `heading` is not listed there, nor in the manual.
    request: type[BaseModel]
    heading: str | None = None
    usage: str = ""
    panel: str | None = None


GROUPS = (
    Group("training", TrainingRequest, "Training", "In the body of training and of `/v1/solve`.", "The model"),
    Group("reading", UploadOptions, "Reading a file", "In the form of an upload or a preview.", "Reading the file"),
    Group("score", ScoreRequest),
    Group("predict", PredictRequest, "Predicting", "In the body of `predict`, and but for `explain` of a plot."),
    Group("evaluate", EvaluateRequest, "Evaluating", "In the body of `evaluate`."),
    Group("compare", CompareRequest, "Comparing", "In the body of `compare`."),
    Group("drift", DriftRequest, "Drift", "In the body of `drift`, and of its plot."),
    Group("hyperplane_predict", HyperplanePredictRequest),
    Group("hyperplane_evaluate", HyperplaneEvaluateRequest),
    Group("plot_rows", PlotRequest),
    Group("plot", PlotOptions, "Plots", "In the query of `plot`."),
    Group("export", ExportOptions, "Export", "In the query of `export`."),
    Group("import", ImportOptions, "Import", "In the form of `import`. Repeat `feature_names` for each name."),
    Group("alias", AliasRequest, "Setting an alias", "In the body of `PUT /v1/models/{name}/aliases/{alias}`."),
    Group("delete", DeleteOptions, "Deleting a model", "In the query of `DELETE /v1/models/{name}`."),
    Group("class", ClassOptions, "Grading a class", "In the form of `/v1/grade/class`."),
)
_ROWS = ("points", "records", "dataset", "labels")  # What the options apply to.
_ACRONYMS = ("arff", "csv", "liblinear", "libsvm", "onnx", "png", "roc", "svg", "tsv", "xls", "xlsx")
_SERVE_FLAGS = ("host", "port", "workers")
_SCALARS = {"boolean": "bool", "integer": "int", "number": "float", "string": "str", "null": "None"}


@dataclass(frozen=True)
class Declaration:
    """A field of a request, with its JSON schema."""

    name: str
    field: FieldInfo
    schema: Schema
    definitions: Schema

    @property
    def shown(self) -> Shown:
        return next((each for each in self.field.metadata if isinstance(each, Shown)), Shown())

    @property
    def default(self) -> Any:
        """Where the code works the default out, the field's example says what it is."""
        return self.field.examples[0] if self.field.examples else self.schema.get("default")

    @property
    def sentence(self) -> str:
        if not (description := self.schema.get("description")):
            raise SystemExit(f"The option {self.name} needs a docstring: it is its help, and its line in the manual.")
        return " ".join(description.split())

    @property
    def objects(self) -> list[type[BaseModel]]:
        """The request schemas that the field takes, if it takes nothing else."""
        is_object = ("properties" in form or form.get("type") == "null" for form in self.forms())
        return list(_models(self.field.annotation)) if all(is_object) else []

    def forms(self, schema: Schema | None = None) -> list[Schema]:
        """The schema of each member of a union."""
        schema = self.schema if schema is None else schema
        if "$ref" in schema:
            return self.forms(self.definitions[schema["$ref"].rpartition("/")[2]])
        members = schema.get("anyOf") or schema.get("oneOf")
        return [form for member in members for form in self.forms(member)] if members else [schema]


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)


def _declarations(request: type[BaseModel]) -> list[Declaration]:
    schema = request.model_json_schema()
    optional = {field.alias or name: field for name, field in request.model_fields.items() if not field.is_required()}
    return [
        Declaration(name, field, schema["properties"][name], schema.get("$defs", {}))
        for name, field in optional.items()
        if name not in _ROWS
    ]


def _words(form: Schema) -> list[Any]:
    return [form["const"]] if "const" in form else list(form.get("enum", ()))


def _label(name: str) -> str:
    return name.upper() if name in _ACRONYMS else name[0].upper() + name[1:].replace("_", " ")


def _option(declared: Declaration, path: list[str], outer: Shown) -> Option:
    shown, forms = declared.shown, declared.forms()
    lists = [form for form in forms if form.get("type") == "array"]
    forms = declared.forms(lists[0]["items"]) if lists else forms
    scalar = next((form for form in forms if form.get("type") in _SCALARS.keys() - {"null"} and not _words(form)), {})
    return Option(
        name=declared.name,
        path=path,
        label=shown.label or _label(declared.name),
        sentence=declared.sentence,
        default=declared.default,
        type=scalar.get("type"),
        choices={word: shown.choices.get(word, _label(word)) for form in forms for word in _words(form)},
        members=list(dict.fromkeys(member for form in forms for member in form.get("properties", ()))),
        minimum=scalar.get("minimum"),
        maximum=scalar.get("maximum"),
        above=scalar.get("exclusiveMinimum"),
        longest=scalar.get("maxLength"),
        flags=["--" + declared.name.replace("_", "-")] if shown.flags is None else list(shown.flags),
        metavar=shown.metavar,
        panel=shown.panel or outer.panel,
        repeated=shown.repeated or outer.repeated or (bool(lists) and not shown.commas),
        commas=shown.commas,
    )


def _kernel_parameters(kernel: Declaration) -> Iterator[tuple[Declaration, list[str]]]:
    """Each parameter, with the types of kernel that have it."""
    found: dict[str, tuple[Declaration, list[str]]] = {}
    for variant in kernel.objects:
        for parameter in _declarations(variant):
            types = found.setdefault(parameter.name, (parameter, []))[1]
            types += get_args(variant.model_fields["type"].annotation)
    yield from found.values()


def _options(request: type[BaseModel], outer: Shown, above: tuple[str, ...] = ()) -> Iterator[Option]:
    """The options of a request, with those of its inner objects in their place."""
    for declared in _declarations(request):
        path, shown = [*above, declared.name], declared.shown
        inner = Shown(panel=shown.panel or outer.panel, repeated=shown.repeated)
        if declared.name == "kernel":
            words = (word for form in declared.forms() for word in _words(form["properties"]["type"]))
            schema = {"enum": list(words), "default": declared.default["type"], "description": declared.sentence}
            as_type = replace(declared, schema=schema)
            yield _option(as_type, [*path, "type"], outer)
            for parameter, types in _kernel_parameters(declared):
                yield replace(_option(parameter, [*path, parameter.name], inner), kernels=types)
        elif declared.objects:
            if shown.flags:
                yield replace(_option(declared, path, outer), type="section", members=[])
            yield from _options(declared.objects[0], inner, tuple(path))
        else:
            yield _option(declared, path, outer)


def _group_options(group: Group) -> list[Option]:
    return list(_options(group.request, Shown(panel=group.panel)))


def catalogue() -> str:
    groups = {group.name: _group_options(group) for group in GROUPS if group.heading}
    groups["serve"] = [_option(each, [each.name], Shown()) for each in _settings() if each.name in _SERVE_FLAGS]
    blank = asdict(Option("", [], "", ""))

    def line(option: Option) -> str:
        stated = {name: value for name, value in asdict(option).items() if value != blank[name]}
        return "  " + json.dumps(stated, ensure_ascii=False)

    entries = (f' "{name}": [\n' + ",\n".join(map(line, options)) + "\n ]" for name, options in groups.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"


def _python_type(declared: Declaration, schema: Schema | None = None) -> str:
    def of(form: Schema) -> str:
        if words := _words(form):
            return f"Literal[{', '.join(map(json.dumps, words))}]"
        if form.get("type") == "array":
            return f"Sequence[{_python_type(declared, form['items'])}]"
        return "Mapping[str, Any]" if form.get("type") == "object" else _SCALARS.get(form.get("type", ""), "Any")

    return " | ".join(dict.fromkeys(map(of, declared.forms(schema))))


def _keywords(group: Group) -> Iterator[tuple[str, str]]:
    for declared in _declarations(group.request):
        if declared.name == "kernel":  # As in scikit-learn, it may be a name, with its parameters beside it.
            yield "kernel", "KernelType | Mapping[str, Any]"
            yield from ((parameter.name, _python_type(parameter)) for parameter, _ in _kernel_parameters(declared))
        else:
            yield python_name(declared.name), declared.shown.python or _python_type(declared)
    if "labels" in group.request.model_fields and "positive_label" not in group.request.model_fields:
        yield "positive_label", "str | float | None"  # With it, the client turns any two labels into ±1.


def client_keywords() -> str:
    lines = [
        f'"""The client\'s keyword arguments. {GENERATED} contract/."""\n',
        "from collections.abc import Mapping, Sequence",
        "from typing import Any, Literal, TypedDict\n",
        "from numpy.typing import ArrayLike\n",
        "from softmargin.contract.choices import KernelType",
    ]
    for group in GROUPS:
        lines.append(f"\n\nclass {group.name.title().replace('_', '')}Keywords(TypedDict, total=False):")
        lines += (f"    {name}: {annotation}" for name, annotation in _keywords(group))
    formatter = [sys.executable, "-m", "ruff", "format", "-"]
    return subprocess.check_output(formatter, input="\n".join(lines), encoding="utf-8", cwd=ROOT)


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    cells = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *(f"| {row} |" for row in cells)])


def _default(value: Any) -> str:
    if isinstance(value, ByteSize):
        return value.human_readable(separator=" ").replace(".0 ", " ")
    if value in (None, [], {}) or isinstance(value, SecretStr):
        return ""
    if isinstance(value, str | Path):
        return str(value) if " " in str(value) else f"`{value}`"
    return f"`{json.dumps(value)}`" if isinstance(value, bool | list | dict) else f"{value:{',' * (value > 9999)}.10g}"


def _option_row(option: Option) -> tuple[str, ...]:
    choices = f" One of {', '.join(f'`{word}`' for word in option.choices)}." if option.choices else ""
    meaning = option.sentence + choices * (option.type is None and not option.members)
    if option.kernels:
        meaning += f" For {' and '.join(f'`{kind}`' for kind in option.kernels)}."
    flags = ", ".join(f"`{flag}`" for flag in option.flags)
    return f"`{'.'.join(option.path)}`", flags, _default(option.default), meaning


def options_page() -> str:
    parts = [
        f"<!-- {GENERATED} service/softmargin/contract/. -->\n# Options",
        "An option has one name in an HTTP request and as a keyword of the [Python client](client.md), and a flag on\n"
        "the [command line](cli.md). A dot stands for an inner object. These three ask for the same fit:",
        '```text\n{"kernel": {"type": "rbf", "gamma": 0.5}, "C": 10, "preprocessing": {"missing": "refuse"}}\n'
        'client.train("m", rows, labels, kernel="rbf", gamma=0.5, C=10, preprocessing={"missing": "refuse"})\n'
        "softmargin train rows.csv --kernel rbf --gamma 0.5 -C 10 --missing refuse\n```",
    ]
    listed: set[tuple[str, ...]] = set()
    for group in GROUPS:
        if group.heading:
            rows = list(map(_option_row, _group_options(group)))
            repeated = ", ".join(row[0] for row in rows if row in listed)
            usage = f"{group.usage} It also takes {repeated}, as above." if repeated else group.usage
            table = _table(("field", "flag", "default", "meaning"), [row for row in rows if row not in listed])
            parts += [f"## {group.heading}", usage, table]
            listed.update(rows)
    return "\n\n".join(parts) + "\n"


def _settings() -> list[Declaration]:
    return _declarations(Settings)


def settings_page(page: str) -> str:
    """The page, with the table under each of its two headings written anew."""
    rows = [
        (f"`{each.name.upper()}`", _default((each.field.examples or [each.field.default])[0]), each.sentence)
        for each in _settings()
    ]
    for heading, column, is_limit in (("## Settings\n\n", "meaning", False), ("## Limits\n\n", "limits", True)):
        table = _table(("name", "default", column), [row for row in rows if row[0].startswith("`MAX_") == is_limit])
        before, after = re.split(rf"{heading}(?:\|.*\n)+", page)
        page = f"{before}{heading}{table}\n{after}"
    return page


def openapi() -> str:
    from softmargin.server.app import create_app  # It may read options.json, which is written first.

    return json.dumps(create_app(Settings()).app.openapi(), indent=1, ensure_ascii=False) + "\n"


def generated() -> Iterator[tuple[Path, str]]:
    """Each generated file, with the text that it should have."""
    yield CATALOGUE, catalogue()
    yield CATALOGUE.parents[1] / "client/_options.py", client_keywords()
    yield ROOT / "docs/options.md", options_page()
    yield (page := ROOT / "docs/settings.md"), settings_page(page.read_text("utf-8"))
    yield ROOT / "openapi/openapi.json", openapi()


if __name__ == "__main__":
    for file, text in generated():
        file.write_text(text, encoding="utf-8")
