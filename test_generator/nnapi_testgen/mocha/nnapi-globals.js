// Defines those of the WebML test suite's globals that are missing. To test another
// implementation, define navigator.ml first, as with `mocha --require ./setup.js`.
'use strict';

const { createRequire } = require('node:module');
const path = require('node:path');

/**
 * Generated tests may lie outside any project, so the working folder's packages count too.
 * @param {string} name
 */
function load(name) {
  for (const loader of [require, createRequire(path.resolve('package.json'))]) {
    try {
      loader.resolve(name);
    } catch {
      continue;
    }
    return loader(name);
  }
  throw new Error(`cannot find ${name}; run mocha where "npm install chai@4 nnapid" has been run`);
}

const scope = /** @type {any} */ (globalThis);

if (!scope.navigator?.ml) load('nnapid/register');
scope.chai ??= load('chai');
scope.options ??= { prefer: 'fast' };

scope.product ??= (/** @type {number[]} */ dimensions) => dimensions.reduce((a, b) => a * b, 1);

scope.getPreferenceCode ??= (/** @type {'low' | 'fast' | 'sustained'} */ preference) => {
  const nn = scope.navigator.ml.getNeuralNetworkContext();
  return {
    low: nn.PREFER_LOW_POWER,
    fast: nn.PREFER_FAST_SINGLE_ANSWER,
    sustained: nn.PREFER_SUSTAINED_SPEED,
  }[preference ?? 'fast'];
};

scope.almostEqualCTS ??= (/** @type {number} */ actual, /** @type {number} */ expected) =>
  Math.abs(actual - expected) <= 1e-5 + 5 * 2 ** -23 * Math.abs(expected);

scope.almostEqualCTSQuant8 ??= (/** @type {number} */ actual, /** @type {number} */ expected) =>
  Math.abs(actual - expected) <= 1;

module.exports = { load };
