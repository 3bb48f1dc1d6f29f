'use strict';

const { onAbort } = require('./abort');
const check = require('./checks');
const { compute } = require('./compute');
const { byteSize, bytesOf } = require('./elements');
const { NnapidError, badState } = require('./errors');
const { native } = require('./native');
const { Releasable } = require('./resource');
const { State, initialValue } = require('./state');
const { Tensor, collectOutputs, describeTensors, readInputs } = require('./tensor');

/** @typedef {import('nnapid').LoadedModel} Api */
/** @typedef {import('nnapid').TensorInfo} TensorInfo */
/** @typedef {{bytes: Uint8Array<ArrayBuffer>}} Buffered */

/** Sets of input copies kept for later runs, which then touch no fresh pages. */
const MAX_SPARE_INPUTS = 4;
const LONGEST_TIMER = 2 ** 31 - 1;

/**
 * @param {TensorInfo} info
 * @param {readonly number[]} shape
 * @returns {Buffered}
 */
const allocate = (info, shape = info.shape) => ({
  bytes: new Uint8Array(byteSize(info.type, shape)),
});

/**
 * A signal that also aborts after `timeout`, wherever the run is waiting by then.
 * @param {AbortSignal | undefined} signal
 * @param {number} timeout
 */
function withTimeout(signal, timeout) {
  const controller = new AbortController();
  const expire = () =>
    controller.abort(
      new NnapidError('MISSED_DEADLINE_TRANSIENT', `the run took longer than ${timeout} ms`),
    );
  const timer = setTimeout(expire, Math.min(timeout, LONGEST_TIMER));
  const forget = signal && onAbort(signal, () => controller.abort(signal.reason));
  return {
    signal: controller.signal,
    clear() {
      clearTimeout(timer);
      forget?.();
    },
  };
}

/** @implements {Api} */
class LoadedModel extends Releasable {
  /** @type {Buffered[][]} */
  #spareInputs = [];
  #session;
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
    this.#results = [...this.outputs, ...states];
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
    const copies = this.#spareInputs.pop() ?? this.inputs.map((info) => allocate(info));
    views.forEach((view, index) => copies[index].bytes.set(bytesOf(view)));

    const loan = options?.state && State.borrow(options.state, this.#initialState);
    const limit = timeout > 0 ? withTimeout(signal, timeout) : undefined;
    const anySignal = limit?.signal ?? signal;
    let nextState;
    try {
      const bound = [...copies, ...(loan?.values ?? this.#initialState)];
      const { buffers, shapes } = await this.#session.use(
        (compilation) => this.#computeResults(compilation, bound, anySignal),
        anySignal,
      );
      nextState = buffers.slice(this.outputs.length);
      if (this.#spareInputs.length < MAX_SPARE_INPUTS) this.#spareInputs.push(copies);
      return collectOutputs(
        this.outputs.map((info, i) => new Tensor(info, shapes[i], buffers[i].bytes.buffer)),
      );
    } finally {
      loan?.handBack(nextState);
      limit?.clear();
    }
  }

  /**
   * The library writes straight into the buffers that become the outputs' data.
   * @param {import('./addon').Handle} compilation
   * @param {import('./compute').Binding[]} inputs
   * @param {AbortSignal | undefined} signal
   */
  async #computeResults(compilation, inputs, signal) {
    const results = this.#results;
    // Loops get the longest time that NNAPI allows; the run's own timeout is the caller's limit.
    const settings = { signal, loopTimeout: Infinity };
    let shapes = results.map((info) => info.shape);
    for (let isSized = false; ; isSized = true) {
      const buffers = results.map((info, i) => allocate(info, shapes[i]));
      const report = await compute(compilation, inputs, buffers, settings);
      // A size of 0 is one that only running tells.
      shapes = results.map(({ shape }, i) => (shape.includes(0) ? report.shapes[i] : shape));
      if (!report.shortage) return { buffers, shapes };
      if (isSized) throw report.shortage;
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
    this.#spareInputs = [];
    this.#session.release();
  }
}

module.exports = { LoadedModel };
