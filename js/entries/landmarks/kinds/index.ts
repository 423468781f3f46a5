import type { LandmarkKind } from "../types.js";
import { FACE } from "./face.js";
import { HAND } from "./hand.js";
import type { Kind } from "./kind.js";
import { POSE } from "./pose.js";

export const KINDS: Record<LandmarkKind, Kind> = { face: FACE, hand: HAND, pose: POSE };
