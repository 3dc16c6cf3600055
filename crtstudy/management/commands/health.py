from typing import Any

from accounts.errors import UserError
from crtstudy.health import PARTS, check_parts
from crtstudy.management.base import ProductCommand


class Command(ProductCommand):
    help = "Check that the database, the broker and the stored files can be reached from here."

    def handle(self, **options: Any) -> None:
        if failed := [name for name, works in check_parts(PARTS).items() if not works]:
            raise UserError(f"Not working: {', '.join(failed)}.")
        self.say(f"Working: {', '.join(PARTS)}.")
