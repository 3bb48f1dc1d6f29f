'use strict';

const { withTimeout } = require('./abort');
const check = require('./checks');
const { compute } = require('./compute');
const { badState } = require('./errors');
const { InputCopies } = require('./input_copies');
const { native } = require('./native');
const { Releasable } = require('./resource');
const { Result } = require('./result');
const { State, initialValue } = require('./state');
const { Tensor, collectOutputs, describeTensors, readInputs } = require('./tensor');

/** @typedef {import('nnapid').LoadedModel} Api */

/** @implements {Api} */
class LoadedModel extends Releasable {
  #session;
  #copies;
  #results;
  #initialState;

  /**
   * @param {import('./addon').TfliteFile} file
   * @param {import('./session').Session} session
   */
  constructor(file, session) {
    super();
    const states = describeTensors(file.states, 'state');
    /** @readonly */
    this.inputs = describeTensors(file.inputs, 'input');
    /** @readonly */
    this.outputs = describeTensors(file.outputs, 'output');
    this.#session = session;
    this.#copies = this.inputs.map(() => new InputCopies());
    const infos = [...this.outputs, ...states];
    this.#results = [...file.outputs, ...file.states].map(
      ({ bytes }, i) => new Result(infos[i], bytes),
    );
    this.#initialState = states.map(initialValue);
  }

  #checkLoaded() {
    if (this.#session.isReleased) throw badState('the model has been released');
  }

  /** @type {Api['run']} */
  async run(inputs, options) {
    this.#checkLoaded();
    const signal = check.optionalSignal(options?.signal);
    const timeout = check.milliseconds(options?.timeout ?? 0, 'timeout');
    signal?.throwIfAborted();
    const views = readInputs(this.inputs, inputs);
    const loan = options?.state && State.borrow(options.state, this.#initialState);
    const limit = timeout > 0 ? withTimeout(signal, timeout) : undefined;
    const anySignal = limit?.signal ?? signal;
    /** @type {import('./input_copies').Copy[]} */
    const copies = [];
    let nextState;
    try {
      views.forEach((view, i) => copies.push(this.#copies[i].copy(view)));
      const bound = [...copies, ...(loan?.values ?? this.#initialState)];
      const results = await this.#session.use(
        (compilation) => this.#computeResults(compilation, bound, anySignal),
        anySignal,
      );
      nextState = results.slice(this.outputs.length);
      return collectOutputs(
        this.outputs.map((info, i) => new Tensor(info, results[i].shape, results[i].bytes.buffer)),
      );
    } finally {
      for (const [i, copy] of copies.entries()) this.#copies[i].giveBack(copy, Boolean(nextState));
      loan?.handBack(nextState);
      limit?.clear();
    }
  }

  /**
   * @param {import('./addon').Handle} compilation
   * @param {import('./compute').Binding[]} inputs
   * @param {AbortSignal | undefined} signal
   */
  async #computeResults(compilation, inputs, signal) {
    // Loops get the longest time that NNAPI allows; the run's own timeout is the caller's limit.
    const settings = { signal, loopTimeout: Infinity };
    for (;;) {
      const buffers = this.#results.map((result) => result.allocate());
      const { shapes, shortage } = await compute(compilation, inputs, buffers, settings);
      if (!shortage) return this.#results.map((result, i) => result.take(buffers[i], shapes[i]));
      const grown = this.#results.filter((result, i) => result.makeRoom(buffers[i], shapes[i]));
      if (grown.length === 0) throw shortage;
    }
  }

  createState() {
    this.#checkLoaded();
    return new State(this.#initialState);
  }

  /** @type {Api['describe']} */
  async describe() {
    this.#checkLoaded();
    return JSON.parse(await this.#session.use(native.describe));
  }

  release() {
    for (const copies of this.#copies) copies.release();
    this.#session.release();
  }
}

module.exports = { LoadedModel };
