"""What `python -m pm_reference` shows: §12.1's experiment 1, as in chapter 3."""

from ..codes import Code
from ..recipes.learning.dataset import build_dataset
from ..recipes.learning.formatting import format_ensemble_table
from ..settings import OFF_LINE
from ..training import encode, train
from .experiments.outcome import iterate_checkpoints
from .patterns import one_hot

SEED = 1  # about one seed in four ends in a local maximum; this one does not
MAX_EPOCHS = 1000
PRINT_INTERVAL = 30  # epochs
BAR_LENGTH = 30  # characters, for a V_C of 1


def demonstrate() -> None:
    patterns = one_hot(4)
    print("Two units code four patterns. Each unit's predictor sees the other unit.")
    print("V_C is the predictors' mean squared error: 0.5 for independent binary units.\n")
    print("presentations  the four codes                                  V_C")
    for epoch, state in iterate_checkpoints(train(patterns, OFF_LINE, seed=SEED), MAX_EPOCHS):
        if epoch % PRINT_INTERVAL != 0:
            continue
        code = Code([encode(state, x) for x in patterns])
        V_C = state.objective / len(patterns)
        outputs = "   ".join(f"{a:.2f} {b:.2f}" for a, b in code.y)
        bar = "#" * round(BAR_LENGTH * V_C)
        print(f"{epoch * len(patterns):13}  {outputs}   {V_C:.3f} {bar}")
        if code.solved():
            break
    print()
    dataset = build_dataset(patterns, units=2, probabilities=None)
    print(*format_ensemble_table(dataset, code), sep="\n")
