"""The names and codes of operations, read from the C headers that declare them."""

import re
from functools import cache
from pathlib import Path

from .errors import GeneratorError

HEADERS = Path(__file__).parent / "harness" / "include"

# Android's specs use these, but its public header leaves them out.
UNDECLARED_OPERATIONS = {"OEM_OPERATION": 10000, "DENSIFY": 20000}
EXPERIMENTAL_OPERATIONS = frozenset({"DENSIFY"})


def _enumerators(header: str, enum: str, prefix: str) -> list[str]:
    text = re.sub(r"/\*.*?\*/", "", (HEADERS / header).read_text("utf-8"), flags=re.DOTALL)
    (body,) = re.findall(r"\{([^{}]*)\}\s*" + enum + ";", text)
    return re.findall(r"(?:^|,)\s*" + prefix + r"(\w+)", body)


@cache
def nnapi_operations() -> tuple[str, ...]:
    return tuple(_enumerators("NeuralNetworksTypes.h", "OperationCode", "ANEURALNETWORKS_"))


@cache
def extension_operations() -> tuple[str, ...]:
    return tuple(_enumerators("nnapid_types.h", "nnapid_operation_code", "NNAPID_"))


@cache
def known_operations() -> frozenset[str]:
    return frozenset((*nnapi_operations(), *extension_operations(), *UNDECLARED_OPERATIONS))


def check_vendor_operation(name: object, code: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", name):
        raise GeneratorError(f"{name!r} is no name for an operation: use letters, digits and _")
    if name in known_operations():
        raise GeneratorError(f"{name} is not a vendor's operation: NNAPI or nnapid has it")
    first = len(nnapi_operations())
    if type(code) is not int or not first <= code < 2**31:
        raise GeneratorError(
            f"the code of {name} is a whole number from {first}, past NNAPI's own, to {2**31 - 1}, "
            f"unlike {code!r}"
        )
