"""The entry point. Agents call hooks on every turn, so those skip click and all that it brings."""

import gc
import sys


def main() -> None:
    gc.set_threshold(50_000)  # At the default, imports set off dozens of collections that free nothing.
    if sys.argv[1:2] == ["hook"]:
        from toprope.cli.hook import main as run
    else:
        from toprope.cli.main import main as run
    run()


if __name__ == "__main__":
    main()
