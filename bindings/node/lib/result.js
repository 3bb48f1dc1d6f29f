'use strict';

const { byteSize } = require('./elements');

/** @typedef {{bytes: Uint8Array<ArrayBuffer>}} Buffered */

const LEAST_ROOM = 1 << 16;
const HEADROOM = 1.25;

/**
 * Finds room for one output or next state of a loaded model. If its size is fixed, the library
 * writes straight into the buffer that the caller gets. If only running tells, the room follows the
 * latest size, since too little costs a second computation.
 */
class Result {
  #info;
  #isFixed;
  #room;

  /**
   * @param {import('nnapid').TensorInfo} info
   * @param {number} size In bytes; 0 if only running tells.
   */
  constructor(info, size) {
    this.#info = info;
    this.#isFixed = size > 0;
    this.#room = size || LEAST_ROOM;
  }

  /** @returns {Buffered} */
  allocate() {
    return { bytes: new Uint8Array(this.#room) };
  }

  /** @param {number} size */
  #expect(size) {
    this.#room = Math.max(LEAST_ROOM, Math.ceil(size * HEADROOM));
  }

  /**
   * After a computation that lacked room: whether this result did, and will now get more.
   * @param {Buffered} buffer
   * @param {readonly number[]} shape
   */
  makeRoom({ bytes }, shape) {
    const size = byteSize(this.#info.type, shape);
    if (this.#isFixed || size <= bytes.length) return false;
    this.#expect(size);
    return true;
  }

  /**
   * @param {Buffered} buffer
   * @param {readonly number[]} shape
   */
  take({ bytes }, shape) {
    if (this.#isFixed) return { bytes, shape: this.#info.shape };
    const size = byteSize(this.#info.type, shape);
    this.#expect(size);
    return { bytes: bytes.slice(0, size), shape };
  }
}

module.exports = { Result };
