'use strict';

const { codes, devices } = require('./constants');
const { Model } = require('./model');
const { WEBML_CODES } = require('./webml');

/**
 * @param {import('./webml').Dialect} dialect
 * @returns {import('nnapid').NeuralNetworkContext}
 */
const createContext = (dialect) => ({
  ...codes,
  ...WEBML_CODES,
  createModel: async () => new Model(dialect),
  getDevices: () => devices,
});

module.exports = { nnapiContext: createContext('nnapi'), webmlContext: createContext('webml') };
