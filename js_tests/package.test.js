'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');

const nnapid = require('nnapid');

const { root, runNode } = require('./support/child');
const { compile, doubler, nn } = require('./support/graphs');
const { accumulator } = require('./support/tflite');

/** Programs depend on these, so a name may be added here but never removed. */
const PUBLIC_NAMES = {
  package: 'NnapidError capabilities getNeuralNetworkContext load status version',
  context: 'createModel getDevices',
  model: `addOperand addOperation allowExtensions createCompilation finish
    getSupportedOperationsForDevices identifyInputsAndOutputs relaxComputationFloat32toFloat16 release
    setOperandSymmPerChannelQuantParams setOperandValue setOperandValueFromModel`,
  compilation: `createBurst createExecution describe finish release setCaching setPrecision
    setPreference setPriority setThreads setTimeout`,
  burst: 'release',
  execution: `getDuration getOutputOperandDimensions getProfile release setInput setLoopTimeout
    setMeasureTiming setOutput setProfiling setTimeout startCompute`,
  loadedModel: 'createState describe inputs outputs release run',
  state: 'reset',
  tensor: 'data name quantization shape toFloat32 type',
};

function namesOf(object) {
  const prototype = Object.getPrototypeOf(object);
  const methods = prototype === Object.prototype ? [] : Object.getOwnPropertyNames(prototype);
  const isConstant = (name) => typeof object[name] === 'number';
  return [...Object.keys(object), ...methods].filter((n) => n !== 'constructor' && !isConstant(n));
}

describe('the package @once', () => {
  it('exports the listed names and no others', async () => {
    const model = await doubler();
    const compilation = await compile(model);
    const loadedModel = await nnapid.load(accumulator());
    const objects = {
      package: nnapid,
      context: nn,
      model,
      compilation,
      burst: await compilation.createBurst(),
      execution: await compilation.createExecution(),
      loadedModel,
      state: loadedModel.createState(),
      tensor: (await loadedModel.run(Float32Array.of(1))).total,
    };
    for (const [kind, names] of Object.entries(PUBLIC_NAMES)) {
      assert.deepEqual(namesOf(objects[kind]).sort(), names.split(/\s+/), kind);
    }
  });

  it('gives the same objects to import and require', async () => {
    const imported = await import('nnapid');
    assert.equal(imported.default, nnapid);
    for (const [name, value] of Object.entries(nnapid)) assert.equal(imported[name], value, name);
  });

  it('has the version of the project', () => {
    const version = fs.readFileSync(path.join(root, 'VERSION'), 'utf8').trim();
    assert.equal(nnapid.version, version);
    assert.equal(require('../package.json').version, version);
    assert.equal(require('../package-lock.json').version, version);
  });

  it('adds to a navigator that exists', async () => {
    const script = `
      Object.defineProperty(globalThis, 'navigator', { get: ((it) => () => it)({ language: 'en' }) });
      require('nnapid/register');
      console.log(navigator.language, navigator.ml.getNeuralNetworkContext().MUL);`;
    assert.equal(await runNode('-e', script), 'en 18');
  });

  it('starts the commands, and passes on their exit status', async () => {
    for (const command of ['nnapi', 'nnapid']) {
      const launcher = require('../package.json').bin[command];
      assert.ok((await runNode(launcher, '--version')).includes(nnapid.version));
      await assert.rejects(runNode(launcher, '--no-such-flag'), { code: 2 });
    }
  });
});
