// The part of a state that stays in the engine: the tensors that a model carries.
'use strict';

const { abortable } = require('./abort');
const { native } = require('./native');

/** @typedef {import('./addon').Handle} Handle */

const ignore = () => {};

class EngineState {
  /** Gives the handle once the engine has ended all earlier work on it. */
  #ready;
  /**
   * For the computations of the run that has begun.
   * @type {import('./compute').Settings}
   */
  settings = {};
  /** @type {Promise<unknown> | undefined} */
  #work;

  /** @param {Promise<Handle>} made If that fails, so does every run. */
  constructor(made = Promise.resolve(native.createState())) {
    this.#ready = made;
    made.catch(ignore);
  }

  /** @param {(handle: Handle) => Promise<unknown>} action Later work waits for it, whatever its end. */
  #enqueue(action) {
    this.#ready = this.#ready.then(async (handle) => {
      await action(handle).catch(ignore);
      return handle;
    });
    this.#ready.catch(ignore);
  }

  clone() {
    const copy = this.#ready.then(native.cloneState);
    this.#enqueue(() => copy);
    return new EngineState(copy);
  }

  /**
   * Fails if the state was lost with its daemon. It may be repeated, and endRun must follow.
   * @param {AbortSignal | undefined} signal
   */
  async beginRun(signal) {
    signal?.throwIfAborted();
    const state = await abortable(this.#ready, signal);
    native.checkState(state);
    this.settings = { state, onStart: (work) => (this.#work = work) };
  }

  /** @param {boolean} succeeded If not, a computation that succeeds all the same is taken back. */
  endRun(succeeded) {
    const work = this.#work;
    this.#work = undefined;
    if (work && !succeeded) this.#enqueue((handle) => work.then(() => native.undoState(handle)));
  }

  release() {
    this.#ready.then(native.release, ignore);
  }
}

module.exports = { EngineState };
