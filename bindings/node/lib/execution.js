'use strict';

const check = require('./checks');
const { DURATION_CODES, compute } = require('./compute');
const { badData, badState } = require('./errors');
const { Port } = require('./port');
const { Releasable, Resource } = require('./resource');

/** @typedef {import('nnapid').Execution} Api */
/** @typedef {import('./graph').Operand} Operand */
/** @typedef {{inputs: Operand[], outputs: Operand[]}} Signature */

class Burst extends Releasable {
  #resource;

  /** @param {import('./addon').Handle} handle */
  constructor(handle) {
    super();
    this.#resource = new Resource('burst', handle, 'finished');
  }

  /** @param {unknown} burst */
  static handleOf(burst) {
    if (burst instanceof Burst) return burst.#resource.finished;
    throw check.mustBe('burst', 'the result of createBurst()', burst);
  }

  release() {
    this.#resource.release();
  }
}

/**
 * @template T
 * @param {T[]} list
 * @param {unknown} index
 * @param {'input' | 'output'} noun
 */
function itemAt(list, index, noun) {
  const item = list[check.integer(index, `the ${noun} index`)];
  if (item) return item;
  throw badData(`there is no ${noun} ${index}: the model has ${list.length}`);
}

/** @implements {Api} */
class Execution extends Releasable {
  /** @type {import('./compute').Settings} */
  #settings = {};
  /** @type {import('./compute').Report | undefined} */
  #report;
  #isComputing = false;
  #isReleased = false;
  #compilation;
  #inputs;
  #outputs;

  /**
   * @param {Resource} compilation
   * @param {Signature} signature
   */
  constructor(compilation, { inputs, outputs }) {
    super();
    void compilation.finished;
    this.#compilation = compilation;
    this.#inputs = inputs.map((operand, index) => new Port(operand, `input ${index}`));
    this.#outputs = outputs.map((operand, index) => new Port(operand, `output ${index}`));
  }

  #checkIdle() {
    if (this.#isReleased) throw badState('the execution has been released');
    if (this.#isComputing) {
      throw badState('the execution is computing: await it, or create one for each concurrent run');
    }
  }

  /** @type {Api['setInput']} */
  setInput(index, view, dimensions) {
    this.#checkIdle();
    itemAt(this.#inputs, index, 'input').set(view, dimensions);
  }

  /** @type {Api['setOutput']} */
  setOutput(index, view, dimensions) {
    this.#checkIdle();
    itemAt(this.#outputs, index, 'output').set(view, dimensions);
  }

  /** @type {Api['setTimeout']} */
  setTimeout(time) {
    this.#checkIdle();
    this.#settings.timeout = check.milliseconds(time, 'the timeout');
  }

  /** @type {Api['setLoopTimeout']} */
  setLoopTimeout(time) {
    this.#checkIdle();
    this.#settings.loopTimeout = check.milliseconds(time, 'the loop timeout');
  }

  /** @type {Api['setMeasureTiming']} */
  setMeasureTiming(measure) {
    this.#checkIdle();
    this.#settings.measureTiming = Boolean(measure);
  }

  /** @type {Api['setProfiling']} */
  setProfiling(profile) {
    this.#checkIdle();
    this.#settings.profile = Boolean(profile);
  }

  /** @type {Api['startCompute']} */
  async startCompute(options) {
    this.#checkIdle();
    const compilation = this.#compilation.finished;
    const signal = check.optionalSignal(options?.signal);
    const burst = options?.burst ? Burst.handleOf(options.burst) : undefined;
    const ports = this.#outputs;
    const inputs = this.#inputs.map((port) => port.bindInput());
    const outputs = ports.map((port) => port.bindOutput());

    this.#report = undefined;
    this.#isComputing = true;
    try {
      this.#report = await compute(compilation, inputs, outputs, {
        ...this.#settings,
        burst,
        signal,
      });
    } catch (error) {
      // An aborted computation may still be using the copies.
      for (const port of [...this.#inputs, ...ports]) port.forgetCopy();
      throw error;
    } finally {
      this.#isComputing = false;
    }

    const { shortage, shapes } = this.#report;
    if (shortage) throw shortage;
    for (const port of ports) port.checkUsable();
    ports.forEach((port, index) => port.deliver(shapes[index]));
    return 0;
  }

  #latestReport() {
    this.#checkIdle();
    if (!this.#report) throw badState('the execution has no result: await startCompute() first');
    return this.#report;
  }

  /** @type {Api['getOutputOperandDimensions']} */
  getOutputOperandDimensions(index) {
    return [...itemAt(this.#latestReport().shapes, index, 'output')];
  }

  /** @type {Api['getDuration']} */
  getDuration(code) {
    const { durations } = this.#latestReport();
    if (!DURATION_CODES.includes(code)) throw check.mustBe('code', 'a DURATION_ constant', code);
    return durations?.get(code) ?? null;
  }

  getProfile() {
    const { profile } = this.#latestReport();
    if (!profile) throw badState('there is no profile: call setProfiling(true) before computing');
    return profile;
  }

  release() {
    this.#isReleased = true;
    this.#inputs = [];
    this.#outputs = [];
  }
}

module.exports = { Burst, Execution };
