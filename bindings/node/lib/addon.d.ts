// The functions of nnapid.node, which is private to this package. Times are in milliseconds.

declare const opaque: unique symbol;
export interface Handle {
  readonly [opaque]: true;
}

export interface FileTensor {
  name: string;
  type: number;
  dimensions: number[];
  alias?: string;
  /** Each size as a uint32, so that an open one is 2 ** 32 - 1. Absent if the rank is open. */
  shapeSignature?: number[];
  isSettled: 0 | 1;
  scale: number;
  zeroPoint: number;
  /** 0 if only running tells. */
  bytes: number;
}

export interface TfliteFile {
  model: Handle;
  inputs: FileTensor[];
  outputs: FileTensor[];
  states: FileTensor[];
  carried: FileTensor[];
  signature?: string;
  signatures: string[];
}

export type TypeArguments = [type: number, dimensions: Uint32Array, scale: number, zero: number];

type Bind = (
  execution: Handle,
  index: number,
  buffer: Uint8Array | null,
  ...type: TypeArguments | []
) => void;

export interface Addon {
  setErrorClass(errorClass: new (code: string, message: string) => Error): void;
  release(handle: Handle): void;
  version(): string;
  featureLevel(): number;
  isOtherLibrary(): boolean;
  constants(): Record<string, number>;
  capabilities(): string;
  status(): Promise<string>;
  devices(): import('nnapid').Device[];

  createModel(): Handle;
  addOperand(model: Handle, ...type: TypeArguments): void;
  setOperandValue(model: Handle, index: number, value: Uint8Array | null): void;
  setOperandValueFromModel(model: Handle, index: number, value: Handle): void;
  setChannelQuantization(
    model: Handle,
    index: number,
    axis: number,
    scales: Float32Array,
    zeroPoints: Int32Array | null,
  ): void;
  allowExtensions(model: Handle): void;
  addOperation(model: Handle, code: number, inputs: Uint32Array, outputs: Uint32Array): void;
  identifyInputsAndOutputs(model: Handle, inputs: Uint32Array, outputs: Uint32Array): void;
  relax(model: Handle, allow: boolean): void;
  finishModel(model: Handle): Promise<0>;
  /** `supported` has room for every operation. */
  supportedOperations(model: Handle, devices: Uint32Array, supported: Uint8Array): void;

  /**
   * `shapes` has each given shape's rank followed by its sizes. `carry` has each output's name and
   * then its input's, all ended by zeros; an empty one pairs them by their names.
   */
  openTflite(path: string, shapes: Uint32Array, batchSize: number, carry?: Uint8Array): Promise<TfliteFile>;
  readMetadata(model: Handle): Promise<string>;
  openSignature(
    model: Handle,
    name: string,
    shapes: Uint32Array,
    batchSize: number,
  ): Promise<TfliteFile>;
  /** No user code may be able to reach `bytes`. */
  readTflite(bytes: Uint8Array, shapes: Uint32Array, batchSize: number, carry?: Uint8Array): Promise<TfliteFile>;

  createCompilation(model: Handle, devices: Uint32Array): Handle;
  setPreference(compilation: Handle, code: number): void;
  setPriority(compilation: Handle, code: number): void;
  setPrecision(compilation: Handle, code: number): void;
  setThreads(compilation: Handle, count: number): void;
  setCompilationTimeout(compilation: Handle, time: number): void;
  setCaching(compilation: Handle, directory: string, token: Uint8Array): void;
  finishCompilation(compilation: Handle): Promise<0>;
  describe(compilation: Handle): Promise<string>;
  createBurst(compilation: Handle): Promise<Handle>;

  /** Undefined if the system has none to give. */
  createMemory(size: number, isShared: boolean): Handle | undefined;
  fillMemory(memory: Handle, bytes: Uint8Array): void;
  setInputFromMemory(execution: Handle, index: number, memory: Handle): void;

  createState(): Handle;
  cloneState(state: Handle): Promise<Handle>;
  checkState(state: Handle): void;
  undoState(state: Handle): void;
  /** For a compilation of a file's model. */
  carry(compilation: Handle): void;
  setState(execution: Handle, state: Handle): void;

  /** The texts are JSON, as nnapid_webnn.h describes. */
  webnnLimits(): string;
  webnnMeasure(descriptor: string): number;
  webnnCreateBuilder(): Handle;
  webnnAdd(builder: Handle, method: string, argumentsByName: string, data?: Uint8Array): string;
  /** Gives a compilation that is ready to be finished. */
  webnnFinish(builder: Handle, inputs: Uint32Array, outputs: Uint32Array): Handle;

  webnnOpenContext(): Promise<Handle>;
  /** Whether a daemon does its work. It throws if that one has gone. */
  webnnCheckDaemon(context: Handle): boolean;
  webnnCreateTensor(context: Handle, size: number): Handle;
  webnnBind(execution: Handle, isOutput: boolean, index: number, tensor: Handle): void;
  /** For a tensor that no job is using. */
  webnnWriteNow(tensor: Handle, bytes: Uint8Array): void;
  /** These three run in the order of the calls. No user code may be able to reach `into`. */
  webnnWrite(context: Handle, tensor: Handle, bytes: Uint8Array): Promise<0>;
  webnnRead(context: Handle, tensor: Handle, into: Uint8Array): Promise<0>;
  webnnCompute(context: Handle, execution: Handle): Promise<0>;

  createExecution(compilation: Handle): Handle;
  setInput: Bind;
  setInputShape(execution: Handle, index: number, shape: Uint32Array): void;
  setOutput: Bind;
  letOutputGrow(execution: Handle, index: number): void;
  grownOutput(execution: Handle, index: number): ArrayBuffer | undefined;
  configureExecution(
    execution: Handle,
    timeout: number,
    loopTimeout: number | undefined,
    measureTiming: boolean,
    profile: boolean,
  ): void;
  /** `buffers` leads to every bound buffer, which no user code may be able to reach. */
  compute(execution: Handle, burst: Handle | undefined, buffers: object): Promise<0>;
  cancel(execution: Handle): void;
  outputDimensions(execution: Handle, index: number): number[];
  duration(execution: Handle, code: number): number | undefined;
  profile(execution: Handle): string;
}
