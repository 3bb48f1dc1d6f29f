// Keeps a loaded model compiled, when a daemon or replica dies or stops answering.
'use strict';

const { setTimeout: sleep } = require('node:timers/promises');

const { abortable } = require('./abort');
const { NnapidError, hasCode } = require('./errors');
const { native } = require('./native');

/** @typedef {import('./addon').Handle} Handle */

const FIRST_PAUSE = 5;
const LONGEST_PAUSE = 200;

class Session {
  /** @type {Handle | undefined} */
  #compilation;
  /** @type {Promise<void> | undefined} */
  #compiling;
  #wasCompiled = false;
  #users = 0;
  #isReleased = false;
  #model;
  #createCompilation;
  #reconnectTimeout;

  /**
   * @param {Handle} model Taken over.
   * @param {(model: Handle) => Handle} createCompilation Gives one that is ready to be finished.
   * @param {number} reconnectTimeout
   */
  constructor(model, createCompilation, reconnectTimeout) {
    this.#model = model;
    this.#createCompilation = createCompilation;
    this.#reconnectTimeout = reconnectTimeout;
  }

  async #compile() {
    const compilation = this.#createCompilation(this.#model);
    try {
      await native.finishCompilation(compilation);
    } catch (error) {
      native.release(compilation);
      throw error;
    }
    this.#compilation = compilation;
    this.#wasCompiled = true;
  }

  /**
   * Callers that lost the same daemon share one new compilation.
   * @param {AbortSignal | undefined} signal
   */
  #whenCompiled(signal) {
    signal?.throwIfAborted();
    this.#compiling ??= this.#compile().finally(() => {
      this.#compiling = undefined;
      this.#releaseIfUnused();
    });
    return abortable(this.#compiling, signal);
  }

  /**
   * An address that has never answered is a mistake to report, not an outage to wait out.
   * @param {unknown} error
   */
  #isOutage(error) {
    return (
      hasCode(error, 'DEAD_OBJECT') || (this.#wasCompiled && hasCode(error, 'UNAVAILABLE_DEVICE'))
    );
  }

  /** @param {Error} latest */
  #outageError(latest) {
    const message = `the daemon is gone, and none answered within ${this.#reconnectTimeout} ms`;
    return new NnapidError('DEAD_OBJECT', `${message}: ${latest.message}`);
  }

  /**
   * Calls `action` with a compilation, and again with a new one if its daemon has died.
   * @template T
   * @param {(compilation: Handle) => Promise<T>} action
   * @param {AbortSignal} [signal]
   * @param {() => Promise<void>} [prepare] Comes first, and again after each death. Its failure is final.
   * @returns {Promise<T>}
   */
  async use(action, signal, prepare) {
    this.#users++;
    try {
      if (prepare) await prepare();
      let giveUpAt;
      for (let pause = 0; ; pause = Math.min(Math.max(2 * pause, FIRST_PAUSE), LONGEST_PAUSE)) {
        let compilation;
        try {
          while (!(compilation = this.#compilation)) await this.#whenCompiled(signal);
          return await action(compilation);
        } catch (error) {
          signal?.throwIfAborted();
          if (!this.#isOutage(error)) throw error;
          if (compilation && compilation === this.#compilation) {
            native.release(compilation);
            this.#compilation = undefined;
          }
          await prepare?.();
          giveUpAt ??= performance.now() + this.#reconnectTimeout;
          if (performance.now() >= giveUpAt) throw this.#outageError(/** @type {Error} */ (error));
        }
        if (pause > 0) await abortable(sleep(pause), signal);
      }
    } finally {
      this.#users--;
      this.#releaseIfUnused();
    }
  }

  release() {
    this.#isReleased = true;
    this.#releaseIfUnused();
  }

  #releaseIfUnused() {
    if (!this.#isReleased || this.#users > 0) return;
    if (this.#compilation) native.release(this.#compilation);
    native.release(this.#model);
  }
}

module.exports = { Session };
