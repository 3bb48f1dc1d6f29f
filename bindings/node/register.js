// Defines navigator.ml and WebNN's interfaces, for programs written for a browser's WebNN or WebML.
'use strict';

const { webmlContext } = require('./lib/context');
const { illegalConstructor } = require('./lib/webnn/idl');
const webnn = require('./webnn');

const { ml, ...interfaces } = webnn;

const scope = /** @type {{navigator?: {ml?: {createContext?: unknown}}}} */ (globalThis);
scope.navigator ??= {};
const entry = (scope.navigator.ml ??= ml);
entry.createContext ??= ml.createContext.bind(ml);
Object.assign(entry, { getNeuralNetworkContext: () => webmlContext });

// createContext may take a GPUDevice, and onnxruntime-web names that class to see if it has one.
class GPUDevice {
  constructor() {
    throw illegalConstructor();
  }
}

// Where the host has a WebNN of its own, the interfaces must stay those of its navigator.ml.
for (const [name, value] of Object.entries({ ...interfaces, GPUDevice })) {
  if (!(name in globalThis)) {
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  }
}
