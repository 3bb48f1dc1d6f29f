"""The operands that a spec declares. Variations never change them: they work on a draft."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ..cases import Lifetime
from ..errors import SpecError
from ..operand_types import Array
from .parsing import parse_type, parse_values
from .recording import Configuration, spec_line

if TYPE_CHECKING:
    from .model import Model

AnyOperand = TypeVar("AnyOperand", bound="Operand")


class Operand:
    """Operand(name, (type, shape, scale, zero point)), or Operand(name, type, "{shape}")."""

    lifetime: Lifetime
    values: Array | None = None

    def __init__(self, name: str, opType: Any, shape: Any = None, extraParams: Any = None) -> None:
        self.name = str(name)
        self.line = spec_line()
        self.may_be_internal = True
        description: list[Any] = [opType, shape if shape is not None else ()]
        if not isinstance(opType, str):
            description = list(opType)
        keywords = {} if extraParams is None else {"channels": extraParams}
        self.type = parse_type(*description, **keywords)

    def ShouldNeverBeInternal(self: AnyOperand) -> AnyOperand:
        self.may_be_internal = False
        return self

    def __deepcopy__(self: AnyOperand, memo: object) -> AnyOperand:
        # A deep copy of an example's dictionary must still name the model's operands.
        return self

    def __repr__(self) -> str:
        return repr(self.name)


class Input(Operand):
    lifetime = Lifetime.SUBGRAPH_INPUT


class Output(Operand):
    lifetime = Lifetime.SUBGRAPH_OUTPUT


class IgnoredOutput(Output):
    """An output whose values and shape are not compared."""


class Internal(Operand):
    lifetime = Lifetime.TEMPORARY_VARIABLE


def constant_lifetime() -> Lifetime:
    shared = Configuration.use_shm_for_weights
    return Lifetime.CONSTANT_REFERENCE if shared else Lifetime.CONSTANT_COPY


class Parameter(Operand):
    """A constant. With the value None it is an omitted operand."""

    def __init__(
        self, name: str, opType: Any, shape: Any = None, value: Any = None, extraParams: Any = None
    ) -> None:
        super().__init__(name, opType, shape, extraParams)
        if not isinstance(opType, str) and value is None:
            value = shape
        self.values = None if value is None else parse_values(value, self.name)
        self.lifetime = Lifetime.NO_VALUE if value is None else constant_lifetime()


class Shorthand(Parameter):
    """A setting of an operation, which stays constant when tensors become inputs."""

    type_name: ClassVar[str]

    def __init__(self, name: str, value: Any) -> None:
        is_vector = self.type_name.startswith("TENSOR_")
        super().__init__(name, self.type_name, [len(value)] if is_vector else [], value)


class Int32Scalar(Shorthand):
    type_name = "INT32"


class Float32Scalar(Shorthand):
    type_name = "FLOAT32"


class Float16Scalar(Shorthand):
    type_name = "FLOAT16"


class BoolScalar(Shorthand):
    type_name = "BOOL"


class Int32Vector(Shorthand):
    type_name = "TENSOR_INT32"


class Float32Vector(Shorthand):
    type_name = "TENSOR_FLOAT32"


class SubgraphReference(Operand):
    lifetime = Lifetime.SUBGRAPH

    def __init__(self, name: str, model: Model) -> None:
        super().__init__(name, "SUBGRAPH")
        if not hasattr(model, "operations"):
            raise SpecError(f"{name!r} must refer to a Model, not to {model!r}")
        self.model = model
