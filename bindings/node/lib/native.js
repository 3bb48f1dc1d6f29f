'use strict';

const { findBinary } = require('./binaries');
const { NnapidError } = require('./errors');

/** @type {import('./addon').Addon} */
const addon = require(findBinary('lib/nnapid.node'));
addon.setErrorClass(NnapidError);

// Ours and another library cannot use each other's objects, so with that only these may be called.
const PLAIN_NNAPI = new Set(
  `release version featureLevel isOtherLibrary constants capabilities devices createModel addOperand
  setOperandValue setOperandValueFromModel setChannelQuantization addOperation relax finishModel
  identifyInputsAndOutputs supportedOperations createCompilation setPreference setPriority setCaching
  setCompilationTimeout finishCompilation createBurst createExecution setInput setOutput compute
  configureExecution cancel outputDimensions duration`.split(/\s+/),
);

function refuse() {
  throw new NnapidError(
    'UNAVAILABLE_DEVICE',
    "this needs nnapid's own library, but NNAPID_LIBRARY names another",
  );
}

/** @type {import('./addon').Addon} */
const native = addon.isOtherLibrary()
  ? Object.create(
      addon,
      Object.fromEntries(
        Object.getOwnPropertyNames(addon)
          .filter((name) => !PLAIN_NNAPI.has(name))
          .map((name) => [name, { value: refuse }]),
      ),
    )
  : addon;

module.exports = { native };
