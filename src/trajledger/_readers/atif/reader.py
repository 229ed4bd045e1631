from ..base import Reader


class AtifReader(Reader):
    format = "atif"
    name = "ATIF (v1.0 to v1.8, v2)"
