'use strict';

const { withTimeout } = require('./abort');
const check = require('./checks');
const { badData, badState } = require('./errors');
const { Releasable } = require('./resource');
const { Family, State } = require('./state');
const { readInputs } = require('./tensor');

/** @typedef {import('nnapid').LoadedModel} Api */
/** @typedef {import('./entry').Entry} Entry */

/** @implements {Api} */
class LoadedModel extends Releasable {
  #first;
  #named;
  /** @type {string | Error | Api['metadata']} */
  #metadata;
  #states = new Family();
  #isReleased = false;

  /**
   * @param {Entry} first
   * @param {Map<string, Entry | Error>} named Each signature, or why it cannot run.
   * @param {string | Error} metadata Its JSON text, or why it cannot be read.
   */
  constructor(first, named, metadata) {
    super();
    this.#first = first;
    this.#named = named;
    this.#metadata = metadata;
    /** @readonly */
    this.inputs = first.inputs;
    /** @readonly */
    this.outputs = first.outputs;
    /** @readonly */
    this.signatures = Object.freeze(
      [...named].flatMap(([name, entry]) =>
        entry instanceof Error
          ? []
          : [Object.freeze({ name, inputs: entry.inputs, outputs: entry.outputs })],
      ),
    );
  }

  /** @returns {Api['metadata']} */
  get metadata() {
    if (this.#metadata instanceof Error) throw this.#metadata;
    if (typeof this.#metadata !== 'string') return this.#metadata;
    return (this.#metadata = JSON.parse(this.#metadata, (_, value) => Object.freeze(value)));
  }

  /** @param {unknown} signature */
  #entry(signature) {
    if (this.#isReleased) throw badState('the model has been released');
    if (signature === undefined) return this.#first;
    const entry = this.#named.get(/** @type {string} */ (signature));
    if (entry instanceof Error) throw entry;
    if (entry) return entry;
    const names = [...this.#named.keys()].map(check.show).join(', ') || 'none';
    throw badData(`the model has no signature ${check.show(signature)}; it has ${names}`);
  }

  /** @type {Api['run']} */
  async run(inputs, options) {
    const entry = this.#entry(options?.signature);
    const signal = check.optionalSignal(options?.signal);
    const timeout = check.milliseconds(options?.timeout ?? 0, 'timeout');
    signal?.throwIfAborted();
    const given = readInputs(entry.inputs, inputs);
    const loan = options?.state && State.borrow(options.state, this.#states, entry.carries);
    const limit = timeout > 0 ? withTimeout(signal, timeout) : undefined;
    let result;
    try {
      result = await entry.run(given, loan, limit?.signal ?? signal);
      return result.outputs;
    } finally {
      loan?.handBack(result?.written);
      limit?.clear();
    }
  }

  createState() {
    this.#entry(undefined);
    return new State(this.#states);
  }

  /** @type {Api['describe']} */
  async describe(options) {
    return this.#entry(options?.signature).describe();
  }

  release() {
    this.#isReleased = true;
    this.#states.release();
    for (const entry of new Set([this.#first, ...this.#named.values()])) {
      if (!(entry instanceof Error)) entry.release();
    }
  }
}

module.exports = { LoadedModel };
