'use strict';

const { bytesOf } = require('./elements');
const { NnapidError } = require('./errors');
const { native } = require('./native');

/** @typedef {import('./compute').Binding & {size: number, isShared: boolean}} Copy */

const MOST_SPARE = 4;
const MOST_SHARED = 8;
const LEAST_SHARED_SIZE = 1 << 16;
/** The allocator would keep what a long queue of larger ones had taken. */
const LEAST_MAPPED_SIZE = 1 << 13;

/** For the unfinished runs of all models together. */
const MOST_QUEUED_MIB = 192;
/** Stands for what a run holds besides its inputs. */
const LEAST_CHARGE = 1 << 10;
/** However large its inputs, or long another model's queue, a model may have this many runs. */
const ASSURED_RUNS = 8;
let queuedBytes = 0;

/**
 * The private copies of one input of a loaded model. They are kept for later runs, which then touch
 * no fresh pages. Large ones lie in shared memory, where a daemon reads them with no further copy.
 */
class InputCopies {
  /** @type {Copy[]} */
  #spare = [];
  #sharedCount = 0;
  #lentCount = 0;
  #isReleased = false;

  /**
   * @param {number} size
   * @returns {Copy}
   */
  #create(size) {
    const isShared = size >= LEAST_SHARED_SIZE && this.#sharedCount < MOST_SHARED;
    const memory = size >= LEAST_MAPPED_SIZE ? native.createMemory(size, isShared) : undefined;
    if (!memory) return { bytes: new Uint8Array(size), size, isShared: false };
    if (isShared) this.#sharedCount++;
    return { bytes: null, memory, size, isShared };
  }

  /** @param {Copy} copy */
  #discard({ memory, isShared }) {
    if (memory) native.release(memory);
    if (isShared) this.#sharedCount--;
  }

  /** @param {number} size */
  #take(size) {
    for (let spare; (spare = this.#spare.pop()); this.#discard(spare)) {
      if (spare.size === size) return spare;
    }
    return this.#create(size);
  }

  /**
   * The caller must give the copy back.
   * @param {ArrayBufferView} view
   */
  copy(view) {
    const charge = Math.max(view.byteLength, LEAST_CHARGE);
    if (this.#lentCount >= ASSURED_RUNS && queuedBytes + charge > MOST_QUEUED_MIB << 20) {
      throw new NnapidError(
        'RESOURCE_EXHAUSTED_TRANSIENT',
        `the inputs of unfinished runs may take at most ${MOST_QUEUED_MIB} MiB: await some first`,
      );
    }
    const copy = this.#take(view.byteLength);
    if (copy.memory) native.fillMemory(copy.memory, bytesOf(view));
    else copy.bytes?.set(bytesOf(view));
    queuedBytes += charge;
    this.#lentCount++;
    return copy;
  }

  /**
   * @param {Copy} copy
   * @param {boolean} isIdle False if an aborted computation may still be reading it.
   */
  giveBack(copy, isIdle) {
    queuedBytes -= Math.max(copy.size, LEAST_CHARGE);
    this.#lentCount--;
    if (isIdle && !this.#isReleased && this.#spare.length < MOST_SPARE) this.#spare.push(copy);
    else this.#discard(copy);
  }

  release() {
    this.#isReleased = true;
    for (const copy of this.#spare.splice(0)) this.#discard(copy);
  }
}

module.exports = { InputCopies };
