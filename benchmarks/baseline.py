"""The peer of the serving benchmark: plain FastAPI over `SVC.decision_function`."""

import os

import joblib
from fastapi import FastAPI
from pydantic import BaseModel

MODELS = joblib.load(os.environ["BASELINE_MODELS"])
app = FastAPI()


class Rows(BaseModel):
    points: list[list[float]]


@app.get("/health/ready")
async def ready() -> dict[str, str]:
    return {"status": "ok"}


@app.post("/v1/models/{name}/versions/latest/score")
def score(name: str, rows: Rows) -> dict[str, list[float]]:
    return {"scores": MODELS[name].decision_function(rows.points).tolist()}
