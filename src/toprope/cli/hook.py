"""`toprope hook NAME [ARGUMENT...]`, which agents call: `main(arguments)` of the module `hook_NAME`.

A hook never fails a chat, and is silent inside Toprope's own jobs. Keep its module's imports few.
"""

import os
import sys


def main() -> None:
    name, *arguments = sys.argv[2:] or [""]
    if "TOPROPE_ROLE" in os.environ:
        return
    try:
        __import__(f"toprope.cli.hook_{name}", fromlist=["main"]).main(arguments)
    except Exception as error:
        print(f"toprope hook {name}: {type(error).__name__}: {error}", file=sys.stderr)
