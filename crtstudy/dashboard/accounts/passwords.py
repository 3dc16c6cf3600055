"""One's own account, and changing or resetting its password."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.tokens import default_token_generator
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils.http import urlsafe_base64_encode

from accounts.access import EDITING_ROLES
from accounts.models import User
from accounts.throttling import TooManyTriesError, count_try, name_source
from crtstudy.dashboard.pages import Request, page, read_form, submit

MAILS_TO_AN_ADDRESS = 3
MAILS_FROM_A_SOURCE = 50
TOKENS_STAY = "API tokens go on working: if someone else knew the old one, revoke them."


class AccountForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ("email", "home_team")
        labels = {"email": "Email", "home_team": "New datasets and hierarchies belong to"}
        help_texts = {"email": "Used only to reset a forgotten password.", "home_team": ""}

    def __init__(self, data: Any, user: User) -> None:
        super().__init__(data, instance=user)
        field = self.fields["home_team"]
        assert isinstance(field, forms.ModelChoiceField) and field.queryset is not None
        editing = user.memberships.filter(role__in=EDITING_ROLES).values("team")
        field.queryset, field.empty_label = field.queryset.filter(pk__in=editing), None
        if len(editing) < 2:
            del self.fields["home_team"]


@page()
def show_account(request: Request) -> HttpResponse:
    form = AccountForm(read_form(request), request.user)
    if submit(form, form.save):
        messages.success(request, "Saved.")
        return redirect("dashboard:account")
    memberships = request.user.memberships.select_related("team").order_by("pk")
    context = {"form": form, "memberships": memberships}
    return render(request, "dashboard/accounts/account.html", context)


def build_reset_link(user: User) -> str:
    parts = urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)
    return settings.PUBLIC_URL + reverse("dashboard:reset", args=parts)


class Change(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "dashboard/accounts/password.html"
    success_url = reverse_lazy("dashboard:account")
    success_message = f"Your password is changed. {TOKENS_STAY}"


class Reset(SuccessMessageMixin, views.PasswordResetConfirmView):
    template_name = "dashboard/accounts/password.html"
    success_url = reverse_lazy("dashboard:login")
    success_message = f"Your password is set. Sign in with it. {TOKENS_STAY}"


class Forgotten(views.PasswordResetView):
    template_name = "dashboard/accounts/forgotten.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, sends_mail=settings.SENDS_MAIL)

    def form_valid(self, form: Any) -> HttpResponse:
        if settings.SENDS_MAIL:
            limits = {
                f"mail to {form.cleaned_data['email'].casefold()}": MAILS_TO_AN_ADDRESS,
                f"mail from {name_source(self.request)}": MAILS_FROM_A_SOURCE,
            }
            try:
                count_try(limits)
            except TooManyTriesError as error:
                form.add_error(None, str(error))
                return self.form_invalid(form)
            # Not the request's host, which whoever asks can choose where any host is allowed.
            site = urlsplit(settings.PUBLIC_URL)
            form.save(
                domain_override=site.netloc,
                use_https=site.scheme == "https",
                email_template_name="dashboard/accounts/reset.txt",
            )
            messages.success(self.request, "If an account has that address, a link is on its way.")
        return redirect("dashboard:login")
