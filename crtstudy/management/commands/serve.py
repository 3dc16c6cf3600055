from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.urls import reverse

from accounts.first import make_setup_key, needs_first_account
from crtstudy.management.base import ProductCommand
from crtstudy.services import listen, run_services


class Command(ProductCommand):
    help = "Migrate the database, then run the web server, the workers and the scheduler."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 opens it to the network")
        parser.add_argument("--port", type=int, default=8000, metavar="N", help="(default: 8000)")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        with (
            suppress(KeyboardInterrupt),
            listen(host, port) as listener,
            run_services(listener) as services,
        ):
            self.say(f"Dashboard: {settings.PUBLIC_URL}/")
            if needs_first_account():
                path = reverse("dashboard:set-up", args=[make_setup_key()])
                self.say(f"Set-up:    {settings.PUBLIC_URL}{path}  (makes the first account)")
            self.say(f"Data:      {settings.HOME}\nPress Ctrl-C to stop.")
            services.run_forever()
