// Runs programs as child processes, and ends those that a test leaves behind.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** @type {Set<Program>} */
const running = new Set();

export class Program {
  stdout = "";
  stderr = "";
  #child;

  /**
   * @param {string} command
   * @param {string[]} args
   * @param {import("node:child_process").SpawnOptions} [options]
   */
  constructor(command, args, options) {
    this.#child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
    this.#child.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.#child.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    running.add(this);
    /** @type {Promise<{ status: number | string, stdout: string, stderr: string }>} `status` may be a signal's name */
    this.ended = once(this.#child, "close")
      .catch((error) => [error.message])
      .then(([code, signal]) => {
        running.delete(this);
        return { status: code ?? signal, stdout: this.stdout, stderr: this.stderr };
      });
  }

  /**
   * Waits until the standard output matches, and rejects if the program ends first.
   * @param {RegExp} pattern
   */
  async prints(pattern) {
    while (running.has(this) && !pattern.test(this.stdout)) await sleep(10);
    const match = pattern.exec(this.stdout);
    if (match) return match;
    throw new Error(`${this.#child.spawnfile} did not print ${pattern}: ${JSON.stringify(await this.ended)}`);
  }

  /** It needs a pipe as the first of the option `stdio`. */
  get stdin() {
    return this.#child.stdin;
  }

  /** @param {NodeJS.Signals} signal */
  kill(signal) {
    this.#child.kill(signal);
    return this.ended;
  }
}

/**
 * @param {string} script a path within examples/
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 */
export function startExample(script, args, options) {
  const path = fileURLToPath(new URL(`../../examples/${script}`, import.meta.url));
  return new Program(process.execPath, [path, ...args], options);
}

export const killPrograms = () => Promise.all([...running].map((program) => program.kill("SIGKILL")));

/**
 * Waits for a condition, for as long as any program is running.
 * @param {() => Promise<boolean> | boolean} holds
 */
export async function until(holds) {
  while (!(await holds())) {
    if (running.size === 0) throw new Error(`Every program ended before ${holds}`);
    await sleep(20);
  }
}
