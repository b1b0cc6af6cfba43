"""The options by which the benchmarks of the star schema pick their sizes."""

import argparse
from collections.abc import Mapping

from star import FEWEST_FACTS, MARTS, Star


def add_star_options(parser: argparse.ArgumentParser, stars: Mapping[str, Star], rounds: int) -> None:
    sizes = "; ".join(f"{size} has {star}" for size, star in stars.items())
    parser.add_argument("--only", nargs="+", choices=stars, default=list(stars), help=f"the sizes to run: {sizes}")
    parser.add_argument("--facts", type=int, help="another number of facts")
    parser.add_argument("--marts", type=int, help="another number of marts")
    parser.add_argument("--rounds", type=int, default=rounds, help="rounds at each size (default: %(default)s)")


def chosen_stars(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace, stars: Mapping[str, Star]
) -> dict[str, Star]:
    """Gives the stars that the options ask for, or exits with the option that is wrong."""
    if arguments.facts is not None and arguments.facts < FEWEST_FACTS:
        parser.error(f"--facts must be at least {FEWEST_FACTS}")
    if arguments.marts is not None and not 1 <= arguments.marts <= len(MARTS):
        parser.error(f"--marts must be from 1 to {len(MARTS)}")
    chosen = {
        size: Star(arguments.facts or star.facts, arguments.marts or star.mart_count)
        for size, star in stars.items()
        if size in arguments.only
    }
    most_rounds = min(star.most_rounds for star in chosen.values())
    if not 1 <= arguments.rounds <= most_rounds:
        parser.error(f"--rounds must be from 1 to {most_rounds} for this many facts")
    return chosen
