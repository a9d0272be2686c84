"""A Parquet file as the text of a table, so that one reader judges both."""

import io
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from ._blocks import MAX_CHARACTERS
from ._errors import ReadError, quote
from ._parts import MOST_VALUES, at_most

_CELLS_AT_ONCE = 1 << 20
_PANDAS_INDEX = "__index_level_0__"


def parquet_text(path: Path) -> Iterator[str]:
    """Tab-separated, with every number exact."""
    with path.open("rb") as opened:
        try:
            yield from _text(pyarrow.parquet.ParquetFile(opened))
        except ReadError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise ReadError(f"it is not a Parquet file, or is damaged: {error}") from None


def _text(file: pyarrow.parquet.ParquetFile) -> Iterator[str]:
    facts, schema = file.metadata, file.schema_arrow
    at_most(facts.num_rows * facts.num_columns, MOST_VALUES, "values")
    unpacked = sum(facts.row_group(i).total_byte_size for i in range(facts.num_row_groups))
    at_most(unpacked, MAX_CHARACTERS, "bytes unpacked")
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        raise ReadError(f"the column {quote(nested[0])} holds lists; give each channel a column")
    # An index belongs before the columns, where pandas would show it.
    index = [
        n for n in (schema.pandas_metadata or {}).get("index_columns", []) if n in schema.names
    ]
    order = sorted(range(len(schema)), key=lambda i: schema.names[i] not in index)
    names = ["" if schema.names[i] == _PANDAS_INDEX else schema.names[i] for i in order]
    rows = max(1, _CELLS_AT_ONCE // max(1, len(order)))
    for count, batch in enumerate(file.iter_batches(rows)):
        columns = [batch.column(i) for i in order]
        exact = [c.cast(pa.float64()) if pa.types.is_floating(c.type) else c for c in columns]
        lines = io.BytesIO()
        options = pyarrow.csv.WriteOptions(include_header=count == 0, delimiter="\t")
        pyarrow.csv.write_csv(pa.record_batch(exact, names), lines, options)
        yield lines.getvalue().decode()
