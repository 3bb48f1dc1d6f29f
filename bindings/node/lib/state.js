// What a model carries from run to run.
'use strict';

const check = require('./checks');
const { ARRAY_CLASSES, byteSize } = require('./elements');
const { EngineState } = require('./engine_state');
const { badState } = require('./errors');
const { Releasable } = require('./resource');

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

/** The states of one model, which may be collected without being released. */
class Family {
  /** @type {Set<WeakRef<State>>} */
  #members = new Set();
  /** @type {FinalizationRegistry<WeakRef<State>>} */
  #collected = new FinalizationRegistry((member) => this.#members.delete(member));

  /** @param {State} state */
  add(state) {
    const member = new WeakRef(state);
    this.#members.add(member);
    this.#collected.register(state, member);
  }

  release() {
    for (const member of this.#members) member.deref()?.release();
    this.#members.clear();
  }
}

/**
 * Recurrent layers' memory is small, and is kept here, by name, where it survives the daemon.
 * Whatever runs have not written is at its initial value.
 */
class State extends Releasable {
  #family;
  /** @type {ReadonlyMap<string, Binding>} */
  #written = new Map();
  /** @type {EngineState | undefined} */
  #carried;
  #isInUse = false;
  #isReleased = false;

  /** @param {Family} family */
  constructor(family) {
    super();
    this.#family = family;
    family.add(this);
  }

  #checkIdle() {
    if (this.#isReleased) throw badState('the state has been released');
    if (this.#isInUse) throw badState('the state is in use: await the run that has it first');
  }

  #empty() {
    this.#written = new Map();
    this.#carried?.release();
    this.#carried = undefined;
  }

  reset() {
    this.#checkIdle();
    this.#empty();
  }

  clone() {
    this.#checkIdle();
    const clone = new State(this.#family);
    clone.#written = this.#written;
    clone.#carried = this.#carried?.clone();
    return clone;
  }

  release() {
    this.#isReleased = true;
    if (!this.#isInUse) this.#empty();
  }

  /**
   * Lends the values to one run, which hands back those that it wrote or, if it failed, nothing.
   * @param {unknown} state
   * @param {Family} family
   * @param {boolean} carries Whether the run needs the engine's part.
   */
  static borrow(state, family, carries) {
    if (!(state instanceof State) || state.#family !== family) {
      throw check.mustBe('state', "the result of this model's createState()", state);
    }
    state.#checkIdle();
    const carried = carries ? (state.#carried ??= new EngineState()) : undefined;
    state.#isInUse = true;
    return {
      values: state.#written,
      carried,
      /** @param {ReadonlyMap<string, Binding> | undefined} written */
      handBack(written) {
        if (written?.size) state.#written = new Map([...state.#written, ...written]);
        carried?.endRun(Boolean(written));
        state.#isInUse = false;
        if (state.#isReleased) state.#empty();
      },
    };
  }
}

module.exports = { Family, State, initialValue };
