"""Chooses the reader for a file, by its content: names such as `a9a.t` or `magic04.data` say nothing."""

from softmargin.readers.delimited import DelimitedText
from softmargin.readers.libsvm import looks_like_libsvm, read_libsvm
from softmargin.readers.table import read_table
from softmargin.readers.text import Text, count_rows, encoding_of
from softmargin.readers.upload import Contents, Upload, refusal
from softmargin.readers.workbook import Sheet
from softmargin.schemas.datasets import NO_LABELS, UploadOptions

_ZIP, _GZIP, _OLD_OFFICE = b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"


def _refuse_table_options(options: UploadOptions) -> None:
    """Those that would change the data, were they not ignored."""
    given = {
        "label_column": options.label_column not in (None, NO_LABELS),
        "ignore_columns": options.ignore_columns,
        "index_column": options.index_column,
        "header": options.header,
    }
    for option in filter(given.get, given):
        raise refusal(f"`{option}` is for tables, and this is a LIBSVM file. Leave it out, or send `format`.", option)


def read_file(upload: Upload) -> Contents:
    options = upload.options
    with upload.path.open("rb") as file:
        signature = file.read(4)
    if not signature:
        raise refusal("The file is empty. Check the export that made it.")
    if signature.startswith(_GZIP):
        raise refusal("The file is compressed with gzip. Unpack it, and send what it holds.")
    if signature == _OLD_OFFICE:
        raise refusal("The file is an old .xls workbook, or has a password. Save it as xlsx or CSV, without one.")
    if options.format == "xlsx" or (options.format is None and signature == _ZIP):
        return read_table(upload, Sheet(upload))
    encoding = encoding_of(upload)
    n_rows = count_rows(upload, encoding)
    with Text(upload, encoding) as text:
        text.skip(options.skip_lines)
        first_lines = text.read() + text.read(0)  # One more, since a wide table's header may fill the first piece.
    if options.format == "libsvm" or (options.format is None and looks_like_libsvm(first_lines)):
        _refuse_table_options(options)
        return read_libsvm(upload, encoding)
    return read_table(upload, DelimitedText(upload, encoding, first_lines, n_rows))
