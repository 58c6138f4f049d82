"""The review flow, with the simplifier as its panel."""

from functools import partial

from toprope.flows.review import review
from toprope.flows.roles import SIMPLIFIER

simplify = partial(review, role=SIMPLIFIER)
