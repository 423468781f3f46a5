import { BUILD_RULES, SOURCE_RULES } from "../../api/options.js";
import { stoppingOnFailure } from "../../util/abort.js";
import { oneOf, type Rules } from "../../util/rules.js";
import { describeValue, kindOf } from "../../util/values.js";
import { type Root, withRoot } from "../shared/checkpoint/root.js";
import { badModel, checkOptions } from "../shared/errors.js";
import { internals } from "../shared/internals.js";
import { readArchitecture } from "./architecture.js";
import { LoadedBert } from "./bert.js";
import { Embedder } from "./embedder.js";
import { listModules, readAssembly } from "./modules.js";
import { Network } from "./network.js";
import { mayRerank, readScoring } from "./scores.js";
import { Settings } from "./settings.js";
import { Tokenizer } from "./tokens/tokenizer.js";
import type { Bert, BertOptions } from "./types.js";

const RULES: Rules<BertOptions> = { ...BUILD_RULES, ...SOURCE_RULES, weights: oneOf("stored", "int8") };

async function readBert(root: Root, options: Omit<BertOptions, "fetch" | "cache">): Promise<Bert> {
  const modules = listModules(root.modules, root.folder);
  const [{ folder }] = modules;
  const config = Settings.of((folder === root.folder ? root.config : undefined) ?? (await folder.read("config.json")));
  const architecture = readArchitecture(config);
  // The small files come first, so that a problem with them is reported before the weights are downloaded.
  const [assembly, tokenizer, template] = await Promise.all([
    root.modules && readAssembly(root.folder, modules),
    Tokenizer.read(folder, config, architecture),
    modules.length === 1 && folder.find("chat_template.jinja"),
  ]);
  const overridden = assembly ? tokenizer.with(assembly.overrides) : tokenizer;
  const tokenizers = {
    embed: assembly?.isReranker ? tokenizer : overridden,
    classify: assembly?.isReranker ? overridden : tokenizer,
    encode: tokenizer,
  };
  const scoring = architecture.head ? readScoring(config, assembly, architecture.labels.length) : "none";
  const isChat = modules.length === 1 && (tokenizer.hasChatTemplate || Boolean(template));
  const embedder = await Embedder.open(assembly, architecture);
  try {
    return new LoadedBert({
      architecture,
      tokenizers,
      maxTokens: overridden.maxTokens,
      scoring,
      chats: { embed: isChat, classify: isChat && mayRerank(config, assembly, architecture.labels.length) },
      embedder,
      network: await Network.open(architecture, folder, options),
    });
  } catch (error) {
    await embedder.dispose();
    throw error;
  }
}

/**
 * Reads a BERT, DistilBERT, RoBERTa or MPNet encoder from its Hugging Face folder: a path, a URL, or the URL of its page on a hub.
 * A bare `org/name` is the model on Hugging Face, unless there is such a folder.
 * Call `dispose()` on the result when done.
 * @throws {TensorlaneError} if a file cannot be read, a weight is missing or misshapen, or the architecture is another.
 */
export async function loadBert(folderOrUrl: string | URL, options: BertOptions = {}): Promise<Bert> {
  checkOptions("loadBert", options, RULES);
  if (typeof folderOrUrl !== "string" && kindOf(folderOrUrl) !== "URL")
    throw badModel(`loadBert takes the path or the URL of a folder, not ${describeValue(folderOrUrl)}`);
  const { fetch, cache, signal, ...rest } = options;
  signal?.throwIfAborted();
  // The wasm downloads while the small files do. If that fails, `readCheckpoint` tries again and says why.
  internals()
    .loadChecker(signal)
    .catch(() => undefined);
  return stoppingOnFailure(signal, async (controller) => {
    const reading = { fetch, cache, signal: controller.signal };
    const bert = await withRoot(folderOrUrl.toString(), reading, (root) =>
      readBert(root, { ...rest, signal: controller.signal }),
    );
    // This stops the probe for a file that cannot exist, which may still be under way.
    controller.abort();
    return bert;
  });
}
