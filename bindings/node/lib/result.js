'use strict';

const { byteSize } = require('./elements');

/** @typedef {{bytes: Uint8Array<ArrayBuffer>, mayGrow: boolean, guess?: number}} Room */

const LARGEST_GUESS = 64 << 20;

/**
 * Finds room for one output or next state of a loaded model. If its size is known, the library
 * writes straight into the buffer that the caller gets. If only running tells, the room is a
 * guess, and the library hands over whatever outgrows that. The guess is that the output's open sizes
 * are the first input's, as those of logits are; once that proves wrong, what it last needed.
 */
class Result {
  #info;
  #tensor;
  #latestSize;
  #followsInput = true;

  /**
   * @param {import('nnapid').TensorInfo} info
   * @param {import('./addon').FileTensor} tensor
   */
  constructor(info, tensor) {
    this.#info = info;
    this.#tensor = tensor;
    this.#latestSize = tensor.bytes;
  }

  /** @param {readonly number[]} openSizes */
  #guess(openSizes) {
    const signature = this.#info.shapeSignature;
    const fixed = signature?.filter((size) => size >= 0) ?? [];
    if (!this.#followsInput || signature?.length !== fixed.length + openSizes.length) return undefined;
    const size = byteSize(this.#info.type, [...fixed, ...openSizes]);
    return size <= LARGEST_GUESS ? size : undefined;
  }

  /**
   * @param {readonly number[] | undefined} openSizes The first input's, unless every input has the
   * shape of its description.
   * @returns {Room}
   */
  allocate(openSizes) {
    const isOpen = this.#info.shapeSignature !== undefined;
    if (!isOpen || (!openSizes && this.#tensor.isSettled)) {
      return { bytes: new Uint8Array(this.#tensor.bytes), mayGrow: false };
    }
    const guess = openSizes && this.#guess(openSizes);
    return { bytes: new Uint8Array(guess ?? this.#latestSize), mayGrow: true, guess };
  }

  /**
   * @param {Room} room
   * @param {readonly number[]} shape
   * @param {ArrayBuffer | undefined} grown
   */
  take({ bytes, mayGrow, guess }, shape, grown) {
    if (!mayGrow) return { bytes, shape: this.#info.shape };
    const size = (this.#latestSize = byteSize(this.#info.type, shape));
    if (guess !== undefined && guess !== size) this.#followsInput = false;
    if (grown) return { bytes: new Uint8Array(grown), shape };
    return { bytes: size === bytes.length ? bytes : bytes.slice(0, size), shape };
  }
}

module.exports = { Result };
