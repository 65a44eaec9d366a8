"""The `sandbox` command."""

import re
import shlex
import signal
import threading
from functools import partial
from pathlib import Path
from typing import Any

import click

from osdu_ingest.cli.help_layout import command
from osdu_ingest.cli.options import flag, repeatable

_SERVICES = ("storage", "search", "schema", "legal", "dataset", "upload")
_ROLES = ("storage", "search", "schema", "legal", "workflow", "dataset")
_NOT_NEGATIVE = click.FloatRange(min=0)


def _factors(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, float]:
    factors = {}
    for value in values:
        match = re.fullmatch(r"(\w+)=([0-9]*\.?[0-9]+)", value)
        if not match or match[1] not in _SERVICES:
            raise click.BadParameter(
                f"{value!r} is not SERVICE=FACTOR, where SERVICE is one of {', '.join(_SERVICES)}."
            )
        factors[match[1]] = float(match[2])
    return factors


def _slot_changes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[tuple[float, int]]:
    changes = []
    for value in values:
        if not (match := re.fullmatch(r"([0-9]*\.?[0-9]+)=([0-9]+)", value)):
            raise click.BadParameter(f"{value!r} is not SECONDS=SLOTS, such as 60=32.")
        changes.append((float(match[1]), int(match[2])))
    return changes


def _all_or_none(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
    return values or None


_all_unless_given = partial(repeatable, callback=_all_or_none)
_seconds = partial(click.option, type=_NOT_NEGATIVE, metavar="SECONDS")
_share = partial(click.option, type=click.FloatRange(0, 1), default=0, metavar="SHARE")

_CONTENT = [
    click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=0,
        metavar="N",
        help="Listen on this port of 127.0.0.1. With 0, it takes a free one.",
    ),
    click.option("--partition", metavar="NAME", default="opendes", help="Give the data partition this name."),
    click.option(
        "--database",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Keep the records in this file. Without it, they are gone when the sandbox stops.",
    ),
    _all_unless_given("--schemas", metavar="FOLDER", help="Serve the schemas in this folder, not the sample ones."),
    click.option(
        "--provider",
        metavar="KEY",
        default="AZURE",
        help="Take uploads as this provider does: AZURE, AWS_S3, ANTHOS, S3 or GCP.",
    ),
    _seconds("--url-seconds", default=3600, help="Let each URL for an upload or a download expire after this long."),
]
_ACCESS = [
    _all_unless_given("--legal-tag", "legal_tags", metavar="TAG", help="Accept only the legal tags named this way."),
    _all_unless_given("--group", "groups", metavar="GROUP", help="Put the caller only in the groups named this way."),
    click.option("--acl-domain", metavar="DOMAIN", help="Refuse owner and viewer groups of any other domain."),
    flag("--read-only", "Refuse all writes, as if the caller lacked the role for them."),
    repeatable(
        "--missing-role",
        "missing_roles",
        type=click.Choice(_ROLES),
        help="Refuse all calls to this service, as if the caller had no role in it.",
    ),
    flag("--check-token", "Accept only the token that the sandbox prints. Otherwise any token works."),
    click.option("--refresh-token", metavar="TEXT", help="Accept this OAuth2 refresh token at the path /token."),
    flag("--rotate-refresh-tokens", "Accept each refresh token only once, and reply with the next."),
]
_SPEED = [
    click.option(
        "--latency",
        type=_NOT_NEGATIVE,
        default=0,
        metavar="FACTOR",
        help="Delay the replies. 1 is our model of a real platform, and 0.1 is ten times as fast.",
    ),
    repeatable("--slow", metavar="SERVICE=FACTOR", callback=_factors, help="Multiply the delay of one service."),
    _share("--latency-noise", help="Vary each delay at random by up to this share."),
    click.option(
        "--write-slots",
        type=click.IntRange(min=1),
        default=8,
        metavar="N",
        help="Take this many writes at a time, and answer any more with HTTP 429.",
    ),
    flag("--write-queue", "Let writes beyond --write-slots wait their turn, and do not refuse them."),
    repeatable(
        "--slot-change",
        "slot_changes",
        metavar="SECONDS=SLOTS",
        callback=_slot_changes,
        help="Change --write-slots this long after the first write.",
    ),
    click.option("--retry-after", metavar="TEXT", help="Send this Retry-After header with each HTTP 429."),
    _seconds("--index-lag", default=0, help="Let Search show a change only after this long."),
]
_FAULTS = [
    _share("--fault-rate", help="Make this share of all calls fail at random."),
    click.option("--seed", default=0, metavar="N", help="Start the random faults and delays from this number."),
    _seconds(
        "--gateway-timeout",
        type=click.FloatRange(min=0, min_open=True),
        help="Answer with HTTP 504 when a call takes longer than this.",
    ),
    click.option(
        "--timed-out-writes",
        type=click.Choice(["land", "drop"]),
        default="land",
        help="After an HTTP 504, still store the records (land), or do not (drop).",
    ),
    repeatable("--damaged-id", "damaged_ids", metavar="ID", help="Make the record with this id unreadable."),
    click.option("--firewall-text", metavar="TEXT", help="Block requests that contain this text, as a firewall would."),
    click.option(
        "--max-request-bytes", type=click.IntRange(min=1), metavar="N", help="Answer larger requests with HTTP 413."
    ),
]


@command(
    examples=["sandbox", "sandbox --port 8081 --database records.db --schemas schemas/"],
    sections={
        "Where it runs and what it holds": _CONTENT,
        "Imitating access rules": _ACCESS,
        "Imitating a slow platform": _SPEED,
        "Imitating faults": _FAULTS,
    },
    context_settings={"show_default": True},
)
def sandbox(
    fault_rate: float, seed: int, read_only: bool, check_token: bool, refresh_token: str | None, **settings: Any
) -> None:
    """Start a stand-in OSDU platform on this machine.

    It prints three 'export' lines. Paste them into another terminal, and the commands there use the sandbox. It runs
    until you press Ctrl-C, and no other machine can reach it.
    """
    from osdu_ingest.sandbox import Faults, Sandbox

    if settings["slow"] and not settings["latency"]:
        raise click.UsageError("--slow multiplies the latency, so it needs --latency.")
    if settings["latency_noise"] and not settings["latency"]:
        raise click.UsageError("--latency-noise varies the latency, so it needs --latency.")
    if refresh_token:
        settings["refresh_token"] = refresh_token
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with Sandbox(
        faults=Faults(seed, fault_rate) if fault_rate else None,
        can_write=not read_only,
        tokens=() if check_token else None,
        noise_seed=seed,
        log_calls=False,
        **settings,
    ) as platform:
        for name, value in (("URL", platform.url), ("PARTITION", platform.partition), ("TOKEN", platform.token)):
            click.echo(f"export OSDU_{name}={shlex.quote(value)}")
        # A signal may land on the server's thread, and then only a wake-up lets its handler run.
        while not stopped.wait(0.2):
            pass
