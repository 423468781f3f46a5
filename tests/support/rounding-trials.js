// Quantized convolutions against XNNPACK's requantization, to the bit. It runs in Node and in a page, whose SIMD differs.
import { count } from "./arrays.js";
import { arrayTypes } from "./cases.js";
import { activation, convolution, stack } from "./layers.js";
import { seeded } from "./random.js";

const { fround } = Math;
const [CHANNELS, WIDTH, TAPS, SEEDS] = [20, 30, 3, 16];

export const ROUNDING_TRIALS = ["int8", "uint8"].flatMap((dtype) => [
  { name: "a depthwise layer", dtype, depthwise: true },
  { name: "a convolution", dtype, depthwise: false },
]);

const nearZero = (random, { dtype, shape, zeroPoint }) =>
  arrayTypes[dtype].from({ length: count(shape) }, () => zeroPoint + random.int(-1, 1));

/**
 * A filter along one row, with no padding and no activation. In int8, each channel has a scale of its own. Each bias puts
 * its channel halfway between two steps, and the products move it by a few of float32's last digits.
 */
function draw(random, x, depthwise) {
  const layer = convolution(random, x, { size: [1, TAPS], channels: CHANNELS, depthwise });
  const { options, operands, y } = layer;
  const [weights, bias] = operands;
  options.fields[0] = { byte: 1 };
  options.fields[depthwise ? 4 : 3] = { byte: 0 };
  y.shape = [1, 1, WIDTH - TAPS + 1, CHANNELS];

  const scale = Array.from({ length: x.dtype === "int8" ? CHANNELS : 1 }, () => fround(random.real(1e-5, 2e-5)));
  const factorOf = (channel) => fround(fround(fround(x.scale) * scale[channel % scale.length]) / fround(y.scale));
  Object.assign(weights, { scale, axis: depthwise ? 3 : 0, data: nearZero(random, weights) });
  Object.assign(bias, { scale: scale.map((each) => each * x.scale), axis: 0 });
  bias.data = bias.data.map((_, channel) => (random.pick(-1, 1) * (random.int(60, 90) + 0.5)) / factorOf(channel));
  return { layer, factorOf };
}

/** @returns {Promise<string[]>} the faults */
export async function tryRounding(loadModel, { dtype, depthwise }) {
  const faults = [];
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = seeded(seed);
    const x = activation(random, dtype, [1, 1, WIDTH, CHANNELS]);
    const { layer, factorOf } = draw(random, x, depthwise);
    const [weights, bias] = layer.operands;
    const data = nearZero(random, x);
    const model = await loadModel(stack(x, [layer]), { backend: "wasm", threads: 1 });
    const { y } = await model.run(data);
    await model.dispose();

    const depth = depthwise ? TAPS : TAPS * CHANNELS;
    const wrong = y.data.filter((result, at) => {
      const channel = at % CHANNELS;
      let sum = bias.data[channel];
      for (let k = 0; k < depth; k++) {
        const value = data[depthwise ? at + k * CHANNELS : at - channel + k];
        const weight = weights.data[depthwise ? k * CHANNELS + channel : channel * depth + k];
        sum += (value - x.zeroPoint) * (weight - weights.zeroPoint);
      }
      // Adding this in float32 rounds to a whole number, with ties to even.
      return result !== fround(fround(sum * factorOf(channel)) + 0xc00000) - 0xc00000 + layer.y.zeroPoint;
    });
    if (wrong.length > 0) faults.push(`seed ${seed}: ${wrong.length} results`);
  }
  return faults;
}
