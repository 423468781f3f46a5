// Makes methods of the core's calls, which all go through one export. bindings/calls.h is the other side.
import type { ErrorCode } from "../errors.js";
import { type Core, FAILED, type Module } from "./types.js";

type Question = (text: string) => number;

export function bindCalls(module: Module): Core {
  const texts: string[] = [];
  let question: Question | undefined;
  module.takeText = (address, size, isQuestion) => {
    // A decoder refuses shared memory. The two numbers arrive as signed ones.
    const text = new TextDecoder().decode(new Uint8Array(module.wasmMemory.buffer, address >>> 0, size >>> 0).slice());
    return isQuestion && question ? question(text) : texts.push(text);
  };

  const method = (index: number) => {
    const call = (a?: number, b?: number, c?: number, d?: number) => {
      const result = module._make_call(index, a, b, c, d);
      return result === FAILED ? result : (texts.pop() ?? result);
    };
    return (a?: number, b?: number | Question, c?: number, d?: number) => {
      if (typeof b !== "function") return call(a, b, c, d);
      question = b;
      try {
        return call(a);
      } finally {
        // It would keep a device alive.
        question = undefined;
      }
    };
  };
  module._list_calls();
  const methods = texts.splice(0).map((name, index) => [name, method(index)] as const);
  const lastFailure = () => {
    const [code, message] = texts.splice(0) as [ErrorCode, string];
    return { code, message };
  };
  return { ...Object.fromEntries(methods), lastFailure } as Core;
}
