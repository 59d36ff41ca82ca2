"""The web page: files from the package, which call the same API as any other client."""

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from softmargin.api.access import public

router = APIRouter(include_in_schema=False)

_FILES = StaticFiles(packages=[("softmargin", "web")])
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",  # Plots are fetched with the key, and shown from memory.
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # The browser refuses to turn any text into markup.
)
# With no-cache a browser asks whether each file has changed, so it never mixes the modules of two releases.
_HEADERS = {"Content-Security-Policy": "; ".join(_POLICY), "Cache-Control": "no-cache"}


@router.api_route("/", methods=["GET", "HEAD"])
@public
async def page(request: Request) -> Response:
    return await page_file(request, "index.html")


@router.api_route("/web/{file}", methods=["GET", "HEAD"])
@public
async def page_file(request: Request, file: str) -> Response:
    response = await _FILES.get_response(file, request.scope)
    response.headers.update(_HEADERS)
    return response
