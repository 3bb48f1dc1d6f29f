// Defines navigator.ml, for programs written for WebML.
'use strict';

const { webmlContext } = require('./lib/context');

const scope = /** @type {{navigator?: {ml?: object}}} */ (globalThis);
scope.navigator ??= {};
scope.navigator.ml ??= {};
Object.assign(scope.navigator.ml, { getNeuralNetworkContext: () => webmlContext });
