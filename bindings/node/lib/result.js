'use strict';

const { byteSize } = require('./elements');

/** @typedef {{bytes: Uint8Array<ArrayBuffer>, mayGrow: boolean}} Room */

/**
 * Finds room for one output or next state of a loaded model. If its size is known, the library
 * writes straight into the buffer that the caller gets. If only running tells, it gets the room that
 * it last needed, and the library hands over whatever outgrows that.
 */
class Result {
  #info;
  #tensor;
  #latestSize;

  /**
   * @param {import('nnapid').TensorInfo} info
   * @param {import('./addon').FileTensor} tensor
   */
  constructor(info, tensor) {
    this.#info = info;
    this.#tensor = tensor;
    this.#latestSize = tensor.bytes;
  }

  /**
   * @param {boolean} isResized Whether some input has another shape than its description.
   * @returns {Room}
   */
  allocate(isResized) {
    const isOpen = this.#info.shapeSignature !== undefined;
    const mayGrow = isOpen && (isResized || !this.#tensor.isSettled);
    return { bytes: new Uint8Array(mayGrow ? this.#latestSize : this.#tensor.bytes), mayGrow };
  }

  /**
   * @param {Room} room
   * @param {readonly number[]} shape
   * @param {ArrayBuffer | undefined} grown
   */
  take({ bytes, mayGrow }, shape, grown) {
    if (!mayGrow) return { bytes, shape: this.#info.shape };
    const size = (this.#latestSize = byteSize(this.#info.type, shape));
    if (grown) return { bytes: new Uint8Array(grown), shape };
    return { bytes: size === bytes.length ? bytes : bytes.slice(0, size), shape };
  }
}

module.exports = { Result };
