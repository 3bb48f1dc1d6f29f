'use strict';

const { bytesOf } = require('./elements');
const { native } = require('./native');

/** @typedef {import('./compute').Binding} Binding */

const MOST_SPARE = 4;
const MOST_SHARED = 8;
const LEAST_SHARED_SIZE = 1 << 16;

/**
 * The private copies of one input of a loaded model. They are kept for later runs, which then touch
 * no fresh pages. Large ones lie in shared memory, where a daemon reads them with no further copy.
 */
class InputCopies {
  /** @type {Binding[]} */
  #spare = [];
  #sharedCount = 0;
  #isReleased = false;

  /**
   * @param {number} size
   * @returns {Binding}
   */
  #create(size) {
    const shares = size >= LEAST_SHARED_SIZE && this.#sharedCount < MOST_SHARED;
    const memory = shares ? native.createMemory(size) : undefined;
    if (!memory) return { bytes: new Uint8Array(size) };
    this.#sharedCount++;
    return { bytes: null, memory };
  }

  /** @param {ArrayBufferView} view Always of the same size. */
  copy(view) {
    const copy = this.#spare.pop() ?? this.#create(view.byteLength);
    if (copy.memory) native.fillMemory(copy.memory, bytesOf(view));
    else copy.bytes?.set(bytesOf(view));
    return copy;
  }

  /**
   * @param {Binding} copy
   * @param {boolean} isIdle False if an aborted computation may still be reading it.
   */
  giveBack(copy, isIdle) {
    if (isIdle && !this.#isReleased && this.#spare.length < MOST_SPARE) {
      this.#spare.push(copy);
    } else if (copy.memory) {
      native.release(copy.memory);
      this.#sharedCount--;
    }
  }

  release() {
    this.#isReleased = true;
    for (const copy of this.#spare.splice(0)) this.giveBack(copy, true);
  }
}

module.exports = { InputCopies };
