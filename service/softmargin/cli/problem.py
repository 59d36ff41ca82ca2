"""The options of `train`, and the training request that they stand for."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import product
from typing import Annotated, Any, Literal

import typer

from softmargin.cli.options import given


class KernelType(StrEnum):
    linear = "linear"
    rbf = "rbf"
    poly = "poly"


_PARAMETERS = {"linear": (), "rbf": ("gamma",), "poly": ("gamma", "degree", "coef0")}


def _model(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="The model", show_default=False, **options)


def _table(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Categories, text and gaps", show_default=False, **options)


def _search(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Cross-validation", show_default=False, **options)


@dataclass(frozen=True)
class Candidates:
    kernel: Annotated[
        list[KernelType] | None, _model("linear (default), rbf or poly. Repeat it to compare.", metavar="TYPE")
    ] = None
    C: Annotated[list[float] | None, _model("The price of slack, default 1. May be repeated.", "--C", "-C")] = None
    gamma: Annotated[list[str] | None, _model("A number, or scale (default). May be repeated.", metavar="G")] = None
    degree: Annotated[list[int] | None, _model("Of poly, default 3. May be repeated.")] = None
    coef0: Annotated[list[float] | None, _model("Of poly, default 0. May be repeated.")] = None

    def kernels(self) -> list[dict[str, Any]]:
        """Each kernel with every combination of the parameters that it has."""
        values = given(self) | ({"gamma": list(map(_gamma, self.gamma))} if self.gamma else {})
        types = [kind.value for kind in self.kernel or ()]
        for name in _PARAMETERS["poly"]:
            users = [kind for kind, parameters in _PARAMETERS.items() if name in parameters]
            if name in values and set(users).isdisjoint(types):
                raise typer.BadParameter(f"It needs --kernel {' or '.join(users)}.", param_hint=f"--{name}")
        kernels = []
        for kind in types:
            names = [name for name in _PARAMETERS[kind] if name in values]
            combinations = product(*(values[name] for name in names))
            kernels += [{"type": kind, **dict(zip(names, chosen, strict=True))} for chosen in combinations]
        return kernels


@dataclass(frozen=True)
class Fitting:
    scaling: Annotated[
        Literal["none", "standard", "minmax"] | None, _model("none (default), standard or minmax.", metavar="METHOD")
    ] = None
    hard_margin: Annotated[bool | None, _model("Allow no slack.", "--hard-margin")] = None
    loss: Annotated[Literal["sum", "mean"] | None, _model("Default sum.")] = None
    class_weights: Annotated[str | None, _model("balanced, or POSITIVE:NEGATIVE such as 3:1.", metavar="W")] = None
    probability: Annotated[bool | None, _model("Also learn to give probabilities.", "--probability")] = None
    time_limit: Annotated[float | None, _model("Seconds, default 60.")] = None
    description: Annotated[str | None, _model("Kept with the version.")] = None
    tags: Annotated[list[str] | None, _model("Kept with the version. May be repeated.", "--tag")] = None


@dataclass(frozen=True)
class Preprocessing:
    missing: Annotated[
        Literal["median", "refuse"] | None, _table("A missing number: median (default) or refuse.", metavar="RULE")
    ] = None
    unknown: Annotated[
        Literal["ignore", "refuse"] | None, _table("An unseen category: ignore (default) or refuse.", metavar="RULE")
    ] = None
    analyzer: Annotated[
        Literal["word", "char"] | None, _table("Text by word (default) or, as for Chinese, by char.", metavar="UNIT")
    ] = None
    ngrams: Annotated[str | None, _table("The fewest and most of those in a term. Default 1,1.", metavar="N,M")] = None
    min_df: Annotated[int | None, _table("Keep terms that this many rows hold. Default 1.")] = None

    def options(self) -> dict[str, Any]:
        fields = given(self) | ({} if self.ngrams is None else {"ngrams": _ngrams(self.ngrams)})
        if text := {name: fields.pop(name) for name in ("analyzer", "ngrams", "min_df") if name in fields}:
            fields["text"] = text
        return {"preprocessing": fields} if fields else {}


@dataclass(frozen=True)
class Validation:
    search: Annotated[bool, _search("Choose whatever is not given of the kernel and C.", "--search")] = False
    folds: Annotated[int | None, _search("Default 5.")] = None
    seed: Annotated[int | None, _search("Of the folds, default 0.")] = None
    metric: Annotated[
        Literal["accuracy", "balanced_accuracy", "f1", "roc_auc"] | None,
        _search("accuracy (default), balanced_accuracy, f1 or roc_auc.", metavar="NAME"),
    ] = None


def training_options(candidates: Candidates, fitting: Fitting, validation: Validation) -> dict[str, Any]:
    """More than one candidate, or any option of the cross-validation, asks for a search."""
    options = given(fitting)
    if fitting.class_weights not in (None, "balanced"):
        options["class_weights"] = _class_weights(options["class_weights"])
    kernels, costs = candidates.kernels(), candidates.C or []
    if costs and fitting.hard_margin:
        raise typer.BadParameter("A hard margin has no C. Leave out one of the two.", param_hint="--C")
    search = given(validation)
    if search.pop("search") or search or len(kernels) > 1 or len(costs) > 1:
        lists = {"kernels": kernels, "C": costs}
        return options | {"search": search | {name: values for name, values in lists.items() if values}}
    return options | ({"kernel": kernels[0]} if kernels else {}) | ({"C": costs[0]} if costs else {})


def _gamma(text: str) -> float | str:
    try:
        return text if text == "scale" else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is neither a number nor scale.", param_hint="--gamma") from None


def _ngrams(text: str) -> list[int]:
    try:
        shortest, longest = map(int, text.split(","))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not like 1,2.", param_hint="--ngrams") from None
    return [shortest, longest]


def _class_weights(text: str) -> dict[str, float]:
    try:
        return dict(zip(("positive", "negative"), map(float, text.split(":")), strict=True))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is neither balanced nor like 3:1.", param_hint="--class-weights") from None
