"""Parameters that several graph kernels share."""

from structkern.parameters import NONE, STRING

ATTRIBUTE = STRING | NONE
LABEL_RULES = {"node_label": ATTRIBUTE, "edge_label": ATTRIBUTE}
