import type { NeuralNetworkContext } from './index';

declare global {
  interface ML {
    /** The shared context that speaks WebML. */
    getNeuralNetworkContext(): NeuralNetworkContext;
  }
  interface Navigator {
    readonly ml: ML;
  }
  var navigator: Navigator;
}
