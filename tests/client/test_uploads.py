import gzip
import io
import os

import numpy as np
import pandas as pd
import pytest

from softmargin.errors import InvalidRequest

TEXT = "größe,zip,label\n0.1,02134,1\n2.5,10001,-1\n"
RECORDS = [{"größe": 0.1, "zip": "02134"}, {"größe": 2.5, "zip": "10001"}]


def pipe():
    reader, writer = os.pipe()
    os.write(writer, TEXT.encode())
    os.close(writer)
    return open(reader, "rb")  # noqa: PTH123


@pytest.mark.parametrize("opened", [pipe, lambda: io.StringIO(TEXT), lambda: io.BytesIO(gzip.compress(TEXT.encode()))])
def test_a_file_object_is_uploaded(client, opened):
    with opened() as file:
        dataset = client.upload(file, column_types={"zip": "category"})
    assert (dataset.filename, client.dataset_rows(dataset.id).records) == (None, RECORDS)


def test_a_frame_keeps_its_values_and_its_categories(client):
    columns = {
        0: np.float32([0.1, np.nan]),
        "zip": pd.Categorical([2134, 10001]),
        "mixed": ["low", None],
        "left": [True, False],
    }
    frame = pd.DataFrame(columns, index=[7, 3]).astype({"mixed": object})
    rows = client.dataset_rows(client.upload(frame, positive_label=True).id)
    assert rows.records == [
        {"0": float(np.float32(0.1)), "zip": "2134", "mixed": "low"},
        {"0": None, "zip": "10001", "mixed": None},
    ]
    assert rows.labels == [1, -1]
    with pytest.raises(InvalidRequest, match="a path, a file object or a data frame"):
        client.upload([[1, 2]])
