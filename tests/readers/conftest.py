import pytest

from softmargin.errors import InvalidRequest
from softmargin.readers.files import read_file
from softmargin.readers.upload import Upload
from softmargin.schemas.datasets import UploadOptions
from softmargin.settings import Settings
from softmargin.svm.arrays import to_dense


class Read:
    def __init__(self, upload):
        self.matrix, labels, self.names, self.reading = read_file(upload)
        self.labels = None if labels is None else labels.tolist()
        self.warnings = [warning.code for warning in upload.warnings]

    @property
    def points(self):
        return to_dense(self.matrix).tolist()


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """`read(text or bytes, **options)`. `model` is a list of names or a width, and `limits` are settings."""
    path, settings = tmp_path_factory.mktemp("files") / "upload", Settings()

    def read_content(content, *, model=None, limits=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        width, names = (len(model), model) if isinstance(model, list) else (model, None)
        return Read(Upload(path, UploadOptions(**options), settings.model_copy(update=limits), width, names))

    return read_content


@pytest.fixture(scope="session")
def refused(read):
    """The error of a file that must be refused."""

    def error_of(content, kind=InvalidRequest, **options):
        with pytest.raises(kind) as caught:
            read(content, **options)
        return caught.value

    return error_of
