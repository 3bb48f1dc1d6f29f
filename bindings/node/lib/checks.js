// Each check gives the value in the form that the addon takes, or throws BAD_DATA about `what`.
'use strict';

const { fileURLToPath } = require('node:url');
const { inspect } = require('node:util');

const { badData } = require('./errors');

const MAX_INT32 = 2 ** 31 - 1;

/** @param {unknown} value */
const show = (value) =>
  inspect(value, { depth: 0, maxArrayLength: 8, maxStringLength: 80, breakLength: Infinity });

/**
 * @param {string} what
 * @param {string} expected
 * @param {unknown} value
 */
const mustBe = (what, expected, value) =>
  badData(`${what} must be ${expected}, not ${show(value)}`);

/**
 * @param {unknown} value
 * @param {string} what
 */
function integer(value, what, least = 0, most = MAX_INT32) {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) {
    return value;
  }
  throw mustBe(what, `an integer from ${least} to ${most}`, value);
}

/**
 * @param {unknown} value
 * @param {string} what
 */
const signedInteger = (value, what) => integer(value, what, -MAX_INT32 - 1);

/**
 * @param {unknown} value
 * @param {string} what
 */
function number(value, what) {
  if (typeof value === 'number') return value;
  throw mustBe(what, 'a number', value);
}

/**
 * @param {unknown} value
 * @param {string} what
 */
function milliseconds(value, what) {
  if (typeof value === 'number' && value >= 0) return value;
  throw mustBe(what, 'a number of milliseconds', value);
}

/**
 * @template T
 * @param {T} value
 * @param {string} what
 * @returns {T & object}
 */
function object(value, what) {
  if (typeof value === 'object' && value !== null) return value;
  throw mustBe(what, 'an object', value);
}

/**
 * @template T
 * @param {ArrayLike<unknown>} value
 * @param {string} what
 * @param {(entry: unknown, what: string) => T} check
 */
function list(value, what, check) {
  if (typeof value !== 'object' || !Number.isInteger(value?.length)) {
    throw mustBe(what, 'an array', value);
  }
  const each = `each of ${what}`;
  return Array.from(value, (entry) => check(entry, each));
}

/**
 * @template T
 * @param {unknown} value
 * @param {string} what
 * @param {Readonly<Record<string, T>>} choices
 */
function choice(value, what, choices) {
  if (typeof value === 'string' && Object.hasOwn(choices, value)) return choices[value];
  throw mustBe(what, `one of ${Object.keys(choices).map(show).join(', ')}`, value);
}

/**
 * @param {unknown} value
 * @param {string} what
 */
function path(value, what) {
  const text = value instanceof URL && value.protocol === 'file:' ? fileURLToPath(value) : value;
  if (typeof text === 'string' && text !== '' && !text.includes('\0')) return text;
  throw mustBe(what, 'a path or a file: URL', value instanceof URL ? value.href : value);
}

/**
 * @param {unknown} value
 * @returns {AbortSignal | undefined}
 */
function optionalSignal(value) {
  if (value === undefined || value === null) return undefined;
  if (value instanceof AbortSignal) return value;
  throw mustBe('signal', 'an AbortSignal', value);
}

module.exports = {
  choice,
  integer,
  list,
  milliseconds,
  mustBe,
  number,
  object,
  optionalSignal,
  path,
  show,
  signedInteger,
};
