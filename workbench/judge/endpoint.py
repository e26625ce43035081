"""Where the judge is. There is no default, and the key is never part of the record."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from classifiers.records import Record
from workbench.errors import WorkbenchError

KEY_VARIABLE = "OPENAI_API_KEY"


class Endpoint(Record, frozen=True):
    """An OpenAI-compatible server, and how hard to press it."""

    base_url: str
    """Its address, up to and usually including `/v1`."""
    concurrency: int = 4
    """The most requests under way at once."""
    timeout: float = 120.0
    """Seconds to wait for a reply."""
    retries: int = 5
    """Further tries after a rate limit, a server error or a time-out."""
    first_delay: float = 1.0
    """Seconds before the first of them. The delay doubles each time."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.base_url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        # The address is not quoted, since it may hold a secret.
        if not usable or not self.base_url.isprintable():
            raise WorkbenchError("The base URL must look like http://localhost:11434/v1.")
        if "@" in parts.netloc or parts.query:
            raise WorkbenchError(
                f"The base URL may hold no password or query; put the key in {KEY_VARIABLE}."
            )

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
