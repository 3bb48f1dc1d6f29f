// What generated tests need beyond WebML: the nnapid package, skips, FP16 bits and data files.
'use strict';

const { readFileSync } = require('node:fs');
const path = require('node:path');
const { load } = require('./nnapi-globals.js');

const SIGN = 0x8000;
const INFINITY = 0x7c00;
const QUIET_NAN = 0x7e00;

/** @param {number} bits */
function decode(bits) {
  const exponent = (bits & INFINITY) >> 10;
  const fraction = bits & 0x3ff;
  let magnitude = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  if (exponent === 31) magnitude = fraction ? NaN : Infinity;
  return bits & SIGN ? -magnitude : magnitude;
}

const bitsOfMagnitude = new Map(Array.from({ length: INFINITY + 1 }, (_, b) => [decode(b), b]));

/** @param {number} value */
function encode(value) {
  if (Number.isNaN(value)) return QUIET_NAN;
  const bits = bitsOfMagnitude.get(Math.abs(value));
  if (bits === undefined) throw new TypeError(`${value} is not an FP16 value`);
  return value < 0 || Object.is(value, -0) ? bits | SIGN : bits;
}

// nnapid's own library must run every case. Another is asked what it can do.
const isOtherLibrary = Boolean(process.env.NNAPID_LIBRARY);

/**
 * @param {any} context Mocha's.
 * @param {string} reason
 */
function skip(context, reason) {
  context.test.title += ` [skipped: ${reason}]`;
  context.skip();
}

/**
 * @param {unknown} context
 * @param {number} level
 */
function needs(context, level, { extensions = false } = {}) {
  if (!isOtherLibrary) return;
  const nn = load('nnapid').getNeuralNetworkContext();
  if (extensions) skip(context, "needs nnapid's extensions");
  if (nn.getRuntimeFeatureLevel() < nn[`FEATURE_LEVEL_${level}`]) {
    skip(context, `needs feature level ${level}`);
  }
}

/**
 * @param {unknown} context
 * @param {any} model
 * @param {string[]} operations
 */
async function needsSupport(context, model, operations) {
  const devices = isOtherLibrary ? load('nnapid').getNeuralNetworkContext().getDevices() : [];
  if (devices.length === 0) return;
  const lacking = (await model.getSupportedOperationsForDevices(devices)).indexOf(false);
  if (lacking >= 0) skip(context, `the library does not support this ${operations[lacking]}`);
}

module.exports = {
  needs,
  needsSupport,
  get nnapid() {
    return load('nnapid');
  },
  readValues: (/** @type {string} */ file) =>
    new Uint8Array(readFileSync(path.join(__dirname, file))).buffer,
  toFloat16: (/** @type {Float32Array} */ values) => Uint16Array.from(values, encode),
  fromFloat16: (/** @type {Uint16Array} */ bits) => Float32Array.from(bits, decode),
};
