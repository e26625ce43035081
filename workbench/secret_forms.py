"""What gives a secret away in text: its issuer's prefix, or the name or command that it follows."""

import re
from collections.abc import Iterator

from ahocorasick_rs import BytesAhoCorasick, Implementation

_ISSUED = re.compile(
    r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:
      sk-(?=[\w-]{0,99}[0-9A-Z])[\w-]{16,}          # OpenAI, Anthropic and their imitators
    | [sr]k_(?:live|test)_\w{12,} | whsec_\w{20,}   # Stripe
    | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{18,}
    | (?:hf|gsk|r8|npm|shpat|dop_v1)_[A-Za-z0-9]{30,} | (?:xai|pplx|tvly|nvapi|pypi)-[\w-]{30,}
    | lsv2_\w{30,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}                     # AWS
    | AIza[\w-]{30,} | ya29\.[\w.-]{20,}            # Google
    | xox[abeprs]-[\w-]{10,} | xapp-[\w-]{20,} | hooks\.slack\.com/services/[\w/]{20,}
    | SG\.[\w-]{16,}\.[\w-]{16,}                    # SendGrid
    | eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?       # JSON Web Token
    | -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY-----.*?(?:-----END[A-Z ]*PRIVATE\ KEY-----|\Z)
    | (?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|AKIA|AIza|xox[abeprs]-)[\w-]{4,}(?=…)  # Shortened
    )""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)

# A name tells by its last word, in any spelling: `DB_PASS`, `--api-key`, `AccountKey`.
_NAME = r"""(?:
      pass(?:word|wd|phrase) | secret | credentials?
    | (?:api|access|secret|private|subscription|account|master|signing|encryption|license|app)
      [_\ -]?key
    | (?:api|access|auth|refresh|session|bot|bearer|id|private)[_\ -]?token
    | (?-i:(?<=[A-Z]_)(?<!PAGE_)(?<!NEXT_)(?:PASS|PWD|AUTH|TOKEN)|(?<=[a-z]_)pwd|(?<=;)P[Ww][Dd])
    | (?-i:(?<=[A-Z]_)(?<!SORT_)(?<!PRIMARY_)(?<!CACHE_)KEY(?==))
    | (?<=--)(?:token|pass) | (?<=[?&])(?:key|token|sig|signature)(?==[\w%-]{20})
)"""
_QUOTE = r"""\\*["'`]"""
# What may stand between a name and its value: a closing quote or tag, a type, and then a sign.
_SIGN = (
    rf"(?:{_QUOTE}\]?)?(?:\s?:\s?str)?(?:[ \t]{{0,20}}(?:=>|:=|[:=])|>|\s+is:?(?=\s))[ \t]{{0,20}}"
)
_VALUE = rf"""(?:
      (?P<quote>{_QUOTE}) (?P<quoted>(?:(?!(?P=quote))[^\n]){{3,200}}) (?P=quote)
    | (?:{_QUOTE})? (?P<bare>[^\s"'`\\<>,;&|(){{}}\[\]…]{{2,999}}[^\s"'`\\<>,;&|(){{}}\[\]….:?])
      (?![^\s"'`\\<>,;&|)}}\]….:?]|[.:?]\w)
)"""
_ARGUMENTS = r"[^\n|;&]{0,200}?"
_LEADS = (
    rf"{_NAME}{_SIGN}",
    # A flag, or a setting's name on a command line, is followed by its value with no sign.
    rf"(?:(?<![\w-])--[\w-]{{0,30}}?|\bset\ [\w.-]{{0,40}}?){_NAME}[ \t]+(?!-)",
    r"(?:password|identified\ by)\ +(?=\\*')",
    r"\bBearer\ +|Authorization[\\\"':=\ ]{1,9}(?:Basic|Token)\ +",
    rf"\b(?:mysql\w*|mariadb)\ {_ARGUMENTS}(?<=\ )(?-i:-p)",
    rf"\b(?:sshpass|(?:docker|podman|az)\ login|mongo\w*)\ {_ARGUMENTS}(?<=\ )(?-i:-p)\ ?",
    rf"\bredis-cli\ {_ARGUMENTS}(?<=\ )-a\ ",
    rf"\b(?:curl|wget)\ {_ARGUMENTS}(?<=\ )(?:-u\ ?|--user[\ =])(?:{_QUOTE})?[^\s:\"']{{0,64}}:",
)
_FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII
_INTRODUCED = re.compile(rf"(?P<lead>{'|'.join(_LEADS)}){_VALUE}", _FLAGS)
# A weaker sign will do before a value that no word, number or name looks like.
_HINTED = re.compile(
    rf"""(?:(?<![A-Za-z_-])(?<!page\ )(?<!next\ )(?:token|auth|pwd)(?:{_SIGN})
        | pass(?:w(?:or)?d)?[\ :] | (?:login|auth\ ?=\ ?)\({_QUOTE}[^\n,]{{1,64}},\ ?)(?:{_QUOTE})?
        (?-i:(?=[^\s"'\\]{{0,64}}[a-z])(?=[^\s"'\\]{{0,64}}[A-Z]))(?=[^\s"'\\]{{0,64}}\d)
        ([\w+/=~!@\#%^*-]{{8,200}})(?![\w(.]\w)""",
    _FLAGS,
)
_IN_ADDRESS = re.compile(r"://[^\s/:@\"]{0,64}:([^\s/@\"]{3,128})@")
_COOKIES = re.compile(r"cookie[\\\"']{0,3}: ?[\\\"']{0,3}([^\n\"'\\]{1,2000})", re.IGNORECASE)
_COOKIE = re.compile(r"(?:sess|sid|auth|token|jwt)[\w-]{0,20}=([^;\s]{6,})", re.IGNORECASE)
_SECRET_KEY = re.compile(rf"(?:{_NAME}|authorization)$", _FLAGS)

# A variable, a template, a path, a mask or a number stands for a secret, or is none.
_STAND_IN = re.compile(r"[$<{%/~]|\[masked|[*xX.]+$|[\d.]{1,5}$|(?i:your|none$|null$|true$|false$)")
_CODE = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]\w*)*")
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[ _-][a-z]+)*")
_SHORTEST = 6


def _finder(cues: list[str]) -> BytesAhoCorasick:
    """Bytes are searched several times as fast as text."""
    return BytesAhoCorasick([cue.encode() for cue in cues], implementation=Implementation.DFA)


# Looking for these is far cheaper than the patterns, and most text holds none of them.
_ISSUED_CUES = re.compile(r"sk-[\w-]{4,16}[0-9A-Z…]|sk-[\w-]{16}")  # Not every "task-1".
_PREFIXES = _finder(
    "k_live k_test whsec_ ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- hf_ gsk_ r8_ npm_ shpat_ dop_v1 "
    "xai- pplx- tvly- nvapi- pypi- lsv2_ AKIA ASIA AIza ya29. xox xapp- hooks.slack SG. eyJ "
    "-----BEGIN".split()
)
_KEY_KINDS = "api access secret private subscription account master signing encryption license app"
_TOKEN_KINDS = "api access auth refresh session bot bearer id private"
_CUES = _finder(
    [
        *"passw passphrase secret credential pwd _pass --pass auth _key= bearer cookie".split(),
        *("identified by", "key=", "sig=", "signature=", "--token", "pass ", "pass:", "login("),
        *(f"token{after}" for after in ("=", ":", ">", " =", " :", " is", '"', "'", "`", "\\")),
        *"mysql mariadb sshpass mongo redis-cli curl wget".split(),
        *(f"{program} login" for program in ("docker", "podman", "az")),
        *(f"{kind}{gap}key" for kind in _KEY_KINDS.split() for gap in ("", "_", " ", "-")),
        *(f"{kind}{gap}token" for kind in _TOKEN_KINDS.split() for gap in ("", "_", " ", "-")),
    ]
)
_REACH = 80


class InPlace(str):
    """A secret with its neighbours. It is so short or common that it is masked only among them."""

    before: str
    after: str

    def __new__(cls, before: str, secret: str, after: str) -> "InPlace":
        whole = super().__new__(cls, f"{before}{secret}{after}")
        whole.before, whole.after = before, after
        return whole

    def with_mask(self, mask: str) -> str:
        """The same neighbours around a mask."""
        return f"{self.before}{mask}{self.after}"


def has_cue(text: str) -> bool:
    """Whether a text may hold a secret at all."""
    return _may_be_issued(text) or _may_be_named(text) or ("://" in text and "@" in text)


def secrets_in_text(text: str) -> Iterator[str]:
    """The secrets of a text, in order of kind."""
    if _may_be_issued(text):
        yield from _ISSUED.findall(text)
    if _may_be_named(text):
        yield from filter(None, map(_introduced, _INTRODUCED.finditer(text)))
        yield from _HINTED.findall(text)
        yield from (value for line in _COOKIES.findall(text) for value in _COOKIE.findall(line))
    for password in _IN_ADDRESS.findall(text) if "://" in text else ():
        if not _STAND_IN.match(password):
            yield InPlace(":", password, "@")


def is_secret_under(key: str, value: str) -> bool:
    """Whether an object's member is a secret, and not a word such as "required"."""
    if len(value) < _SHORTEST or " " in value or not _SECRET_KEY.search(key[-_REACH:]):
        return False
    plain_word = value.isalpha() and len(value) < 16 and value in (value.lower(), value.title())
    return not plain_word and not _STAND_IN.match(value)


def _may_be_issued(text: str) -> bool:
    found = _PREFIXES.find_matches_as_indexes(text.encode(errors="replace"))
    return bool(found or ("sk-" in text and _ISSUED_CUES.search(text)))


def _may_be_named(text: str) -> bool:
    lower = text.encode(errors="replace").lower()
    return "_TOKEN" in text or bool(_CUES.find_matches_as_indexes(lower))


def _introduced(match: re.Match[str]) -> str | None:
    """The value after a telling name, unless it is prose or code that speaks of a secret."""
    lead, quote, value = match["lead"], match["quote"] or "", match["quoted"] or match["bare"]
    if _STAND_IN.match(value) or _ISSUED.fullmatch(value):
        return None
    is_word = bool(_WORDS.fullmatch(value) or (not quote and _CODE.fullmatch(value)))
    if not is_word and len(value) >= _SHORTEST and " " not in value:
        return value
    # "The password is incorrect", `password: required` and `password=password` give none away.
    on_command_line = " -" in lead or not lead.rstrip().endswith((":", "=", ">", "is", "earer"))
    assigned = lead.rstrip().endswith("=") and (quote or (lead.isupper() and "." not in value))
    if not (on_command_line or assigned) or (value.isupper() and not quote):
        return None
    start = match.start("quoted" if quote else "bare")
    return InPlace(match.string[match.start() : start], value, quote)
