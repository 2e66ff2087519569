"""The measurements of tutorials/results.md that `reproduce` does not make.

From the repository root:  pip install -e ".[studies]";  python -m tutorials.studies NAME ...
Each study prints the rows of one table.
"""

import sys

lazy from . import (
    benchmark,
    learning,
    long_training,
    oracle,
    papers,
    sketched_claims,
    tables,
    variants,
)

STUDIES = {
    "objectives": lambda: papers.measure_objectives(),
    "brackets": lambda: papers.measure_brackets(),
    "choices": lambda: papers.measure_choices(),
    "claims": lambda: papers.measure_claims(),
    "time": lambda: papers.measure_stability(),
    "40-6": lambda: long_training.measure_40_6(),
    "sketched-claims": lambda: sketched_claims.measure_claims(),
    "variants": lambda: variants.measure_variants(),
    "controls": lambda: papers.measure_controls(),
    "rounding": lambda: papers.measure_rounding(),
    "samples": lambda: learning.measure_samples(),
    "bars": lambda: learning.measure_bars_ablation(),
    "dirty": lambda: learning.measure_corruptions(),
    "ensembles": lambda: learning.measure_nets_on_ensembles(),
    "fallback": lambda: learning.measure_learn_on_ensembles(),
    "tables": lambda: tables.measure_tables(),
    "input-scale": lambda: tables.measure_input_scale(),
    "mutants": lambda: oracle.measure_mutants(),
    "tolerances": lambda: oracle.measure_tolerances(),
    "precisions": lambda: oracle.measure_precisions(),
    "step": lambda: benchmark.time_step(),
    "tasks": lambda: benchmark.time_tasks(),
    "scale": lambda: benchmark.time_scale(),
    "memory": lambda: benchmark.measure_memory(),
}

if __name__ == "__main__":
    names = sys.argv[1:]
    if not names or not set(names) <= STUDIES.keys():
        sys.exit(f"name one or more of the studies: {', '.join(STUDIES)}")
    for name in names:
        STUDIES[name]()
