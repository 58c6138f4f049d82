"""Long plans, and phases built at once."""

from concurrent.futures import ThreadPoolExecutor
from statistics import mean

from measure import fresh, report_ratio, seconds
from support.planning import BUILD_PHASE, PLAN, plan_of

WITH_RESUMING = 1.1
"""At each gate a new process reads the plan and replays the finished phases, which grows with the plan."""


def phase_times(count, plans=1):
    """`lfg` starts a process at every gate, so this counts resuming too. The last phase, and shipping, are left out."""
    for _ in range(plans):
        with fresh() as repo:
            repo.add_remote()
            repo.agent("builder", BUILD_PHASE)
            repo.write(PLAN, plan_of(*[None] * count, command="true"))
            repo.drive("lfg", PLAN, "--trust", "branch:new", expect=3)
            for _ in range(count - 1):
                yield seconds(repo, ["toprope", "approve"], expect=3)


def long_and_short():
    """In turns, since a machine's speed drifts by more than the difference."""
    pairs = zip(phase_times(100), phase_times(10, plans=11), strict=True)
    return tuple(map(mean, zip(*pairs, strict=True)))


def whole_plan(count):
    """Seconds for each phase, with the run's start shared among them."""
    with fresh() as repo:
        repo.agent("builder", BUILD_PHASE)
        repo.write(PLAN, plan_of(*[None] * count, command="true"))
        return seconds(repo, ["toprope", "implement", PLAN, "--trust"]) / count


def side_by_side():
    """A long plan cannot take turns with short ones, so they run at the same time, and meet the same machine."""
    short = [whole_plan(10)]  # The warm-up.
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(whole_plan, 100)
        while not long.done():
            short.append(whole_plan(10))
    return long.result(), mean(short[1:-1])  # The last had the machine to itself for a while.


def four_phases(jobs, slow_roles):
    with fresh() as repo:
        repo.configure(limits={"agents": 8})
        repo.agent("builder", f"sleep 2; {BUILD_PHASE}")
        for role in slow_roles:
            repo.agent(role, "sleep 2")
        repo.write(PLAN, plan_of(*["none"] * 4))
        return seconds(repo, ["toprope", "implement", PLAN, "--trust", "--jobs", jobs])


def main():
    pairs = [side_by_side() for _ in range(3)]
    report_ratio("a phase of 100 / a phase of 10, implement", tuple(map(mean, zip(*pairs, strict=True))), 1)
    report_ratio("a phase of 100 / a phase of 10, lfg", long_and_short(), WITH_RESUMING)
    for name, roles in (("a 2 s builder", ()), ("2 s for every role", ("reviewer", "validator"))):
        pair = (four_phases(4, roles), four_phases(1, roles))
        report_ratio(f"4 phases with {name}, --jobs 4 / --jobs 1", pair, 0.4)
