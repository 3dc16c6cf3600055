from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from accounts.models import User
from accounts.tokens import digest_token, find_token_user


class HashedTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, str]:
        if user := find_token_user(key):
            return user, digest_token(key)
        raise AuthenticationFailed("This token is not known. Make one on the dashboard's API page.")
