"""Posting to OpenAI or Anthropic.

Their SDKs supply the address and the headers, which the environment may add to. Their request builders are skipped,
since they cost more CPU than the rest of a case.
"""

import json
from importlib import import_module

from gatebench.models.chat import HttpError, Json, Send


def poster(package: str, path: str, key: str, base_url: str | None, timeout: float) -> Send:
    """Return the function that posts a body to `path`. `package` is the SDK, which is slow to import."""
    from gatebench.models.http import TimedClient

    sdk = import_module(package)
    http = TimedClient(timeout, sdk.DefaultAsyncHttpxClient)
    client = sdk.Client(api_key=key, base_url=base_url, http_client=http)
    url = client.base_url.join(path)
    offered = client.auth_headers | client.default_headers
    http.headers.update({name: value for name, value in offered.items() if not isinstance(value, sdk.Omit)})

    def send(body: Json) -> Json:
        response = http.post(url, content=json.dumps(body).encode())
        if not response.is_success:
            raise HttpError(response.status_code, response.text, response.headers)
        reply: Json = response.json()
        return reply

    return send
