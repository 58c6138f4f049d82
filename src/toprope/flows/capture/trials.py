"""Runs a draft's cases: dry, and then against no skill or the version that it would replace."""

from pathlib import Path

from msgspec.structs import replace

from toprope.base.paths import state_dir
from toprope.engine.context import Context
from toprope.evals import results
from toprope.evals.dry import DryCase, dry_run
from toprope.evals.evaluation import Evaluation, Options
from toprope.evals.records import Rig, Trial
from toprope.evals.settings import load_settings
from toprope.flows.capture.drafts import Draft
from toprope.flows.capture.proof import REPLAY, VARIATION, Measure
from toprope.harness.job import Agent
from toprope.skills.cases import Case
from toprope.skills.validation import Skill, load_valid

TRIALS = 3


def rejections(context: Context, draft: Draft) -> dict[str, str]:
    """By id, why a case cannot tell a good agent from one that does nothing."""
    skill, cases = _staged(draft)
    tried = dry_run(skill, _rig(context, None), cases, context.workspace.root)
    return {case.id: why for case in tried if (why := _objection(case))}


def measure(context: Context, draft: Draft) -> tuple[dict[str, Measure], list[str]]:
    """The replay and the variations apart, and why trials ended in errors, if any did."""
    (skill, cases), launch, root = _staged(draft), context.launch, context.workspace.root
    options = Options(
        TRIALS,
        baseline=True,
        against=str(draft.destination) if draft.replaces else None,
        max_usd=launch.max_usd and launch.max_usd - context.journal.known_cost(),
        repository=root,
    )
    evaluation = Evaluation(skill, _rig(context, _trial_agent(context)), cases, options)
    with context.progress.activity("trials") as activity:
        evaluation.run(lambda _, done, planned: setattr(activity, "detail", f"{done} of {planned}"))
        activity.result, activity.ok = "done", True
    ran = evaluation.results().cases
    groups = {kind: [case for case in ran if case.id.startswith(kind)] for kind in (REPLAY, VARIATION)}
    errors = [trial.reason for case in ran for trial in _both_arms(case) if trial.status == "error"]
    measures = {kind: _measure(group) for kind, group in groups.items() if group}
    return measures, [*filter(None, [evaluation.stopped]), *errors[:1]]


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
