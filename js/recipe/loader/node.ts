import * as recording from "../record.js";

export function loadRecorder(): Promise<typeof recording> {
  return Promise.resolve(recording);
}
