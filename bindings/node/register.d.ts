import type { NeuralNetworkContext } from './index';
import type * as webnn from './webnn';

declare global {
  interface ML extends webnn.ML {
    /** The shared context that speaks WebML. */
    getNeuralNetworkContext(): NeuralNetworkContext;
  }
  interface Navigator {
    readonly ml: ML;
  }
  var navigator: Navigator;

  var ML: typeof webnn.ML;
  var MLContext: typeof webnn.MLContext;
  type MLContext = webnn.MLContext;
  var MLGraph: typeof webnn.MLGraph;
  type MLGraph = webnn.MLGraph;
  var MLGraphBuilder: typeof webnn.MLGraphBuilder;
  type MLGraphBuilder = webnn.MLGraphBuilder;
  var MLOperand: typeof webnn.MLOperand;
  type MLOperand = webnn.MLOperand;
  var MLTensor: typeof webnn.MLTensor;
  type MLTensor = webnn.MLTensor;
}
