"""Bracketed trees, such as ``(S (NP (N dogs)) (VP (V bark)))``, as arrays of their inner nodes."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from structkern.arrays import Ids, Index, Ints, Samples
from structkern.errors import InputError, SampleError
from structkern.samples.collection import as_list
from structkern.samples.labels import label_ids
from structkern.samples.ragged import offsets_of, take_ragged

_TOKEN = re.compile(r"\(\s*([^\s()]*)|\)|[^\s()]+")
LEAF = -1


@dataclass(frozen=True)
class Trees:
    """Inner nodes in post-order. A child is the number of an earlier node of the same tree, or ``LEAF``."""

    node_offsets: Ints
    productions: Ids
    child_offsets: Ints
    children: Ints

    def __len__(self) -> int:
        return len(self.node_offsets) - 1

    def take(self, index: Index) -> Self:
        node_offsets, nodes = take_ragged(self.node_offsets, index)
        child_offsets, children = take_ragged(self.child_offsets, nodes)
        return type(self)(node_offsets, self.productions[nodes], child_offsets, self.children[children])


def parse_tree(text: str) -> list[tuple[str, list[int]]]:
    """Each inner node's production and children, or an InputError that completes "Sample 3 ...".

    It keeps its own stack, so depth is no limit. The Penn Treebank's unlabelled outer bracket is dropped.
    """
    nodes: list[tuple[str, list[int]]] = []
    stack: list[tuple[list[str], list[int]]] = []
    closed = False
    for token in _TOKEN.finditer(text):
        if closed or (not stack and token[1] is None):
            problem = f"{token[0][:20]!r} at character {token.start()} lies outside the tree's brackets"
            raise InputError(f"is not a bracketed tree: {problem}.")
        if token[1] is not None:
            stack.append(([token[1]], []))
            continue
        label, number = token[0], LEAF
        if label == ")":
            labels, children = stack.pop()
            label, closed = labels[0], not stack
            if not label and stack:
                raise InputError(
                    f"is not a bracketed tree: the bracket closed at character {token.start()} has no label."
                )
            if children and (label or len(children) > 1):
                number = len(nodes)
                nodes.append((" ".join(labels), children))
        if stack:
            stack[-1][0].append(label)
            stack[-1][1].append(number)
    if stack:
        raise InputError(f"is not a bracketed tree: it ends with {len(stack)} bracket(s) still open.")
    return nodes


def pack_trees(X: Samples) -> Trees:
    trees = []
    for position, sample in enumerate(as_list(X)):
        if not isinstance(sample, str):
            raise SampleError(position, f"has type {type(sample).__name__}; expected a string like '(S (N dogs))'.")
        try:
            trees.append(parse_tree(sample))
        except InputError as error:
            raise SampleError(position, str(error)) from None
    nodes = [node for tree in trees for node in tree]
    return Trees(
        offsets_of([len(tree) for tree in trees]),
        label_ids([production for production, _ in nodes]),
        offsets_of([len(children) for _, children in nodes]),
        np.array([child for _, children in nodes for child in children], dtype=np.int64),
    )
