"""Django's admin, for superusers: accounts to change, and everything else to look at."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.db.models import Model
from django.http import HttpRequest

from accounts.models import Event, Membership, Team, User
from annotation.datasets.models import Dataset
from annotation.studies.models import Study
from crtstudy.dashboard.accounts.signing_in import SignInForm
from jobs.models import Job


class SuperuserSite(admin.AdminSite):
    site_header = site_title = "crtstudy administration"
    login_form = SignInForm

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_superuser


site = SuperuserSite()
site.register(User, UserAdmin)


class MembershipInline(admin.TabularInline):
    model = Membership
    extra = 0


@admin.register(Team, site=site)
class TeamAdmin(admin.ModelAdmin):
    inlines = [MembershipInline]

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        """It would take every answer of the team's studies with it."""
        return False


class Viewing(admin.ModelAdmin):
    """Rows changed by hand would skip the locks and checks of the operations."""

    list_display: Any = ["__str__", "team"]
    list_filter = ["team"]
    list_select_related = ["team"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


site.register([Dataset, Event], Viewing)
site.register([Study, Job], Viewing, list_display=["__str__", "team", "state"])
