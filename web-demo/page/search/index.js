// Ranks passages by the cosine of their embeddings with a question's.
import { loadBert } from "tensorlane/bert";

/**
 * @param {Float32Array} a
 * @param {Float32Array} b
 */
const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

export class Index {
  /** @type {import("tensorlane/bert").Bert} */
  bert;
  /** @type {Map<string, Float32Array>} those of the last search's passages */
  #vectors = new Map();
  /** @type {Set<string>} those of the last search's texts that were too long for the model */
  #truncated = new Set();

  /**
   * @param {string} url
   * @param {import("tensorlane/bert").BertOptions} options
   */
  static async open(url, options) {
    return Object.assign(new Index(), { bert: await loadBert(url, { ...options, worker: true, cache: true }) });
  }

  /**
   * @param {string} question
   * @param {string[]} passages without repeats
   * @param {import("tensorlane/bert").EmbedOptions} options
   * @returns {Promise<{ passage: string, score: number }[]>} the best first
   */
  async rank(question, passages, options) {
    const known = this.#vectors;
    const fresh = passages.filter((passage) => !known.has(passage));
    const texts = [question, ...fresh];
    const truncated = new Set(passages.filter((passage) => this.#truncated.has(passage)));
    const onTruncated = (index) => truncated.add(texts[index]);
    const [asked, ...vectors] = await this.bert.embed(texts, { ...options, onTruncated });
    this.#truncated = truncated;
    fresh.forEach((passage, index) => known.set(passage, vectors[index]));
    this.#vectors = new Map(passages.map((passage) => [passage, known.get(passage)]));
    const scoreOf = (vector) => dot(asked, vector) / Math.sqrt(dot(asked, asked) * dot(vector, vector));
    return passages
      .map((passage) => ({ passage, score: scoreOf(known.get(passage)) }))
      .sort((a, b) => b.score - a.score);
  }

  /** @param {string} text the question of the last search, or one of its passages */
  wasTruncated(text) {
    return this.#truncated.has(text);
  }
}
