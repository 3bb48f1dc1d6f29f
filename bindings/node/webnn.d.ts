// The W3C's Web Neural Network API. docs/webnn.md is the manual.

export type MLOperandDataType =
  | 'float32'
  | 'float16'
  | 'int32'
  | 'uint32'
  | 'int64'
  | 'uint64'
  | 'int8'
  | 'uint8'
  | 'int4'
  | 'uint4';
export type MLInputOperandLayout = 'nchw' | 'nhwc';
export type MLNumber = number | bigint;
export type MLNamedOperands = Record<string, MLOperand>;
export type MLNamedTensors = Record<string, MLTensor>;
type Bytes = ArrayBufferLike | ArrayBufferView;
type Numbers = readonly number[];

export const ml: ML;

export class ML {
  private constructor();
  createContext(options?: MLContextOptions): Promise<MLContext>;
}

export interface MLContextOptions {
  powerPreference?: 'default' | 'high-performance' | 'low-power';
  accelerated?: boolean;
}

export class MLContext {
  private constructor();
  readonly accelerated: boolean;
  /** Resolves when it is destroyed, its daemon dies or a dispatch fails. */
  readonly lost: Promise<{ message: string }>;
  opSupportLimits(): MLOpSupportLimits;
  createTensor(descriptor: MLTensorDescriptor): Promise<MLTensor>;
  createConstantTensor(descriptor: MLOperandDescriptor, inputData: Bytes): Promise<MLTensor>;
  /** Copies the data before it returns. */
  writeTensor(tensor: MLTensor, inputData: Bytes): void;
  readTensor(tensor: MLTensor): Promise<ArrayBuffer>;
  readTensor(tensor: MLTensor, outputData: Bytes): Promise<undefined>;
  dispatch(graph: MLGraph, inputs: MLNamedTensors, outputs: MLNamedTensors): void;
  destroy(): void;
}

export interface MLTensorLimits {
  dataTypes: MLOperandDataType[];
  rankRange: { min: number; max: number };
}

type Operation = Exclude<keyof MLGraphBuilder, 'input' | 'constant' | 'build'>;

/** An operation's limits go by the names of its operands. */
export interface MLOpSupportLimits extends Record<Operation, Record<string, MLTensorLimits>> {
  preferredInputLayout: MLInputOperandLayout;
  maxTensorByteLength: number;
  input: MLTensorLimits;
  constant: MLTensorLimits;
  output: MLTensorLimits;
}

export interface MLOperandDescriptor {
  dataType: MLOperandDataType;
  shape: Numbers;
}

export interface MLTensorDescriptor extends MLOperandDescriptor {
  readable?: boolean;
  writable?: boolean;
}

export class MLOperand {
  private constructor();
  private readonly brand: never;
  readonly dataType: MLOperandDataType;
  readonly shape: Numbers;
}

export class MLTensor {
  private constructor();
  readonly dataType: MLOperandDataType;
  readonly shape: Numbers;
  readonly readable: boolean;
  readonly writable: boolean;
  readonly constant: boolean;
  destroy(): void;
}

export class MLGraph {
  private constructor();
  private readonly brand: never;
  destroy(): void;
}

export interface MLOperatorOptions {
  /** Errors about the operation name it so. */
  label?: string;
}

type Options<Members> = MLOperatorOptions & Partial<Members>;

/** Pairs are height and width. `padding` is top, bottom, left and right. */
type Window = { padding: Numbers; strides: Numbers; dilations: Numbers };
type Convolution = Window & { groups: number; inputLayout: MLInputOperandLayout; bias: MLOperand };
type Normalization = { scale: MLOperand; bias: MLOperand; epsilon: number };
type Cell = {
  bias: MLOperand;
  recurrentBias: MLOperand;
  activations: readonly ('relu' | 'sigmoid' | 'tanh')[];
};
type Layer = {
  initialHiddenState: MLOperand;
  returnSequence: boolean;
  direction: 'forward' | 'backward' | 'both';
};

export type MLArgMinMaxOptions = Options<{
  keepDimensions: boolean;
  outputDataType: 'int32' | 'int64';
}>;
export type MLBatchNormalizationOptions = Options<Normalization & { axis: number }>;
export type MLClampOptions = Options<{ minValue: MLNumber; maxValue: MLNumber }>;
export type MLConv2dOptions = Options<
  Convolution & { filterLayout: 'oihw' | 'hwio' | 'ohwi' | 'ihwo' }
>;
export type MLConvTranspose2dOptions = Options<
  Convolution & {
    outputPadding: Numbers;
    outputSizes: Numbers;
    filterLayout: 'iohw' | 'hwoi' | 'ohwi';
  }
>;
export type MLCumulativeSumOptions = Options<{ exclusive: boolean; reversed: boolean }>;
export type MLEluOptions = Options<{ alpha: number }>;
export type MLGatherOptions = Options<{ axis: number }>;
export type MLGemmOptions = Options<{
  c: MLOperand;
  alpha: number;
  beta: number;
  aTranspose: boolean;
  bTranspose: boolean;
}>;
export type MLGruCellOptions = Options<Cell & { resetAfter: boolean; layout: 'zrn' | 'rzn' }>;
export type MLGruOptions = MLGruCellOptions & Partial<Layer>;
export type MLHardSigmoidOptions = Options<{ alpha: number; beta: number }>;
export type MLInstanceNormalizationOptions = Options<
  Normalization & { layout: MLInputOperandLayout }
>;
export type MLLayerNormalizationOptions = Options<Normalization & { axes: Numbers }>;
export type MLLeakyReluOptions = Options<{ alpha: number }>;
export type MLLinearOptions = Options<{ alpha: number; beta: number }>;
export type MLLstmCellOptions = Options<
  Cell & { peepholeWeight: MLOperand; layout: 'iofg' | 'ifgo' }
>;
export type MLLstmOptions = MLLstmCellOptions & Partial<Layer & { initialCellState: MLOperand }>;
export type MLPadOptions = Options<{ mode: 'constant' | 'edge' | 'reflection'; value: MLNumber }>;
export type MLPool2dOptions = Options<
  Window & {
    windowDimensions: Numbers;
    layout: MLInputOperandLayout;
    outputShapeRounding: 'floor' | 'ceil';
    outputSizes: Numbers;
  }
>;
export type MLReduceOptions = Options<{ axes: Numbers; keepDimensions: boolean }>;
export type MLResample2dOptions = Options<{
  mode: 'nearest-neighbor' | 'linear';
  scales: Numbers;
  sizes: Numbers;
  axes: Numbers;
}>;
export type MLReverseOptions = Options<{ axes: Numbers }>;
export type MLScatterOptions = Options<{ axis: number }>;
export type MLSliceOptions = Options<{ strides: Numbers }>;
export type MLSplitOptions = Options<{ axis: number }>;
export type MLTransposeOptions = Options<{ permutation: Numbers }>;
export type MLTriangularOptions = Options<{ upper: boolean; diagonal: number }>;

/** Every operation throws a TypeError at once if its arguments do not go together. */
export class MLGraphBuilder {
  constructor(context: MLContext);
  input(name: string, descriptor: MLOperandDescriptor): MLOperand;
  constant(descriptor: MLOperandDescriptor, buffer: Bytes): MLOperand;
  constant(dataType: MLOperandDataType, value: MLNumber): MLOperand;
  constant(tensor: MLTensor): MLOperand;
  /** A builder builds one graph. */
  build(outputs: MLNamedOperands): Promise<MLGraph>;

  abs(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  ceil(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  cos(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  erf(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  exp(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  floor(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  identity(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  log(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  neg(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  reciprocal(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  roundEven(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  sign(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  sin(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  sqrt(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  tan(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  gelu(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  hardSwish(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  relu(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  sigmoid(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  softplus(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  softsign(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  tanh(input: MLOperand, options?: MLOperatorOptions): MLOperand;
  clamp(input: MLOperand, options?: MLClampOptions): MLOperand;
  elu(input: MLOperand, options?: MLEluOptions): MLOperand;
  hardSigmoid(input: MLOperand, options?: MLHardSigmoidOptions): MLOperand;
  leakyRelu(input: MLOperand, options?: MLLeakyReluOptions): MLOperand;
  linear(input: MLOperand, options?: MLLinearOptions): MLOperand;
  prelu(input: MLOperand, slope: MLOperand, options?: MLOperatorOptions): MLOperand;
  cast(input: MLOperand, dataType: MLOperandDataType, options?: MLOperatorOptions): MLOperand;
  quantizeLinear(
    input: MLOperand,
    scale: MLOperand,
    zeroPoint: MLOperand,
    options?: MLOperatorOptions,
  ): MLOperand;
  dequantizeLinear(
    input: MLOperand,
    scale: MLOperand,
    zeroPoint: MLOperand,
    options?: MLOperatorOptions,
  ): MLOperand;

  add(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  sub(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  mul(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  div(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  max(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  min(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  pow(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  equal(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  notEqual(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  greater(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  greaterOrEqual(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  lesser(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  lesserOrEqual(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  logicalAnd(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  logicalOr(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  logicalXor(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  logicalNot(a: MLOperand, options?: MLOperatorOptions): MLOperand;
  isNaN(a: MLOperand, options?: MLOperatorOptions): MLOperand;
  isInfinite(a: MLOperand, options?: MLOperatorOptions): MLOperand;
  where(
    condition: MLOperand,
    trueValue: MLOperand,
    falseValue: MLOperand,
    options?: MLOperatorOptions,
  ): MLOperand;

  concat(inputs: readonly MLOperand[], axis: number, options?: MLOperatorOptions): MLOperand;
  split(input: MLOperand, splits: number | Numbers, options?: MLSplitOptions): MLOperand[];
  expand(input: MLOperand, newShape: Numbers, options?: MLOperatorOptions): MLOperand;
  reshape(input: MLOperand, newShape: Numbers, options?: MLOperatorOptions): MLOperand;
  transpose(input: MLOperand, options?: MLTransposeOptions): MLOperand;
  reverse(input: MLOperand, options?: MLReverseOptions): MLOperand;
  tile(input: MLOperand, repetitions: Numbers, options?: MLOperatorOptions): MLOperand;
  slice(input: MLOperand, starts: Numbers, sizes: Numbers, options?: MLSliceOptions): MLOperand;
  pad(
    input: MLOperand,
    beginningPadding: Numbers,
    endingPadding: Numbers,
    options?: MLPadOptions,
  ): MLOperand;
  triangular(input: MLOperand, options?: MLTriangularOptions): MLOperand;
  gather(input: MLOperand, indices: MLOperand, options?: MLGatherOptions): MLOperand;
  gatherElements(input: MLOperand, indices: MLOperand, options?: MLGatherOptions): MLOperand;
  gatherND(input: MLOperand, indices: MLOperand, options?: MLOperatorOptions): MLOperand;
  scatterElements(
    input: MLOperand,
    indices: MLOperand,
    updates: MLOperand,
    options?: MLScatterOptions,
  ): MLOperand;
  scatterND(
    input: MLOperand,
    indices: MLOperand,
    updates: MLOperand,
    options?: MLOperatorOptions,
  ): MLOperand;

  reduceL1(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceL2(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceLogSum(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceLogSumExp(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceMax(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceMean(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceMin(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceProduct(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceSum(input: MLOperand, options?: MLReduceOptions): MLOperand;
  reduceSumSquare(input: MLOperand, options?: MLReduceOptions): MLOperand;
  argMin(input: MLOperand, axis: number, options?: MLArgMinMaxOptions): MLOperand;
  argMax(input: MLOperand, axis: number, options?: MLArgMinMaxOptions): MLOperand;
  cumulativeSum(input: MLOperand, axis: number, options?: MLCumulativeSumOptions): MLOperand;
  softmax(input: MLOperand, axis: number, options?: MLOperatorOptions): MLOperand;

  conv2d(input: MLOperand, filter: MLOperand, options?: MLConv2dOptions): MLOperand;
  convTranspose2d(
    input: MLOperand,
    filter: MLOperand,
    options?: MLConvTranspose2dOptions,
  ): MLOperand;
  averagePool2d(input: MLOperand, options?: MLPool2dOptions): MLOperand;
  l2Pool2d(input: MLOperand, options?: MLPool2dOptions): MLOperand;
  maxPool2d(input: MLOperand, options?: MLPool2dOptions): MLOperand;
  resample2d(input: MLOperand, options?: MLResample2dOptions): MLOperand;
  matmul(a: MLOperand, b: MLOperand, options?: MLOperatorOptions): MLOperand;
  gemm(a: MLOperand, b: MLOperand, options?: MLGemmOptions): MLOperand;
  batchNormalization(
    input: MLOperand,
    mean: MLOperand,
    variance: MLOperand,
    options?: MLBatchNormalizationOptions,
  ): MLOperand;
  instanceNormalization(input: MLOperand, options?: MLInstanceNormalizationOptions): MLOperand;
  layerNormalization(input: MLOperand, options?: MLLayerNormalizationOptions): MLOperand;

  gru(
    input: MLOperand,
    weight: MLOperand,
    recurrentWeight: MLOperand,
    steps: number,
    hiddenSize: number,
    options?: MLGruOptions,
  ): MLOperand[];
  gruCell(
    input: MLOperand,
    weight: MLOperand,
    recurrentWeight: MLOperand,
    hiddenState: MLOperand,
    hiddenSize: number,
    options?: MLGruCellOptions,
  ): MLOperand;
  lstm(
    input: MLOperand,
    weight: MLOperand,
    recurrentWeight: MLOperand,
    steps: number,
    hiddenSize: number,
    options?: MLLstmOptions,
  ): MLOperand[];
  lstmCell(
    input: MLOperand,
    weight: MLOperand,
    recurrentWeight: MLOperand,
    hiddenState: MLOperand,
    cellState: MLOperand,
    hiddenSize: number,
    options?: MLLstmCellOptions,
  ): MLOperand[];
}

export {};
