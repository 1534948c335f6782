"""The order in which tasks get their attempts."""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from bot.engine.job import Job

# Every task gets its first attempt before any gets its second, and its third before any gets its fourth.
# Finer turns would keep emptying the server's prompt cache.
ROUNDS = (1, 3, sys.maxsize)


def turns(jobs: Sequence[Job], tree: Callable[[], str]) -> Iterator[tuple[Job, int]]:
    """Each open job with the number of attempts that it may reach. `tree` tells the destination's state."""
    for is_addressed, limit in product((True, False), ROUNDS):  # a plain TODO seldom ends in a commit
        yield from ((job, limit) for job in jobs if not job.outcome and job.task.addressed is is_addressed)
    settled = None
    while settled != tree():  # each delivery may let another waiting candidate land
        settled = tree()
        yield from ((job, ROUNDS[-1]) for job in jobs if job.waiting and not job.outcome)
