"""The Python client. With `softmargin.errors`, these names are the package's whole public surface."""

from softmargin.client._client import Client
from softmargin.schemas.classes import Questions
from softmargin.schemas.datasets import Dataset, DatasetRows, Preview
from softmargin.schemas.fit import Solved
from softmargin.schemas.grading import Grades
from softmargin.schemas.jobs import Job
from softmargin.schemas.registry import Alias, HistoryEntry, ModelInfo, Version, Weights
from softmargin.schemas.scoring import Evaluation, Predictions, Samples, Scores

__all__ = [
    "Alias",
    "Client",
    "Dataset",
    "DatasetRows",
    "Evaluation",
    "Grades",
    "HistoryEntry",
    "Job",
    "ModelInfo",
    "Predictions",
    "Preview",
    "Questions",
    "Samples",
    "Scores",
    "Solved",
    "Version",
    "Weights",
]
