"""The low-level `post` that the OpenAI and Anthropic SDKs share.

It skips their typed request builders, which cost more CPU than the rest of a case.
"""

import json
from typing import Any

from gatebench.models.chat import HttpError, Json, Send


def poster(sdk: Any, client: Any, path: str) -> Send:
    def send(body: Json) -> Json:
        try:
            answer: Json = client.post(path, cast_to=object, content=json.dumps(body).encode())
        except sdk.APIStatusError as error:
            raise HttpError(error.status_code, error.response.text, error.response.headers) from None
        return answer

    return send
