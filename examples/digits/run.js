// Runs the network that train.py saved, on the digits that it held out.
import { join } from "node:path";
import { buildModel, layers, loadSafetensors } from "tensorlane/graph";

const folder = process.argv[2] ?? "build/digits";
const weights = await loadSafetensors(join(folder, "mlp.safetensors"));
const { images, labels, logits: expected } = await loadSafetensors(join(folder, "test.safetensors"));

const model = await buildModel((builder) => {
  const pixels = builder.input("pixels", { dataType: "float32", shape: images.shape });
  const logits = layers.mlp(builder, pixels, weights, { activation: "relu" });
  return { logits, digits: builder.argMax(logits, 1) };
});
const { logits, digits } = await model.run({ pixels: images });
await model.dispose();

const correct = digits.data.filter((digit, index) => digit === Number(labels.data[index])).length;
const worst = Math.max(...logits.data.map((logit, index) => Math.abs(logit - expected.data[index])));
console.log(`Tensorlane reads ${correct} of ${digits.data.length} digits correctly.`);
console.log(`Its logits are within ${worst.toExponential(1)} of PyTorch's.`);
