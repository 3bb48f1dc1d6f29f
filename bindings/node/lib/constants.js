// Codes, operand types and devices, as the library reports them.
'use strict';

const check = require('./checks');
const { badData } = require('./errors');
const { native } = require('./native');

/**
 * @typedef {object} TypeTraits
 * @property {string} name
 * @property {number} code
 * @property {import('nnapid').ElementType} [element] MODEL has none.
 * @property {boolean} tensor
 */

/** @type {{types: Record<string, TypeTraits>, operations: Record<string, {code: number}>}} */
const { types, operations } = JSON.parse(native.capabilities());

/** @type {Readonly<Record<string, number>>} */
const codes = {
  ...native.constants(),
  ...Object.fromEntries(
    Object.entries({ ...types, ...operations }).map(([name, { code }]) => [name, code]),
  ),
};

const typesByCode = new Map(
  Object.entries(types).map(([name, { code, element, tensor }]) => [
    code,
    { name, code, element, tensor },
  ]),
);

/** @param {number} code */
function typeTraits(code) {
  const traits = typesByCode.get(code);
  if (!traits) throw badData(`${check.show(code)} is not an operand type`);
  return traits;
}

/** nnapid_precision */
const PRECISIONS = { fp32: 0, fp16: 1, bf16: 2 };

const devices = Object.freeze(native.devices().map((device) => Object.freeze(device)));
const deviceIndexes = Object.fromEntries(devices.map(({ name }, index) => [name, index]));

/** @param {readonly unknown[]} names */
const devicesNamed = (names = native.isOtherLibrary() ? [] : ['nnapid-cpu']) =>
  Uint32Array.from(names, (name) => check.choice(name, 'the device', deviceIndexes));

module.exports = { PRECISIONS, codes, devices, devicesNamed, typeTraits };
