// WebIDL's conversions of JavaScript values.
'use strict';

const { toUSVString, types } = require('node:util');

/**
 * Throws a TypeError whose sentence begins with `what`.
 * @template T
 * @typedef {(value: any, what: string) => T} Conversion
 */

/**
 * @param {unknown} value
 * @returns {value is object}
 */
const isObject = (value) => Object(value) === value;

/**
 * @param {string} what
 * @param {string} wanted
 */
const mustBe = (what, wanted) => new TypeError(`${what} must be ${wanted}`);

/** @type {Conversion<number>} */
function unrestrictedDouble(value, what) {
  if (typeof value === 'bigint' || typeof value === 'symbol') throw mustBe(what, 'a number');
  return +value;
}

/** @type {Conversion<number>} */
function double(value, what) {
  const number = unrestrictedDouble(value, what);
  if (!Number.isFinite(number)) throw mustBe(what, 'a finite number');
  return number;
}

/** @type {Conversion<number>} */
const float = (value, what) => double(Math.fround(unrestrictedDouble(value, what)), what);

/**
 * An integer type with [EnforceRange].
 * @param {number} least
 * @param {number} most
 * @returns {Conversion<number>}
 */
const inRange = (least, most) => (value, what) => {
  const number = Math.trunc(unrestrictedDouble(value, what));
  if (!(number >= least && number <= most)) throw mustBe(what, `from ${least} to ${most}`);
  return number + 0;
};

/** @type {Conversion<number>} */
const wrappingUnsignedLong = (value, what) => unrestrictedDouble(value, what) >>> 0;

/** @type {Conversion<number | bigint>} */
const bigintOrDouble = (value, what) =>
  // Unlike a plus, a minus leaves a bigint as it is.
  typeof value === 'symbol' ? unrestrictedDouble(value, what) : -(-value);

/** @type {Conversion<string>} */
const string = (value) => toUSVString(`${value}`);

/**
 * @template {string} T
 * @param {...T} words
 * @returns {Conversion<T>}
 */
const enumeration =
  (...words) =>
  (value, what) => {
    const word = /** @type {T} */ (`${value}`);
    if (!words.includes(word)) throw mustBe(what, `one of ${words.join(', ')}`);
    return word;
  };

/**
 * @param {any} value
 * @returns {value is Iterable<unknown>}
 */
const isIterable = (value) =>
  isObject(value) && typeof Object(value)[Symbol.iterator] === 'function';

/**
 * @template T
 * @param {Conversion<T>} item
 * @returns {Conversion<T[]>}
 */
const sequence = (item) => (value, what) => {
  if (!isIterable(value)) throw mustBe(what, 'a list');
  return Array.from(value, (each, index) => item(each, `${what}[${index}]`));
};

/**
 * @template T
 * @param {Conversion<T>} item
 * @returns {Conversion<Map<string, T>>}
 */
const record = (item) => (value, what) => {
  if (!isObject(value)) throw mustBe(what, 'an object');
  return new Map(
    Object.entries(value).map(([key, each]) => [toUSVString(key), item(each, `${what}.${key}`)]),
  );
};

/**
 * Gives the members that are there.
 * @template {Record<string, Conversion<unknown>>} Members
 * @param {Members} members
 * @returns {Conversion<{[Name in keyof Members]?: ReturnType<Members[Name]>}>}
 */
function dictionary(members) {
  const names = Object.keys(members).sort();
  return (value, what) => {
    if (!isObject(value ?? {})) throw mustBe(what, 'an object');
    /** @type {any} */
    const converted = {};
    for (const name of names) {
      const member = value?.[name];
      if (member !== undefined) converted[name] = members[name](member, `${what}.${name}`);
    }
    return converted;
  };
}

/** @type {Conversion<ArrayBufferLike | ArrayBufferView>} */
function bufferSource(value, what) {
  const buffer = ArrayBuffer.isView(value) ? value.buffer : value;
  if (!types.isAnyArrayBuffer(buffer)) throw mustBe(what, 'an ArrayBuffer or a view of one');
  if (Object(buffer).resizable || Object(buffer).growable) throw mustBe(what, 'of a fixed length');
  return value;
}

/**
 * @param {string} method
 * @param {ArrayLike<unknown>} given
 * @param {number} count
 */
function requireArguments(method, given, count) {
  if (given.length < count) {
    throw new TypeError(`${method}: it takes ${count} arguments, but got ${given.length}`);
  }
}

const illegalConstructor = () => new TypeError('Illegal constructor');

/** @param {string} message */
const invalidState = (message) => new DOMException(message, 'InvalidStateError');

module.exports = {
  bigintOrDouble,
  bufferSource,
  dictionary,
  double,
  enumeration,
  float,
  illegalConstructor,
  invalidState,
  isIterable,
  isObject,
  long: inRange(-(2 ** 31), 2 ** 31 - 1),
  record,
  requireArguments,
  sequence,
  string,
  unsignedLong: inRange(0, 2 ** 32 - 1),
  wrappingUnsignedLong,
};
