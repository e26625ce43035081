"""What to ask, and where. There is no default endpoint, and the key is in neither record."""

from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit

from classifiers.records import Record
from workbench.errors import WorkbenchError
from workbench.judge.rubrics import Rubric

KEY_VARIABLE = "OPENAI_API_KEY"
DEFAULT_BUDGET = 48_000
SMALLEST_BUDGET = 2_000
DEFAULT_CONCURRENCY = 4
DEFAULT_TIMEOUT = 120
DEFAULT_REPLY_TOKENS = 4096


class JudgeJob(Record, frozen=True):
    """What to ask, and of whom."""

    model: str
    """The judge's name at its endpoint."""
    rubrics: tuple[Rubric, ...]
    """Each is a request for each trajectory that it applies to."""
    sample: int | None = None
    """Judge this many of the trajectories. The same ones are drawn every time."""
    budget: int = DEFAULT_BUDGET
    """The most characters of a log in one request."""
    retry: bool = False
    """Ask again where a reply was unusable, and so pay for it again."""

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise WorkbenchError("Name the model that is to judge.")
        if not self.rubrics:
            raise WorkbenchError("Choose a rubric or ask a question.")


class Endpoint(Record, frozen=True):
    """An OpenAI-compatible server, and how hard to press it."""

    base_url: str
    """Its address, up to and usually including `/v1`."""
    concurrency: int = DEFAULT_CONCURRENCY
    """The most requests under way at once."""
    timeout: float = DEFAULT_TIMEOUT
    """Seconds to wait for a reply."""
    retries: int = 5
    """Further tries after a rate limit, a server error or a time-out."""
    first_delay: float = 1.0
    """Seconds before the first of them. The delay doubles each time."""
    reply_tokens: int = DEFAULT_REPLY_TOKENS
    """The most tokens in a reply, its reasoning included."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.base_url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        # The address is not quoted, since it may hold a secret.
        if not usable or not self.base_url.isprintable():
            raise WorkbenchError("The base URL must look like http://localhost:11434/v1.")
        if "@" in parts.netloc or (parts.query and self.query.keys() != {"api-version"}):
            raise WorkbenchError(
                "The base URL may hold no password, and no query but api-version; "
                f"put the key in {KEY_VARIABLE}."
            )

    @property
    def root(self) -> str:
        """The address that `/chat/completions` is added to. Azure shows it with that path on."""
        parts = urlsplit(self.base_url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return f"{parts.scheme}://{parts.netloc}{path}"

    @property
    def query(self) -> dict[str, str]:
        """Azure's `api-version`, if the address has one."""
        found = parse_qs(urlsplit(self.base_url).query, keep_blank_values=True)
        return {name: values[-1] for name, values in found.items()}

    @property
    def host(self) -> str:
        """The host and port, for messages."""
        return urlsplit(self.base_url).netloc

    @property
    def local(self) -> bool:
        """Whether it is on this machine."""
        name = urlsplit(self.base_url).hostname or ""
        try:
            return ip_address(name).is_loopback
        except ValueError:
            return name == "localhost"
