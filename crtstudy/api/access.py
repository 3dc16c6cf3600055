"""A script's first steps: a token, and the teams that it opens."""

import hashlib
from typing import Any, cast

from django.contrib.auth import authenticate
from rest_framework import mixins, serializers, viewsets
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle

from accounts.models import Membership, User
from accounts.tokens import create_token
from crtstudy.api.authentication import HashedTokenAuthentication
from crtstudy.api.fields import Body
from crtstudy.api.views import TeamViewSet, route


class SignIn(Body):
    username = serializers.CharField(max_length=150)
    password = serializers.CharField(max_length=1000, trim_whitespace=False)
    name = serializers.CharField(max_length=100, default="Script", help_text="What it is for.")


class TokenSerializer(serializers.Serializer):
    token = serializers.CharField(help_text="It is shown only now.")


class GuessThrottle(SimpleRateThrottle):
    """By account, since behind a proxy all requests share one address."""

    rate = "10/min"

    def get_cache_key(self, request: Request, view: Any) -> str:
        username = str(request.data.get("username")).strip()  # type: ignore[union-attr]
        return hashlib.sha256(f"token for {username}".encode()).hexdigest()


class Tokens(viewsets.GenericViewSet):
    authentication_classes = [HashedTokenAuthentication]
    permission_classes = [AllowAny]
    throttle_classes = [GuessThrottle]

    @route(SignIn, TokenSerializer, 201)
    def create(self, username: str, password: str, name: str) -> dict[str, str]:
        """Trade a username and password for a token."""
        if not (user := authenticate(self.request._request, username=username, password=password)):
            raise AuthenticationFailed("The username or the password is wrong.")
        return {"token": create_token(cast(User, user), name)}


class TeamSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="team_id")
    name = serializers.CharField(source="team.name")

    class Meta:
        model = Membership
        fields = ["id", "name", "role"]


class Teams(mixins.ListModelMixin, TeamViewSet[Membership]):
    """Your teams, with your role in each."""

    queryset = Membership.objects.select_related("team").order_by("pk")
    serializer_class = TeamSerializer

    def get_queryset(self) -> Any:
        return self.queryset.filter(user=self.user)
