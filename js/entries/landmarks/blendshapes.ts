// The input and the output of MediaPipe's model of a face's expression.
import { at } from "../../util/values.js";
import type { Points } from "./regions.js";

/** The landmarks whose x and y it takes, in the image's pixels. */
const TAKEN = [
  0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65, 66, 67, 70, 78, 80, 81,
  82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144, 145, 146, 148, 149, 150, 152, 153, 154, 155,
  157, 158, 159, 160, 161, 162, 163, 168, 172, 173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263, 267,
  269, 270, 276, 282, 283, 284, 285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318, 321, 323,
  324, 332, 334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385, 386, 387, 388,
  389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, 468, 469, 470, 471, 472, 473, 474, 475, 476, 477,
];

export const INPUT_SHAPE = [1, TAKEN.length, 2];

/** A star stands for two names, with "Left" and then with "Right". */
export const BLENDSHAPES = `_neutral browDown* browInnerUp browOuterUp* cheekPuff cheekSquint* eyeBlink* eyeLookDown*
  eyeLookIn* eyeLookOut* eyeLookUp* eyeSquint* eyeWide* jawForward jawLeft jawOpen jawRight mouthClose mouthDimple*
  mouthFrown* mouthFunnel mouthLeft mouthLowerDown* mouthPress* mouthPucker mouthRight mouthRollLower mouthRollUpper
  mouthShrugLower mouthShrugUpper mouthSmile* mouthStretch* mouthUpperUp* noseSneer*`
  .replace(/(\w+)\*/g, "$1Left $1Right")
  .split(/\s+/);

export function inputOf(points: Points): { data: Float32Array; shape: number[] } {
  const data = new Float32Array(2 * TAKEN.length);
  for (let index = 0; index < data.length; index++)
    data[index] = points[3 * at(TAKEN, index >> 1) + (index & 1)] as number;
  return { data, shape: INPUT_SHAPE };
}
