// Shows the gates of `toprope learn` as pi's dialogs. What is judged, asked, checked and saved is decided there.
import { readFile, writeFile } from "node:fs/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { Type } from "typebox";

const TOOL = "propose_skill";
const MISSING = "`toprope` is not on PATH.";

export default function (pi: ExtensionAPI) {
  // User scope, project scope and the package can each bring a copy. The first to load serves.
  const copies: string[] = [];
  pi.events.emit("toprope-learn:copies", copies);
  if (copies.length) return;
  pi.events.on("toprope-learn:copies", (found: any) => found.push("toprope-learn"));

  let judging: AbortController | undefined;
  let writing: any; // The run whose draft the agent is writing.
  let saved: any; // The result whose recap the agent is writing.

  const offerTool = (on: boolean) =>
    pi.setActiveTools([...pi.getActiveTools().filter((name) => name !== TOOL), ...(on ? [TOOL] : [])]);

  async function toprope(ctx: ExtensionContext, ...words: string[]) {
    const done = await pi.exec("toprope", [...words, "--json"], { cwd: ctx.cwd });
    return done.stdout ? JSON.parse(done.stdout) : { error: done.stderr || MISSING };
  }

  // Follows a run until it ends, or wants a draft from the agent.
  async function follow(ctx: ExtensionContext, run: any) {
    while (run.gate && run.gate.kind !== "skill-brief") {
      const [action, ...words] = await ask(ctx, run.gate);
      ctx.ui.setStatus("toprope-learn", "Toprope is working…");
      const shown = ["answer", "approve"].includes(action) ? ["--gate", run.gate.id] : [];
      run = await toprope(ctx, action, run.run, ...words, ...shown);
      ctx.ui.setStatus("toprope-learn", undefined);
    }
    writing = run.gate ? run : undefined;
    return run;
  }

  async function ask(ctx: ExtensionContext, gate: any): Promise<string[]> {
    if (gate.kind === "skill-draft") {
      const edited = await ctx.ui.editor(gate.title, await readFile(gate.file, "utf8"));
      if (edited !== undefined) await writeFile(gate.file, edited);
      return ["answer", edited === undefined ? "discard" : "save"];
    }
    const lines = gate.sections.flatMap((section: any) => [section.title, ...section.lines]);
    const options = gate.options.length ? gate.options : Object.keys(gate.choices).filter((c) => c !== "waive");
    const choice = await ctx.ui.select([gate.title, ...lines].filter(Boolean).join("\n"), options);
    return choice === undefined ? ["cancel"] : gate.options.length ? ["answer", choice] : [choice];
  }

  const ending = (run: any) => run.result?.text ?? run.error ?? `The run is ${run.state}.`;

  async function suggest(ctx: ExtensionContext, transcript: string) {
    const { signal } = (judging = new AbortController());
    const model = ctx.model ? [`${ctx.model.provider}/${ctx.model.id}`] : [];
    const done = await pi.exec("toprope", ["hook", "learn", "pi", transcript, ...model], { cwd: ctx.cwd, signal });
    if (!done.stdout) return;
    const suggested = JSON.parse(done.stdout);
    if (signal.aborted) return void (await toprope(ctx, "cancel", suggested.run));
    const run = await follow(ctx, suggested);
    if (!writing) return run.state === "cancelled" ? undefined : ctx.ui.notify(ending(run), "info");
    offerTool(true);
    pi.sendMessage({ customType: "toprope-learn", content: run.gate.brief, display: false }, { triggerTurn: true });
  }

  pi.registerTool({
    name: TOOL,
    label: "Propose skill",
    description: "Hand a drafted SKILL.md to the user for review. Call it only when asked to write a skill.",
    parameters: Type.Object({ content: Type.String({ description: "The whole of SKILL.md" }) }),
    async execute(_id, { content }, _signal, _onUpdate, ctx) {
      if (!writing) throw new Error("No skill is being written.");
      const { file, id } = writing.gate;
      await writeFile(file, content.trim() || "(empty)");
      const run = await follow(ctx, await toprope(ctx, "answer", writing.run, "--file", file, "--gate", id));
      saved = run.result?.block && run.result;
      const brief = run.gate?.brief ?? run.result?.brief; // For the agent alone.
      return { content: [{ type: "text", text: brief ?? ending(run) }], details: { shown: brief ? "" : ending(run) } };
    },
    renderResult: ({ details }: any) => new Text(details?.shown ?? "", 0, 0),
  });

  pi.registerCommand("auto-skill", {
    description: "Skill suggestions in this project: on, off, status, forget NAME",
    handler: async (words, ctx) => {
      const typed = (words.trim() || "status").split(/\s+/);
      const done = await pi.exec("toprope", ["learn", "--no-hooks", "--", ...typed], { cwd: ctx.cwd });
      ctx.ui.notify((done.stdout || done.stderr).trim() || MISSING, done.code ? "error" : "info");
    },
  });

  const dropWhatIsPending = () => {
    judging?.abort();
    saved = undefined;
  };
  pi.on("session_start", () => offerTool(false));
  pi.on("input", dropWhatIsPending);
  pi.on("session_shutdown", dropWhatIsPending);

  pi.on("message_end", ({ message }) => {
    if (!saved || message.role !== "assistant" || message.stopReason !== "stop") return;
    const lines = message.content.flatMap((part) => (part.type === "text" ? part.text.split("\n") : []));
    const text = lines.filter((line) => line.trim()).slice(0, saved.recap_lines).join("\n");
    const others = message.content.filter((part) => part.type !== "text");
    if (text) return { message: { ...message, content: [...others, { type: "text", text }] } };
  });

  pi.on("agent_settled", async (event, ctx) => {
    const transcript = ctx.sessionManager.getSessionFile();
    if (writing) await toprope(ctx, "cancel", writing.run);
    const content = `${saved?.block}\n   Run /reload to use it.`;
    if (saved) pi.sendMessage({ customType: "toprope-skill", content, display: true });
    writing = saved = undefined;
    offerTool(false);
    // Not awaited, so that the user can type on.
    if (ctx.hasUI && transcript && !event.aborted) suggest(ctx, transcript).catch(() => {});
  });
}
