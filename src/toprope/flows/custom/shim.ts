// Runs one of Skipper's workflows, and passes each call on its context to Toprope. The other end is typescript.py.
import { openSync, readFileSync, readSync, writeFileSync } from "node:fs";

const [file, folder, mark] = process.argv.splice(2);
const print = process.stdout.write.bind(process.stdout);
const bell = openSync(`${folder}/bell`, "r");
const reply = () => JSON.parse(readFileSync(`${folder}/reply`, "utf8"));

async function send(call: object) {
  writeFileSync(`${folder}/call`, JSON.stringify(call));
  await new Promise((written) => print(`${mark}\n`, written));
  if (readSync(bell, Buffer.alloc(1)) === 0) process.exit(1);
  return reply();
}

// One call at a time, in the order they were made: that order is their key in the journal.
let last: Promise<unknown> = Promise.resolve();
const call = (message: object) => (last = last.then(() => send(message)));

const context = {
  shell: (command: string, options?: { stdin?: string }) => call({ type: "shell", command, stdin: options?.stdin }),
  prompt: (text: string) => call({ type: "prompt", text }),
};

const input = reply() ?? {};
const workflow = (await import(file)).default;
if (typeof workflow !== "function") throw new Error("A workflow is its file's default export, and a function.");
await workflow(context, input);
