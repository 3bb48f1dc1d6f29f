// The named tensors of a loaded model: their descriptions, the caller's inputs and the outputs.
'use strict';

const check = require('./checks');
const { typeTraits } = require('./constants');
const { ARRAY_CLASSES, checkView } = require('./elements');
const { badData } = require('./errors');

/** @typedef {import('nnapid').TensorInfo} TensorInfo */
/** @typedef {import('nnapid').Tensor} Api */

/**
 * A file's names may be empty or repeated; ours are not.
 * @param {import('./addon').FileTensor[]} tensors
 * @param {string} noun
 * @returns {readonly TensorInfo[]}
 */
function describeTensors(tensors, noun) {
  const taken = new Set();
  const descriptions = tensors.map((tensor, index) => {
    let name = tensor.name || `${noun}_${index}`;
    while (taken.has(name)) name += `_${index}`;
    taken.add(name);
    const { scale, zeroPoint } = tensor;
    return Object.freeze({
      name,
      type: /** @type {import('nnapid').ElementType} */ (typeTraits(tensor.type).element),
      shape: Object.freeze(tensor.dimensions),
      quantization: scale > 0 ? Object.freeze({ scale, zeroPoint }) : null,
    });
  });
  return Object.freeze(descriptions);
}

/** @param {readonly TensorInfo[]} infos */
const listNames = (infos) => infos.map(({ name }) => check.show(name)).join(', ');

/**
 * @param {readonly TensorInfo[]} infos
 * @param {unknown} given
 * @returns {unknown[]}
 */
function inModelOrder(infos, given) {
  if (Array.isArray(given)) {
    if (typeof given[0] === 'number') throw check.mustBe('an input', 'a typed array', given);
    if (given.length === infos.length) return given;
    throw badData(
      `the model takes ${infos.length} inputs (${listNames(infos)}), not ${given.length}`,
    );
  }
  const record = /** @type {Record<string, unknown>} */ (check.object(given, 'the inputs'));
  const isLoneTensor =
    ArrayBuffer.isView(record.data) && !infos.some(({ name }) => name === 'data');
  if (ArrayBuffer.isView(given) || isLoneTensor || given instanceof Tensor) {
    return inModelOrder(infos, [given]);
  }
  for (const key of Object.keys(record)) {
    if (!infos.some(({ name }) => name === key)) {
      throw badData(`the model has no input ${check.show(key)}; it takes ${listNames(infos)}`);
    }
  }
  return infos.map(({ name }) => {
    if (!Object.hasOwn(record, name)) throw badData(`input ${check.show(name)} is missing`);
    return record[name];
  });
}

/**
 * The checked views, in the model's order.
 * @param {readonly TensorInfo[]} infos
 * @param {unknown} given
 */
function readInputs(infos, given) {
  return inModelOrder(infos, given).map((input, index) => {
    const { name, type, shape } = infos[index];
    const what = `input '${name}'`;
    const tensor = ArrayBuffer.isView(input) ? {} : Object(input);
    if (tensor.shape && String(tensor.shape) !== String(shape)) {
      throw badData(`${what} has shape [${shape.join(', ')}], not ${check.show(tensor.shape)}`);
    }
    return checkView(tensor.data ?? input, type, shape, what);
  });
}

/** @param {number} bits */
function halfToNumber(bits) {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (fraction + 0x400) * 2 ** (exponent - 25) : fraction * 2 ** -24);
}

/** @implements {Api} */
class Tensor {
  /**
   * @param {TensorInfo} info
   * @param {readonly number[]} shape
   * @param {ArrayBuffer} buffer
   */
  constructor({ name, type, quantization }, shape, buffer) {
    this.name = name;
    this.type = type;
    this.shape = shape;
    this.quantization = quantization;
    this.data = new ARRAY_CLASSES[type](buffer);
  }

  toFloat32() {
    const { data } = this;
    const { scale, zeroPoint } = this.quantization ?? { scale: 1, zeroPoint: 0 };
    const isHalf = this.type === 'float16';
    const values = new Float32Array(data.length);
    for (let i = 0; i < data.length; i++) {
      const element = Number(data[i]);
      values[i] = isHalf ? halfToNumber(element) : (element - zeroPoint) * scale;
    }
    return values;
  }
}

/**
 * @param {Tensor[]} tensors
 * @returns {import('nnapid').Outputs}
 */
function collectOutputs(tensors) {
  const outputs = Object.fromEntries(tensors.map((tensor) => [tensor.name, tensor]));
  Object.defineProperty(outputs, Symbol.iterator, { value: () => tensors.values() });
  return /** @type {Record<string, Tensor> & Iterable<Tensor>} */ (outputs);
}

module.exports = { Tensor, collectOutputs, describeTensors, readInputs };
