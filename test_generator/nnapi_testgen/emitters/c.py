"""Cases as C data for the harness, which is written beside them with a Makefile."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..cases import Case, Graph, Lifetime, Operand, Operation, Skip, Spec
from ..codes import UNDECLARED_OPERATIONS, extension_operations
from ..derivation import Misuses, inputs_that_may_vary, misuses
from ..errors import GeneratorError
from ..feature_levels import feature_level
from ..files import SIGNATURE, OutputFolder, file_stem
from ..operand_types import UNDECLARED_TYPES, OperandType
from .literals import Tables, float_text, float_texts

HARNESS = Path(__file__).parent.parent / "harness"
EXTENSION_FILES = ("harness_extensions.c", "include/nnapid.h", "include/nnapid_types.h")

# FP16 values are written as their bits, because C has no portable type for them.
C_ELEMENTS = {
    **{"<f4": "float", "<f2": "uint16_t", "u1": "uint8_t", "i1": "int8_t"},
    **{"<u2": "uint16_t", "<i2": "int16_t", "<u4": "int32_t", "<i4": "int32_t", "<i8": "int64_t"},
    **{"<u8": "uint64_t", "<f8": "double"},
}
SPECIAL_FLOATS = {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}


def c_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, "c", signed="spec-*.c")


def write_harness(folder: OutputFolder) -> None:
    makefile, ours = folder.path / "Makefile", (HARNESS / "Makefile").read_bytes()
    if makefile.exists() and not makefile.read_bytes().startswith(ours.splitlines()[0]):
        raise GeneratorError(f"{makefile} is not ours to replace; give --c a folder of its own")
    names = (path.relative_to(HARNESS).as_posix() for path in HARNESS.rglob("*") if path.is_file())
    _copy(folder, (name for name in names if name not in EXTENSION_FILES))


def _copy(folder: OutputFolder, names: Iterable[str]) -> None:
    for name in names:
        folder.write(name, (HARNESS / name).read_bytes())


def write_c(folder: OutputFolder, spec: Spec, cases: Sequence[Case | Skip]) -> None:
    uses_extensions = any(isinstance(case, Case) and case.uses_extensions for case in cases)
    if uses_extensions:
        _copy(folder, EXTENSION_FILES)
    source = _Source()
    entries = "".join(source.case(case) for case in cases)
    text = "\n".join(
        [
            f"/* {SIGNATURE} */",
            '#include "harness.h"',
            *(["#include <nnapid.h>"] if uses_extensions else []),
            "",
            *(
                f'VALUES_IN_FILE({_element(each)}, {name}, "{folder.write_values(each.data)}");'
                for name, each in source.tables.in_files
            ),
            *(
                f"static const {_element(operand)} {name}[] = {{\n{body}}};\n"
                for name, operand, body in source.tables.entries
            ),
            f"static const TestCase cases[] = {{\n{entries}}};\n",
            f"REGISTER_SPEC({_string(spec.folder)}, {_string(spec.name)}, cases, {len(cases)})\n",
        ]
    )
    folder.write(f"spec-{file_stem(spec)}.c", text.encode())


def _string(text: str) -> str:
    def escaped(byte: int) -> str:
        is_plain = 32 <= byte < 127 and chr(byte) not in '"\\?'  # ? could start a trigraph.
        return chr(byte) if is_plain else f"\\{byte:03o}"

    return '"' + "".join(map(escaped, text.encode(errors="backslashreplace"))) + '"'


def _float(text: str) -> str:
    return SPECIAL_FLOATS.get(text, text + "f")


def _element(operand: Operand) -> str:
    if operand.type.name == "TENSOR_UINT32":  # The scalar shares the field of INT32.
        return "uint32_t"
    return C_ELEMENTS[operand.type.traits.element]


def _texts(operand: Operand) -> list[str]:
    values = operand.values
    if values.dtype == np.float32:
        return [_float(text) for text in float_texts(values)]
    if values.dtype == np.float16:
        return [f"0x{bits:04x}" for bits in values.view("<u2").tolist()]
    if values.dtype == np.float64:
        return [SPECIAL_FLOATS.get(text, text) for text in map(repr, values.tolist())]
    if values.dtype == np.uint64:
        return [f"{value}u" for value in values.tolist()]
    if operand.type.name == "UINT32":
        values = values.view("<i4")
    # The lowest INT64 has no literal: its magnitude overflows before the minus applies.
    return ["INT64_MIN" if value == -(2**63) else str(value) for value in values.tolist()]


def _indexes(values: Sequence[int]) -> str:
    return f"INDEXES({', '.join(map(str, values))})" if values else "{NULL, 0}"


def _list(item_type: str, items: Sequence[str], indent: str = "") -> str:
    if not items:
        return "{NULL, 0}"
    body = "".join(f"\n{indent}    {item}," for item in items)
    return f"{{(const {item_type}[]){{{body}\n{indent}}}, {len(items)}}}"


def _fields(fields: dict[str, object], separator: str = ", ") -> str:
    """Leaves out what C sets to zero anyway."""
    return separator.join(f".{name} = {value}" for name, value in fields.items() if value)


def _type_code(operand_type: OperandType) -> str:
    name = "MODEL" if operand_type.name == "SUBGRAPH" else operand_type.name
    prefix = "NNAPID_" if operand_type.traits.is_extension else "ANEURALNETWORKS_"
    return str(UNDECLARED_TYPES.get(name, prefix + name))


def _operation(operation: Operation, wrong: Misuses | None) -> str:
    name = operation.name
    prefix = "NNAPID_" if name in extension_operations() else "ANEURALNETWORKS_"
    code = operation.code or UNDECLARED_OPERATIONS.get(name) or prefix + name
    parts = [str(code), _indexes(operation.inputs), _indexes(operation.outputs), _string(name)]
    if operation.code:
        parts.append(".isVendors = true")
    if wrong:
        parts.append(f".wrongInputCounts = {_indexes(wrong.input_counts)}")
        parts.append(f".wrongOutputCounts = {_indexes(wrong.output_counts)}")
        parts.append(f".wrongTypes = {_indexes(wrong.types)}")
    return f"{{{', '.join(parts)}}}"


class _Source:
    FIELD, MEMBER = " " * 8, " " * 12

    def __init__(self) -> None:
        self.tables = Tables(_texts, "    ", uses_files=True)
        self._misused: set[Misuses] = set()

    def case(self, case: Case | Skip) -> str:
        fields: dict[str, object]
        if isinstance(case, Skip):
            fields = {"name": _string(case.case.name), "skipReason": _string(case.reason)}
        else:
            fields = self._case_fields(case)
        return "    {\n" + self.FIELD + _fields(fields, ",\n" + self.FIELD) + ",\n    },\n"

    def _case_fields(self, case: Case) -> dict[str, object]:
        outputs = case.main.pick(case.main.outputs)
        checks = []
        for output in outputs:
            tolerance = case.tolerance(output.type)
            is_ignored = str(output.is_ignored).lower()
            drift = case.drift(output)
            whole = f", {drift.bias!r}, {drift.mean_square!r}" if drift else ""
            checks.append(
                f"{{{tolerance.absolute!r}, {tolerance.relative!r}, {is_ignored}{whole}}}"
            )
        flags = {
            "isRelaxed": case.is_relaxed,
            "expectsFailure": case.expects_failure,
            "loopsForever": case.loops_forever,
            "hasDynamicOutputs": case.has_dynamic_outputs,
            "allowsExtensions": case.allows_extensions,
        }
        return {
            "name": _string(case.name),
            "graphs": _list("Graph", [self._graph(case, each) for each in case.graphs], self.FIELD),
            "inputs": self._mixed_typed(case.main.pick(case.main.inputs)),
            "expected": self._mixed_typed(outputs),
            "checks": checks and f"(const OutputCheck[]){{{', '.join(checks)}}}",
            "multinomialTolerance": case.multinomial_tolerance,
            "featureLevel": feature_level(case),
            "precision": case.precision and f"NNAPID_PRECISION_{case.precision.upper()}",
            "extensions": case.uses_extensions and "&nnapid_extensions",
        } | {name: is_set and "true" for name, is_set in flags.items()}

    def _new_misuses(self, case: Case, graph: Graph, operation: Operation) -> Misuses | None:
        """The cases of a spec mostly share their signatures, and trying each once is enough."""
        if graph is not case.main or case.expects_failure or case.allows_extensions:
            return None
        wrong = misuses(graph, operation)
        if wrong is None or wrong in self._misused:
            return None
        self._misused.add(wrong)
        return wrong

    def _graph(self, case: Case, graph: Graph) -> str:
        indent = self.MEMBER + " "
        varying = inputs_that_may_vary(case) if graph is case.main else set()
        operands = [self._operand(each, i in varying) for i, each in enumerate(graph.operands)]
        operations = [
            _operation(each, self._new_misuses(case, graph, each)) for each in graph.operations
        ]
        fields: dict[str, object] = {
            "operands": _list("Operand", operands, indent),
            "operations": _list("Operation", operations, indent),
            "inputs": _indexes(graph.inputs),
            "outputs": _indexes(graph.outputs),
        }
        return "{" + _fields(fields, ",\n" + indent) + "}"

    def _operand(self, operand: Operand, may_vary: bool) -> str:
        declared = operand.type
        fields: dict[str, object] = {
            "name": _string(operand.name),
            "type": _type_code(declared),
            "lifetime": operand.lifetime.name,
            "dimensions": declared.dimensions and _indexes(declared.dimensions),
            "scale": declared.scale and _float(float_text(declared.scale)),
            "zeroPoint": declared.zero_point,
            "mayVary": may_vary and "true",
        }
        if channels := declared.channels:
            scales = ", ".join(map(_float, float_texts(np.array(channels.scales))))
            pointer = f"VALUES(float, {scales})" if scales else "NULL"
            fields["channels"] = f"CHANNELS({channels.axis}, {len(channels.scales)}, {pointer})"
            fields["hasExtendedChannels"] = declared.traits.is_extension and "true"
            if channels.zero_points:
                zero_points = ", ".join(map(str, channels.zero_points))
                fields["channelZeroPoints"] = f"VALUES(int32_t, {zero_points})"
        if operand.lifetime is Lifetime.SUBGRAPH:
            fields["graph"] = int(operand.values[0]) + 1
        elif operand.is_constant and operand.data:
            fields |= {"value": self._values(operand), "length": len(operand.data)}
        return "{" + _fields(fields) + "}"

    def _values(self, operand: Operand) -> str:
        if not operand.data:
            return "NULL"
        inline = self.tables.inline(operand)
        return f"VALUES({_element(operand)}, {inline})" if inline else self.tables.name(operand)

    def _mixed_typed(self, operands: list[Operand]) -> str:
        entries: dict[tuple[str, str], list[str]] = defaultdict(list)
        for index, operand in enumerate(operands):
            if (shape := operand.actual_dimensions) is not None:
                entries["operandDimensions", "Dimensions"].append(f"{{{index}, {_indexes(shape)}}}")
            entry = f"{{{index}, {self._values(operand)}, {operand.values.size}}}"
            entries[operand.type.traits.field, f"ENTRY({_element(operand)})"].append(entry)
        lists = "".join(
            f"\n{self.MEMBER}.{field} = {_list(item_type, items, self.MEMBER)},"
            for (field, item_type), items in entries.items()
        )
        return lists and f"{{{lists}\n{self.FIELD}}}"
