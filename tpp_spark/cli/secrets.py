"""Keeping credentials out of manifests and messages."""

import re
from collections.abc import Mapping

HIDDEN = "(hidden)"

_SECRET_NAME = re.compile(r"secret|passw|token|credential|key|auth|sig", re.IGNORECASE)
_PARAMETER = re.compile(r"(?<=[;?&])([\w.-]+)=([^;&\s'\"]+)")


def redact(text: str, conf: Mapping[str, str]) -> str:
    """`text` without the secret values of `conf`, nor secret parameters of any URL in it."""
    for name, value in conf.items():
        # A very short value is a switch, and hiding it would garble ordinary words.
        if _SECRET_NAME.search(name) and len(value) > len("false"):
            text = text.replace(value, HIDDEN)
    return _PARAMETER.sub(
        lambda pair: f"{pair[1]}={HIDDEN}" if _SECRET_NAME.search(pair[1]) else pair[0], text
    )
