"""Credentials that their place gives away, and text in such places that is none."""

import json
import string

import pytest

from scripts.credentials import COMMANDS, FILES, FORMS, SENTENCES, listing, made_up
from trajledger._export.redaction import Redactor

MASK = "[REDACTED]"
HEX, UPPER = "0123456789abcdef", string.ascii_uppercase + string.digits


def redacted(text):
    return Redactor().text(text)


def wrappings(text):
    yield text
    yield json.dumps({"command": text})
    yield json.dumps({"arguments": json.dumps({"command": text}, ensure_ascii=False)}, ensure_ascii=False)


@pytest.mark.parametrize("form", FORMS)
def test_only_the_credential_is_masked_however_its_text_is_wrapped(form):
    for seed in range(20):
        # Oracle's bare passwords start with a letter.
        text, want = (form.replace("§", value) for value in ("Q" + made_up(seed), MASK))
        for got, wanted in zip(wrappings(text), wrappings(want), strict=True):
            assert redacted(got) == wanted
    assert redacted(want) == want


@pytest.mark.parametrize("form", [*FILES, *SENTENCES])
@pytest.mark.parametrize("mark", ["→", "\t", " | "])
def test_a_numbered_listing_hides_nothing(form, mark):
    text, want = (listing(f"# Notes\n{form}".replace("§", value), mark) for value in ("Q" + made_up(1), MASK))
    for got, wanted in zip(wrappings(text), wrappings(want), strict=True):
        assert redacted(got) == wanted


_FOR_KEYS = ("stripe_key", "datadog", "│ API key", "Use token", "IDENTIFIED BY §")


@pytest.mark.parametrize("form", [form for form in FORMS if not any(each in form for each in _FOR_KEYS)])
@pytest.mark.parametrize("password", ["hunter2", "Tr0ub4dor#3", "Winter2026!", "s3cr3t-p@ss"])
def test_a_password_that_a_person_chose_is_masked(form, password):
    assert redacted(form.replace("§", password)) == form.replace("§", MASK)


@pytest.mark.parametrize("form", [form for form in COMMANDS if "'§'" in form or '"§"' in form])
def test_a_quoted_password_is_masked_with_its_spaces(form):
    assert redacted(form.replace("§", "correct horse; battery")) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "form",
    [
        "db:\n  password: §\n  port: 1", "  passphrase: § # the old one", 'The password is "§".',
        "password: '§'", "seed phrase: §",
    ],
)  # fmt: skip
@pytest.mark.parametrize("words", ["correct horse battery staple", "the quick brown fox 42"])
def test_a_passphrase_is_masked_whole(form, words):
    for shown in (str, listing):
        assert redacted(shown(form.replace("§", words))) == shown(form.replace("§", MASK))


@pytest.mark.parametrize(
    "form",
    [
        "The admin password is §.", "docker login -u a -p §", "| User | Password |\n|-|-|\n| a | § |",
        'echo -e "§\\n§" | passwd me', "mount -o user=me,password=§,vers=3 a b", 'pool.setPassword("§")',
        "The password is §, keep it", "I changed the admin password to §", "Use § as the password.",
        "Log in as admin with password § and look", "log in as admin / § and look", "密码 § 请保存",
        "The password is § on staging", "try § as the password there", "sign in as admin:§",
        "process.env.JWT_SECRET || '§'", "- name: API_TOKEN\n  value: §", "page.fill('#password', '§')",
    ],
)  # fmt: skip
def test_a_plain_word_is_masked_where_nothing_else_could_stand(form):
    assert redacted(form.replace("§", "swordfish")) == form.replace("§", MASK)


@pytest.mark.parametrize("field", ['"selector": "#password"', '"element": "Password input field"'])
def test_what_a_browser_types_into_a_password_field_is_masked(field):
    form = f'{{{field}, "ref": "e4", "text": "§"}}'
    assert redacted(form.replace("§", "swordfish")) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "mkdir -p x", "ssh -p 22 me@host", "docker run -p 8080:80 nginx", "scp -P 2222 a b:", "cp -a x y",
        "docker login -u me && mkdir -p out", "docker login -u me\nmkdir -p out", "mongosh --port 27017 -p",
        'docker login -u me -p "$REGISTRY_PASSWORD"', "docker login -u USER -p PASSWORD", "mysql -p shop",
        "redis-cli -a <password> ping", "git log --grep login -p main", "zip -r out.zip src",
        "claude -p hello",
        "ssh-keygen -t rsa -N '' -f key", "curl -u me https://a.example", "vault login -method=oidc",
        "echo $TOKEN | docker login --password-stdin", "echo y | sudo apt-get install x",
        "echo done | tee log",
        "gh secret set NAME < file", "gh secret list", "git config user.signingkey", "set password to empty",
        "aws configure set region eu-west-1", "kubectl create secret generic a --from-file=key.pem",
        "The password is required.", "The password is hashed with bcrypt.", "the password is stored in .env",
        "Use bcrypt for password hashing", "The password is base64-encoded", "the token is valid for 3600s",
        "The key is 3f786850e387550fdab836ed7e6dc881de23001b", "password must be 8-64 characters",
        "**Key characteristic**: it is fast", "the token `CheckpointTranscriptStart`",
        "a record identified by name",
        "密码至少需要8个字符", "请输入密码", "密码：", "令牌数量为 4096", "修改密码 API 接口",
        "| password | string | required |", "| password | varchar(255) | no |",
        "| Token | Meaning |\n|-|-|\n| IF | a |",
        "| Secret | Use |\n|-|-|\n| `NPM_TOKEN` | publishing |", "name,password\n",
        "def f(user,password):\n  a,b",
        "--- PASS: TestTruncateAtUUID/truncate_at_u1 (0.00s)", "ok  PASS: TestGetSessionByID",
        "2001:4860:abcd:dead:beef:1:2:3", "main.go:1234:12:error:unused", "root:x:0:0:root:/root:/bin/bash",
        "this machine has no login password set", "auth=(user, password)", 'os.getenv("DB_PASSWORD", "")',
        'getPassword("database")', "${GITHUB_TOKEN:-}", "https://x-access-token:${GH_TOKEN}@a.example/x",
        'fmt.Errorf("failed to read secrets: %w", err)', '"Bearer #{token}"', 'GH_TOKEN="github_pat_xxxx"',
        'write("secret: "+value)', "sig := object.Signature{}", 'MetadataTrailerKey = "Build-Metadata"',
        "s.CondensedTranscriptLines > 0", "SENTRY_RELEASE=3f786850e387550fdab836ed7e6dc881de23001b",
        "password_hash | $2b$12$abcdefghijklmnopqrstuv", "- **cookies**: HTTP cookies for downloads",
        "Client(api_key=api_key, base_url=base_url)", "def f(token: CancellationToken):",
        "password: t.Any = None",
        "    cookies: RequestsCookieJar | None", "private_key: PrivateKeyTypes,", 'token = f"{run}:{event}"',
        "user_pass = '%s:%s' % pair", "Token: '#d0d0d0'", "arn:aws:secretsmanager:eu:1:secret:shop-a1b2c3",
        "a library identified by 'name'", "'cohere:command-r7b-12-2024'",
        '"IdempotencyToken": "527c5358-2a1a"',
        "sudo passwd deploy2", "kubectl create secret generic a --from-file=password=./pw.txt",
        'Password string `json:"password"`', 'password: "Password is required"', "id-token: write",
        '"forgotPassword": "Forgot your password?"', "errors.password = 'Must be at least 8 characters'",
        "| Plan | Password |\n|-|-|\n| Free | Supported |", 'token = "<|im_start|>"',
        "enable password authentication", "jwt.sign(payload, secret, 'HS256')",
        "const [password, setPassword] = useState()", "{ password: vault.read('DB', 1) }", "pwd 2>/dev/null",
        "clientSecret: process.env.SHOP_SECRET!,", "apiKey: import.meta.env.VITE_KEY || other",
        "  privateKey: Uint8Array;", "private_key: &[u8],", "sign(&self.private_key, &self.nonce)",
        "setToken: (token: string) => void", "setToken: (token) => set(token)", "let token = format!(x);",
        "token = :crypto.hash(a, b)", "let signing_key = sig25519::Key::generate(&mut rng);",
        "new Shop({ apiKey: shopApiKey })", "{ token: parsed.token }", "apiKey: ownApiKey || null",
        r"s.replace(/authorization:\s*bearer/, x)", "Cookie: `session=${token}`",
        "export OPENAI_API_KEY=sk-...", '"access_token": "eyJ..."', "Token: gho_************",
        'twitter: "https://twitter.com/teashop"', 'old_auth="$HOME/.shop/auth.json"', "me ALL=NOPASSWD:ALL",
        "**1Password Sync**: on", "Authorization: `DPoP ${jwt}`",
        "kind: ConfigMap\ndata:\n  url: https://a.example/1",
    ],
)  # fmt: skip
def test_what_only_looks_like_such_a_place_is_left(text):
    for each in (*wrappings(text), listing(text)):
        assert redacted(each) == each


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("{ password: § }", "mySuperSecret"), ("{ token: § }", "kQzXbRtWpLmNvToken"),
        ("{ token: § }", "tea_shop_token"), ("Authorization: DPoP §", "Q" + made_up(2)),
        ('token = "§"', "Q" + made_up(3) + "..."), ('twitter = "§"', "https://a.example/" + made_up(4, 24)),
        ('os.environ["KAGGLE_KEY"] = "§"', made_up(5, 32, HEX)),
        ("found §", "KGAT" + "_" + made_up(6, 32, HEX)),
    ],
)  # fmt: skip
def test_a_credential_that_is_near_to_code_is_masked(form, value):
    for got, wanted in zip(*(wrappings(form.replace("§", each)) for each in (value, MASK)), strict=True):
        assert redacted(got) == wanted


@pytest.mark.parametrize("name", ["hashedPassword", "userInputValue", "new_password2"])
def test_a_variable_that_was_taken_for_a_password_is_left_elsewhere(name):
    assert Redactor(secrets={name: "password"}).text(f"check({name})") == f"check({name})"


def test_each_of_thousands_of_secrets_is_masked_elsewhere():
    """With a flat list of them, this would run for minutes."""
    values = [made_up(seed, 16, string.ascii_letters + string.digits + "!#@") for seed in range(8000)]
    # Each of these is the start of the next.
    values += [made_up(0, 20) + "7x" * count for count in range(1, 60)]
    redactor = Redactor(secrets=dict.fromkeys(values, "password"))
    assert redactor.text(" ".join(values)).split() == [MASK] * len(values)


def key(length, letters=string.ascii_letters + string.digits):
    return made_up(length, length, letters)


FAMILIES = [
    ("sbp" + "_", key(40, HEX)), ("sb_" + "secret_", key(31)), ("lin" + "_api_", key(40)),
    ("nt" + "n_", key(46)),
    ("da" + "pi", key(32, HEX)), ("dp" + ".pt.", key(43)), ("dp" + ".st.prod.", key(43)),
    ("pn" + "u_", key(36)),
    ("1234567890" + ":AA", key(33)), ("A3-", "-".join(key(n, UPPER) for n in (6, 11, 5, 5, 5))),
    ("ops" + "_eyJ", key(250)), ("pat" + key(14) + ".", key(64, HEX)), ("LT" + "AI", key(20)),
    ("AK" + "Cp", key(69)),
    ("ATA" + "TT3", key(186)), ("AB" + "SK", key(120)), ("abc8" + "Q~", key(34)), ("CLOJARS" + "_", key(60)),
    ("doo" + "_v1_", key(64, HEX)), ("duffel" + "_live_", key(43)), ("dt0" + f"c01.{key(24)}.", key(64)),
    ("EZ" + "AK", key(54)), ("EA" + "AM", key(110)), ("fo" + "1_", key(43)), ("fm" + "2_", key(120)),
    ("gl" + "cbt-64_", key(20)), ("GR134" + "8941", key(20)), ("gl" + "sa_", key(32) + "_" + key(8, HEX)),
    ("eyJr" + "Ijoi", key(80)), (key(14) + ".atlas" + "v1.", key(67)), ("HRKU" + "-AA", key(58)),
    (key(32, HEX), "-us" + "12"), ("key" + "-", key(32, HEX)), ("NR" + "AK-", key(27, UPPER)),
    ("sha256" + "~", key(43)), ("pscale" + "_pw_", key(43)),
    ("PM" + "AK-", key(24, HEX) + "-" + key(34, HEX)),
    ("pu" + "l-", key(40, HEX)), ("rubygems" + "_", key(48, HEX)), ("sntry" + "u_", key(64, HEX)),
    ("shp" + "ss_", key(32, HEX)), ("sq0" + "atp-", key(22)), ("S" + "K", key(32, HEX)),
    ("hv" + "b.", key(140)),
    ("xkey" + "sib-", key(64, HEX) + "-" + key(16)), ("tf" + "p_", key(59)),
    ("M" + key(25) + ".G" + key(5) + ".", key(38)),
]  # fmt: skip


@pytest.mark.parametrize(("start", "rest"), FAMILIES, ids=range(len(FAMILIES)))
def test_a_key_of_a_known_family_needs_no_name(start, rest):
    for form in ("§", "found § here", "a\n§\nb", "(§)"):
        text, want = (form.replace("§", value) for value in (start + rest, MASK))
        for got, wanted in zip(wrappings(text), wrappings(want), strict=True):
            assert redacted(got) == wanted


def test_a_picture_in_base64_holds_no_key():
    data = made_up(0, 2_000_000, "AAAAAAAAAAAAAAAAEQgCB+/" + string.ascii_letters + string.digits)
    assert redacted(data) == data


@pytest.mark.parametrize(
    "unit",
    ["docker login ", "echo a | ", "| password ", "a,password\n", "| a | password |\n", "password is ",
     "密码",
     "insert into a (password) values ", "kind: Secret\ndata:\n", "machine a.b ", "auth=(", "     1→\n",
     "set token ",
     "sudo -S ", "password for a ", "a:1234:b:c:"],
)  # fmt: skip
def test_hostile_repetition_ends(unit):
    """At this size, a rule that is quadratic would run for many minutes."""
    assert redacted(unit * (200_000 // len(unit)) + "\npassword=hunter2").endswith(MASK)
