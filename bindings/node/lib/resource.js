'use strict';

const { badState } = require('./errors');
const { native } = require('./native');

/** @typedef {import('./addon').Handle} Handle */

/** The addon's handle behind a public object, and how far that object has come. */
class Resource {
  /** @type {'open' | 'finishing' | 'finished' | 'failed' | 'released'} */
  #stage;
  #handle;
  #noun;

  /**
   * @param {string} noun
   * @param {Handle} handle
   * @param {'open' | 'finished'} stage
   */
  constructor(noun, handle, stage = 'open') {
    this.#noun = noun;
    this.#handle = handle;
    this.#stage = stage;
  }

  /** The handle, for a call that changes the object. */
  get open() {
    return this.#at('open');
  }

  /** The handle, for a call that needs the finished object. */
  get finished() {
    return this.#at('finished');
  }

  /** @param {'open' | 'finished'} stage */
  #at(stage) {
    if (this.#stage === stage) return this.#handle;
    const problem = {
      open: 'is not finished: call finish() first',
      finishing: 'is being finished: await finish() first',
      finished: 'is already finished',
      failed: 'is unusable, because finish() failed',
      released: 'has been released',
    }[this.#stage];
    throw badState(`the ${this.#noun} ${problem}`);
  }

  /**
   * @param {(handle: Handle) => Promise<0>} finish
   * @param {'open' | 'failed'} afterFailure
   * @returns {Promise<0>}
   */
  async finish(finish, afterFailure) {
    const finishing = finish(this.open);
    this.#stage = 'finishing';
    /** @type {'open' | 'failed' | 'finished'} */
    let outcome = afterFailure;
    try {
      await finishing;
      outcome = 'finished';
      return 0;
    } finally {
      if (this.#stage === 'finishing') this.#stage = outcome;
    }
  }

  release() {
    this.#stage = 'released';
    native.release(this.#handle);
  }
}

/** Makes `using` call a subclass's release(). */
class Releasable {
  release() {}

  [Symbol.dispose]() {
    this.release();
  }
}

module.exports = { Releasable, Resource };
