from ..writer import Files


def fixture_files() -> Files:
    return {}
