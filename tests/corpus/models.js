import { corpusNames } from "../support/corpus.js";

/** The corpus's models that have expected outputs, by their names in its manifest. */
export const MODELS = corpusNames(({ expected }) => expected !== null);

/** Those that compute in integers, in whole or in part, with answers from TFLite's reference kernels. */
export const INTEGER_MODELS = corpusNames(
  ({ expected, kinds }) =>
    expected === "reference" && kinds.some((kind) => ["int8", "uint8", "int16x8"].includes(kind)),
);

/** Those that must run on WebNN from end to end. */
export const WHOLE_ON_WEBNN = [
  "micro_speech_quantized",
  "person_detect",
  "mobilenet_v2_inat_bird_quant",
  "mobilenet_v1_025_224_float",
  "gen_mobilenet_v3_small_f16",
  "gen_mobilenet_v3_small_i8",
  "face_detection_short_range",
  "face_landmark",
  "palm_detection_lite",
  "hand_landmark_full",
  "pose_landmark_full",
  "selfie_segmentation",
];
