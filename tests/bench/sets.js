// The named sets of models. Each has its own geometric mean and lowest speed, and `--models` takes its name.

import { NETWORKS } from "./networks/catalog.js";

export const HEADLINE = [
  "mobilenet_v2_inat_bird_quant",
  "mobilenet_v1_025_224_float",
  "gen_mobilenet_v3_small_f16",
  "face_detection_short_range",
  "face_landmark",
  "palm_detection_lite",
  "hand_landmark_full",
  "pose_landmark_full",
  "selfie_segmentation",
  "movenet_lightning_ptq",
  "yamnet",
  "lyra_soundstream_encoder",
];

/** The corpus's other models that LiteRT.js runs. */
const REST_OF_CORPUS = [
  "mobilenet_v1_025_128_quant",
  "split_concat_uint8",
  "toycar_dq",
  "resnet8_float",
  "kws_float32",
  "dtln_quant_1",
  "lyra_quantizer",
  "text_classifier_regex",
  "knift",
  "llm_rope",
  "l2_norm_composite",
  "litert_nested_while",
  "litert_multi_signature",
  "face_detection_full_range",
  "face_detection_full_range_sparse",
  "hand_landmark_lite",
  "pose_landmark_lite",
  "pose_landmark_heavy",
  "selfie_segmentation_landscape",
  "gen_cnn_int4",
  "gen_gru_while",
  "gen_lstm_while",
  "gen_mobilenet_v3_small_16x8",
  "gen_two_signatures",
];

/** The models that are in the folder of faults. LiteRT.js refuses nms_3000, so its peer is native LiteRT. */
export const FAULTS = ["gru_while", "attention_int8", "nms_3000"];

const networksThat = (accepts) => NETWORKS.filter(accepts).map(({ name }) => name);
const KINDS = [...FAULTS, ...networksThat(({ isHeldOut }) => !isHeldOut)];

export const SETS = {
  "the 12": HEADLINE,
  "the others": [...REST_OF_CORPUS, ...KINDS],
  // This part of the others has the kinds of model that the corpus lacks.
  "the kinds": KINDS,
  "held out": networksThat(({ isHeldOut }) => isHeldOut),
};
