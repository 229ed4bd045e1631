"""Keys that their issuer marks with a prefix or a form of their own."""

import re

from ..._model.text import PREVIEW_CHARS
from .rules import ESCAPE, QUOTE, SPACE, START, Rule, either, pattern_rule
from .spans import Span, span_in
from .values import looks_random

_ALNUM, _HEX, _BASE64, _URL = "[A-Za-z0-9]", "[0-9a-fA-F]", "[A-Za-z0-9+/=]", r"[\w-]"

# By the characters that follow and their least number. A key runs on as far as those characters do.
_PREFIXES = {
    (_ALNUM, 10): "[sr]k_(?:live|test|prod)_ FLW(?:SEC|PUB)K(?:_TEST)?-",  # Stripe, Flutterwave
    (_ALNUM, 16): "sm_[aps]at_",  # SettleMint
    (_ALNUM, 20): "gh[pousr]_ NR(?:AK|AA|IQ)- API-",  # GitHub, New Relic, Octopus
    (_ALNUM, 30): (
        "hf_ api_org_ npm_ gsk_ xai- r8_ pplx- shp(?:at|ca|pa|ss)_ do[opr]_v1_ AGE-SECRET-KEY- p8e- CLOJARS_ "
        "EZ[AT]K ico- lin_(?:api|oauth)_ ntn_ secret_ pnu_ rdme_ rubygems_ sntry[ua]_ shippo_(?:live|test)_ "
        "pul- sbp_(?:oauth_|v0_)? sq[upa]_ s-s4t2(?:ud|af)- napi_ nfp_ rnd_ vc[pi]_ bkua_ csk- phx_ "
        r"dp\.(?:pt|ct|sa|scim|audit|st(?:\.[\w-]+)?)\. wandb_v1_\w*"
    ),
    (_HEX, 19): "NRJS- (?:live|test)_pub_",
    (_HEX, 32): r"dapi (?:live|test)_ (?:pub)?key- sk_ KGAT_ v1\.0-[0-9a-f]{24}-",
    (_BASE64, 20): "whsec_ bedrock-api-key-",
    (_BASE64, 32): r"glc_ ops_eyJ fm[12][ar]?_ sntrys_[\w+/=]*",
    (_URL, 8): r"xox[abcdeoprs][-.][\w%.-]* xapp-\d-",  # Slack
    (_URL, 16): "sk-",  # OpenAI, Anthropic, DeepSeek, OpenRouter and their imitators
    (_URL, 20): (
        r"github_pat_ gl(?:pat|dt|rt|cbt|ffct|ft|imt|agent|oas|ptt|soat|sa|wt)[-_](?:[\w-]+\.)* GR1348941 "
        r"ya29\.(?:[\w-]+\.)* GOCSPX- pypi-AgE sq0(?:atp|csp)- sb_secret_"
    ),
    (_URL, 24): r"tvly- nvapi- dckr_[po]at_ hv[sbr]\. NRII- figd_ tskey- lsv2_ pcsk_ CFPAT- jina_ AQVN",
    (_URL, 30): (
        r"AIza fo1_ HRKU- sha256~ PMAK- tk-us- xkeysib- xsmtpsib- sgp_ 1//0 SG\.[\w-]{20,30}\. "
        r"access-(?:sandbox|development|production)-"
    ),
    (r"[\w=-]", 40): "dnkey- duffel_(?:test|live)_ fio-u- AT[AC]TT3",
    (r"[\w=.-]", 32): "pscale_(?:tkn|oauth|pw)_ tfp_",
    (_URL, 100): r"sl\.(?:u\.)?",  # Dropbox
}
_FORMS = [
    r"(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16}\b",  # AWS
    r"A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}",  # 1Password
    rf"pat{_ALNUM}{{14}}\.{_HEX}{{64}}",  # Airtable
    r"(?:sc|ext|scauth|authress)_\w{5,30}\.\w{4,6}\.acc[_-][\w-]{10,32}\.[\w+/=-]{30,}",  # Authress
    rf"dt0[a-z]\d\d\.{_ALNUM}{{8,24}}\.{_ALNUM}{{64}}",  # Dynatrace
    rf"[ps]at\.{_URL}{{22}}\.{_ALNUM}{{24}}\.{_ALNUM}{{20}}",  # Harness
    rf"[pst]k\.{_URL}{{60,}}\.{_URL}{{20,}}",  # Mapbox
    rf"re_{_ALNUM}{{8}}_{_ALNUM}{{24}}\b",  # Resend
    r"t1\.[\w=-]+\.[\w=-]{86,}",  # Yandex
    rf"eyJ{_URL}{{8,}}\.{_URL}{{2,}}(?:\.{_URL}+){{0,3}}",  # JWT
]
# These have their mark inside. It is their trigger, since counting from every word's start would be slow.
_MARKED_INSIDE = {
    r"\dQ~": r"[\w~.]{3}\dQ~[\w~.-]{31,}",  # Microsoft Entra
    r"\d\d\d[|%][\w-]{20}": r"\d{15,16}[|%][\w-]{27,40}\b",  # Facebook
    r"-us\d": rf"{_HEX}{{32}}-us\d\d?\b",  # Mailchimp
    "_mmk": rf"{_ALNUM}{{6}}_{_ALNUM}{{29}}_mmk",  # MaxMind
    r"\d:A[\w-]{20}": rf"(?:bot)?\d{{5,16}}:A{_URL}{{33,}}",  # Telegram
    r"\.atlasv1\.": rf"{_ALNUM}{{14}}\.atlasv1\.[\w=-]{{60,}}",  # Terraform
    r"\.[GXY][\w-]{5}\.[\w-]{20}": rf"[MNO]{_URL}{{23,27}}\.{_URL}{{6}}\.{_URL}{{27,}}",  # Discord
}
# Base64 of a picture could hold these anywhere, so they count only as whole words.
_WORDS = [
    rf"(?:AKCp|cmVmd){_ALNUM}{{59,69}}",  # Artifactory
    rf"LTAI{_ALNUM}{{12,20}}",  # Alibaba
    rf"AKID{_ALNUM}{{32}}",  # Tencent
    rf"ABSK{_BASE64}{{100,280}}",  # Bedrock
    rf"4b1d{_ALNUM}*[G-Zg-z]{_ALNUM}{{20,}}",  # ClickHouse
    rf"EAA[MC]{_ALNUM}{{100,}}",  # Facebook
    rf"EAAA{_URL}{{22,60}}",  # Square
    rf"SK{_HEX}{{32}}",  # Twilio
    rf"s\.{_ALNUM}{{24}}",  # Vault
    rf"YC{_URL}{{38}}",  # Yandex
    r"A{20,22}[A-Za-z0-9%]{80,120}",  # X
    rf"(?:eyJrIjoi|ZXlK[a-z]){_BASE64}{{60,}}",  # Grafana, and a JWT in base64
]
_IN_ADDRESSES = [
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/+]{20,})",
    r"/api/webhooks/\d+/([\w-]{30,})",  # Discord
    r"\.webhook\.office\.com/webhookb2/([\w@/-]{60,})",  # Teams
    r"/bot/v2/hook/([\w-]{30,})",  # Feishu
    r"/webhook/send\?key=([\w-]{30,})",  # WeCom
    r"_gitlab_session=(\w{32,})",
]
# The keys of these have no form of their own, and go by the issuer's name.
_ISSUERS = either(
    "adafruit adobe airtable algolia alibaba artifactory asana atlassian beamer bintray bitbucket bittrex "
    "cloudflare codecov cohere coinbase confluence confluent contentful contribsys__com datadog discord "
    "droneci dropbox etsy facebook fastly finicity finnhub flickr freshbooks gitter gocardless heroku "
    "hubspot intercom jfrog jira kraken kucoin launchdarkly linear linked_?in looker mailchimp mailgun "
    "mapbox mattermost meraki message_?bird netlify new_?relic nytimes new_?york_?times okta plaid "
    "private_?ai rapidapi sendbird sentry snyk sonar sourcegraph squarespace sumo(?:logic)? travis(?:ci)? "
    "twilio twitch twitter xray yandex zendesk"
).replace("_?", "[_-]?")
_ISSUED = (
    rf"{START}(?i:{_ISSUERS}(?:[_. -]?(?:api|app|access|login|key|(?:client|access"
    rf"|api)[_. -]?id))*)(?:{QUOTE})?{SPACE}*"
    rf"(?::?=>?|:{SPACE}|:{QUOTE}){SPACE}*(?:{QUOTE})?([\w+/=-][\w+/=.:%-]{{13,}})"
)
# A title or a label that was cut inside a key.
_CUT = re.compile(
    r"(?:(?<![A-Za-z0-9])((?:sk-|[sr]k_|gh[pousr]_|github_pat_|glpat-|xox\w-|AKIA|ASIA|AIza|hf_|npm_|pypi-"
    r"|eyJ)"
    r"[\w.-]++)|://[^\s/:]*+:(?!\d+[/…])([^\s/@…]++)@?|[Bb]earer ([\w.~+/-]++))…\Z",
    re.ASCII,
)


def _is_key(key: str) -> bool:
    """Tells a key from words with hyphens."""
    return bool(re.search(r"[A-Za-z0-9]{20}|\d.*\d|[A-Z].*[A-Z]", key[:300]))


def _cut_key(text: str) -> list[Span]:
    cut = _CUT.search(text, max(len(text) - PREVIEW_CHARS, 0))
    return [span_in(text, *cut.span(cut.lastindex or 0))] if cut else []


_PREFIXED = [f"{either(each)}{characters}{{{least},}}" for (characters, least), each in _PREFIXES.items()]
FAMILY_RULES = (
    pattern_rule(f"{START}({'|'.join([*_FORMS, *_PREFIXED])})", "key", _is_key),
    pattern_rule(f"{START}({'|'.join(_MARKED_INSIDE.values())})", "key", _is_key, "|".join(_MARKED_INSIDE)),
    pattern_rule(rf"(?:^|[^\w+/.-]|{ESCAPE})({'|'.join(_WORDS)})(?:$|[^\w+/(-])", "key", looks_random),
    pattern_rule("|".join(_IN_ADDRESSES), "key", _is_key),
    pattern_rule(_ISSUED, "key", lambda value: looks_random(value.lstrip("/")) or value.isdigit()),
    Rule(r'\S(?:…|\\u2026)(?:\\*"|$)', _cut_key),
)
