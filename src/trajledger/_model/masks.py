"""The kinds of value that redaction masks."""

from typing import Literal

# Private, but no credentials: these are masked only on request.
PersonalKind = Literal["home_folder", "email"]
# "key" is an API key, a token or a cookie, and "pattern" what the user's own patterns match.
SecretKind = Literal["password", "key", "private_key", "pattern", "home_folder", "email"]
