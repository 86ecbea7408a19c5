"""The emulator's process: serves patched moto on a loopback port until stdin closes."""

import importlib
import io
import json
import logging
import os
import pkgutil
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from typing import Any

from moto.moto_server.werkzeug_app import DomainDispatcherApplication, MotoRequestHandler, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Response
from werkzeug.wsgi import get_input_stream

from support.emulator import gaps, hooks

CONTROL_PATH = "/_control/"

moto = DomainDispatcherApplication(create_backend_app)
# moto's models are not safe for threads.
lock = threading.Lock()


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    body = get_input_stream(environ).read()
    environ["wsgi.input"] = io.BytesIO(body)
    with lock:
        try:
            hooks.run_timers(until=time.monotonic())
            if not environ["PATH_INFO"].startswith(CONTROL_PATH):
                return moto(environ, start_response)
            function = hooks.CONTROLS[environ["PATH_INFO"].removeprefix(CONTROL_PATH)]
            response = Response(json.dumps(function(**json.loads(body))))
        except Exception:
            # settle retries a 500 until its deadline, so the cause must show in the test's output.
            traceback.print_exc()
            response = Response(traceback.format_exc(), status=500)
    return response(environ, start_response)


def exit_when_stdin_closes() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    threading.Thread(target=exit_when_stdin_closes, daemon=True).start()
    for module in pkgutil.iter_modules(gaps.__path__):
        importlib.import_module(f"{gaps.__name__}.{module.name}")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, application, threaded=True, request_handler=MotoRequestHandler)
    print(json.dumps({"port": server.port, "control_port": server.port}), flush=True)
    sys.stdout = sys.stderr
    server.serve_forever()


if __name__ == "__main__":
    main()
