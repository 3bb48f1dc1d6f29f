"""The spec language of Android's CTS. A spec sees these names without importing them."""

from .example import Example
from .golden_layer import GoldenFile
from .lifetimes import (
    AllInputsAsInternalCoverter,
    AllOutputsAsInternalCoverter,
    AllTensorsAsInputsConverter,
    InputAsParameterConverter,
    ParameterAsInputConverter,
)
from .model import Model, VendorOperation
from .operands import (
    BoolScalar,
    Float16Scalar,
    Float32Scalar,
    Float32Vector,
    IgnoredOutput,
    Input,
    Int32Scalar,
    Int32Vector,
    Internal,
    Output,
    Parameter,
    SubgraphReference,
)
from .parsing import PerChannelQuantParams, SymmPerChannelQuantParams
from .recording import Configuration
from .variations import (
    ActivationConverter,
    AxisConverter,
    Bfloat16ModeConverter,
    DataLayoutConverter,
    DataTypeConverter,
    DefaultVariation,
    DynamicOutputShapeConverter,
    RelaxedModeConverter,
)

__all__ = [
    "ActivationConverter",
    "AllInputsAsInternalCoverter",
    "AllOutputsAsInternalCoverter",
    "AllTensorsAsInputsConverter",
    "AxisConverter",
    "Bfloat16ModeConverter",
    "BoolScalar",
    "Configuration",
    "DataLayoutConverter",
    "DataTypeConverter",
    "DefaultVariation",
    "DynamicOutputShapeConverter",
    "Example",
    "Float16Scalar",
    "Float32Scalar",
    "Float32Vector",
    "GoldenFile",
    "IgnoredOutput",
    "Input",
    "InputAsParameterConverter",
    "Int32Scalar",
    "Int32Vector",
    "Internal",
    "Model",
    "Output",
    "Parameter",
    "ParameterAsInputConverter",
    "PerChannelQuantParams",
    "RelaxedModeConverter",
    "SubgraphReference",
    "SymmPerChannelQuantParams",
    "VendorOperation",
]
