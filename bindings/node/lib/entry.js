// One signature of a loaded model, or its only graph: its tensors, its compilation and its runs.
'use strict';

const { compute } = require('./compute');
const { InputCopies } = require('./input_copies');
const { native } = require('./native');
const { Result } = require('./result');
const { initialValue } = require('./state');
const { Tensor, collectOutputs, describeTensors } = require('./tensor');

/** @typedef {import('./compute').Binding} Binding */

class Entry {
  #session;
  #copies;
  #results;
  #initialState;

  /**
   * @param {import('./addon').TfliteFile} file
   * @param {import('./session').Session} session Compiles it when it is first used.
   */
  constructor(file, session) {
    const states = describeTensors(file.states, 'state');
    /** @readonly */
    this.inputs = describeTensors(file.inputs, 'input');
    /** @readonly */
    this.outputs = describeTensors(file.outputs, 'output');
    /** @readonly */
    this.carries = file.carried.length > 0;
    this.#session = session;
    this.#copies = this.inputs.map(() => new InputCopies());
    const infos = [...this.outputs, ...states];
    this.#results = [...file.outputs, ...file.states].map((each, i) => new Result(infos[i], each));
    this.#initialState = new Map(states.map((info) => [info.name, initialValue(info)]));
  }

  async compile() {
    await this.#session.use(async () => {});
  }

  /**
   * Copies the inputs before it returns.
   * @param {import('./tensor').GivenInput[]} inputs
   * @param {ReturnType<typeof import('./state').State.borrow> | undefined} state
   * @param {AbortSignal | undefined} signal
   */
  async run(inputs, state, signal) {
    /** @type {import('./input_copies').Copy[]} */
    const copies = [];
    let results;
    let isComputed = false;
    try {
      inputs.forEach(({ view }, i) => copies.push(this.#copies[i].copy(view)));
      const bound = [
        ...copies.map((copy, i) => (inputs[i].shape ? { ...copy, shape: inputs[i].shape } : copy)),
        ...Array.from(this.#initialState, ([name, initial]) => state?.values.get(name) ?? initial),
      ];
      const isResized = this.carries || inputs.some(({ shape }) => shape);
      const openSizes = isResized ? this.#openSizes(inputs[0]?.shape) : undefined;
      const carried = state?.carried;
      // Loops get the longest time that NNAPI allows; the run's own timeout is the caller's limit.
      const settings = { signal, loopTimeout: Infinity };
      results = await this.#session.use(
        (compilation) => this.#compute(compilation, bound, openSizes, { ...settings, ...carried?.settings }),
        signal,
        carried && (() => carried.beginRun(signal)),
      );
      isComputed = true;
    } finally {
      for (const [i, copy] of copies.entries()) this.#copies[i].giveBack(copy, isComputed);
    }
    const tensors = results
      .splice(0, this.outputs.length)
      .map(({ shape, bytes }, i) => new Tensor(this.outputs[i], shape, bytes.buffer));
    const names = [...this.#initialState.keys()];
    return {
      outputs: collectOutputs(tensors),
      written: new Map(results.map(({ bytes }, i) => [names[i], { bytes }])),
    };
  }

  /** @param {Uint32Array | undefined} given The first input's shape, unless it is as described. */
  #openSizes(given) {
    const { shape = [], shapeSignature } = this.inputs[0] ?? {};
    return [...(given ?? shape)].filter((_, axis) => shapeSignature?.[axis] === -1);
  }

  /**
   * @param {import('./addon').Handle} compilation
   * @param {Binding[]} inputs
   * @param {number[] | undefined} openSizes
   * @param {import('./compute').Settings} settings
   */
  async #compute(compilation, inputs, openSizes, settings) {
    const rooms = this.#results.map((result) => result.allocate(openSizes));
    const { shapes, grown, shortage } = await compute(compilation, inputs, rooms, settings);
    if (shortage) throw shortage;
    return this.#results.map((result, i) => result.take(rooms[i], shapes[i], grown?.[i]));
  }

  /** @returns {Promise<import('nnapid').Description>} */
  async describe() {
    return JSON.parse(await this.#session.use(native.describe));
  }

  release() {
    for (const copies of this.#copies) copies.release();
    this.#session.release();
  }
}

module.exports = { Entry };
