"""Runs a draft's cases: dry, and then against no skill or the version that it would replace."""

from pathlib import Path

from msgspec.structs import replace

from toprope.base.paths import state_dir
from toprope.base.text import plural
from toprope.engine.context import Context
from toprope.engine.journal import Journal, Step
from toprope.evals import results
from toprope.evals.dry import DryCase, dry_run
from toprope.evals.evaluation import Evaluation, Options
from toprope.evals.records import Rig, Trial
from toprope.evals.scheduler import Series
from toprope.evals.settings import load_settings
from toprope.flows.capture.drafts import Draft
from toprope.flows.capture.proof import REPLAY, TRIALS, VARIATION, Measure
from toprope.harness.job import Agent, Reply, Usage
from toprope.harness.prompts import paragraphs
from toprope.skills.cases import Case
from toprope.skills.validation import Skill, load_valid

TRIAL_ROLE = "trial"
Measured = tuple[dict[str, Measure], list[str]]
"""The replay and the variations apart, and what stood in the way, if anything did."""


def rejections(context: Context, draft: Draft) -> dict[str, str]:
    """By id, why a case cannot tell a good agent from one that does nothing."""
    skill, cases = _staged(draft)
    tried = dry_run(skill, _rig(context, None), cases, context.workspace.root)
    return {case.id: why for case in tried if (why := _objection(case))}


def measure(context: Context, draft: Draft, step: Step) -> Measured:
    (skill, cases), agent, root = _staged(draft), _trial_agent(context), context.workspace.root
    options = Options(
        TRIALS,
        baseline=True,
        against=str(draft.destination) if draft.replaces else None,
        max_usd=_money_left(context, agent),
        concurrency=load_settings(root)[0].concurrency,
        repository=root,
    )
    evaluation = Evaluation(skill, _rig(context, agent), cases, options)
    with context.progress.activity("trials") as activity:

        def progress(series: Series | None, done: int, planned: int) -> None:
            activity.detail = f"{done} of {planned}"
            if series:
                _record(context.journal, step, agent, series)

        context.journal.record(step, "started")
        evaluation.run(progress)
        activity.result, activity.ok = "done", True
    ran = evaluation.results().cases
    groups = {kind: [case for case in ran if case.id.startswith(kind)] for kind in (REPLAY, VARIATION)}
    notes = [_why_stopped(context, evaluation)] if evaluation.stopped else []
    return {kind: _measure(group) for kind, group in groups.items() if group}, [*notes, *_obstacles(ran)]


def _money_left(context: Context, agent: Agent) -> float | None:
    """As for any job of a run, the limit cannot apply to an agent that reports no cost."""
    earlier = [job for job in context.journal.attempts() if job.harness == agent.harness and job.outcome == "ok"]
    if (limit := context.launch.max_usd) is None or any(job.usd is None for job in earlier):
        return None
    return limit - context.journal.known_cost()


def _record(journal: Journal, step: Step, agent: Agent, series: Series) -> None:
    """As a job of the run, so that its cost counts and `log` has its transcript."""
    trial, attempt = series.trials[-1], journal.begin_attempt(step.key, TRIAL_ROLE, agent)
    spent, case = trial.usage + trial.judge_usage, series.order.case
    heading = f"{case.id}{', baseline' * series.order.is_baseline}: {trial.status}"
    (attempt.folder / "transcript.txt").write_text(
        paragraphs(heading, trial.reason, trial.transcript), encoding="utf-8", errors="replace"
    )
    reply = Reply(model=agent.model, usage=Usage(spent.tokens_in, spent.tokens_out, spent.usd))
    attempt.finish("error" if trial.status == "error" else "ok", reply, trial.duration_ms / 1000)


def _why_stopped(context: Context, evaluation: Evaluation) -> str:
    stopped = f"Stopped after {evaluation.done} of {plural(evaluation.planned, 'trial')}"
    if evaluation.spent_usd < (evaluation.options.max_usd or 0):
        return f"{stopped}, since their agent reports no cost. Prove it again to go on without the run's limit."
    return f"{stopped}, at the run's limit of ${context.launch.max_usd:g}. Prove it again with a higher --max-usd."


def _obstacles(cases: list[results.CaseResult]) -> list[str]:
    """A case that nothing passes may be at fault itself, and then says nothing of the draft."""
    errors = [trial.reason for case in cases for trial in _both_arms(case) if trial.status == "error"]
    unpassed = [
        f"No trial passed {case.id}. With the draft: {failed.reason}"
        for case in cases
        if all(trial.status != "pass" for trial in _both_arms(case))
        and (failed := next((trial for trial in case.trials if trial.status == "fail"), None))
    ]
    return [*errors[:1], *unpassed]


def _trial_agent(context: Context) -> Agent:
    """The project's choice for evals, if it has made one. Otherwise the agent that does its work."""
    settings, launch = load_settings(context.workspace.root)[0], context.launch
    builder = launch.agent_for("builder")
    if (settings.harness and not launch.overrides.harness) or builder.harness == "host":
        return settings.agent()
    return builder


def _rig(context: Context, agent: Agent | None) -> Rig:
    """Nothing of the user's is shared with a trial here, since that needs a question of its own."""
    root = context.workspace.root
    rig = load_settings(root)[0].rig(root, agent)
    return replace(rig, shared=(), hidden=(*rig.hidden, str(state_dir())))


def _staged(draft: Draft) -> tuple[Skill, list[Case]]:
    skill, own = load_valid(draft.stage()), {Path(path).stem for path in draft.evidence}
    return skill, [case for case in skill.cases if case.id in own]


def _objection(case: DryCase) -> str | None:
    if not case.deterministic:
        return "it has only `judge` checks, so nothing shows that an idle agent fails it"
    return case.error or ("an agent that does nothing passes it" if case.vacuous else None)


def _both_arms(case: results.CaseResult) -> list[Trial]:
    return [*case.trials, *(case.baseline_trials or ())]


def _measure(cases: list[results.CaseResult]) -> Measure:
    with_draft = _mean_tokens([trial for case in cases for trial in case.trials])
    without = _mean_tokens([trial for case in cases for trial in case.baseline_trials or ()])
    return Measure(results.compare(None, cases, looks=1), (with_draft, without) if with_draft and without else None)


def _mean_tokens(trials: list[Trial]) -> float:
    spent = [trial.usage.tokens_in + trial.usage.tokens_out for trial in trials if trial.status != "error"]
    return sum(spent) / len(spent) if spent else 0
