"""The command line of gpuchar-plot."""

import argparse
import gc
import sys
from pathlib import Path

FORMATS = ("png", "svg", "pdf")


def formats(text: str) -> list[str]:
    chosen = [name.strip().lower() for name in text.split(",")]
    if unknown := [name for name in chosen if name not in FORMATS]:
        raise argparse.ArgumentTypeError(f"'{unknown[0]}' is not one of {', '.join(FORMATS)}")
    return chosen


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="gpuchar-plot",
        description="Draws gpuchar's records. Several files or GPUs overlay. Prints the name of each file written.",
    )
    parser.add_argument(
        "files", metavar="FILE", nargs="+", type=Path, help="records from `gpuchar -o`, or a trace from `--trace`"
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, help="write the plots into DIR (default without --html: plots)"
    )
    parser.add_argument(
        "--format", metavar="LIST", type=formats, default=["png"], help="any of png, svg and pdf (default: png)"
    )
    parser.add_argument("--html", metavar="FILE", type=Path, help="write a report that needs no other file")
    parser.add_argument("--only", metavar="GLOB", default="*", help="draw only the plots so named, such as 'sweep-*'")
    arguments = parser.parse_intermixed_args()
    if arguments.html and arguments.html.suffix.lower() not in (".html", ".htm"):
        parser.error(f"--html takes the report's name, which ends in .html, not '{arguments.html}'")
    if arguments.output and arguments.output.suffix[1:].lower() in (*FORMATS, "html"):
        print(f"gpuchar-plot: -o makes {arguments.output} a folder; see --format, --only and --html", file=sys.stderr)
    if not arguments.html and not arguments.output:
        arguments.output = Path("plots")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    try:
        # Imported late, so that --help is quick and a missing package gets a plain message.
        from .output import write_all
        from .records import InputError, load
    except ModuleNotFoundError as error:
        sys.exit(f"gpuchar-plot: {error}; install pandas, matplotlib and Jinja2 for {sys.executable}")
    gc.disable()  # it would walk millions of records again and again, and they hold no cycles
    try:
        write_all(load(arguments.files), arguments.only, arguments.output, arguments.format, arguments.html)
    except InputError as error:
        sys.exit(f"gpuchar-plot: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"gpuchar-plot: {error.filename or 'output'}: {error.strerror}")


if __name__ == "__main__":
    main()
