"""Downloads the replay that a request names."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import cache

import httpx
from starlette.exceptions import HTTPException

from runtime._games.dota.fetch.retries import (
    MOST_REDIRECTS,
    REQUEST_ERRORS,
    USER_AGENT,
    fault_of,
    status_of,
    web_address,
)
from runtime._tools.serve.hosts import HostRule

_certificates = cache(httpx.create_ssl_context)


def allowed_address(text: str, rule: HostRule) -> httpx.URL:
    """Parse an address, and refuse it unless the rule allows it. No name is looked up."""
    if (url := web_address(text)) is None:
        raise HTTPException(400, "give a replay's http or https address as replay_url")
    if not rule.allows(url):
        raise HTTPException(
            403, "the address, or one that it redirects to, is not that of an allowed replay host"
        )
    return url


@asynccontextmanager
async def downloading(url: httpx.URL, rule: HostRule) -> AsyncIterator[httpx.Response]:
    """Give the reply that holds the replay, with its body unread. Each redirect must be allowed."""
    # A proxy or a password from the environment would send the request where the rule does not say.
    client = httpx.AsyncClient(
        headers={**USER_AGENT, "Accept-Encoding": "identity"},
        verify=_certificates(),
        trust_env=False,
        timeout=None,  # the caller times the whole of it
    )
    try:
        async with client:
            for _ in range(MOST_REDIRECTS):
                request = client.build_request("GET", url)
                async with aclosing(await client.send(request, stream=True)) as reply:
                    if reply.status_code == 200:
                        yield reply
                        return
                if reply.next_request is None:
                    raise HTTPException(500, f"{url.host} answered {status_of(reply.status_code)}")
                if (target := web_address(str(reply.next_request.url))) is None:
                    raise HTTPException(403, f"{url.host} redirects to what is no web address")
                url = allowed_address(str(target), rule)
    except REQUEST_ERRORS as error:
        raise HTTPException(500, fault_of(error, url.host)) from None
    raise HTTPException(500, f"{url.host} redirects without end")
