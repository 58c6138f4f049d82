"""The time of day, and long waits. Tests swap both, to make hours pass at once."""

import time

from toprope.base.process import pause

now = time.time
sleep = pause
