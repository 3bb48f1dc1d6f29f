'use strict';

const { nnapiContext } = require('./lib/context');
const { NnapidError } = require('./lib/errors');
const { load } = require('./lib/load');
const { native } = require('./lib/native');

/** @type {import('nnapid').getNeuralNetworkContext} */
const getNeuralNetworkContext = () => nnapiContext;

/** @type {import('nnapid').status} */
const status = async () => JSON.parse(await native.status());

/** @type {import('nnapid').capabilities} */
const capabilities = () => JSON.parse(native.capabilities());

const version = native.version();

// Node finds the names for `import` by reading this statement, so it must stay a plain list.
module.exports = { NnapidError, capabilities, getNeuralNetworkContext, load, status, version };
