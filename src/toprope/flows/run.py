"""One writing agent job, with no review, gate or commit."""

from toprope.base.text import printable
from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.trust import agent_commands, require_trust
from toprope.harness.events import Event, Said, ToolCall


def run(context: Context, prompt: str) -> Outcome:
    require_trust(context, agent_commands(context))
    said: list[str] = []

    def stream(event: Event) -> None:
        if isinstance(event, Said):
            said[:] = [event.text]
            print(printable(event.text), flush=True)
        elif isinstance(event, ToolCall):
            context.progress.say(f"· {event.gist(100)}")

    answer = context.prompt(prompt, writes=True, on_event=stream)
    if not said:
        print(printable(answer), flush=True)
    now = context.look()
    files = context.step("files", lambda: context.workspace.paths(now.start, now.current), list[str])
    for note in now.notes:
        context.say(note)
    return Outcome(answer.strip(), {"files": files})
