"""Sums between requests and the tool results in their prompts, each in one pass over the context."""

import numpy as np

from .._model.block import Floats, Ints
from .context import Context


class ContextSums:
    def __init__(self, context: Context) -> None:
        self._parents = context.parents
        self._calls = np.array([call.node for call in context.calls], dtype=np.int64)
        self._results = np.array([result.node for result in context.results], dtype=np.int64)
        self._dropped, self._drop_nodes = np.array(context.drops, dtype=np.int64).reshape(-1, 2).T

    def over_holders(self, of_calls: Floats) -> Floats:
        """For each result, the sum over the calls that held it."""
        values = self._at_nodes(self._calls, of_calls).tolist()
        for node in range(len(self._parents) - 1, -1, -1):
            values[self._parents[node]] += values[node]
        below = np.array(values)
        sums: Floats = below[self._results]
        np.subtract.at(sums, self._dropped, below[self._drop_nodes])
        return sums

    def over_held(self, of_results: Floats) -> Floats:
        """For each call, the sum over the results that it held."""
        changes = self._at_nodes(self._results, of_results)
        np.subtract.at(changes, self._drop_nodes, of_results[self._dropped])
        values = changes.tolist()
        for node, parent in enumerate(self._parents):
            values[node] += values[parent]
        sums: Floats = np.array(values)[self._calls]
        return sums

    def _at_nodes(self, nodes: Ints, values: Floats) -> Floats:
        # The extra place is the roots' parent, -1.
        spread = np.zeros(len(self._parents) + 1)
        spread[nodes] = values
        return spread
