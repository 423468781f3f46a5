import { messageOf, printable } from "../../errors.js";
import type { DeviceKind } from "../device.js";
import { absence, Context } from "./context.js";
import { Graph } from "./graph.js";
import type { Plan } from "./plan.js";

export const webnn: DeviceKind = {
  name: "webnn",
  title: "WebNN",
  absence,

  async open(options) {
    const context = await Context.create(options);
    return {
      get loss() {
        return context.loss;
      },
      answer: (name) => context.limits.answer(name),
      compile: (commands, constant) => Graph.build(context, commands as Plan, constant),
      destroy: context.destroy.bind(context),
    };
  },

  async probe() {
    try {
      const context = await Context.create({});
      context.destroy();
      const { deviceOption } = context;
      const { preferredInputLayout, operators } = context.limits;
      return { available: true, preferredInputLayout, ...(deviceOption && { deviceOption }), operators };
    } catch (error) {
      return { available: false, reason: printable(messageOf(error)) };
    }
  },
};
