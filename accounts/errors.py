"""The base of every error that a user can cause. It lives in the lowest layer, for all to use."""


class UserError(Exception):
    """Its message names the cause and says what to do; pages, jobs and commands show it as is."""
