// The order of a context's work, and the end of all that it owns.
'use strict';

const { native } = require('../native');
const { invalidState } = require('./idl');

/** @typedef {import('../addon').Handle} Handle */
/** @typedef {{destroy(reason: string): void}} Belonging */

/** How often an idle context looks for its daemon, in milliseconds. */
const WATCH_INTERVAL = 200;

const ignore = () => {};

/** Promises that are rejected as soon as what they wait for is destroyed. */
class PendingPromises {
  /** @type {Set<(reason: Error) => void>} */
  #rejecters = new Set();

  /**
   * @template T
   * @param {Promise<T>} work
   * @returns {Promise<T>}
   */
  add(work) {
    return new Promise((resolve, reject) => {
      this.#rejecters.add(reject);
      work.then(resolve, reject).then(() => this.#rejecters.delete(reject));
    });
  }

  /** @param {string} message */
  reject(message) {
    for (const reject of this.#rejecters) reject(invalidState(message));
    this.#rejecters.clear();
  }
}

/** @type {FinalizationRegistry<{set: Set<WeakRef<Belonging>>, reference: WeakRef<Belonging>}>} */
const collected = new FinalizationRegistry(({ set, reference }) => set.delete(reference));

/**
 * The timer keeps neither the process nor the timeline alive.
 * @param {WeakRef<Timeline>} reference
 */
function watchDaemon(reference) {
  const timer = setInterval(
    () => reference.deref()?.checkDaemon() || clearInterval(timer),
    WATCH_INTERVAL,
  );
  timer.unref();
}

class Timeline {
  /**
   * Why it was lost.
   * @type {string | undefined}
   */
  #loss;
  /** @type {(info: {message: string}) => void} */
  #announceLoss = ignore;
  /** @type {Promise<{message: string}>} */
  lost = new Promise((resolve) => (this.#announceLoss = resolve));
  pending = new PendingPromises();
  /** @type {Promise<unknown>} */
  #latest = Promise.resolve();
  /** @type {Set<Handle>} */
  #executions = new Set();
  /** @type {Set<WeakRef<Belonging>>} */
  #belongings = new Set();

  /** @param {Handle} handle Taken over. */
  constructor(handle) {
    this.handle = handle;
    if (this.checkDaemon()) watchDaemon(new WeakRef(this));
  }

  /** Whether it has a daemon that is still there. */
  checkDaemon() {
    try {
      return this.#loss === undefined && native.webnnCheckDaemon(this.handle);
    } catch (error) {
      this.lose(Object(error).message);
      return false;
    }
  }

  /** @param {string} what */
  requireAlive(what) {
    if (this.#loss !== undefined) throw invalidState(`${what}: the context is lost: ${this.#loss}`);
  }

  /**
   * Has it destroyed with the context, unless the collector comes first.
   * @param {Belonging} belonging
   */
  own(belonging) {
    const reference = new WeakRef(belonging);
    this.#belongings.add(reference);
    collected.register(belonging, { set: this.#belongings, reference });
  }

  /**
   * Settles as `job` does, but after all that came before it.
   * @template T
   * @param {Promise<T>} job
   */
  inTurn(job) {
    job.catch(ignore);
    const turn = this.#latest.then(() => job);
    this.#latest = turn.catch(ignore);
    return turn;
  }

  /**
   * For work that has no promise to reject. If it fails the context is lost, so that nobody reads
   * stale bytes as a result.
   * @param {string} what
   * @param {() => Promise<unknown>} start
   */
  post(what, start) {
    const job = (async () => start())();
    this.#latest = this.inTurn(job).catch((error) => this.lose(`${what} failed: ${error.message}`));
    return this.#latest;
  }

  /** @param {Handle} execution */
  async compute(execution) {
    this.#executions.add(execution);
    try {
      await native.webnnCompute(this.handle, execution);
    } finally {
      this.#executions.delete(execution);
    }
  }

  /** @param {string} message */
  lose(message) {
    if (this.#loss !== undefined) return;
    this.#loss = message;
    this.#announceLoss({ message });
    // The last first, so that none starts in place of one that is stopped.
    for (const execution of [...this.#executions].reverse()) native.cancel(execution);
    this.pending.reject(`the context is lost: ${message}`);
    for (const reference of this.#belongings)
      reference.deref()?.destroy(`the context is lost: ${message}`);
    native.release(this.handle);
  }
}

module.exports = { PendingPromises, Timeline };
