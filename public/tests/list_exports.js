// Prints the npm package's entry points, and each name that a program can reach through them.
'use strict';

process.env.NNAPID_ADDRESS = 'embedded';
const nnapid = require('nnapid');
require('nnapid/register');
const webnn = require('nnapid/webnn');

const { compile, doubler, nn } = require('../../js_tests/support/graphs');
const { accumulator } = require('../../js_tests/support/tflite');
const manifest = require('../../package.json');

/** Without the constants, which are the C headers'. */
function namesOf(object) {
  const names = [];
  for (let at = object; at !== Object.prototype; at = Object.getPrototypeOf(at)) {
    names.push(...Object.getOwnPropertyNames(at));
  }
  return names.filter((name) => name !== 'constructor' && typeof object[name] !== 'number');
}

async function main() {
  const model = await doubler();
  const compilation = await compile(model);
  const loadedModel = await nnapid.load(accumulator());
  const context = await webnn.ml.createContext();
  const builder = new webnn.MLGraphBuilder(context);
  const descriptor = { dataType: 'float32', shape: [1] };
  const operand = builder.relu(builder.input('x', descriptor));
  const objects = {
    nnapid,
    webnn,
    MLContext: context,
    MLGraphBuilder: builder,
    MLOperand: operand,
    MLGraph: await builder.build({ operand }),
    MLTensor: await context.createTensor(descriptor),
    'navigator.ml': navigator.ml,
    NeuralNetworkContext: nn,
    Model: model,
    Compilation: compilation,
    Burst: await compilation.createBurst(),
    Execution: await compilation.createExecution(),
    LoadedModel: loadedModel,
    State: loadedModel.createState(),
    Tensor: (await loadedModel.run(Float32Array.of(1))).total,
  };
  for (const entry of Object.keys(manifest.exports)) console.log(`import nnapid${entry.slice(1)}`);
  for (const command of Object.keys(manifest.bin)) console.log(`npx ${command}`);
  for (const [kind, object] of Object.entries(objects)) {
    for (const name of namesOf(object)) console.log(`${kind}.${name}`);
  }
}

main();
