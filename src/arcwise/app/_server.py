"""Serve one person's browser on this computer, and nobody else."""

import gc
import logging
import secrets
import threading
from typing import Any, Self

import flask
import waitress

from arcwise.app._map import map_routes
from arcwise.app._review import review_routes
from arcwise.errors import InputError, collecting_problems
from arcwise.study.naming import Naming
from arcwise.study.review import Review

HOST = "127.0.0.1"
_LARGEST_REQUEST = 1 << 26  # Bytes: enough to name a few million units at once.
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",  # The address holds the token.
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "frame-ancestors 'self'",
}


class _App(flask.Flask):
    """What a request finds it cannot read joins the problems that the page lists."""

    work: Review | Naming

    def dispatch_request(self) -> Any:
        with collecting_problems(quiet=True) as problems:
            try:
                return super().dispatch_request()
            finally:
                self.work.problems.update(problems)


def make_app(work: Review | Naming, token: str, closing: threading.Event | None = None) -> flask.Flask:
    """Files are asked for by number and never by path, and only pictures and sounds made from them go out."""
    app = _App(__name__, static_folder=None)
    app.work = work
    # Checking the host stops a web page from reaching the app through a name of its own that points here.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=_LARGEST_REQUEST)
    if isinstance(work, Naming):
        app.register_blueprint(map_routes(work))
    else:
        app.register_blueprint(review_routes(work, closing or threading.Event()))

    @app.before_request
    def check_token() -> Any:
        if not secrets.compare_digest(flask.request.args.get("token", "").encode(), token.encode()):
            return {"error": "open the address that arcwise review printed, with its token"}, 403
        return None

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(
            {name: value for name, value in _HEADERS.items() if name not in response.headers}
        )
        return response

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> Any:
        return {"error": str(error)}, 400

    return app


class Server:
    """The app for a `Review` or a `Naming`, on the loopback address. In a ``with`` block it runs on a thread.

    Attributes
    ----------
    address : str
        With a token that is new each time.
    """

    def __init__(self, work: Review | Naming, port: int = 0) -> None:
        token, self._closing = secrets.token_urlsafe(24), threading.Event()
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A page of pictures always queues.
        try:
            self._server: Any = waitress.create_server(
                make_app(work, token, self._closing), host=HOST, port=port, threads=6
            )
        except OSError as error:
            raise InputError(f"port {port} cannot be used ({error.strerror}): choose another") from None
        self.address = f"http://{HOST}:{self._server.effective_port}/?token={token}"

    def run(self) -> None:
        """Until Ctrl-C. A search that is under way is abandoned, and can be resumed."""
        gc.freeze()  # Or now and then a key would wait while Python looked for garbage in the whole study.
        try:
            self._server.run()
        finally:
            gc.unfreeze()
            self._closing.set()

    def __enter__(self) -> Self:
        self._thread = threading.Thread(target=self.run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        server = self._server
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
        self._thread.join()
