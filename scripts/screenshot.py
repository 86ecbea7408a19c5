"""`make screenshot`: draws docs/terminal.svg from the screen of a real `eks teardown` against the emulator."""

from collections.abc import Iterator
from itertools import groupby
from xml.sax.saxutils import escape

import pyte
from pyte.screens import Char

from stage import Stage, open_stage
from support import faults
from support.ec2 import Network
from support.eks import Cluster
from support.emulator import NEVER
from support.sealed import ROOT
from support.terminal import Terminal

PICTURE = ROOT / "docs" / "terminal.svg"
COLUMNS, ROWS = 100, 40
CELL_WIDTH, LINE_HEIGHT, MARGIN = 8.4, 18, 16
FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
BACKGROUND = "#161b22"
COLOURS = {
    "default": "#e6edf3",
    "brightblack": "#8b949e",
    "red": "#ff7b72",
    "green": "#56d364",
    "brown": "#e3b341",
    "cyan": "#56d4dd",
}


def record(stage: Stage) -> str:
    """The command, and all that it writes until the control plane is going and the network breaks."""
    emulator, proxy = stage.emulator, stage.proxy
    cluster = Cluster(emulator, Network(stage.aws), "preprod")
    cluster.nodegroup()
    cluster.fargate_profile()
    cluster.classic_balancer([cluster.security_group()])
    cluster.volume()
    emulator.configure(eks_deletion_seconds=3)
    deletion = proxy.inject(faults.HOLD, "DeleteCluster")
    arguments = ("eks", "teardown", cluster.name, "--skip-kubernetes")

    with Terminal(stage.settle, *arguments, columns=COLUMNS, rows=ROWS) as terminal:
        terminal.wait_for("type its name")
        terminal.type(f"{cluster.name}\n")
        deletion.wait_held()
        emulator.configure(eks_deletion_seconds=NEVER)
        deletion.release()
        terminal.wait_for(f"{cluster.name} DELETING")
        proxy.inject(faults.RESET)
        terminal.wait_for("retrying DescribeCluster (3)")
        return f"$ \x1b[1msettle {' '.join(arguments)}\x1b[0m\r\n{terminal.raw}"


def screen_lines(output: str) -> list[list[Char]]:
    screen = pyte.Screen(COLUMNS, ROWS)
    # pyte knows no faint text, so it gets grey in its place.
    pyte.Stream(screen).feed(output.replace("\x1b[2m", "\x1b[90m"))
    used = "\n".join(screen.display).rstrip().count("\n") + 1
    return [[screen.buffer[row][column] for column in range(COLUMNS)] for row in range(used)]


def words(line: list[Char]) -> Iterator[str]:
    """Each word is pinned to its column, so that the columns line up in whichever font the reader has."""
    for (is_blank, colour, bold), group in groupby(enumerate(line), lambda c: (c[1].data == " ", c[1].fg, c[1].bold)):
        columns, cells = zip(*group, strict=True)
        if not is_blank:
            style = (f' fill="{COLOURS[colour]}"' if colour != "default" else "") + (
                ' font-weight="bold"' if bold else ""
            )
            text = escape("".join(cell.data for cell in cells))
            yield f'<tspan x="{MARGIN + columns[0] * CELL_WIDTH:.1f}"{style}>{text}</tspan>'


def svg(lines: list[list[Char]]) -> str:
    width, height = round(COLUMNS * CELL_WIDTH) + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    baseline = MARGIN + LINE_HEIGHT - 5
    rows = (f'<text y="{baseline + n * LINE_HEIGHT}">{" ".join(words(line))}</text>\n' for n, line in enumerate(lines))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{FONTS}" font-size="14" fill="{COLOURS["default"]}" role="img">\n'
        "<title>settle eks teardown against an emulator: the plan, the prompt and the live display</title>\n"
        f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>\n{"".join(rows)}</svg>\n'
    )


def main() -> None:
    with open_stage() as stage:
        output = record(stage)
    PICTURE.write_text(svg(screen_lines(output)), encoding="utf-8")


if __name__ == "__main__":
    main()
