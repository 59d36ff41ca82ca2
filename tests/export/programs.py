"""The real LIBSVM and LIBLINEAR, from Debian's libsvm-tools and liblinear-tools."""

import ctypes
import shutil
import subprocess
from ctypes.util import find_library
from functools import cache

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

_PROGRAMS = ("svm-train", "svm-predict", "liblinear-train", "liblinear-predict")

needs_programs = pytest.mark.skipif(
    not all(map(shutil.which, _PROGRAMS)),
    reason="libsvm-tools or liblinear-tools is not installed, so model files are not checked against them.",
)


def run(program, options, *files):
    subprocess.run([program, "-q", *options.split(), *files], check=True, capture_output=True)


def write_rows(path, points, labels, zero_based=False):
    dump_svmlight_file(points, labels, str(path), zero_based=zero_based)
    return path


def predicted(program, model, rows, options=""):
    """The labels, and with `-b 1` each label's probabilities."""
    run(f"{program}-predict", options, rows, model, output := rows.with_suffix(".out"))
    if not options:
        return np.loadtxt(output)
    labels = map(int, output.read_text().partition("\n")[0].split()[1:])
    return dict(zip(labels, np.loadtxt(output, skiprows=1)[:, 1:].T, strict=True))


class _Node(ctypes.Structure):
    _fields_ = (("index", ctypes.c_int), ("value", ctypes.c_double))


@cache
def _library(name):
    return ctypes.CDLL(find_library(name))


def decision_values(program, model, points, bias=-1):
    """Every digit of the scores for the first label, which the programs do not print but their libraries give."""
    library, prefix = (_library("svm"), "svm_") if program == "svm" else (_library("linear"), "")
    load = getattr(library, f"{prefix}load_model")
    load.restype = ctypes.c_void_p
    loaded, values, scores = ctypes.c_void_p(load(bytes(model))), (ctypes.c_double * 2)(), []
    assert loaded
    for row in points.tolist():
        entries = [*enumerate(row + [bias] * (bias >= 0), start=1), (-1, 0)]
        getattr(library, f"{prefix}predict_values")(loaded, (_Node * len(entries))(*entries), values)
        scores.append(values[0])
    return np.array(scores)
