"""What redaction masks and what it leaves. Secrets are put together here, so that no scanner finds one."""

import base64
import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trajledger as tl
from tests.support import T0, fixture, said, store_of, write_events
from trajledger._errors import OptionError
from trajledger._export.redaction import Redactor
from trajledger._model.entities import Record, Request
from trajledger._model.model_input import InputMessage, ModelInput, PromptSection
from trajledger._model.payload import Failure, Payload, ToolSchema
from trajledger._model.text import preview

MASK = "[REDACTED]"
BODY = "Zq8" + "Wv3Xk7Jm2Rt9Yb4Nc6Hd1Fg5Lp0Sa8Ue3Io7"
KEY = "sk-" + "ant-api03-" + BODY
WORD = "hunter" + "2Qz"
BEGIN, END = (f"-----{mark} RSA PRIVATE" + " KEY-----" for mark in ("BEGIN", "END"))

SHAPES = [
    KEY,
    "sk-" + "proj-" + BODY + "_-" + BODY,
    "sk-" + "0123456789abcdef" * 2,
    "sk_" + "live_" + BODY,
    "AKI" + "A" + BODY[:16].upper(),
    "gh" + "p_" + BODY,
    "github_" + "pat_" + BODY,
    "gl" + "pat-" + BODY[:20],
    "xo" + "xb-1234-5678-" + BODY,
    "AI" + "za" + BODY[:35],
    "ya" + "29." + BODY,
    "h" + "f_" + BODY,
    "np" + "m_" + BODY,
    "py" + "pi-AgEIcHlwaS5vcmc" + BODY,
    "ey" + f"JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{BODY}",
    f"{BEGIN}\n{BODY}\n{BODY}==\n{END}",
]
NAMES = [
    "password", "PASSWORD", "db_password", "dbPassword", "PGPASSWORD", "passwd", "passphrase", "DB_PASS",
    "api_key", "apiKey", "APIKey", "x-api-key", "X-Api-Key", "OPENAI_API_KEY_2", "client_secret", "token",
    "accessToken", "GITHUB_TOKEN", "_authToken", "aws_secret_access_key", "SECRET_KEY_BASE", "private-key",
    "Authorization", "Proxy-Authorization", "set-cookie", "credentials", "spring.datasource.password",
    "OUTPUT_API_KEY", "USE_DB_PASSWORD", "STORAGE_ACCOUNT_KEY",
]  # fmt: skip
# Each # is a secret.
SETTINGS = [
    "export DB_PASSWORD=# && make", "DB_PASSWORD='#' make", 'API_TOKEN="#"', "-e MYSQL_PWD=# -p 3306",
    "db:\n  password: #\n  port: 5432", "  api_key: '#'", "secret: |\n  #\nnext: 1", 'token = "#"\n',
    "[db]\npassword = #\n", "- name: API_KEY\n  value: #\n", "password := \"#\"", "'password' => '#',",
    "Authorization: Bearer #\nHost: a", "curl -H 'Authorization: token #' x", 'curl -H "X-Api-Key: #" x',
    "Cookie: #\r\nHost: a", "login --password # --verbose", "login --api-key=# -v", "curl -u me:# https://a",
    "mysql -u root -p# db", "https://a.example/x?access_token=#&page=2", "https://a.example/x?a=1&api_key=#",
    "postgres://admin:#@db.example:5432/app", "redis://:#@localhost", "Server=a;Password=#;Database=b",
    "<password>#</password>", 'connect(password="#", port=1)', "{'api_key': '#', 'n': 1}",
    'api_key: str = "#"', 'os.environ["API_KEY"] = "#"', "//npm.example/:_authToken=#",
    'got {"password": "#"} back', "'api_keys': ['#', '#']", "with bearer # in it", "**Password:** #",
    "\x1b[1;31mAPI_KEY\x1b[m\x1b[K=#\n", "API_KEY=\x1b[32m#\x1b[0m", "密码 password=# 好", "12\tSECRET=#",
    'os.environ.setdefault("API_KEY", "#")', "ENV API_TOKEN #\n", "password: # # the old one",
    "machine a login me password #\n", "the password is #.", "API_KEY：#",
]  # fmt: skip
INNOCENT = [
    "max_tokens=4096", "token_count=5", "inputTokens: 1200", "tokens: 12,345", "token: 5", "MAX_TOKEN=4096",
    '{"max_tokens":10,"usage":{"inputTokens":5,"cache_read_input_tokens":0},"first_token":12.5}',
    "commit 3f786850e387550fdab836ed7e6dc881de23001b", "sha256:" + "ab12" * 16, "call_00_" + BODY,
    "toolu_01" + BODY, "3830dbc1-7c1e-4f0a-9d55-0b6a2f9c1e77",
    '{"key":"main:12:call_1","cacheKey":"a1b2c3d4e5f6a7"}',
    '{"properties":{"password":{"type":"string","description":"Yours"}},"required":["password","user"]}',
    '{"password":{"type":"string","minLength":8}}', '{"password":null,"token":"","secret":true}',
    "token = get_token()", "password = self.password", "connect(password=password, token=token)",
    "api_key = os.environ['API_KEY']", "def login(user: str, password: str) -> None:", "if token == other:",
    "const token = await fetchToken();", "apiKey: process.env.API_KEY,", "password: string;",
    'input("Password: ") or ask("again")', "API_KEY=$OTHER_KEY", "API_KEY=${API_KEY}", "API_KEY=",
    "PWD=/home/me",
    "token: ${{ secrets.TOKEN }}", 'f"Bearer {token}"', "Authorization: Bearer $TOKEN", "api_key=<your key>",
    "Unexpected token: expected a name here", "Use bearer authentication", "Basic configuration",
    "task-management-system-overview-2024", "pip install sk-learn-contrib-packages",
    "https://a.example:8080/x@y",
    "git@github.com:a/b.git", "eos_token='</s>'", "--password-stdin", "--token --verbose",
    "3 passed, 1 failed",
    "tests/test_token.py:12: in test_it", "token = tokens[i]", "token = tok", "for key, value in items:",
    "PASS: test_one", "-----BEGIN PUBLIC KEY-----\n" + BODY, "self.token = token", "token: Token",
    "src/auth/token:12:import os", "if not password:\n    return", "mysql -u root -p db", "mysql --port 1",
    "docker run --name mysql -p3306:3306 mysql", "token = new_token", "token = b64encode(a)",
    "token = (0, 1)",
    "if not api_token:  # a comment",
    "def f(a, api_token=None):\n    pass", "let token: Option<String> = None;",
]  # fmt: skip


def redacted(text, redact=True):
    return Redactor(redact).text(text)


def nested(text, depth):
    for _ in range(depth):
        text = json.dumps({"output": text, "n": 1})
    return text


@pytest.mark.parametrize("secret", SHAPES, ids=range(len(SHAPES)))
def test_known_shapes_are_masked_wherever_they_stand(secret):
    for before in ("", "got ", "line\n", "\x1b[31m", "(", "密钥", "x=", "a\\n", "q%3D"):
        for depth in range(3):
            assert redacted(nested(f"{before}{secret} end", depth)) == nested(f"{before}{MASK} end", depth)
            assert BODY[:12].lower() not in redacted("log: " + nested(before + secret, depth)).lower()


@pytest.mark.parametrize("name", NAMES)
def test_fields_are_masked_by_name(name):
    assert Redactor().value({"a": [{name: "two words"}], "b": "c"}) == {"a": [{name: MASK}], "b": "c"}
    for depth in (0, 1, 3, 9):
        assert redacted(nested(json.dumps({name: 'a "b" \\'}), depth)) == nested(
            json.dumps({name: MASK}), depth
        )
    assert redacted(f"{name}={WORD}") == f"{name}={MASK}"


@pytest.mark.parametrize("setting", SETTINGS)
def test_settings_in_free_text_are_masked(setting):
    text, want = (re.sub("#(?! the)", value, setting) for value in (WORD, MASK))
    for depth in range(3):
        assert redacted(nested(text, depth)) == nested(want, depth)
        assert WORD not in redacted("log: " + nested(text, depth))
    assert redacted(want) == want


@pytest.mark.parametrize("text", INNOCENT)
def test_innocent_text_is_left_alone(text):
    for depth in range(2):
        assert redacted(nested(text, depth)) == nested(text, depth)


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ('{"password": 1234, "port": 1}', '{"password": "#", "port": 1}'),
        ('{"a":"{\\"password\\":1234}"}', '{"a":"{\\"password\\":\\"#\\"}"}'),
        ('{"a": 1, "password": "cut sho', '{"a": 1, "password": "#'),
        ('{"pass\\u0077ord":"a"}', '{"pass\\u0077ord":"#"}'),
        ('{"c":"\\ud83d\\ude00 TOKEN\\u003dab1 \\u00e9"}', '{"c":"\\ud83d\\ude00 TOKEN\\u003d# \\u00e9"}'),
        ('{"secrets":{"db":["a","b"],"type":"vault"},"x":"y"}',
         '{"secrets":{"db":["#","#"],"type":"vault"},"x":"y"}'),
        ('{"secret":{"description":"db","value":"a"}}', '{"secret":{"description":"db","value":"#"}}'),
        ('[{"name":"API_KEY","value":"a"},{"name":"N","value":"b"}]',
         '[{"name":"API_KEY","value":"#"},{"name":"N","value":"b"}]'),
        ('["login","--password","a","--fast"]', '["login","--password","#","--fast"]'),
        ('{"a":"password=\'x","b":"y\'"}', '{"a":"password=\'#","b":"y\'"}'),
        ('{"a": 1} then TOKEN=ab1', '{"a": 1} then TOKEN=#'),
        ("password: correct horse battery\nuser: me", "password: #\nuser: me"),
        ("POSTGRES_PASSWORD=password", "POSTGRES_PASSWORD=#"),
        ("PASSWORD=p@ss(w0rd)!;x y", "PASSWORD=# y"),
        ("password=Summer(2024)!", "password=#"),
        ("amqp://me:p@ss@host/a", "amqp://me:#@host/a"),
        ('["curl -u me:\\u00e9a1 x"]', '["curl -u me:# x"]'),
        ("Cookie: a=1; b=2", "Cookie: #"),
        ("Basic " + base64.b64encode(b"me:secret").decode(), "Basic #"),
        (f"{BEGIN}\n{BODY}\nZq8", "#"),
        (f"{BEGIN}\n{BODY}\n(output was cut)", "#\n(output was cut)"),
        (f"  1\t{BEGIN}\n  2\t{BODY}\n  3\t{BODY}\n", "  1\t#\n"),
        (f"(cut)\n{BODY * 2}\n{BODY}=\n{END}\nok", "(cut)\n#\nok"),
        (f"title {KEY[:9]}…", "title #…"),
        ("title postgres://me:hunt…", "title postgres://me:#…"),
    ],
    ids=range(25),
)  # fmt: skip
def test_exactly_what_is_masked(text, want):
    assert redacted(text) == want.replace("#", MASK)


PIECES = st.sampled_from(
    [*"\"'\\\n :=,{}[]é", "password", "token", "Cookie", "--", KEY, WORD, BEGIN, END, "://", "@a"]
)
TEXTS = st.lists(PIECES, max_size=12).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3) | inner.map(json.dumps)
    ),
    max_leaves=8,
)


@settings(max_examples=300)
@given(VALUES, st.booleans())
def test_json_stays_json(value, ascii_only):
    text = json.dumps(value, ensure_ascii=ascii_only)
    for redact in (True, [r"\d+", r'.["\\]']):
        if isinstance(value, dict | list | str):
            json.loads(redacted(text, redact))
        Redactor(redact).value(value)


def test_extra_patterns_add_to_the_rules():
    redactor = Redactor([r"\bACME-\d+", re.compile("josé", re.IGNORECASE), "z*"])
    text = f"a\nACME-12 JOSÉ {KEY}"
    for depth in range(3):
        assert redactor.text(nested(text, depth)) == nested(f"a\n{MASK} {MASK} {MASK}", depth)
    assert "ACME" not in redactor.text("log: " + nested(text, 1))
    assert redacted("a1", r"\d") == f"a{MASK}"
    assert redacted(KEY, []) == MASK


@pytest.mark.parametrize("redact", [None, 1, b"a", [1], [True], {"a": 1}, "(", ["a", "["], re.compile(b"a")])
def test_bad_options_are_refused(redact):
    with pytest.raises(OptionError, match="redact"):
        Redactor(redact)


def test_each_value_counts_once():
    redactor = Redactor()
    for text in (KEY, nested(KEY, 2), f"API_KEY={KEY}", json.dumps({"Authorization": f"Bearer {KEY}"}), MASK):
        redactor.text(text)
    assert redactor.masked == 1
    redactor.value({"password": WORD, "secret": MASK})
    assert redactor.masked == 2


def test_when_off_all_is_returned_as_it_is():
    redactor, payload = Redactor(False), Payload(text=KEY)
    record, request = Record(key="k", agent="main", kind="user", preview=KEY), Request(key="k", agent="main")
    value, given_input = {"password": WORD}, ModelInput(KEY, [], None, "recorded")
    assert redactor.text(KEY) is KEY
    assert redactor.value(value) is value
    assert redactor.payload(payload) is payload
    assert redactor.record(record, payload) is record
    assert redactor.request(request, lambda _: payload) is request
    assert redactor.model_input(given_input) is given_input
    assert redactor.masked is None


@pytest.mark.parametrize(
    "secret", [KEY, f"https://me:{BODY}@a.example", SHAPES[-1], SHAPES[-2]], ids=range(4)
)
def test_previews_are_as_if_redaction_ran_first(secret):
    for lead in range(130, 205, 3):
        for tail in ("", " more" * 5000):
            text = f"{'x' * lead} {secret}{tail}"
            shown, want = preview(text), preview(redacted(text))
            record = Record(key="k", agent="main", kind="tool", preview=shown, result_preview=shown)
            record = Redactor().record(record, Payload(arguments=text, result=text))
            assert (record.preview, record.result_preview) == (want, want)
            request = Request(key="k", agent="main", error=shown)
            request = Redactor().request(request, lambda _, text=text: Payload(failure=Failure(message=text)))
            assert request.error == want
            event = Record(key="k", agent="main", kind="event", preview=preview(json.dumps({"a": text})))
            event = Redactor().record(event, Payload(raw=[json.dumps({"data": {"a": text}})]))
            assert BODY[:3] not in event.preview


def test_a_preview_counts_only_what_it_would_show():
    text, redactor = f"{'word ' * 200}{KEY}", Redactor()
    record = Record(key="k", agent="main", kind="user", preview=preview(text))
    assert redactor.record(record, Payload(text=text)) == record
    assert redactor.masked == 0


def test_model_inputs_are_masked_throughout():
    blocks = [{"type": "text", "text": KEY}, {"type": "other", "value": {"password": WORD}}]
    message = InputMessage("user", KEY, blocks, None, "user", None, {"content": KEY})
    tools = [ToolSchema("login", KEY, {"properties": {"password": {"type": "string"}}})]
    halves = [PromptSection(None, None, text) for text in (KEY[:9], KEY[9:])]
    given_input = Redactor().model_input(ModelInput(KEY, [message], tools, "recorded", [], halves))
    assert given_input.system_sections is None
    assert given_input.tools == [ToolSchema("login", MASK, tools[0].parameters)]
    assert given_input.messages[0].blocks[1] == {"type": "other", "value": {"password": MASK}}
    assert BODY not in str([given_input.system, vars(given_input.messages[0])])
    assert blocks[0]["text"] == KEY


def strings_in(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)
    elif isinstance(value, str):
        yield value


def streamed(path, seed, finished):
    """A reply and two calls whose pieces interleave, some loose and some packed."""
    rng, place = random.Random(seed), {"turn": 1, "step": 1}
    text = f"{'Well. ' * rng.choice([1, 60])}Use {KEY} now"
    arguments = json.dumps({"password": f'{WORD}"Jx5', "path": "a"})
    streams = [("text", text), ("tool-call", arguments), ("tool-call", '{"path": "elsewhere"}')]
    events, done = [(0, "turn/start", {"turn": 1}), (0, "step/start", place)], [0, 0, 0]
    while open_streams := [i for i, (_, whole) in enumerate(streams) if done[i] < len(whole)]:
        i, pieces = rng.choice(open_streams), []
        kind, whole = streams[i]
        for _ in range(rng.choice([1, 1, 3])):
            size = rng.choice([1, 2, 3, 5, 8, 30 if seed % 2 else 4, 370 if seed % 5 == 4 else 2])
            pieces.append(whole[done[i] : done[i] + size])
            done[i] += size
        if len(pieces) == 1:
            field = "text" if kind == "text" else "argumentsDelta"
            chunk = {"type": f"{kind}-delta", "index": i, field: pieces[0]}
            events.append((1, "assistant/chunk", {**place, "chunk": chunk}))
        else:
            run = {**place, "index": i, "dt": [1, 1], "texts" if kind == "text" else "args": pieces}
            events.append((1, f"{kind}-chunks", run, {"seq0": len(events), "time0": T0 + 1}))
    if finished:
        call = {"type": "tool-call", "id": "c", "name": "login", "arguments": arguments}
        message = {"content": [{"type": "text", "text": text}, call]}
        events.append((2, "assistant/message", {**place, "message": message}))
    return tl.open(write_events(path, *events, version=0))


@pytest.mark.parametrize("finished", [True, False])
def test_streamed_pieces_do_not_join_up_again(finished, tmp_path):
    for seed in range(25):
        session, redactor = streamed(tmp_path / str(seed), seed, finished), Redactor()
        payload = redactor.payload(store_of(session).whole().locate(session.requests.key[0]).payload())
        joined = ["", "", ""]
        for event in map(json.loads, payload.raw):
            piece = event["data"].get("chunk", event["data"])
            for field in ("text", "texts", "argumentsDelta", "args"):
                if field in piece:
                    joined[piece["index"]] += "".join(strings_in(piece[field]))
        # A piece that also occurs inside a secret is masked with it, so that only what is left is certain.
        for got, harmless in zip(
            joined, ("Well. " * 60 + "Use  now", '{"password": "", "path": "a"}'), strict=False
        ):
            left, letters = got.replace(MASK, ""), iter(harmless)
            assert all(letter in letters for letter in left)
            assert left
        assert redactor.masked == 2


def test_pieces_are_masked_where_no_reader_joined_them():
    raw = [json.dumps({"type": "delta", "piece": KEY[i : i + 4]}) for i in range(0, len(KEY), 4)]
    events = [json.loads(each) for each in Redactor().payload(Payload(raw=raw)).raw]
    assert events == [{"type": "delta", "piece": MASK}] * len(raw)


def test_an_export_holds_no_secret_anywhere(tmp_path):
    place, padded = {"turn": 1, "step": 1}, f"{'x' * 180} {KEY}"
    header = {"system": KEY, "tools": [{"name": "a", "description": KEY}], "config": {"apiKey": WORD}}
    events = [
        (0, "session/title", {"title": padded}),
        (0, "turn/start", {"turn": 1}),
        (0, "user/message", said(padded), {"surfaceOp": "append"}),
        (1, "step/start", place),
        (1, "request/header", {"header": header}),
        (2, "assistant/message", said(padded, **place), {"surfaceOp": "append"}),
        (3, "tool/call", {**place, "callId": "c", "name": "a", "arguments": json.dumps({"token": WORD})}),
        (4, "tool/result", said(padded, **place, callId="c", meta={"secret": WORD}), {"surfaceOp": "append"}),
        (5, KEY, {"note": padded}),
        (6, "step/start", {"turn": 1, "step": 2}),
        (7, "turn/end", {"turn": 1, "reason": {"kind": "error", "error": {"message": padded}}}),
    ]
    session = tl.open(write_events(tmp_path / "log", *events))
    export = session.to_ndjson(tmp_path / "export")
    data = export.path.read_text(encoding="utf-8")
    assert [found for found in (KEY[:6], BODY[:3], WORD, str(tmp_path)) if found in data] == []
    assert export.masked == json.loads(data.splitlines()[-1])["masked"] == 2
    assert tl.open(export).totals() == session.totals()


@pytest.mark.parametrize("name", ["v0", "v4", "images", "subtools-v4", "compaction-v4"])
def test_a_log_without_secrets_is_unchanged(name, tmp_path):
    session = fixture(name)
    exports = [session.to_ndjson(tmp_path / str(redact), redact=redact) for redact in (True, False)]
    assert exports[0].masked == 0
    assert exports[0].path.read_bytes().splitlines()[1:-1] == exports[1].path.read_bytes().splitlines()[1:-1]


@pytest.mark.parametrize(
    "unit",
    ["\\", '"', "[", '{"a":', "token", "token=", 'token="', "token: a ", "token=$(", "sk-", "eyJ", "://a:",
     "curl ", "mysql ", f"{BEGIN} ", f"{END} ", "\x1b[1m", "Cookie: ", "secret: |\n ", "token=['", "a-", " "],
)  # fmt: skip
def test_hostile_repetition_ends(unit):
    """At this size, a rule that is quadratic would run for many minutes."""
    text = unit * (200_000 // len(unit))
    assert isinstance(Redactor().payload(Payload(text=f"password {text}", raw=[text])).text, str)


def test_a_value_too_deep_to_look_into_is_masked_whole():
    value = [KEY]
    for _ in range(50_000):
        value = [value]
    assert Redactor().value(value) == MASK


@pytest.mark.parametrize(
    "form", ["AZURE_STORAGE_KEY={}", "API key: {}", "**API key**: `{}`", '{{"api_key_openai": "{}"}}']
)
def test_a_random_value_under_a_looser_name_is_masked(form):
    assert Redactor().text(form.format("Zq7Xw9" * 3)) == form.format("[REDACTED]")


@pytest.mark.parametrize(
    "text", ["a.py::test_password: PASSED", 'credentials: "include"', "secrets: inherit"]
)
def test_well_known_settings_are_left(text):
    assert Redactor().text(text) == text
