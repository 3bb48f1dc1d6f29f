/// <reference lib="esnext.disposable" />
// The package's public API. docs/node-api.md explains it. Times are in milliseconds.

/** `Float16Array`, where the platform has it. */
type HalfArray = typeof globalThis extends { Float16Array: { prototype: infer T } } ? T : never;

/** FP16 elements are a `Uint16Array` of their bits or a `Float16Array`; booleans a `Uint8Array`. */
export type TensorData =
  | Float32Array
  | Float64Array
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | HalfArray;

export type ElementType =
  | 'float32'
  | 'float16'
  | 'bfloat16'
  | 'float64'
  | 'bool'
  | 'int8'
  | 'uint8'
  | 'int16'
  | 'uint16'
  | 'int32'
  | 'uint32'
  | 'int64'
  | 'uint64';

/** The arithmetic in which FP32 operations run. */
export type Precision = 'fp32' | 'fp16' | 'bf16';

/** Every failure but an abort, which rejects with the signal's reason. */
export class NnapidError extends Error {
  constructor(code: string, message: string);
  /** A result code's name, such as `'BAD_DATA'` or `'DEAD_OBJECT'`. */
  readonly code: string;
}

/** Garbage collection also releases. Work that has started finishes; later calls are BAD_STATE. */
export interface Releasable {
  release(): void;
  [Symbol.dispose](): void;
}

export const version: string;

/** The state of the daemon, or of the embedded engine, as `nnapi status --json` gives it. */
export function status(): Promise<Record<string, unknown>>;

/** Operand types and operations, as `nnapi capabilities --json` gives them. */
export function capabilities(): Record<string, unknown>;

// Model files

export function load(
  source: string | URL | ArrayBufferLike | ArrayBufferView,
  options?: LoadOptions,
): Promise<LoadedModel>;

export interface LoadOptions {
  /** Samples along the inputs' first dimension. Each gives what it would alone. */
  batchSize?: number;
  /** Instead, the inputs' whole shapes, in the model's order. `null` keeps the file's. */
  shapes?: readonly (readonly number[] | null)[];
  /**
   * Outputs that feed inputs in the next run, through a state that stays in the engine. Both leave
   * `outputs` and `inputs`. `true` pairs a language model's cache ports by their names.
   */
  carry?: boolean | Readonly<Record<string, string>>;
  /** The most threads that one run may use. */
  threads?: number;
  precision?: Precision;
  priority?: 'low' | 'medium' | 'high';
  preference?: 'low' | 'fast' | 'sustained';
  /** A device's name: `'nnapid-cpu'`, the default, or `'nnapi-reference'`. */
  device?: string;
  /** Has no effect. */
  cacheDir?: string;
  /** How long a run keeps trying to reach a daemon that died. 3000 by default; 0 fails at once. */
  reconnectTimeout?: number;
}

export interface TensorInfo {
  readonly name: string;
  /** Its name in the signature, to which it also answers. */
  readonly alias?: string;
  readonly type: ElementType;
  /** For an open size, the one that the file stores, or else 0. */
  readonly shape: readonly number[];
  /** Only if a run decides some sizes: those are -1. It is `null` if a run decides the rank. */
  readonly shapeSignature?: readonly number[] | null;
  /** real value = (element - zeroPoint) x scale */
  readonly quantization: { readonly scale: number; readonly zeroPoint: number } | null;
}

export interface Tensor extends TensorInfo {
  readonly data: TensorData;
  /** The real values that the elements stand for. */
  toFloat32(): Float32Array;
}

/** A `shape` gives the sizes that the model leaves open. An earlier run's output fits. */
export type Input = TensorData | { readonly data: TensorData; readonly shape?: readonly number[] };

/** By name, in the model's order, or alone if the model has one input. */
export type Inputs = Readonly<Record<string, Input>> | readonly Input[] | Input;

/** By name. Iterating gives them in the model's order: `const [scores] = await model.run(x)`. */
export type Outputs = Record<string, Tensor> & Iterable<Tensor>;

export interface Signature {
  readonly name: string;
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
}

export interface RunOptions {
  /** The name of one of the model's `signatures`; by default the file's first graph runs. */
  signature?: string;
  signal?: AbortSignal;
  /** Past it the run fails with MISSED_DEADLINE_TRANSIENT. Time spent waiting counts. */
  timeout?: number;
  /** Holds recurrent layers' memory and carried tensors. Without it, each run starts afresh. */
  state?: State;
}

export interface State extends Releasable {
  reset(): void;
  /** A state that goes its own way from here. Runs on either wait for the copying. */
  clone(): State;
}

/** What a model file says of one input or output. */
export interface TensorMetadata {
  readonly name?: string;
  readonly description?: string;
  readonly content?: 'rgb' | 'bgr' | 'grayscale' | 'image' | 'boxes' | 'audio' | 'features';
  /** The model sees `(x - mean) / std`. Each list has one number, or one for each channel. */
  readonly mean?: readonly number[];
  readonly std?: readonly number[];
  readonly min?: readonly number[];
  readonly max?: readonly number[];
  readonly labels?: readonly string[];
  /** Whether `labels` names the places along the tensor's axis of classes, or its values. */
  readonly labelled?: 'axis' | 'values';
}

/** What a model file says of itself. */
export interface Metadata {
  readonly name?: string;
  readonly description?: string;
  readonly version?: string;
  readonly author?: string;
  readonly license?: string;
  readonly producer?: string;
  readonly properties: Readonly<Record<string, string>>;
  /** One for each of the model's. */
  readonly inputs: readonly TensorMetadata[];
  readonly outputs: readonly TensorMetadata[];
}

export interface LoadedModel extends Releasable {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  /** Throws if the file's metadata is damaged. The model runs all the same. */
  readonly metadata: Metadata;
  /** The file's named entries that can run. They share weights, and compile on first use. */
  readonly signatures: readonly Signature[];
  /** Reads the inputs before it returns. Any number of runs may be under way. */
  run(inputs: Inputs, options?: RunOptions): Promise<Outputs>;
  createState(): State;
  /** The compiled steps, their kernels and the memory plan. */
  describe(options?: { signature?: string }): Promise<Description>;
}

export interface Description {
  steps: { kernel: string; [field: string]: unknown }[];
  [field: string]: unknown;
}

// The NNAPI objects

/** The shared context that speaks NNAPI. The one behind `navigator.ml` speaks WebML. */
export function getNeuralNetworkContext(): NeuralNetworkContext;

export interface NeuralNetworkContext {
  /** The C headers' constants, without `ANEURALNETWORKS_` or `NNAPID_`. */
  readonly [constant: Uppercase<string>]: number;
  /** Ignores WebML's options. */
  createModel(options?: object): Promise<Model>;
  getDevices(): readonly Device[];
  /** A FEATURE_LEVEL_ constant. */
  getRuntimeFeatureLevel(): number;
}

export interface Device {
  readonly name: string;
  readonly version: string;
  /** A `DEVICE_` constant. */
  readonly type: number;
  /** A `FEATURE_LEVEL_` constant. */
  readonly featureLevel: number;
}

export interface OperandType {
  type: number;
  /** 0 is an unknown dimension, and a tensor with none has unknown rank. */
  dimensions?: ArrayLike<number>;
  scale?: number;
  zeroPoint?: number;
}

export interface ChannelQuantization {
  channelDim: number;
  scales: ArrayLike<number>;
  /** For TENSOR_QUANT8_ASYMM_PER_CHANNEL. */
  zeroPoints?: ArrayLike<number>;
}

export interface Model extends Releasable {
  /** Operands are numbered from 0 in the order in which they are added. */
  addOperand(type: OperandType): void;
  /** Copies the value. `null` marks an optional operand as omitted. */
  setOperandValue(index: number, value: TensorData | null): void;
  /** Gives a MODEL operand of IF or WHILE its finished model. */
  setOperandValueFromModel(index: number, model: Model): void;
  setOperandSymmPerChannelQuantParams(index: number, quantization: ChannelQuantization): void;
  /** Lets operations added from now on use the forms that go beyond NNAPI. */
  allowExtensions(): void;
  addOperation(code: number, inputs: ArrayLike<number>, outputs: ArrayLike<number>): void;
  identifyInputsAndOutputs(inputs: ArrayLike<number>, outputs: ArrayLike<number>): void;
  relaxComputationFloat32toFloat16(allow: boolean): void;
  finish(): Promise<0>;
  /** For each operation, in the order in which they were added. */
  getSupportedOperationsForDevices(devices: readonly Device[]): Promise<boolean[]>;
  createCompilation(options?: { devices?: readonly Device[] }): Promise<Compilation>;
}

export interface Compilation extends Releasable {
  /** A `PREFER_` constant. */
  setPreference(code: number): void;
  /** A `PRIORITY_` constant. */
  setPriority(code: number): void;
  /** Limits `finish`; 0 for no limit. */
  setTimeout(milliseconds: number): void;
  /** `token` has BYTE_SIZE_OF_CACHE_TOKEN bytes, and is all zeros by default. */
  setCaching(directory: string, token?: Uint8Array): void;
  setPrecision(precision: Precision): void;
  /** The most threads that one execution may use; 0 for all. */
  setThreads(count: number): void;
  finish(): Promise<0>;
  describe(): Promise<Description>;
  createExecution(): Promise<Execution>;
  createBurst(): Promise<Burst>;
}

/** A faster path to the daemon for a sequence of executions, which take turns on it. */
export type Burst = Releasable;

export interface Execution extends Releasable {
  /**
   * The view is read by each `startCompute`, before that returns. `null` omits an optional input.
   * `dimensions` gives those that the model left unknown.
   */
  setInput(index: number, view: TensorData | null, dimensions?: ArrayLike<number>): void;
  /** The view is written when a computation succeeds. `null` discards the output. */
  setOutput(index: number, view: TensorData | null, dimensions?: ArrayLike<number>): void;
  /** Limits each computation; 0 for no limit. */
  setTimeout(milliseconds: number): void;
  /** Limits each WHILE loop. */
  setLoopTimeout(milliseconds: number): void;
  setMeasureTiming(measure: boolean): void;
  setProfiling(profile: boolean): void;
  /** May be called again once the previous call has settled. */
  startCompute(options?: { burst?: Burst; signal?: AbortSignal }): Promise<0>;
  /** Of the latest computation, also when it failed with OUTPUT_INSUFFICIENT_SIZE. */
  getOutputOperandDimensions(index: number): number[];
  /** `code` is a `DURATION_` constant. `null` if timing was not measured. */
  getDuration(code: number): number | null;
  /** The time of each step of the latest computation, which had profiling on. */
  getProfile(): unknown;
}

export {};
