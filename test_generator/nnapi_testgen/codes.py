"""The names and codes of operations, read from the C headers that declare them."""

import re
from functools import cache
from pathlib import Path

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
