"""Run a page's examples, so that a picture or a test can use what they made."""

import doctest
from pathlib import Path


def run_examples(page):
    """The page's variables after its last example."""
    text = Path(__file__).with_name(page).read_text(encoding="utf-8")
    variables = {}
    for example in doctest.DocTestParser().get_examples(text):
        if example.exc_msg is None:  # the others are meant to fail
            exec(example.source, variables)
    return variables
