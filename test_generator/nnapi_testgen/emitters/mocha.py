"""Cases as Mocha tests, on nnapid's Node API or on any WebML implementation."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..cases import (
    FLOAT32_TOLERANCE,
    INTEGER_TOLERANCE,
    Case,
    Graph,
    Lifetime,
    Operand,
    Skip,
    Spec,
)
from ..codes import UNDECLARED_OPERATIONS
from ..feature_levels import feature_level
from ..files import SIGNATURE, OutputFolder, file_stem
from ..operand_types import UNDECLARED_TYPES
from ..targets.webml import to_webml
from .javascript import (
    SUPPORT,
    js_array,
    js_numbers,
    js_string,
    new_array,
    skipped_test,
    support_code,
    table_declarations,
    titles_of,
)
from .literals import Tables, float_text, float_texts

HELPERS = ("nnapi-globals.js", "nnapi-helpers.js")

ENDLESS_LOOP_MILLISECONDS = 1

OPENINGS = {
    "webml": """\
if (typeof require === 'function') require('./nnapi-globals.js');

describe('CTS', function () {
  const nn = navigator.ml.getNeuralNetworkContext();
""",
    "nnapi": """\
const {nnapid, toFloat16, fromFloat16, readValues, needs, needsSupport} =
  require('./nnapi-helpers.js');

describe('CTS', function () {
  const nn = nnapid.getNeuralNetworkContext();
""",
}


def mocha_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, "js", signed="*-*.test.js")


def write_helpers(folder: OutputFolder) -> None:
    for name in HELPERS:
        folder.write(name, (SUPPORT / name).read_bytes())


def write_mocha(folder: OutputFolder, spec: Spec, cases: Sequence[Case | Skip], api: str) -> None:
    source = _Source(is_webml=api == "webml")
    tests = [source.test(title, case) for title, case in zip(titles_of(spec), cases, strict=True)]
    tables = table_declarations(source.tables)
    for name, operand in source.tables.in_files:
        stored = operand.values.astype("<f4").tobytes() if _is_float16(operand) else operand.data
        values = f"readValues('{folder.write_values(stored)}')"
        tables.append(f"const {name} = {new_array(operand, values)};\n")
    # The checks go into each file, so that it needs no more than WebML's globals.
    checks = support_code("checks.js")
    body = "\n".join(["this.timeout(60000);\n", checks, *tables, *tests])
    text = f"// {SIGNATURE}\n'use strict';\n{OPENINGS[api]}{textwrap.indent(body, '  ')}}});\n"
    folder.write(f"{file_stem(spec)}.test.js", text.encode())


def _is_float16(operand: Operand) -> bool:
    return operand.type.element == np.float16


def _comparison(case: Case, output: Operand) -> str:
    tolerance = case.tolerance(output.type)
    if output.type.is_bool:
        return "sameTruth"
    if tolerance == FLOAT32_TOLERANCE:
        return "almostEqualCTS"
    if tolerance == INTEGER_TOLERANCE and output.type.element.itemsize < 8:
        return "almostEqualCTSQuant8"
    return f"within({tolerance.absolute!r}, {tolerance.relative!r})"


class _Source:
    def __init__(self, is_webml: bool) -> None:
        self.is_webml = is_webml
        self.tables = Tables(js_numbers, "  ", uses_files=not is_webml)  # A browser reads no files.

    def test(self, title: str, case: Case | Skip) -> str:
        if isinstance(case, Skip):
            return skipped_test(title, case)
        body = "\n".join(self._steps(to_webml(case) if self.is_webml else case)).rstrip() + "\n"
        if case.expects_failure:
            code = "/^MISSED_DEADLINE/" if case.loops_forever else "/^(BAD_DATA|OP_FAILED)$/"
            if self.is_webml:  # That API names no codes.
                code = "/^(?!DEAD_OBJECT|UNAVAILABLE)/"
            body = (
                f"await assertRefused({code}, async () => {{\n{textwrap.indent(body, '  ')}}});\n"
            )
        return (
            f"// {js_string(case.name)}\n"
            f"it({js_string(title)}, async function () {{\n{textwrap.indent(body, '  ')}}});\n"
        )

    def _steps(self, case: Case) -> Iterator[str]:
        models: list[str] = []
        if not self.is_webml:
            extensions = ", {extensions: true}" if case.uses_extensions else ""
            yield f"needs(this, {feature_level(case)}{extensions});"
        yield from self._model(case, "model", case.main, models)
        if not self.is_webml:
            yield f"await needsSupport(this, model, {_names(case.main)});"
        yield "const compilation = await model.createCompilation();"
        yield "compilation.setPreference(getPreferenceCode(options.prefer));"
        if case.precision:
            yield f"compilation.setPrecision('{case.precision}');"
        yield "await compilation.finish();\n"
        yield "const execution = await compilation.createExecution();"
        if case.loops_forever:
            yield f"execution.setLoopTimeout({ENDLESS_LOOP_MILLISECONDS});"
        for index, operand in enumerate(case.main.pick(case.main.inputs)):
            shape = operand.actual_dimensions
            known = f", {list(shape)}" if shape and shape != operand.type.dimensions else ""
            yield f"execution.setInput({index}, {self._view(operand)}{known});"
        outputs = list(enumerate(case.main.pick(case.main.outputs)))
        for index, output in outputs:
            yield from self._output(index, output)
        yield "await execution.startCompute();\n"
        for index, output in outputs:
            yield from () if case.expects_failure else self._checks(case, index, output)
        if not self.is_webml:
            yield from (f"{name}.release();" for name in ("execution", "compilation", *models))

    def _model(self, case: Case, model: str, graph: Graph, built: list[str]) -> Iterator[str]:
        for operand in graph.operands:
            if operand.lifetime is Lifetime.SUBGRAPH and _model_name(operand) not in built:
                referenced = case.referenced[int(operand.values[0])]
                yield from self._model(case, _model_name(operand), referenced, built)
        built.append(model)
        yield f"const {model} = await nn.createModel(options);"
        if case.allows_extensions:
            yield f"{model}.allowExtensions();"
        for index, operand in enumerate(graph.operands):
            is_dynamic = case.has_dynamic_outputs and graph is case.main and index in graph.outputs
            yield from self._operand(model, index, operand, is_dynamic)
        for each in graph.operations:
            code = each.code or UNDECLARED_OPERATIONS.get(each.name) or f"nn.{each.name}"
            yield f"{model}.addOperation({code}, {list(each.inputs)}, {list(each.outputs)});"
        yield f"{model}.identifyInputsAndOutputs({list(graph.inputs)}, {list(graph.outputs)});"
        if case.is_relaxed and graph is case.main:
            yield f"{model}.relaxComputationFloat32toFloat16(true);"
        yield f"await {model}.finish();\n"

    def _operand(self, model: str, index: int, operand: Operand, is_dynamic: bool) -> Iterator[str]:
        declared = operand.type
        name = "MODEL" if declared.name == "SUBGRAPH" else declared.name
        fields = [f"type: {UNDECLARED_TYPES.get(name, f'nn.{name}')}"]
        if declared.dimensions:
            fields.append(f"dimensions: {[0 if is_dynamic else n for n in declared.dimensions]}")
        if declared.scale or declared.zero_point:
            fields.append(f"scale: {float_text(declared.scale)}, zeroPoint: {declared.zero_point}")
        yield f"{model}.addOperand({{{', '.join(fields)}}}); // {index}: {js_string(operand.name)}"
        if channels := declared.channels:
            scales = ", ".join(float_texts(np.array(channels.scales)))
            fields = [f"channelDim: {channels.axis}", f"scales: new Float32Array([{scales}])"]
            if channels.zero_points:
                fields.append(f"zeroPoints: {list(channels.zero_points)}")
            yield f"{model}.setOperandSymmPerChannelQuantParams({index}, {{{', '.join(fields)}}});"
        if operand.lifetime is Lifetime.SUBGRAPH:
            yield f"{model}.setOperandValueFromModel({index}, {_model_name(operand)});"
        elif operand.is_constant or operand.lifetime is Lifetime.NO_VALUE:
            yield f"{model}.setOperandValue({index}, {self._view(operand)});"

    def _array(self, operand: Operand) -> str:
        return js_array(self.tables, operand)

    def _view(self, operand: Operand) -> str:
        if not operand.data:
            return "null"
        return (
            f"toFloat16({self._array(operand)})" if _is_float16(operand) else self._array(operand)
        )

    def _output(self, index: int, output: Operand) -> Iterator[str]:
        yield f"const expected{index} = {self._array(output)};"
        if not output.data:  # No room at all would mean that the output is not wanted.
            room = new_array(output, "1")
        elif output.type.is_bool:
            room = f"expected{index}.map((truth) => 1 - truth)"
        else:
            room = f"wrongValues(expected{index})"
        yield f"const output{index} = {f'toFloat16({room})' if _is_float16(output) else room};"
        yield f"execution.setOutput({index}, output{index});"

    def _checks(self, case: Case, index: int, output: Operand) -> Iterator[str]:
        if case.multinomial_tolerance:
            logits = case.main.operands[case.main.inputs[0]]
            arguments = f"{self._array(logits)}, {logits.type.dimensions[0]}"
            yield f"assertDistribution(output{index}, {arguments}, {case.multinomial_tolerance});"
        if case.multinomial_tolerance or output.is_ignored:
            return
        if not self.is_webml:
            shape, actual = (
                output.actual_dimensions,
                f"execution.getOutputOperandDimensions({index})",
            )
            if shape is None:
                yield f"assert.strictEqual(product({actual}), expected{index}.length);"
            else:
                yield f"assert.deepEqual({actual}, {list(shape)});"
        actual = f"fromFloat16(output{index})" if _is_float16(output) else f"output{index}"
        name = js_string(output.name)
        yield f"assertClose({name}, {actual}, expected{index}, {_comparison(case, output)});"
        if drift := case.drift(output):
            limits = f"{drift.bias!r}, {drift.mean_square!r}"
            yield f"assertNoDrift({name}, {actual}, expected{index}, {limits});"


def _names(graph: Graph) -> str:
    return f"[{', '.join(js_string(each.name) for each in graph.operations)}]"


def _model_name(reference: Operand) -> str:
    return f"referenced{int(reference.values[0])}"
