"""Turns a seed into a graph."""

from collections.abc import Callable
from dataclasses import dataclass

from ..answers.graph import Graph
from ..answers.samples import Samples
from . import layers, patterns, simple_steps
from .bounds import Bounds
from .builder import Builder, Settings
from .choices import Choices, Script

# How often each step is taken. The simplest come first, because shrinking moves that way.
_WEIGHTS: dict[Callable[[Builder], object], int] = {
    simple_steps.activation: 3,
    simple_steps.function: 3,
    simple_steps.binary: 8,
    simple_steps.logic: 2,
    simple_steps.conversion: 2,
    simple_steps.reduction: 4,
    simple_steps.ranking: 2,
    simple_steps.normalization: 4,
    simple_steps.reshape: 2,
    simple_steps.permutation: 3,
    simple_steps.blocks: 2,
    simple_steps.padding: 2,
    simple_steps.slicing: 4,
    simple_steps.joining: 3,
    layers.convolution: 8,
    layers.depthwise: 6,
    layers.grouped: 3,
    layers.transposed: 4,
    layers.pool: 5,
    layers.resize: 2,
    layers.fully_connected: 4,
    layers.batch_matmul: 3,
    layers.recurrent: 1,
    patterns.residual: 6,
    patterns.layer_and_tail: 6,
    patterns.padded_layer: 5,
    patterns.inverted_residual: 3,
    patterns.large_inverted_residual: 1,
    patterns.winograd: 5,
    patterns.inception: 4,
    patterns.squeeze_and_excite: 1,
    patterns.reshape_chain: 2,
    patterns.transposed_layer: 2,
    patterns.attention: 2,
    patterns.layer_normalization: 4,
    patterns.segmentation: 2,
    patterns.constant_subgraph: 2,
    patterns.float_island: 1,
}
_STEPS = [step for step, weight in _WEIGHTS.items() for _ in range(weight)]
_STOP_CHANCE = 0.3


# An operation's place: its name, and how many like it came before.
# Unlike a plain index, this mostly survives changes to other decisions.
Place = tuple[str, int]


@dataclass(frozen=True)
class Recipe:
    """Graph number `index` of a seed, or what other decisions and some cuts make of it."""

    seed: int
    index: int
    script: Script | None = None
    cuts: frozenset[Place] = frozenset()


@dataclass
class Trial:
    """A graph to be run, with the decisions that made it."""

    graph: Graph
    settings: Settings
    bounds: Bounds
    script: Script
    places: list[Place]


def build(recipe: Recipe) -> Trial:
    """Only a script or cuts can give a graph with no operation."""
    choose = Choices(f"{recipe.seed}/{recipe.index}", recipe.script)
    builder = Builder(choose, Samples(recipe.seed, recipe.index))
    while choose.next_step(_STOP_CHANCE if builder.results else 0):
        builder.attempt(choose.pick(_STEPS))
    graph, bounds = builder.finish(), builder.bounds
    names = [step.name for step in graph.operations]
    places = {
        step: (step.name, names[:at].count(step.name)) for at, step in enumerate(graph.operations)
    }
    if recipe.cuts:
        graph = graph.without([step for step in places if places[step] in recipe.cuts])
        bounds = Bounds(graph.operations)
    kept = [places[step] for step in graph.operations]
    return Trial(graph, builder.settings, bounds, choose.made, kept)
