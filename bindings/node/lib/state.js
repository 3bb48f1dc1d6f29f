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

/** Holds, by name, what runs have written. Whatever they have not is at its initial value. */
class State {
  #owner;
  /** @type {ReadonlyMap<string, Binding>} */
  #written = new Map();
  #isInUse = false;

  /** @param {object} owner The model that it belongs to. */
  constructor(owner) {
    this.#owner = owner;
  }

  #checkIdle() {
    if (this.#isInUse) throw badState('the state is in use: await the run that has it first');
  }

  reset() {
    this.#checkIdle();
    this.#written = new Map();
  }

  /**
   * Lends the values to one run, which hands back those that it wrote or, if it failed, nothing.
   * @param {unknown} state
   * @param {object} owner
   */
  static borrow(state, owner) {
    if (!(state instanceof State) || state.#owner !== owner) {
      throw check.mustBe('state', "the result of this model's createState()", state);
    }
    state.#checkIdle();
    state.#isInUse = true;
    return {
      values: state.#written,
      /** @param {ReadonlyMap<string, Binding> | undefined} written */
      handBack(written) {
        if (written) state.#written = new Map([...state.#written, ...written]);
        state.#isInUse = false;
      },
    };
  }
}

module.exports = { State, initialValue };
