"""A researcher's API tokens."""

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from accounts.tokens import create_token
from crtstudy.dashboard.pages import Request, action, page, read_count, read_text


@never_cache
@page()
def list_tokens(request: Request) -> HttpResponse:
    token = ""
    if request.method == "POST":
        token = create_token(request.user, read_text(request, "name")[:100] or "Script")
    context = {"token": token, "tokens": request.user.tokens.all(), "site": settings.PUBLIC_URL}
    return render(request, "dashboard/tokens.html", context)


@action()
def revoke(request: Request) -> str:
    request.user.tokens.filter(pk=read_count(request, "token")).delete()
    return "The token no longer works."
