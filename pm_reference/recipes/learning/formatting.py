"""The text of a result of `learn`."""

from math import floor, log, log10
from random import Random

from ...codes import Code, Codeword, compute_entropy
from ..scaling import ColumnScaler
from .dataset import Dataset, Group

MAX_LINE_LENGTH = 100
MAX_TABLE_ROWS = 33  # for samples
MAX_ROWS_WITHOUT_HINT = 8  # fewer distinct rows are unlikely to be samples
REDUNDANCY_RESOLUTION = 0.0005  # in nats: half the last printed digit
SIMULATED_ROWS = 20_000  # in all the trials that estimate sampling noise
MAX_TRIALS = 20


def truncate_line(line: str) -> str:
    if len(line) <= MAX_LINE_LENGTH:
        return line
    return line[: line.rindex(" ", 0, MAX_LINE_LENGTH - 3)] + " ..."


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_ensemble_table(dataset: Dataset, code: Code) -> list[str]:
    """Return a line for each pattern, and one with the code's criteria."""
    lines = ["probability  codeword <- pattern"]
    for p, codeword, x in zip(dataset.p, code.codewords, dataset.distinct_rows):
        lines.append(truncate_line(f"{p:11.4f}  {codeword} <- {x}"))
    kept = f"nats kept {code.information:.3f} of {compute_entropy(code.p):.3f}"
    figures = f"({kept}, redundancy {code.redundancy:.5f})"
    if code.invertible and code.factorial:
        return [*lines, f"factorial {figures}"]
    existence = "one exists" if dataset.baseline_code.factorial else "no factorial code exists"
    return [*lines, f"not factorial {figures}: {existence}"]


def format_ensemble(dataset: Dataset, code: Code, nets_code: Code | None) -> str:
    lines = [f"An ensemble of {format_count(len(dataset.distinct_rows), 'pattern')}."]
    if len(dataset.distinct_rows) > MAX_ROWS_WITHOUT_HINT:
        lines[0] += ' If they are noisy samples, pass job="samples".'
    if nets_code is None:
        lines.append("The nets learned this code.")
    else:
        codewords = format_count(len(nets_code.codeword_probabilities), "distinct codeword")
        reached = f"{codewords}, with redundancy {nets_code.redundancy:.5f}"
        lines.append(f"Sorting made this code. The nets reached only {reached}.")
    return "\n".join(lines + format_ensemble_table(dataset, code))


def format_value(value: float, column: ColumnScaler) -> str:
    """Round to about a hundredth of the range of the column's inliers."""
    if column.high > column.low:
        value = round(value, 2 - floor(log10(column.high - column.low) + 0.5))
    return f"{value + 0.0:.15g}"  # adding 0 turns -0 into 0


def format_samples_table(dataset: Dataset, groups: dict[Codeword, Group]) -> list[str]:
    codewords = sorted(groups, key=lambda codeword: -groups[codeword].share)
    lines = [" share  codeword <- centroid"]
    for codeword in codewords[:MAX_TABLE_ROWS]:
        bits = "".join(map(str, codeword))
        row = ", ".join(map(format_value, groups[codeword].typical, dataset.columns))
        lines.append(truncate_line(f"{groups[codeword].share:6.1%}  {bits} <- ({row})"))
    if omitted := codewords[MAX_TABLE_ROWS:]:
        fraction = sum(groups[codeword].share for codeword in omitted)
        lines.append(f"{fraction:6.1%}  in {format_count(len(omitted), 'rarer codeword')}")
    return lines


def format_outliers(dataset: Dataset) -> list[str]:
    lines = []
    for j, (column, values) in enumerate(zip(dataset.columns, zip(*dataset.rows))):
        imputed = [x for x in values if column.is_missing(x)]
        clipped = [x for x in values if column.is_outlier(x) and not column.is_missing(x)]
        for outliers, action in (imputed, "imputed as missing"), (clipped, "clipped"):
            if outliers:
                extent = f"from {min(outliers):g} to {max(outliers):g}"
                count = format_count(len(outliers), "outlier")
                lines.append(f"Column {j} has {count} {extent}, {action}.")
    return [*lines, 'To treat them as data, pass outliers="keep".'] if lines else []


def simulate_redundancies(code: Code, row_count: int) -> list[float]:
    """Return the redundancies of samples of `row_count` rows whose bits are independent."""
    rng = Random(0)
    marginals = [float(marginal.get(1, 0)) for marginal in code.bit_marginals]
    redundancies = []
    for _ in range(min(MAX_TRIALS, max(1, SIMULATED_ROWS // row_count))):
        codewords = [[int(rng.random() < p) for p in marginals] for _ in range(row_count)]
        redundancies.append(Code(codewords).redundancy)
    return redundancies


def format_redundancy(dataset: Dataset, code: Code) -> str:
    line = f"Its redundancy is {code.redundancy:.3f} nats"
    row_count = len(dataset.rows)
    if all(count % 1 == 0 for count in dataset.counts):  # their sum is the sample size
        row_count = min(int(sum(dataset.counts)), max(row_count, SIMULATED_ROWS))
    simulated = simulate_redundancies(code, row_count)
    if code.redundancy <= max(simulated) + REDUNDANCY_RESOLUTION:
        return f"{line}, which is no more than sampling noise."
    return f"{line}, of which about {sum(simulated) / len(simulated):.3f} is sampling noise."


def format_samples(
    dataset: Dataset, code: Code, groups: dict[Codeword, Group], error: float
) -> str:
    lines = [f"Samples: {format_count(len(dataset.rows), 'row')}."]
    if dataset.can_be_ensemble:
        lines[0] += ' To give each distinct row its own codeword, pass job="ensemble".'
    lines += format_samples_table(dataset, groups) + format_outliers(dataset)

    bit_count = sum(len(marginal) > 1 for marginal in code.bit_marginals)
    subject = "1 bit explains" if bit_count == 1 else f"{bit_count} bits explain"
    scope = "all rows"
    if dataset.excludes_outliers:
        row_count = sum(not dataset.has_outlier(x) for x in dataset.rows)
        scope = f"the {row_count:,} rows without outliers"
    lines.append(f"{subject} {1 - error:.1%} of the range-scaled variance of {scope}.")
    kept = f"{code.information:.3f} nats of information in {format_count(len(groups), 'codeword')}"
    lines.append(f"The code keeps {kept}; the units' capacity is {dataset.units * log(2):.3f}.")
    if code.invertible and code.factorial:
        lines.append("It is factorial.")
    elif bit_count > 1:
        lines.append(format_redundancy(dataset, code))
    return "\n".join(lines)
