import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.masking import mask, mask_text, may_hold_secrets

# Put together here, so that no scanner takes this file for a leak.
BODY = "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z"
KEYS = [
    *(start + BODY for start in ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "hf_")),
    *(start + BODY for start in ("AIza", "xoxb-1-", "github_pat_", "gsk_", "glpat-")),
    "AKIA" + BODY[:16].upper(),
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    "-----BEGIN RSA " + f"PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("key", KEYS)
def test_issued_keys_are_masked_also_inside_json_text(key):
    assert mask_text(f"Use {key} now.") == "Use [masked] now."
    encoded = json.dumps({"body": f"line\n{key}"})
    assert may_hold_secrets(encoded)
    assert json.loads(mask_text(encoded)) == {"body": "line\n[masked]"}


@pytest.mark.parametrize(
    "sentence",
    [
        "Authorization: Bearer {}",
        "export SERVICE_API_KEY={}",
        '{{"client_secret": "{}"}}',
        "My password is {}.",
        "https://host.test/v1?apiKey={}&page=2",
        "https://host.test/v1?key={}",
        "GITHUB_TOKEN={}",
        "postgres://admin:{}@db/orders",
    ],
)
def test_a_telling_name_gives_a_secret_away(sentence):
    assert may_hold_secrets(sentence.format(BODY))
    assert mask_text(sentence.format(BODY)) == sentence.format("[masked]")


@pytest.mark.parametrize(
    "value",
    [
        "task-management-system-overview-2024",
        "The password is incorrect; the API key is missing.",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "call_Ab3dEf6hIj9kLm2nOp5qRs8t 123e4567-e89b-12d3-a456-426614174000",
        "http://localhost:8080/users/a@b.test",
        {"next_page_token": BODY, "max_tokens": "1000000", "key": "PROJ-1234"},
        {"password": "required", "api_key": {"type": "string"}},
    ],
)
def test_evidence_that_only_looks_random_is_left_alone(value):
    assert mask(value) is value


def test_a_secret_is_masked_wherever_it_occurs_and_stays_distinct():
    record = {
        "calls": [{"api_key": "opensesame1"}, {"api_key": "letmein22"}],
        "summary": "Used opensesame1; expected letmein22",
    }
    assert mask(record) == {
        "calls": [{"api_key": "[masked]"}, {"api_key": "[masked 2]"}],
        "summary": "Used [masked]; expected [masked 2]",
    }


FRAGMENTS = st.sampled_from(
    [*KEYS, BODY, "password", "Bearer ", ": ", "\n", "\x01", '"', "://a:", "@"]
)
TEXTS = st.lists(FRAGMENTS | st.text(max_size=3), max_size=5).map("".join)


@given(st.dictionaries(TEXTS, TEXTS, max_size=2))
def test_the_quick_test_misses_nothing(value):
    assert may_hold_secrets(value) or mask(value) is value


@pytest.mark.parametrize("secret", ["Zq7xKp29Lm", "fake-one-0001", "hunter"])
@pytest.mark.parametrize(
    "form",
    [
        "tidectl login --password {} --verbose",
        "mysql -u root -p{} shop",
        "curl -s -u user:{} https://host.test/a",
        "sshpass -p {} ssh host",
        "DB_PASS={}",
        "aws configure set aws_secret_access_key {}",
        "Cookie: theme=dark; sessionid={}",
        "AccountName=shop;SHARED_ACCESS_KEY={};Suffix=core",
        "CREATE USER shop WITH PASSWORD '{}';",
        "redis://:{}@cache.example:6379/0",
        'os.environ["TIDE_API_KEY"] = "{}"',
        'api_key: str = "{}"',
    ],
)
def test_commands_and_code_give_a_secret_away(form, secret):
    assert may_hold_secrets(form.format(secret))
    assert mask_text(form.format(secret)) == form.format("[masked]")
    assert mask_text(json.dumps(form.format(secret))) == json.dumps(form.format("[masked]"))


def test_a_password_that_is_a_word_is_masked_only_in_its_place():
    assert mask_text("DB_PASS=hunter; the hunter left") == "DB_PASS=[masked]; the hunter left"


def test_no_part_of_a_secret_is_left_where_a_text_was_shortened():
    record = [{"api_key": BODY}, f"used {BODY[:9]}…; expected …{BODY[12:]}", f"sk-{BODY[:6]}…"]
    assert mask(record)[1:] == ["used [masked]…; expected …[masked]", "[masked 2]…"]


@pytest.mark.parametrize(
    "text",
    [
        "password = self.cleaned_data.get('password')",
        "connect(password=password, api_key=settings.API_KEY)",
        "export API_KEY=$OPENAI_API_KEY; NEXT_PAGE_TOKEN=page-000008",
        "usage: tool [--password PASSWORD]",
        "mkdir -p build && mysql -p shop",
    ],
)
def test_code_that_only_speaks_of_a_secret_is_left_alone(text):
    assert mask_text(text) == text
