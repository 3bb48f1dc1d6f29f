// Required before generated tests: logs each input's bytes, as spy.c does.
'use strict';

const nn = require('nnapid').getNeuralNetworkContext();

exports.mochaGlobalSetup = async () => {
  const model = await nn.createModel();
  model.addOperand({ type: nn.TENSOR_FLOAT32, dimensions: [1] });
  model.addOperand({ type: nn.TENSOR_FLOAT32, dimensions: [1] });
  model.addOperation(nn.RELU, [0], [1]);
  model.identifyInputsAndOutputs([0], [1]);
  await model.finish();
  const compilation = await model.createCompilation();
  await compilation.finish();
  const prototype = Object.getPrototypeOf(await compilation.createExecution());
  const { setInput } = prototype;
  prototype.setInput = function (index, view) {
    console.error(`input ${Buffer.from(view.buffer).toString('hex')}`);
    setInput.call(this, index, view);
  };
};
