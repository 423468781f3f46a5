// A streaming chat in the terminal: node chat.js [--model REPOSITORY|FOLDER] [--dtype q4|fp32|...]
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { main, printable } from "./terminal.js";
import { load, transformers } from "./transformers.js";

const OPTIONS = {
  model: { type: "string", default: "HuggingFaceTB/SmolLM2-135M-Instruct" },
  dtype: { type: "string", default: "q4" },
};
const ANSWER_TOKENS = 512;
/** The whole chat is read again for each answer, so its oldest turns are forgotten beyond this. */
const PROMPT_TOKENS = 1024;

/** Prints the answer to a chat as it comes, and gives the chat with that answer. */
async function answer(generate, chat, stopping_criteria) {
  const { tokenizer } = generate;
  while (chat.length > 1 && tokenizer.apply_chat_template(chat).input_ids.size > PROMPT_TOKENS) chat = chat.slice(2);
  const callback_function = (text) => process.stdout.write(printable(text));
  const streamer = new transformers.TextStreamer(tokenizer, { skip_prompt: true, callback_function });
  const [result] = await generate(chat, { max_new_tokens: ANSWER_TOKENS, streamer, stopping_criteria });
  process.stdout.write("\n\n");
  return result.generated_text;
}

await main(async () => {
  const { model, dtype } = parseArgs({ options: OPTIONS }).values;
  const generate = await load("text-generation", model, dtype);
  console.error("Ctrl-C stops an answer. At the prompt, it ends the chat.");

  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt: "> " });
  let [chat, stopper, isOpen] = [[], undefined, true];
  lines.on("close", () => (isOpen = false));
  // On a terminal, readline takes Ctrl-C as a key, and no signal is sent.
  for (const source of [lines, process]) source.on("SIGINT", () => (stopper ? stopper.interrupt() : lines.close()));

  try {
    lines.prompt();
    for await (const content of lines) {
      stopper = new transformers.InterruptableStoppingCriteria();
      if (content.trim()) chat = await answer(generate, [...chat, { role: "user", content }], stopper);
      stopper = undefined;
      if (isOpen) lines.prompt();
    }
  } finally {
    lines.close();
    await generate.dispose();
  }
});
