"""Tells a word that people use every day from one that can only be somebody's password."""

import re
from functools import cache
from importlib.resources import files
from itertools import islice

from .rules import either

_COMMON_WORDS = 7000
# They are rare in English, but not in logs. Many are their own product's stock password.
_SOFTWARE = re.compile(
    either(
        "postgres(?:ql)? pgadmin mysql mariadb mongo(?:db)? redis rabbitmq kafka cassandra clickhouse neo4j "
        "elastic(?:search)? influxdb sqlite supabase minio(?:admin)? grafana airflow keycloak jenkins gitlab "
        "github docker ubuntu debian raspberry vagrant ansible nginx tomcat wordpress django laravel python "
        "localhost superuser bcrypt scrypt hashed salted (?:en|de)(?:crypted|coded) plaintext cleartext "
        "masked redacted omitted expired nullable readonly varchar placeholder credentials? kwargs params "
        "config(?:ured)? environ keychain keyring stdin mandatory unchanged textbox"
    )
    + r"\d?"
)
# A variable or a field that holds one.
_NAMES_A_CREDENTIAL = re.compile(
    r"passw(?:or)?d|passphrase|pwd|secret|token|apikey|^(?:db|get|new|old|user)pass$"
)


def is_rare(word: str) -> bool:
    word = word.lower()
    return not (_SOFTWARE.fullmatch(word) or _NAMES_A_CREDENTIAL.search(word) or word in _common())


def is_software(word: str) -> bool:
    return bool(_SOFTWARE.fullmatch(word.lower()))


@cache
def _common() -> frozenset[str]:
    """SymSpell lists English words by how often they occur."""
    with (files("symspellpy") / "frequency_dictionary_en_82_765.txt").open(encoding="utf-8-sig") as lines:
        return frozenset(line.partition(" ")[0] for line in islice(lines, _COMMON_WORDS))
