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
    const { scale, zeroPoint, alias, shapeSignature } = tensor;
    const info = {
      name,
      type: /** @type {import('nnapid').ElementType} */ (typeTraits(tensor.type).element),
      shape: Object.freeze(tensor.dimensions),
      quantization: scale > 0 ? Object.freeze({ scale, zeroPoint }) : null,
      ...(alias !== undefined && { alias }),
    };
    if (shapeSignature && shapeSignature.every((size) => size < 2 ** 31)) return Object.freeze(info);
    const sizes = shapeSignature ? Object.freeze(shapeSignature.map((size) => size | 0)) : null;
    return Object.freeze({ ...info, shapeSignature: sizes });
  });
  return Object.freeze(descriptions);
}

/** @param {readonly TensorInfo[]} infos */
const listNames = (infos) => infos.map(({ name, alias }) => check.show(alias ?? name)).join(', ');

/**
 * A tensor's own name goes before another's name in the signature.
 * @param {readonly TensorInfo[]} infos
 * @param {string} key
 */
function indexOf(infos, key) {
  const index = infos.findIndex(({ name }) => name === key);
  return index < 0 ? infos.findIndex(({ alias }) => alias === key) : index;
}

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
    ArrayBuffer.isView(record.data) && indexOf(infos, 'data') < 0;
  if (ArrayBuffer.isView(given) || isLoneTensor || given instanceof Tensor) {
    return inModelOrder(infos, [given]);
  }
  const ordered = new Map();
  for (const [key, input] of Object.entries(record)) {
    const index = indexOf(infos, key);
    if (index < 0) {
      throw badData(`the model has no input ${check.show(key)}; it takes ${listNames(infos)}`);
    }
    if (ordered.has(index)) throw badData(`input ${check.show(key)} is given under both its names`);
    ordered.set(index, input);
  }
  return infos.map(({ name, alias }, index) => {
    if (!ordered.has(index)) throw badData(`input ${check.show(alias ?? name)} is missing`);
    return ordered.get(index);
  });
}

/**
 * The caller's shape, if it is one that the input may have. With none, the one that the file stores.
 * @param {TensorInfo} info
 * @param {{data?: unknown, shape?: ArrayLike<number>}} tensor
 * @param {string} what
 */
function shapeOf({ shape, shapeSignature = shape }, tensor, what) {
  const allowed = `[${shapeSignature?.map((size) => (size < 0 ? '?' : size)).join(', ') ?? '...'}]`;
  if (!tensor.shape) {
    if (shapeSignature?.every((size, axis) => size >= 0 || shape[axis] > 0)) return shape;
    throw badData(`${what} has shape ${allowed}, so it must be given as { data, shape }`);
  }
  const given = check.list(tensor.shape, `the shape of ${what}`, (size, part) =>
    check.integer(size, part),
  );
  const fits =
    !shapeSignature ||
    (given.length === shapeSignature.length &&
      shapeSignature.every((size, axis) => size < 0 || size === given[axis]));
  if (!fits) throw badData(`${what} has shape ${allowed}, not ${check.show(tensor.shape)}`);
  return given;
}

/**
 * @typedef {object} GivenInput
 * @property {import('nnapid').TensorData} view
 * @property {Uint32Array} [shape] Only if the description does not already say it.
 */

/**
 * The checked inputs, in the model's order.
 * @param {readonly TensorInfo[]} infos
 * @param {unknown} given
 * @returns {GivenInput[]}
 */
function readInputs(infos, given) {
  return inModelOrder(infos, given).map((input, index) => {
    const info = infos[index];
    const what = `input '${info.alias ?? info.name}'`;
    const tensor = ArrayBuffer.isView(input) ? {} : Object(input);
    const shape = shapeOf(info, tensor, what);
    const view = checkView(tensor.data ?? input, info.type, shape, what);
    const isDescribed =
      info.shapeSignature === undefined || (view.length > 0 && String(shape) === String(info.shape));
    return isDescribed ? { view } : { view, shape: Uint32Array.from(shape) };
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
  constructor({ name, alias, type, quantization }, shape, buffer) {
    this.name = name;
    if (alias !== undefined) this.alias = alias;
    this.type = type;
    this.shape = shape;
    this.quantization = quantization;
    this.data = new ARRAY_CLASSES[type](buffer);
  }

  toFloat32() {
    const { data } = this;
    const { scale, zeroPoint } = this.quantization ?? { scale: 1, zeroPoint: 0 };
    if (this.type === 'bfloat16') {
      return new Float32Array(Uint32Array.from(/** @type {Uint16Array} */ (data), (bits) => bits << 16).buffer);
    }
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
  for (const tensor of tensors) {
    if (tensor.alias === undefined || Object.hasOwn(outputs, tensor.alias)) continue;
    Object.defineProperty(outputs, tensor.alias, { value: tensor });
  }
  Object.defineProperty(outputs, Symbol.iterator, { value: () => tensors.values() });
  return /** @type {Record<string, Tensor> & Iterable<Tensor>} */ (outputs);
}

module.exports = { Tensor, collectOutputs, describeTensors, readInputs };
