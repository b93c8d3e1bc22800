from argparse import ArgumentParser
from typing import Any

from sharedtask import accounts
from sharedtask.commands import SiteCommand
from sharedtask.errors import Refusal
from sharedtask.models import User


class Command(SiteCommand):
    help = "Creates a site-wide organiser and prints a set-password link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--promote", action="store_true", help="give the rights to an account that is in use")
        parser.add_argument("--reset", action="store_true", help="drop the account's password and print a new link")

    def handle(self, *args: Any, email: str, promote: bool, reset: bool, **options: Any) -> None:
        user = User.objects.filter(email=accounts.clean_email(email)).first() or accounts.invite(email)
        if reset or not (user.is_claimed or user.is_superuser):
            accounts.reset(user)
        elif not (promote or user.is_superuser):
            raise Refusal(
                f"Someone already uses the account {user.email}. If you know that it is the right person, add "
                "--promote. To shut them out and get a new link, add --reset."
            )
        user.is_staff = user.is_superuser = user.is_active = True
        user.save()
        if user.is_claimed:
            self.stdout.write(f"{user.email} is a site-wide organiser. If the password is lost, add --reset.")
        else:
            self.stdout.write(f"{user.email} is a site-wide organiser. This link sets the password, and works once:")
            self.stdout.write(accounts.claim_link(user))
