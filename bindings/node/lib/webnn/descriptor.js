// MLOperandDescriptor, and the buffers that fit one.
'use strict';

const { hasCode } = require('../errors');
const { native } = require('../native');
const idl = require('./idl');

/** @typedef {import('nnapid/webnn').MLOperandDataType} DataType */
/** @typedef {{dataType: DataType, shape: readonly number[]}} Descriptor */

/**
 * What may hold each type, besides a Uint8Array.
 * @type {Record<DataType, string[]>}
 */
const VIEWS = {
  float32: ['Float32Array'],
  float16: ['Float16Array', 'Uint16Array'],
  int32: ['Int32Array'],
  uint32: ['Uint32Array'],
  int64: ['BigInt64Array'],
  uint64: ['BigUint64Array'],
  int8: ['Int8Array'],
  uint8: [],
  int4: [],
  uint4: [],
};

const toDataType = idl.enumeration(.../** @type {DataType[]} */ (Object.keys(VIEWS)));
const toMembers = idl.dictionary({ dataType: toDataType, shape: idl.sequence(idl.unsignedLong) });

/** @type {import('./idl').Conversion<Descriptor>} */
function toDescriptor(value, what) {
  const { dataType, shape } = toMembers(value, what);
  if (!dataType || !shape) throw new TypeError(`${what} must have a dataType and a shape`);
  return { dataType, shape: Object.freeze(shape) };
}

/** @param {Descriptor} descriptor */
const descriptorText = ({ dataType, shape }) => `${dataType} [${shape.join(', ')}]`;

/**
 * Makes a call to the library, whose refusals are WebNN's TypeErrors.
 * @template T
 * @param {string} what
 * @param {() => T} call
 */
function validating(what, call) {
  try {
    return call();
  } catch (error) {
    const message = `${what}: ${Object(error).message}`;
    if (hasCode(error, 'OUT_OF_MEMORY')) throw new DOMException(message, 'UnknownError');
    throw new TypeError(message);
  }
}

/**
 * @param {Descriptor} descriptor
 * @param {string} what
 */
const byteLengthOf = (descriptor, what) =>
  validating(what, () => native.webnnMeasure(JSON.stringify(descriptor)));

/**
 * The specification's "validate buffer with descriptor". Gives a view of the same memory.
 * @param {ArrayBufferLike | ArrayBufferView} source
 * @param {DataType} dataType
 * @param {number} byteLength
 * @param {string} what
 * @param {string[]} moreViews
 */
function bytesFor(source, dataType, byteLength, what, moreViews = []) {
  if (source.byteLength !== byteLength) {
    throw new TypeError(
      `${what}: the buffer must have ${byteLength} bytes, not ${source.byteLength}`,
    );
  }
  if (!ArrayBuffer.isView(source)) return new Uint8Array(source);
  const allowed = [...VIEWS[dataType], 'Uint8Array'];
  const kind = Object(source)[Symbol.toStringTag];
  if (!allowed.includes(kind) && !moreViews.includes(kind)) {
    throw new TypeError(
      `${what}: a view of ${dataType} must be ${allowed.join(' or ')}, not ${kind}`,
    );
  }
  return new Uint8Array(source.buffer, source.byteOffset, byteLength);
}

/**
 * The same for a tensor's reads and writes, where Chromium's programs mix up the signs.
 * @param {ArrayBufferLike | ArrayBufferView} source
 * @param {{descriptor: Descriptor, byteLength: number}} tensor
 * @param {string} what
 */
function bytesForTensor(source, { descriptor: { dataType }, byteLength }, what) {
  const twin = /** @type {DataType} */ (dataType[0] === 'u' ? dataType.slice(1) : `u${dataType}`);
  return bytesFor(source, dataType, byteLength, what, VIEWS[twin]);
}

module.exports = {
  byteLengthOf,
  bytesFor,
  bytesForTensor,
  descriptorText,
  toDataType,
  toDescriptor,
  validating,
};
