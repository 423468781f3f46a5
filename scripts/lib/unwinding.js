// Finds code that LLVM 21 compiles wrongly for WebAssembly's exceptions.
//
// It wraps each run of calls in a `try` that delegates to the right handler. When a constructor's result is passed straight
// to the next call, two such runs overlap and their markers pair up wrongly. A call before the constructor that throws then
// destroys the object, which does not exist yet. The sign is a delegating `try` with a call and then another such `try` in it.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

/** @param {string} listing from llvm-objdump */
function findCrossedHandlers(listing) {
  /** @type {Set<string>} */
  const found = new Set();
  /** @type {{ hasCall?: boolean, isCrossed?: boolean }[]} */
  const scopes = [];
  let name = "";
  for (const [, label, instruction] of listing.matchAll(/^<(.*)>:$|^ *\t(\w+)/gm)) {
    const scope = scopes.at(-1) ?? {};
    if (label) name = label;
    else if (/^(try|block|loop|if)$/.test(instruction)) scopes.push({});
    else if (instruction.startsWith("call")) scope.hasCall = true;
    else if (instruction === "end") scopes.pop();
    else if (instruction === "delegate") {
      if (scopes.pop()?.isCrossed) found.add(name);
      const outer = scopes.at(-1);
      if (outer?.hasCall) outer.isCrossed = true;
    }
  }
  return [...found];
}

/**
 * @param {import("./toolchain.js").Toolchain} toolchain
 * @param {string} folder a build's
 */
export function requireSoundUnwinding({ env }, folder) {
  const objects = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    /\.c(pp|xx)\.o$/.test(path),
  );
  const flags = ["--disassemble", "--demangle", "--no-show-raw-insn", "--no-leading-addr"];
  const listing = execFileSync("llvm-objdump", [...flags, ...objects.map((path) => join(folder, path))], {
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 29,
  });
  const functions = findCrossedHandlers(listing);
  if (functions.length === 0) return;
  throw new Error(
    [
      "LLVM has miscompiled the exceptions of these functions. Give their calls' arguments variables of their own:",
      ...functions,
    ].join("\n  "),
  );
}
