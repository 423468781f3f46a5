// The special tokens that go around a text or a pair. tokenizer.json calls this step its post-processor.
import { badModel, unsupported } from "../../shared/errors.js";
import type { Settings } from "../settings.js";
import { chooseStep } from "./steps.js";

/** A token's id or the index of a text, with the type id that its tokens get. */
export type Slot = { type: number } & ({ id: number } | { text: number });

/** The slots for one text, and those for a pair. */
export type Template = [single: Slot[], pair: Slot[]];

const [FIRST, SECOND] = [
  { text: 0, type: 0 },
  { text: 1, type: 1 },
];
const BARE: Template = [[FIRST], [FIRST, SECOND]];

export function bertTemplate(start: number, end: number): Template {
  const single = [{ id: start, type: 0 }, FIRST, { id: end, type: 0 }];
  return [single, [...single, SECOND, { id: end, type: 1 }]];
}

export function robertaTemplate(start: number, end: number): Template {
  const [single] = bertTemplate(start, end);
  return [single, [...single, { id: end, type: 0 }, { text: 1, type: 0 }, { id: end, type: 0 }]];
}

function readSlots(step: Settings, key: string, count: number): Slot[] {
  const slots = step.children(key).flatMap((item): Slot[] => {
    const piece = item.child(item.has("Sequence") ? "Sequence" : "SpecialToken");
    const [name, type] = [piece.string("id"), piece.whole("type_id", 0)];
    if (item.has("Sequence")) return [{ text: ["A", "B"].indexOf(name), type }];
    return (step.child("special_tokens").child(name).list("ids") as number[]).map((id) => ({ id, type }));
  });
  const texts = slots.flatMap((slot) => ("text" in slot ? [slot.text] : []));
  if (texts.sort().join() !== [0, 1].slice(0, count).join())
    throw badModel(`The tokenizer is not valid: its template for a ${key} must have each text once`);
  return slots;
}

const marksOf = (step: Settings) => [step.list("cls")[1], step.list("sep")[1]] as [number, number];

const TEMPLATES = new Map(
  Object.entries<(step: Settings) => Template>({
    BertProcessing: (step) => bertTemplate(...marksOf(step)),
    ByteLevel: () => BARE,
    RobertaProcessing: (step) => robertaTemplate(...marksOf(step)),
    Sequence(step) {
      const templates = step.children("processors").map(readTemplate);
      const [only = BARE, other] = templates.filter((template) => template !== BARE);
      if (other) throw unsupported(`${step.name}: a Sequence of several templates is not supported`);
      return only;
    },
    TemplateProcessing: (step) => [readSlots(step, "single", 1), readSlots(step, "pair", 2)],
  }),
);

export function readTemplate(step: Settings): Template {
  return chooseStep(TEMPLATES, step, "post-processor")(step);
}
