from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings

from accounts.models import User
from accounts.people import create_researcher
from crtstudy.demo import DEMO_USER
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
            if not User.objects.exclude(username=DEMO_USER).exists():
                user, password = create_researcher("researcher")
                self.say(f"Username:  {user.username}\nPassword:  {password} (shown only now)")
            self.say(f"Data:      {settings.HOME}\nPress Ctrl-C to stop.")
            services.run_forever()
