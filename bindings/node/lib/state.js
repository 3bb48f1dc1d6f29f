// What a recurrent model carries from run to run.
'use strict';

const check = require('./checks');
const { ARRAY_CLASSES, byteSize } = require('./elements');
const { badState } = require('./errors');

/** @typedef {import('nnapid').TensorInfo} TensorInfo */
/** @typedef {import('./compute').Binding} Binding */

/**
 * @param {TensorInfo} info
 * @returns {Binding}
 */
function initialValue({ type, shape, quantization }) {
  const bytes = new Uint8Array(byteSize(type, shape));
  if (quantization?.zeroPoint) {
    /** @type {Int8Array} */ (new ARRAY_CLASSES[type](bytes.buffer)).fill(quantization.zeroPoint);
  }
  return { bytes };
}

class State {
  #initial;
  #current;
  #isInUse = false;

  /** @param {readonly Binding[]} initial One model's, which also identifies it. Never written. */
  constructor(initial) {
    this.#initial = initial;
    this.#current = initial;
  }

  #checkIdle() {
    if (this.#isInUse) throw badState('the state is in use: await the run that has it first');
  }

  reset() {
    this.#checkIdle();
    this.#current = this.#initial;
  }

  /**
   * Lends the values to one run, which hands back their successors or, if it failed, nothing.
   * @param {unknown} state
   * @param {readonly Binding[]} initial
   */
  static borrow(state, initial) {
    if (!(state instanceof State) || state.#initial !== initial) {
      throw check.mustBe('state', "the result of this model's createState()", state);
    }
    state.#checkIdle();
    state.#isInUse = true;
    return {
      values: state.#current,
      /** @param {readonly Binding[] | undefined} successors */
      handBack(successors) {
        state.#current = successors ?? state.#current;
        state.#isInUse = false;
      },
    };
  }
}

module.exports = { State, initialValue };
