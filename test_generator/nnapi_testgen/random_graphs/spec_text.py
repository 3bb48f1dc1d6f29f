"""Writes a graph as a spec that needs nothing but the spec language."""

import textwrap
from collections.abc import Sequence

import numpy as np

from ..answers.operands import Array, Operand
from .comparison import Verdict
from .recipes import Trial

_WIDTH = 100


def _values(array: Array) -> str:
    if array.dtype.kind == "f":
        # FP32's shortest digits also pick out an FP16 exactly.
        words = [str(x) if np.isfinite(x) else f'float("{x}")' for x in array.astype("f4").flat]
    else:
        words = [str(int(x)) for x in array.flat]
    text = ", ".join(words)
    if len(text) < 40:
        return f"[{text}]"
    return (
        "[\n" + textwrap.fill(text, _WIDTH, initial_indent="    ", subsequent_indent="    ") + "\n]"
    )


def _type(operand: Operand, hidden: bool) -> str:
    encoding = operand.encoding
    parts = [f'"{encoding.type}"', str([0 if hidden else size for size in operand.shape])]
    if encoding.axis is not None:
        scales = _values(np.array(encoding.scale))
        parts += ["0", "0", f"SymmPerChannelQuantParams({encoding.axis}, {scales})"]
    elif encoding.scale:
        parts += [str(np.float32(encoding.scale)), str(encoding.zero_point)]
    return f"({', '.join(parts)})"


def _is_literal(operand: Operand) -> bool:
    return operand.constant and operand.type in ("INT32", "BOOL", "FLOAT32")


def _comment(lines: Sequence[str]) -> list[str]:
    return [
        textwrap.fill(line, _WIDTH, initial_indent="# ", subsequent_indent="#   ") for line in lines
    ]


def spec_text(trial: Trial, verdict: Verdict, origin: str) -> str:
    graph, settings = trial.graph, trial.settings
    source = "NumPy" if verdict.expected is None else "the reference device"
    notes = [f"Shrunk from: {origin}", verdict.fault, f"The expected values come from {source}."]
    notes += [f"Step: {kernel}" for kernel in sorted(verdict.kernels)]
    notes += ["It ran on several threads."] * (not settings.one_thread)
    notes += ["It was compiled with PREFER_LOW_POWER."] * settings.low_power
    lines = [*_comment(notes), ""]

    kinds = dict.fromkeys(graph.inputs, "Input") | dict.fromkeys(graph.outputs, "Output")
    names: dict[Operand, str] = {}
    for operand in graph.operands:
        if _is_literal(operand):
            continue
        kind = "Parameter" if operand.constant else kinds.get(operand, "Internal")
        name = names[operand] = f"{kind.lower()}{len(names)}"
        arguments = [f'"{name}"', _type(operand, kind == "Internal" and settings.hidden_shapes)]
        if operand.constant:
            arguments.append("None" if operand.omitted else _values(operand.stored))
        lines.append(f"{name} = {kind}({', '.join(arguments)})")

    def listed(operands: list[Operand]) -> str:
        return ", ".join(names.get(operand) or repr(operand.argument) for operand in operands)

    lines += ["", "model = Model()" + ".AllowExtensions()" * settings.extended]
    for step in graph.operations:
        lines.append(
            f'model.Operation("{step.name}", {listed(step.inputs)}).To({listed(step.outputs)})'
        )
    lines += [f"model.IdentifyOutputs({listed(graph.outputs)})", "", "values = {}"]
    values = {operand: operand.stored for operand in graph.inputs + graph.outputs}
    values.update(zip(graph.outputs, verdict.expected or [], strict=False))
    lines += [f"values[{names[operand]}] = {_values(array)}" for operand, array in values.items()]
    exact = ".ExpectExactIntegers()" * (verdict.expected is not None)
    return "\n".join([*lines, f"Example(values).DisableLifeTimeVariation(){exact}", ""])
