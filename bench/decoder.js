// Drives a language model whose cache is carried, as ONNX Runtime's builder or LiteRT's converter
// wrote it.
'use strict';

/** @typedef {import('nnapid').LoadedModel} LoadedModel */

/** @param {number[]} numbers */
const row = (numbers) => ({ data: BigInt64Array.from(numbers, BigInt), shape: [1, numbers.length] });

/**
 * @param {number[]} tokens
 * @param {number} start
 */
const onnxInputs = (tokens, start) => ({
  input_ids: row(tokens),
  attention_mask: { data: new BigInt64Array(start + tokens.length).fill(1n), shape: [1, start + tokens.length] },
});

/**
 * The tokens are padded to the signature's length. Later ones overwrite what the padding leaves.
 * @param {import('nnapid').Signature} signature
 * @param {number[]} tokens
 * @param {number} start
 */
function liteRtInputs({ inputs }, tokens, start) {
  return inputs.map(({ alias, shape, type }) => {
    const length = shape[shape.length - 1];
    if (alias === 'tokens') return Int32Array.from({ length }, (_, i) => tokens[i] ?? 0);
    if (alias === 'input_pos') return Int32Array.from({ length }, (_, i) => start + i);
    if (alias !== 'mask' || type !== 'float32') throw new Error(`unknown input ${alias}`);
    const mask = new Float32Array(shape[2] * length).fill(-Infinity);
    for (let i = 0; i < shape[2]; i++) mask.fill(0, i * length, i * length + start + i + 1);
    return mask;
  });
}

class Decoder {
  #model;
  #state;
  #length = 0;

  /** @param {LoadedModel} model */
  constructor(model) {
    this.#model = model;
    this.#state = model.createState();
  }

  /**
   * @param {number[]} tokens
   * @param {string} kind
   */
  async #run(tokens, kind) {
    const signature = this.#model.signatures.find(({ name }) => name.startsWith(kind));
    const start = this.#length;
    const inputs = signature ? liteRtInputs(signature, tokens, start) : onnxInputs(tokens, start);
    this.#length += tokens.length;
    return this.#model.run(inputs, { signature: signature?.name, state: this.#state });
  }

  /** @param {number[]} tokens */
  async prefill(tokens) {
    await this.#run(tokens, 'prefill');
  }

  /**
   * Gives the likeliest token to follow, and how long the run took.
   * @param {number} token
   */
  async step(token) {
    const start = performance.now();
    const { data } = (await this.#run([token], 'decode')).logits;
    const ms = performance.now() - start;
    let best = 0;
    for (let i = 1; i < data.length; i++) if (data[i] > data[best]) best = i;
    return { best, ms };
  }

  release() {
    this.#state.release();
  }
}

module.exports = { Decoder };
