// A Redis of the test's own, which keeps nothing on disk.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { Program } from "./programs.js";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * Needs `redis-server` on PATH. `killPrograms` ends it.
 * @param {string} folder
 */
export async function startRedis(folder) {
  const [port, password] = [await freePort(), randomUUID()];
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--requirepass", password, "--save", ""];
  async function launch() {
    const program = new Program("redis-server", args, { cwd: folder });
    await program.prints(/Ready to accept connections/);
    return program;
  }

  let server = await launch();
  return {
    url: `redis://:${password}@127.0.0.1:${port}`,
    kill: () => server.kill("SIGKILL"),
    async restart() {
      await server.kill("SIGKILL");
      server = await launch();
    },
  };
}
