"""The `delegation` command. What must be instant is answered before click is imported."""

import gc
import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["statusline"] or arguments[:1] == ["hook"]:
        from delegation import hook

        hook.main(arguments[1:] or ["statusline"])
        return
    # Most of a command's time is imports, which make many objects and no garbage.
    gc.set_threshold(1_000_000)
    # A thread that is back from DuckDB should not wait long for one that is importing.
    sys.setswitchinterval(0.0005)
    if sys.platform != "win32":
        # DuckDB's library has thousands of functions that we never call.
        sys.setdlopenflags(os.RTLD_LAZY)
    from delegation import cli

    code = cli.main(arguments)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError, AttributeError:
            code = code or 1
    # Freeing every module one by one would add a twentieth to a report's time.
    os._exit(code)


if __name__ == "__main__":
    main()
