"""The review flow, with the validator as its panel."""

from functools import partial

from toprope.flows.review import review
from toprope.flows.roles import VALIDATOR

validate = partial(review, role=VALIDATOR)
