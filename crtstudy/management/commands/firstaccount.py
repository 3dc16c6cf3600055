from typing import Any

from accounts.errors import UserError
from accounts.first import needs_first_account
from crtstudy.dashboard.accounts.joining import build_setup_link
from crtstudy.management.base import ProductCommand


class Command(ProductCommand):
    help = "Print the link that makes the first account, which administers the site."

    def handle(self, **options: Any) -> None:
        if not needs_first_account():
            raise UserError("The first account exists. Invite others, or use `adduser`.")
        self.say(build_setup_link())
