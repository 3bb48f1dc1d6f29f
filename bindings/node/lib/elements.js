// The typed arrays that hold each kind of element.
'use strict';

const { show } = require('./checks');
const { badData } = require('./errors');

/** @typedef {import('nnapid').ElementType} ElementType */
/** @typedef {import('nnapid').TensorData} TensorData */
/** @typedef {{name: string, BYTES_PER_ELEMENT: number, new (buffer: ArrayBuffer): TensorData}} ArrayClass */

/** @type {Record<ElementType, ArrayClass>} */
const ARRAY_CLASSES = {
  float32: Float32Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float64: Float64Array,
  bool: Uint8Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
};

/** @type {Partial<Record<ElementType, string>>} */
const ALSO_ACCEPTED = { float16: 'Float16Array', uint8: 'Uint8ClampedArray' };

/** @param {ArrayLike<number>} shape */
function elementCount(shape) {
  let count = 1;
  for (let axis = 0; axis < shape.length; axis++) count *= shape[axis];
  return count;
}

/**
 * @param {ElementType} element
 * @param {ArrayLike<number>} shape
 */
const byteSize = (element, shape) => elementCount(shape) * ARRAY_CLASSES[element].BYTES_PER_ELEMENT;

/** @param {ArrayBufferView} view */
const bytesOf = (view) =>
  view.byteLength === 0
    ? new Uint8Array(0) // No new view can be made of a detached buffer.
    : new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/**
 * @param {unknown} view
 * @param {ElementType} element
 * @param {ArrayLike<number> | null} shape Null if any length will do.
 * @param {string} what
 * @returns {TensorData}
 */
function checkView(view, element, shape, what) {
  // By name, because `instanceof` fails for arrays from another realm, as under Jest.
  const array = /** @type {TensorData} */ (view);
  const actual = ArrayBuffer.isView(view) ? array[Symbol.toStringTag] : '';
  const expected = ARRAY_CLASSES[element].name;
  if (actual !== expected && actual !== ALSO_ACCEPTED[element]) {
    const needed = `${expected.startsWith('Int') ? 'an' : 'a'} ${expected}`;
    throw badData(`${what} is ${element} and needs ${needed}, not ${actual || show(view)}`);
  }
  if (shape && array.length !== elementCount(shape)) {
    throw badData(
      `${what} has shape [${Array.from(shape).join(', ')}] and needs ` +
        `${elementCount(shape)} elements, not ${array.length}`,
    );
  }
  return array;
}

module.exports = { ARRAY_CLASSES, byteSize, bytesOf, checkView };
