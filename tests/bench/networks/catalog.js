// The seeded networks. A family is a Python module of this folder, and its `build` takes the sizes.

/** The kernels are not tuned on a network that `isHeldOut`, so its speed shows whether their gains carry over. */
const ARCHITECTURES = {
  resnet50: { family: "resnet", sizes: {}, forms: ["float", "int8"], hasOnnx: true, hasTenfold: true },
  // The sizes of MiniLM-L6.
  encoder: {
    family: "encoder",
    sizes: { tokens: 128, width: 384, heads: 12, hidden: 1536, blocks: 6 },
    forms: ["float", "dynamic-range"],
    hasOnnx: true,
    hasTenfold: true,
  },
  attention_large: {
    family: "encoder",
    sizes: { tokens: 256, width: 256, heads: 8, hidden: 512, blocks: 2 },
    forms: ["int8"],
  },
  encoder_b: {
    family: "encoder",
    sizes: { tokens: 197, width: 192, heads: 3, hidden: 768, blocks: 4 },
    forms: ["float", "int8"],
    isHeldOut: true,
  },
  lstm: {
    family: "recurrent",
    sizes: { cell: "LSTM", steps: 100, features: 40, units: [128, 128] },
    forms: ["float"],
    hasTenfold: true,
  },
  gru_b: {
    family: "recurrent",
    sizes: { cell: "GRU", steps: 60, features: 24, units: [48, 96], bidirectional: true },
    forms: ["float"],
    isHeldOut: true,
  },
  audio_decoder: {
    family: "audio_decoder",
    sizes: { features: 64, widths: [256, 128, 64], strides: [2, 2, 5, 16], int8_stages: 2 },
    forms: ["mixed"],
  },
  audio_decoder_b: {
    family: "audio_decoder",
    sizes: { features: 40, widths: [192, 96, 48, 24], strides: [2, 3, 4, 5, 4], int8_stages: 2 },
    forms: ["mixed"],
    isHeldOut: true,
  },
  upscaler: {
    family: "upscaler",
    sizes: { size: [50, 50], width: 32, growth: 32, blocks: 3 },
    forms: ["float", "dynamic-range"],
    hasTenfold: true,
  },
  upscaler_b: {
    family: "upscaler",
    sizes: { size: [27, 41], width: 48, growth: 24, blocks: 4 },
    forms: ["float", "dynamic-range"],
    isHeldOut: true,
  },
  // The sizes of YOLOv8n.
  yolo: { family: "detector", sizes: { size: 640, width: 16, classes: 80 }, forms: ["float", "dynamic-range"] },
  yolo_b: {
    family: "detector",
    sizes: { size: 288, width: 24, classes: 20 },
    forms: ["float", "dynamic-range"],
    isHeldOut: true,
  },
};

/** Each architecture in each of its forms. */
export const NETWORKS = Object.entries(ARCHITECTURES).flatMap(([name, { forms, ...architecture }]) =>
  forms.map((form) => ({ name: `${name}_${form}`, form, ...architecture })),
);
