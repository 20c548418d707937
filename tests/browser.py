"""Reports in the system's Chromium, driven by Playwright."""

import contextlib
import shutil
from functools import cache
from pathlib import Path

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
# Each window would load pages for its address bar and start a spare process, at half a second a
# test. Chromium takes only the last such list, so the later lines repeat what Playwright's has.
UNUSED_FEATURES = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,Translate"
)


running = contextlib.ExitStack()


@cache
def chromium():
    """One for all tests. It starts when the first needs it, and ends when `running` is closed."""
    from playwright.sync_api import sync_playwright

    playwright = running.enter_context(sync_playwright())
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    flags = [*OFFLINE, UNUSED_FEATURES]
    return running.enter_context(playwright.chromium.launch(executable_path=path, args=flags))


class Pages:
    def __init__(self):
        self.contexts, self.faults = [], []

    def open(self, path, width=1280, scripts=True, dark=False, anchor=""):
        context = chromium().new_context(
            viewport={"width": width, "height": 800},
            java_script_enabled=scripts,
            color_scheme="dark" if dark else "light",
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.contexts.append(context)
        page = context.new_page()
        page.on("pageerror", self.faults.append)
        page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        page.on("request", self._requested)
        page.goto(Path(path).absolute().as_uri() + anchor)
        return page

    def _requested(self, request):
        if not request.is_navigation_request() and not request.url.startswith("data:"):
            self.faults.append(f"The page asked for {request.url}")

    def close(self):
        for context in self.contexts:
            context.close()
        assert not self.faults
