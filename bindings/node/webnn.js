// The W3C's Web Neural Network API.
'use strict';

const { MLGraphBuilder } = require('./lib/webnn/builder');
const { ML, MLContext, ml } = require('./lib/webnn/context');
const { MLGraph } = require('./lib/webnn/graph');
const { MLOperand } = require('./lib/webnn/operand');
const { MLTensor } = require('./lib/webnn/tensor');

// Node finds the names for `import` by reading this statement, so it must stay a plain list.
module.exports = { ML, MLContext, MLGraph, MLGraphBuilder, MLOperand, MLTensor, ml };
