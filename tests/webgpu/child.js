// Runs one trial in Node or in Deno. hosts.js writes the request to its input, and reads the result.
import process from "node:process";
import { json } from "node:stream/consumers";

const { module, name, args, url } = await json(process.stdin);
const dawn = process.env.TENSORLANE_DAWN;
const gpu = dawn ? (await import(dawn)).create([]) : globalThis.navigator.gpu;
const result = await (await import(`./trials/${module}.js`))[name]({ gpu, url }, ...args);
// Dawn keeps a process alive.
process.stdout.write(JSON.stringify(result), () => process.exit(0));
