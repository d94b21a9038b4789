"""Tables to and from pandas and polars."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import narwhals.stable.v2 as nw

Library: TypeAlias = Literal["pandas", "polars"]
Columns: TypeAlias = dict[str, Any]
Frame: TypeAlias = Any
"""A pandas or polars DataFrame."""


def is_frame(value: object) -> bool:
    return nw.dependencies.is_into_dataframe(value)


def library_of(inputs: Iterable[object], named: Library | None) -> Library:
    """Results come in the library that was asked for, or that the input came in."""
    is_polars = any(map(nw.dependencies.is_polars_dataframe, inputs))
    return named or ("polars" if is_polars else "pandas")


def cells_of(frame: Frame) -> list[tuple[str, list[Any]]]:
    """Each column's name and values, with None for what is missing. A named index counts too."""
    if nw.dependencies.is_pandas_dataframe(frame):
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(levels) if levels else frame
    columns = []
    for column in nw.from_native(frame, eager_only=True).iter_columns():
        values = column.to_list()
        for row in column.is_null().to_numpy().nonzero()[0]:
            values[row] = None
        columns.append((str(column.name), values))
    return columns


def frame_of(columns: Columns, library: Library) -> Frame:
    if library == "pandas":
        import pandas

        return pandas.DataFrame(columns)
    import polars

    return polars.DataFrame(columns, nan_to_null=True, strict=False)
