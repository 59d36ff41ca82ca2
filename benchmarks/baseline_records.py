"""The peer of the records benchmark: plain FastAPI over a scikit-learn pipeline, with a frame for each request."""

import os
from typing import Any

import joblib
import pandas as pd
from fastapi import FastAPI
from pydantic import BaseModel

MODELS = joblib.load(os.environ["BASELINE_MODELS"])
app = FastAPI()


class Rows(BaseModel):
    records: list[dict[str, Any]]


@app.get("/health/ready")
async def ready() -> dict[str, str]:
    return {"status": "ok"}


@app.post("/v1/models/{name}/versions/latest/score")
def score(name: str, rows: Rows) -> dict[str, list[float]]:
    return {"scores": MODELS[name].decision_function(pd.DataFrame(rows.records)).tolist()}
