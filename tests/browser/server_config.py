"""The test server's Jupyter configuration file."""

from typing import Any

from traitlets.config import Config

# Notebook 7 logs errors from these while it opens an empty notebook. JupyterLab keeps its shortcuts.
_NOISY_IN_NOTEBOOK = [
    "@jupyter-notebook/application-extension:tree-resolver",
    "@jupyterlab/shortcuts-extension:shortcuts",
]


def _page_config(handler: Any, page: dict[str, Any]) -> dict[str, Any]:
    # That check runs Node for each page.
    page = {**page, "buildCheck": False}
    if not handler.request.path.startswith("/notebooks/"):
        return page
    return {**page, "disabledExtensions": [*page.get("disabledExtensions", []), *_NOISY_IN_NOTEBOOK]}


c: Config  # Jupyter supplies it.
c.ServerApp.tornado_settings = {"page_config_hook": _page_config}  # noqa: F821
