"""Turns the values of a command's options into settings, and a fault in those into words about the options."""

from typing import TYPE_CHECKING, Any

import click

from osdu_ingest.errors import InvalidSettings

if TYPE_CHECKING:
    from osdu_ingest.settings import LoadOptions, PlatformSettings


def take_history(values: dict[str, Any]) -> None:
    if values.pop("no_history"):
        if values["history"]:
            raise click.UsageError("Give either --history or --no-history, not both.")
        values["history"] = False


def take_load_options(values: dict[str, Any]) -> "LoadOptions":
    from osdu_ingest.settings import LoadOptions

    return LoadOptions.of(**{name: values.pop(name, None) for name in LoadOptions.model_fields})


def take_platform_settings(values: dict[str, Any]) -> "PlatformSettings":
    from osdu_ingest.settings import PlatformSettings

    return PlatformSettings.from_environment(**{name: values.pop(name, None) for name in PlatformSettings.model_fields})


def in_terms_of_options(error: InvalidSettings) -> str:
    """A sentence for each fault, about the option or the variable that the user set."""
    return "\n".join(_sentence(str(steps[0]) if steps else "", text) for steps, text in error.faults)


def _sentence(setting: str, text: str) -> str:
    from osdu_ingest.settings import AuthSettings

    if not setting:
        names = "OSDU_TOKEN, or OSDU_TOKEN_URL, OSDU_CLIENT_ID and OSDU_CLIENT_SECRET"
        return f"The credentials cannot be used: {text}.\nMost platforms need {names}. See docs/cli.md for other ways."
    option, variable = f"--{setting.replace('_', '-')}", f"OSDU_{setting.upper()}"
    if setting in AuthSettings.model_fields:
        name = variable
    else:
        name = f"{option} (or {variable})" if setting in ("url", "partition") else option
    return f"{name} {text.replace('Input should', 'must', 1)}."
