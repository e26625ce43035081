"""Tell text that is not English, which the patterns cannot read and the multilingual model can."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any
from uuid import uuid4

import numpy as np

from classifiers.records import Message
from classifiers.text.embedding import cache_folder

# The languages that the multilingual model was trained on.
READABLE = frozenset(
    "en ar bg ca cs da de el es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nb no nn nl pl pt ro ru sk sl sq sr bs sv th tr uk ur vi zh yue wuu".split()
)

_SAMPLE = 600
_SAMPLED_TURNS = 4
_WORD = re.compile(r"(?<![\w/.@-])[^\W\d_]+(?![\w/@(=-])")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")
# Words that are common in English and no words of its neighbours.
_ENGLISH = frozenset(
    "the and you your with that this from have has been are were what which how please it its my "
    "not to for can could would should there they their about them if our any when who".split()
)
_ENGLISH_SHARE = 0.1
# By how much, in log-probability, another language must fit better. Short texts fit many.
_MARGIN = 10.0


@lru_cache(maxsize=4096)
def _identify(sample: str) -> str:
    tokens = sample.lower().split()
    # Most logs are plainly English, which takes no regular expression to see.
    if sample.isascii() and sum(map(_ENGLISH.__contains__, tokens)) > 1 + len(tokens) / 7:
        return "en"
    words = _WORD.findall(sample.lower())
    if not in_other_script(sample):
        common = sum(word in _ENGLISH for word in words)
        if len(words) < 2 or (common >= _ENGLISH_SHARE * len(words) and common > 1):
            return "en"
    ranked = _identifier().rank(" ".join(words))
    (best, score), english = ranked[0], dict(ranked)["en"]
    return str(best) if score - english > _MARGIN else "en"


@cache
def _identifier() -> Any:
    """Its model takes half a second to unpack, so the arrays are cached, and mapped into memory."""
    from py3langid import __version__, langid, modelio

    files = [cache_folder() / f"py3langid-{__version__}" / f"{part}.npy" for part in range(6)]
    try:
        parts = [np.load(file, mmap_mode="r") for file in files]
    except (OSError, ValueError, EOFError):
        parts = list(map(np.asarray, modelio.load_model(langid.MODEL_DIR / langid.MODEL_FILE)))
        with suppress(OSError):
            files[0].parent.mkdir(parents=True, exist_ok=True)
            for file, part in zip(files, parts, strict=True):
                np.save(draft := file.with_name(f"{uuid4().hex}.npy"), part)
                draft.replace(file)
    weights, priors, names, moves, rows, outputs = map(np.asarray, parts)
    return langid.LanguageIdentifier(
        weights, priors, names.tolist(), moves.data, outputs.data, tk_row=rows.tolist()
    )


def language_of(text: str) -> str:
    """A text's ISO 639 code, by its opening; `en` wherever there is too little to tell."""
    return _identify(text[:_SAMPLE])


def language_spoken(messages: Sequence[Message]) -> str:
    """The language of a conversation, by the user's first turns and the agent's last."""
    asked = [m.content[:300] for m in messages[:12] if m.role == "user"][:_SAMPLED_TURNS]
    said = [m.content[:300] for m in messages[-3:] if m.role == "assistant"]
    return language_of(" ".join([*asked, *said]))


def in_other_script(text: str) -> bool:
    """Whether a good part of a text is in a script other than Latin."""
    return not text.isascii() and len(_OTHER_SCRIPT.findall(text[:_SAMPLE])) * 5 > len(
        text[:_SAMPLE]
    )
