// Connects pi to `toprope hook`, which makes every decision.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function (pi: ExtensionAPI) {
  if (process.env.TOPROPE_ROLE) return; // One of Toprope's own jobs, and no chat.

  // User scope, project scope and the package can each bring a copy. The first to load serves.
  const copies: string[] = [];
  pi.events.emit("toprope:copies", copies);
  if (copies.length) return;
  pi.events.on("toprope:copies", (found: any) => found.push("toprope"));

  const hook = async (cwd: string, ...words: string[]) =>
    (await pi.exec("toprope", ["hook", ...words], { cwd, timeout: 10_000 })).stdout.trim();

  pi.on("session_start", async (_event, ctx) => {
    const content = await hook(ctx.cwd, "start");
    if (content) pi.sendMessage({ customType: "toprope", content, display: true }, { deliverAs: "nextTurn" });
  });

  // pi calls a skill as /skill:NAME.
  pi.on("input", async ({ text }) =>
    text.startsWith("/toprope-") ? { action: "transform", text: `/skill:${text.slice(1)}` } : undefined,
  );

  pi.on("tool_call", async (event, ctx) => {
    const command = String(event.input.command ?? "");
    if (event.toolName !== "bash" || !command.includes("toprope")) return;
    if ((await hook(ctx.cwd, "confirm", command)) === "allow") return;
    if (ctx.hasUI && (await ctx.ui.confirm("Let the agent run this in your name?", command))) return;
    return { block: true, reason: "The user did not confirm this command. They can run it in a terminal." };
  });
}
