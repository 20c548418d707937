"""Lays out a long --help: the usual options first, and then the others by their purpose."""

from collections.abc import Sequence
from typing import Any

import click

from missrate.library.keywords import COUNTING, KERNELS, OUTPUT, PROGRAM, RUNNING, USUAL
from missrate.machine import table

_ORDER = (USUAL, COUNTING, PROGRAM, *table.TOPICS, RUNNING, OUTPUT, KERNELS)


class TopicOption(click.Option):
    """With the heading that it stands under."""

    def __init__(self, *names: Any, topic: str, **more: Any) -> None:
        super().__init__(*names, **more)
        self.topic = topic


class GroupedCommand(click.Command):
    """One that takes a target. `usual` names the shared options under its first heading."""

    def __init__(self, *arguments: Any, usual: Sequence[str], **more: Any) -> None:
        super().__init__(*arguments, **more)
        self.usual = usual

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Keeps the words after -- apart from the target's files."""
        at = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:at])
        ctx.params["arguments"] = tuple(args[at + 1 :])
        return rest

    def groups(self, ctx: click.Context) -> dict[str, list[click.Option]]:
        groups: dict[str, list[click.Option]] = {topic: [] for topic in _ORDER}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option):
                topic = USUAL if option.name in self.usual else getattr(option, "topic", OUTPUT)
                groups[topic].append(option)
        return groups

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic, options in self.groups(ctx).items():
            if rows := [row for option in options if (row := option.get_help_record(ctx))]:
                with formatter.section(topic):
                    formatter.write_dl(rows)
