"""The sign-in form of the dashboard and of the admin, with its limits on guessing."""

from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm

from accounts.throttling import TooManyTriesError, count_try, forgive, name_source

# Only wrong passwords count, so a class can sign in together. The limit for one account from
# everywhere is the widest, or a stranger could lock its owner out from a single machine.
FOR_AN_ACCOUNT_FROM_A_SOURCE = 10
FROM_A_SOURCE = 200
FOR_AN_ACCOUNT = 200


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        assert self.request is not None
        name, source = self.cleaned_data.get("username", ""), name_source(self.request)
        limits = {
            f"sign in from {source} as {name}": FOR_AN_ACCOUNT_FROM_A_SOURCE,
            f"sign in from {source}": FROM_A_SOURCE,
            f"sign in as {name}": FOR_AN_ACCOUNT,
        }
        try:
            # Counted first, or guesses sent together would all get in during the slow hashing.
            tries = count_try(limits)
        except TooManyTriesError as error:
            raise forms.ValidationError(str(error), code="throttled") from None
        cleaned = super().clean()
        if self.get_user():
            forgive(tries)
        return cleaned
