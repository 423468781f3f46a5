// The entry point of the script that a page imports once it uses WebGPU.
import { messageOf } from "../../../errors.js";
import type { Device } from "../../device.js";
import { Connection } from "./connection.js";
import type { Host } from "./host.js";
import { Memory } from "./memory.js";
import { Planner } from "./planner.js";
import { Replay } from "./program.js";

export async function openDevice(host: Host): Promise<Device> {
  let connection: Connection | undefined;
  try {
    connection = await Connection.join(host);
    return deviceOn(connection, await Planner.start(host, connection.device));
  } catch (cause) {
    connection?.leave();
    throw new host.Failure("backend-unavailable", `WebGPU could not be started: ${messageOf(cause)}`, { cause });
  }
}

function deviceOn(connection: Connection, planner: Planner): Device {
  const memory = new Memory(connection);
  let isDestroyed = false;
  return {
    get loss() {
      return connection.loss;
    },

    // The question is a graph, and the answer is what keeps it from the GPU. The core must get one, whatever happens.
    answer(transcript) {
      try {
        const reply = planner.plan(transcript);
        return typeof reply === "string" ? reply : "";
      } catch (error) {
        return `The planner failed: ${messageOf(error)}`;
      }
    },

    async compile(transcript, constant) {
      const plan = planner.plan(transcript as string);
      if (typeof plan === "string") throw new connection.Failure("backend-failed", `WebGPU has no plan: ${plan}`);
      return Replay.compile(connection, memory, plan, constant);
    },

    destroy() {
      if (isDestroyed) return;
      isDestroyed = true;
      memory.destroy();
      connection.leave();
    },
  };
}
