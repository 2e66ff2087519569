"""The file of a saved result: JSON, with a format number and a checksum.

Every later release must open every earlier format. The file has the fitted scalers and
transform, so that a change to how those are fitted cannot change a saved result.
"""

import json
from fractions import Fraction
from pathlib import Path
from typing import Any
from zlib import crc32

from ...codes import Code
from ...core.settings import Settings
from ...training import State, TransformedState
from ...validation.values import make_error, require
from ..objective import WeightedObjective
from ..scaling import ColumnScaler
from ..transforms import LinearTransform, OneHotTransform
from .dataset import Dataset

FORMAT = 1
STATE_FIELDS = ["encoder", "predictors", "decoder", "mean"]

type JSONObject = dict[str, Any]


def compute_checksum(fields: JSONObject) -> int:
    """Return a CRC that does not depend on key order, or on whether 1 is written as 1.0."""
    as_floats = json.loads(
        json.dumps(fields), parse_int=float, parse_float=lambda x: float(x) + 0.0
    )
    return crc32(json.dumps(as_floats, sort_keys=True).encode())


def serialize(dataset: Dataset, state: TransformedState, nets_code: Code | None) -> JSONObject:
    settings = state.settings._asdict()
    objective = settings.pop("objective")
    del settings["error"]
    fields = vars(dataset) | state._asdict()
    names = ["job", "units", "rows", "distinct_rows", *STATE_FIELDS]
    result = {name: fields[name] for name in names} | {
        "counts": [str(c) if isinstance(c, Fraction) else c for c in dataset.counts],
        "columns": [column._asdict() for column in dataset.columns],
        "settings": settings,
        "nets_codewords": nets_code.rows if nets_code else None,
    }
    if isinstance(transform := state.transform, LinearTransform):
        result["linear_transform"] = [transform.centre, transform.cholesky_factor, transform.gain]
        result["coefficients"] = [objective.alpha, objective.beta, objective.delta]
    return result


def deserialize(fields: JSONObject) -> tuple[Dataset, TransformedState, Code | None]:
    columns = [ColumnScaler(**column) for column in fields["columns"]]
    patterns = list(map(tuple, fields["distinct_rows"]))
    counts = [Fraction(c) if isinstance(c, str) else c for c in fields["counts"]]
    dataset = Dataset(fields["rows"], patterns, counts, columns, fields["units"], fields["job"])

    settings = Settings(**fields["settings"])
    transform: LinearTransform | OneHotTransform = OneHotTransform(columns, patterns)
    if "linear_transform" in fields:
        transform = LinearTransform(columns, *fields["linear_transform"])
        alpha, beta, delta = fields["coefficients"]
        objective = WeightedObjective(alpha, beta, delta, transform.inverse_transform)
        settings = settings._replace(objective=objective)
    nets = State(settings, *[fields[name] for name in STATE_FIELDS])
    state = TransformedState(*nets, transform)
    nets_codewords = fields["nets_codewords"]
    return dataset, state, Code(nets_codewords, counts) if nets_codewords else None


def write_fields(path: str | Path, fields: JSONObject) -> None:
    document = {"format": FORMAT, "crc32": compute_checksum(fields), "result": fields}
    Path(path).write_text(json.dumps(document, allow_nan=False) + "\n", encoding="utf-8")


def read_fields(path: str | Path) -> JSONObject:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        advice = "for a pickle, run python -m tutorials.migrate_pickle"
        raise ValueError(f"{path} is not valid JSON ({error}); {advice}") from None
    is_result = isinstance(document, dict) and document.keys() == {"format", "crc32", "result"}
    require(is_result, f"{path} is not a saved result: its keys must be format, crc32 and result")
    if document["format"] != FORMAT:
        raise make_error(f"{path}: format", f"{FORMAT} in this release", document["format"])
    fields: JSONObject = document["result"]
    is_intact = compute_checksum(fields) == document["crc32"]
    require(is_intact, f"{path} is damaged: its contents do not match its checksum")
    return fields
