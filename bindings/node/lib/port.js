'use strict';

const check = require('./checks');
const { byteSize, bytesOf, checkView } = require('./elements');
const { badData } = require('./errors');
const { elementOf, knownShape, typeArguments } = require('./graph');

/** @typedef {import('./graph').Operand} Operand */

/** An input or output: the caller's view, and the private copy that the library works on. */
class Port {
  /** @type {import('nnapid').TensorData | null | undefined} */
  #view;
  #byteLength = 0;
  /** @type {number[]} */
  #dimensions = [];
  /** @type {import('./addon').TypeArguments | undefined} */
  #type;
  /** @type {Uint8Array<ArrayBuffer> | null} */
  #copy = null;
  #operand;
  #name;

  /**
   * @param {Operand} operand
   * @param {string} name
   */
  constructor(operand, name) {
    this.#operand = operand;
    this.#name = name;
  }

  /**
   * @param {unknown} view
   * @param {ArrayLike<number> | undefined} dimensions
   */
  set(view, dimensions) {
    const operand = dimensions ? this.#withDimensions(dimensions) : this.#operand;
    const element = elementOf(operand, this.#name);
    this.#view = view === null ? null : checkView(view, element, knownShape(operand), this.#name);
    this.#byteLength = this.#view?.byteLength ?? 0;
    this.#dimensions = [...operand.dimensions];
    this.#type = dimensions && this.#view ? typeArguments(operand) : undefined;
  }

  /** @param {ArrayLike<number>} given */
  #withDimensions(given) {
    const dimensions = check.list(given, 'the dimensions', check.integer);
    const declared = this.#operand.dimensions;
    const agrees = () =>
      declared.length === dimensions.length &&
      declared.every((size, axis) => size === 0 || size === dimensions[axis]);
    if (declared.length > 0 && !agrees()) {
      throw badData(
        `${this.#name} has shape [${declared.join(', ')}], which [${dimensions.join(', ')}] does not fit`,
      );
    }
    return { ...this.#operand, dimensions };
  }

  checkUsable() {
    if (this.#view === undefined) throw badData(`${this.#name} has not been set`);
    if (this.#view && this.#view.byteLength !== this.#byteLength) {
      throw badData(`the buffer of ${this.#name} has been detached or resized`);
    }
  }

  /** @returns {import('./compute').Binding} */
  bindOutput() {
    this.checkUsable();
    if (!this.#view) return { bytes: null };
    if (this.#copy?.length !== this.#byteLength) this.#copy = new Uint8Array(this.#byteLength);
    return { bytes: this.#copy, type: this.#type, declared: this.#dimensions };
  }

  bindInput() {
    const binding = this.bindOutput();
    if (this.#view) binding.bytes?.set(bytesOf(this.#view));
    return binding;
  }

  /** @param {number[]} shape */
  deliver(shape) {
    if (!this.#view || !this.#copy) return;
    const size = byteSize(elementOf(this.#operand, this.#name), shape);
    bytesOf(this.#view).set(this.#copy.subarray(0, size));
  }

  forgetCopy() {
    this.#copy = null;
  }
}

module.exports = { Port };
