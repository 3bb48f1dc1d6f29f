'use strict';

const { codes, devices } = require('./constants');
const { Model } = require('./model');
const { native } = require('./native');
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
  getRuntimeFeatureLevel: () => native.featureLevel(),
});

module.exports = { nnapiContext: createContext('nnapi'), webmlContext: createContext('webml') };
